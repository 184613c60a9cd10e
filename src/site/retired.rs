//! Replaced artifacts, kept a while for clients that still hold the index that named them.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{SystemTime, UNIX_EPOCH},
};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{Package, Resource, Site};
use crate::model::{RelativePath, SkillName};

/// Seconds, beyond the time for which a cache may keep the old index.
const GRACE: u64 = 600;
/// They may take as much memory as the current artifacts, or this if it is more.
const LEAST_BUDGET: usize = 32 << 20;
/// Roughly what an entry costs besides its bytes, and again for each of its paths.
const OVERHEAD: usize = 256;

/// Seconds since 1970.
pub fn unix_time() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_secs())
}

/// The terms on which an artifact stays once it is replaced. Exports store this.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Retirement {
    pub skill: SkillName,
    /// The paths of the files in it.
    pub files: Vec<RelativePath>,
    /// When it goes, in seconds since 1970. Unset while it is current.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until: Option<u64>,
}

impl Retirement {
    pub fn of(package: &Package) -> Self {
        Self {
            skill: package.skill.name.clone(),
            files: package.skill.paths().cloned().collect(),
            until: None,
        }
    }

    /// Starts the clock, unless it is running.
    pub fn begun(self, max_age: u32, now: u64) -> Self {
        Self { until: self.until.or(Some(now + u64::from(max_age) + GRACE)), ..self }
    }

    /// An artifact goes at once with the change that withdraws its skill, or any file in it.
    pub fn allows(&self, site: &Site, now: u64) -> bool {
        let holds_every_file = |package: &Arc<Package>| {
            self.files.iter().all(|path| package.skill.file(path).is_some())
        };
        !self.is_over(now) && site.package(&self.skill).is_some_and(holds_every_file)
    }

    fn is_over(&self, now: u64) -> bool {
        self.until.is_some_and(|until| now >= until)
    }
}

struct Entry {
    path: Arc<str>,
    artifact: Arc<Resource>,
    terms: Retirement,
    /// A skill from another folder is another skill, even if it takes over the name.
    folder: PathBuf,
}

#[derive(Default)]
pub(super) struct Retired {
    /// The newest first.
    entries: Vec<Arc<Entry>>,
    by_path: HashMap<Arc<str>, Arc<Entry>>,
}

impl Retired {
    /// What `next` keeps: these, and the artifacts of `previous` that it replaces.
    pub fn carried_over(&self, previous: &Site, next: &Site, now: u64) -> Self {
        let is_current =
            |name: &str, path: &str| next.package(name).is_some_and(|it| it.artifact_path == path);
        let replaced =
            previous.packages.iter().filter(|it| !is_current(&it.skill.name, &it.artifact_path));
        let newly_retired = replaced.map(|package| {
            let terms = Retirement::of(package).begun(next.options.max_age, now);
            Arc::new(Entry {
                path: package.artifact_path.as_str().into(),
                artifact: Arc::clone(&package.artifact),
                terms,
                folder: package.skill.folder.clone(),
            })
        });
        let current_bytes: usize =
            next.packages.iter().map(|package| package.artifact.plain.bytes.len()).sum();
        let mut spent = 0;
        let entries: Vec<_> = newly_retired
            .chain(self.entries.iter().cloned())
            .filter(|entry| {
                !is_current(&entry.terms.skill, &entry.path) && entry.terms.allows(next, now)
            })
            .filter(|entry| {
                next.package(&entry.terms.skill).is_some_and(|it| it.skill.folder == entry.folder)
            })
            .take_while(|entry| {
                // The one that crosses the bound stays, so that even the largest artifact is kept.
                let is_within = spent < current_bytes.max(LEAST_BUDGET);
                spent +=
                    entry.artifact.plain.bytes.len() + OVERHEAD * (1 + entry.terms.files.len());
                is_within
            })
            .collect();
        let by_path =
            entries.iter().map(|entry| (Arc::clone(&entry.path), Arc::clone(entry))).collect();
        Self { entries, by_path }
    }

    pub fn get(&self, path: &str) -> Option<&Resource> {
        let entry = self.by_path.get(path).filter(|entry| !entry.terms.is_over(unix_time()))?;
        Some(&entry.artifact)
    }

    pub fn has_expired(&self, now: u64) -> bool {
        self.entries.last().is_some_and(|oldest| oldest.terms.is_over(now))
    }
}
