//! The engine under every command: from the roots to the skills that are published.

mod memory;
mod select;
mod supervise;

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use foldhash::HashMap;
use rayon::prelude::*;

use crate::{
    diagnostic::{Code, Diagnostic, Severity, Waivers},
    model::limits::{Size, Totals},
    skill::{self, Fix, Loaded, Outcome, Skill},
    source::{self, Disk, Found, Node, Progress, RootError, RootState, SkillFolder, Source},
};

/// How often a scan starts over when files change under it, before it reports them.
const ATTEMPTS: usize = 3;

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, Debug)]
pub struct ScanOptions {
    pub roots: Vec<PathBuf>,
    pub waivers: Waivers,
    pub totals: Totals,
    /// How long one read of the disk may take before the scan counts as stalled.
    pub timeout: Duration,
}

/// Why a scan gave no result at all.
#[derive(Debug, thiserror::Error)]
pub enum ScanError {
    #[error(transparent)]
    Root(#[from] RootError),
    #[error(
        "{} has not answered for {} s; check its mount, or raise --scan-timeout",
        path.display(), timeout.as_secs()
    )]
    Stalled { path: PathBuf, timeout: Duration },
    #[error(
        "these skills need about {needed} of memory, but the limit is {limit}; raise it, or publish fewer"
    )]
    OutOfMemory { needed: Size, limit: Size },
    #[error("the scan was cut short by a fault in skillwell; please report it")]
    Aborted,
}

/// What one scan found.
#[derive(Debug, Default)]
pub struct Scan {
    /// Sorted by name.
    pub skills: Vec<Arc<Skill>>,
    /// Sorted by path and position, without those that are waived.
    pub diagnostics: Vec<Diagnostic>,
    /// How many skills an error keeps from being published as they are on disk.
    pub withheld: usize,
    /// The folders of the skills that are marked `internal`.
    pub internal: Vec<PathBuf>,
    pub fixes: Vec<Fix>,
}

impl Scan {
    pub fn count(&self, severity: Severity) -> usize {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.severity() == severity).count()
    }

    pub fn fails(&self, strict: bool) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity().fails(strict))
    }
}

/// A skill folder, and what became of it.
struct Candidate {
    folder: SkillFolder,
    loaded: Arc<Loaded>,
}

/// One search of the roots, with each folder loaded.
struct Pass {
    candidates: Vec<Candidate>,
    /// Those that belong to no candidate.
    diagnostics: Vec<Diagnostic>,
    unlisted: Vec<PathBuf>,
    /// How many skills did not fit in the totals.
    excess: usize,
    /// Whether files changed under it.
    was_disturbed: bool,
}

/// Scans the same roots again and again, reading only the skills whose files have changed.
pub struct Scanner {
    source: Source,
    waivers: Waivers,
    totals: Totals,
    pub timeout: Duration,
    /// From the last scan, by real path.
    known: HashMap<OsString, Candidate>,
}

impl Scanner {
    pub fn new(ScanOptions { roots, waivers, totals, timeout }: ScanOptions) -> Self {
        Self { source: Source::new(roots), waivers, totals, timeout, known: HashMap::default() }
    }

    pub fn progress(&self) -> Arc<Progress> {
        Arc::clone(&self.source.progress)
    }

    /// Where each root leads now, or `None` for one that is gone.
    pub fn root_states(&self) -> Vec<Option<RootState>> {
        self.source.states()
    }

    /// Makes the next scan look again at `path`, which is absolute and free of links.
    /// Returns whether the last scan had looked there at all.
    pub fn forget(&mut self, path: &Path) -> bool {
        self.source.forget(path)
    }

    pub fn forget_everything(&mut self) {
        self.source.forget_everything();
    }

    /// A skill in `published` stands in for a version of itself that an edit has broken, or that
    /// holds one of the files in `being_written`.
    pub fn scan(
        &mut self,
        published: &[Arc<Skill>],
        being_written: &[PathBuf],
    ) -> Result<Scan, ScanError> {
        let mut pass = self.pass(being_written)?;
        for _ in 1..ATTEMPTS {
            if pass.was_disturbed {
                self.remember(pass.candidates);
                pass = self.pass(being_written)?;
            }
        }
        let Pass { candidates, mut diagnostics, unlisted, excess, .. } = pass;
        let mut scan = select::select(&candidates, published, &unlisted);
        self.remember(candidates);
        scan.withheld += excess;
        scan.diagnostics.append(&mut diagnostics);
        scan.diagnostics.retain(|diagnostic| !self.waivers.cover(diagnostic));
        scan.diagnostics.sort_by(|a, b| {
            (a.path.as_os_str(), a.position()).cmp(&(b.path.as_os_str(), b.position()))
        });
        Ok(scan)
    }

    fn pass(&mut self, being_written: &[PathBuf]) -> Result<Pass, ScanError> {
        let disk = self.source.open()?;
        let Found { mut folders, mut diagnostics, unlisted, .. } = source::search(&disk)?;
        let found = folders.len();
        diagnostics.extend(trim_to_totals(&mut folders, self.totals));
        let excess = found - folders.len();
        memory::check_room_for(folders.iter().map(bytes_to_read).sum())?;
        self.source.progress.begin(folders.len());
        let candidates = folders
            .into_par_iter()
            .with_max_len(16)
            .map(|folder| self.load(&disk, folder, being_written))
            .collect();
        let changed = disk.into_changed();
        for path in &changed {
            self.source.forget(path);
        }
        Ok(Pass { candidates, diagnostics, unlisted, excess, was_disturbed: !changed.is_empty() })
    }

    fn load(&self, disk: &Disk, folder: SkillFolder, being_written: &[PathBuf]) -> Candidate {
        let is_open = |node: &Node| being_written.iter().any(|path| disk.is_at(node, path));
        let is_unfinished = folder.files.iter().any(|(_, node)| is_open(node));
        let loaded = match self.known.get(folder.real.as_os_str()) {
            Some(known) if !is_unfinished && known.still_holds_for(&folder) => {
                Arc::clone(&known.loaded)
            }
            _ => Arc::new(skill::load(disk, &folder, &self.waivers, is_unfinished)),
        };
        self.source.progress.advance();
        Candidate { folder, loaded }
    }

    fn remember(&mut self, candidates: Vec<Candidate>) {
        self.known = candidates.into_iter().map(|it| (it.folder.real.clone().into(), it)).collect();
    }
}

impl Candidate {
    /// A failure to read says nothing about the files, so it is never reused.
    fn still_holds_for(&self, folder: &SkillFolder) -> bool {
        let was_read = !matches!(self.loaded.outcome, Outcome::Unfinished)
            && self.loaded.diagnostics.iter().all(|it| it.code != Code::Unreadable);
        was_read && self.folder == *folder
    }
}

fn bytes_to_read(folder: &SkillFolder) -> u64 {
    if folder.errors.is_empty() { folder.size() } else { 0 }
}

/// Drops the skills that do not fit in the totals, before they are read, and says so.
fn trim_to_totals(folders: &mut Vec<SkillFolder>, totals: Totals) -> Option<Diagnostic> {
    let mut bytes = 0;
    let fitting = folders.iter().take(totals.skills).take_while(|folder| {
        bytes += bytes_to_read(folder);
        bytes <= totals.bytes
    });
    let fitting = fitting.count();
    let first = folders.get(fitting)?.shown.clone();
    let (found, limit, flag) = match fitting == totals.skills {
        true => (format!("{} skills", folders.len()), totals.skills.to_string(), "--max-skills"),
        false => (
            Size(folders.iter().map(bytes_to_read).sum()).to_string(),
            Size(totals.bytes).to_string(),
            "--max-total-mib",
        ),
    };
    let excess = folders.drain(fitting..).len();
    let message = format!(
        "the roots hold {found}, over the limit of {limit}; {excess} are withheld, from this one \
         on"
    );
    Some(Diagnostic::new(
        Code::SiteTooLarge,
        first,
        message,
        format!("raise the limit with {flag}"),
    ))
}
