//! Works out every write and removal before any is made, so that a refusal changes nothing.

use bytes::Bytes;
use foldhash::HashSet;
use rayon::prelude::*;

use super::{
    ExportError,
    folder::{Occupant, Output, WELL_KNOWN},
    record::Record,
};
use crate::{
    model::{RelativePath, wire::PREFIX},
    site::{Effort, Lookup, Resource, Retirement, Site},
};

pub struct Plan {
    /// The files to write, sorted by folder. Each stage is finished before the next begins.
    pub stages: Vec<Vec<(RelativePath, Bytes)>>,
    pub unchanged: usize,
    pub leaving: Leaving,
    /// The record once all that is done.
    pub record: Record,
}

/// The files of the last export that the next does not have.
#[derive(Default)]
pub struct Leaving {
    /// These go first, because a file has become a folder or the reverse.
    pub in_the_way: Vec<RelativePath>,
    /// These go last, once no index names them.
    pub withdrawn: Vec<RelativePath>,
    /// These stay, because someone has edited them.
    pub abandoned: Vec<RelativePath>,
}

type Wanted<'a> = (RelativePath, &'a Resource);

impl Plan {
    pub fn new(site: &Site, old: &Record, output: &Output, now: u64) -> Result<Self, ExportError> {
        let resolve_all =
            |urls: Vec<String>| urls.par_iter().filter_map(|url| resolve(site, url)).collect();
        let wanted: [Vec<Wanted>; 3] = site.paths().map(resolve_all);
        let mut record = next_record(site, wanted.iter().flatten(), old, now);

        let survey = Survey::new(output, old, &record)?;
        let leaving = survey.leaving()?;
        let cleared = leaving.in_the_way.iter().map(|path| &**path).collect();
        survey.check_room_for_folders(&cleared)?;
        let stages: Vec<_> =
            wanted.iter().map(|stage| survey.writes(stage, &cleared)).collect::<Result<_, _>>()?;
        let unchanged =
            wanted.iter().zip(&stages).map(|(all, written)| all.len() - written.len()).sum();

        // They stay on record, so that every build reports them until they are gone.
        let abandoned = leaving.abandoned.iter().filter_map(|path| old.files.get_key_value(path));
        record.files.extend(abandoned.map(|(path, digests)| (path.clone(), digests.clone())));
        Ok(Self { stages, unchanged, leaving, record })
    }
}

/// What is on disk, against the last record and the next.
struct Survey<'a> {
    output: &'a Output,
    old: &'a Record,
    next: &'a Record,
    needed_folders: HashSet<&'a str>,
    /// Those folders of either record that exist, and `""` for the top.
    present_folders: HashSet<&'a str>,
}

impl<'a> Survey<'a> {
    fn new(output: &'a Output, old: &'a Record, next: &'a Record) -> Result<Self, ExportError> {
        let folders = |record: &'a Record| {
            record.files.keys().flat_map(RelativePath::folders).collect::<HashSet<_>>()
        };
        let needed_folders = folders(next);
        let mut present_folders =
            output.existing_folders(needed_folders.union(&folders(old)).copied().collect())?;
        present_folders.insert("");
        Ok(Self { output, old, next, needed_folders, present_folders })
    }

    fn occupant(&self, path: &str) -> Result<Occupant, ExportError> {
        let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
        if self.present_folders.contains(folder) {
            self.output.occupant(path)
        } else {
            Ok(Occupant::Nothing)
        }
    }

    fn leaving(&self) -> Result<Leaving, ExportError> {
        let mut leaving = Leaving::default();
        for path in self.old.files.keys().filter(|path| !self.next.files.contains_key(*path)) {
            let blocks = self.needed_folders.contains(&**path)
                || path.folders().any(|folder| self.next.files.contains_key(folder));
            let list = match self.occupant(path)? {
                Occupant::Folder | Occupant::Other => continue,
                Occupant::File(bytes) if !self.old.owns(path, &bytes) => &mut leaving.abandoned,
                _ if blocks => &mut leaving.in_the_way,
                _ => &mut leaving.withdrawn,
            };
            list.push(path.clone());
        }
        Ok(leaving)
    }

    /// `cleared` are the files that will be gone before anything is written.
    fn check_room_for_folders(&self, cleared: &HashSet<&str>) -> Result<(), ExportError> {
        for folder in self.needed_folders.difference(&self.present_folders) {
            if !cleared.contains(folder) && !matches!(self.occupant(folder)?, Occupant::Nothing) {
                return Err(ExportError::Foreign(self.output.shown(folder)));
            }
        }
        Ok(())
    }

    fn writes(
        &self,
        stage: &[Wanted],
        cleared: &HashSet<&str>,
    ) -> Result<Vec<(RelativePath, Bytes)>, ExportError> {
        let write = |(path, resource): &Wanted| {
            let content = &resource.plain.bytes;
            self.needs_writing(path, content, cleared)
                .map(|needed| needed.then(|| (path.clone(), content.clone())))
        };
        let mut writes: Vec<_> = stage
            .par_iter()
            .filter_map(|file| write(file).transpose())
            .collect::<Result<_, _>>()?;
        writes.par_sort_by(|a, b| a.0.folder().cmp(b.0.folder()));
        Ok(writes)
    }

    fn needs_writing(
        &self,
        path: &str,
        content: &[u8],
        cleared: &HashSet<&str>,
    ) -> Result<bool, ExportError> {
        match self.occupant(path)? {
            Occupant::Nothing => Ok(true),
            Occupant::Folder if self.output.holds_only(path, cleared)? => Ok(true),
            Occupant::File(bytes) if self.old.files.contains_key(path) => match bytes == content {
                true => Ok(false),
                false if self.old.owns(path, &bytes) => Ok(true),
                false => Err(ExportError::Edited(self.output.shown(path))),
            },
            _ => Err(ExportError::Foreign(self.output.shown(path))),
        }
    }
}

/// Asks the site as the server does, so the two cannot disagree.
fn resolve<'a>(site: &'a Site, url: &str) -> Option<Wanted<'a>> {
    let Ok(Lookup::Found(hit)) = site.find(url, Effort::Full) else { return None };
    Some((file_for(url)?, hit.resource))
}

fn file_for(url: &str) -> Option<RelativePath> {
    RelativePath::new(url.strip_prefix('/')?.strip_prefix(WELL_KNOWN)?.strip_prefix('/')?)
}

fn next_record<'a>(
    site: &Site,
    wanted: impl Iterator<Item = &'a Wanted<'a>>,
    old: &Record,
    now: u64,
) -> Record {
    let mut record = Record::default();
    record.files = wanted.map(|(path, resource)| (path.clone(), vec![resource.digest])).collect();
    let current = site
        .packages()
        .iter()
        .map(|package| (file_for(&format!("{PREFIX}/{}", package.artifact_path)), package));
    record.artifacts =
        current.filter_map(|(path, package)| Some((path?, Retirement::of(package)))).collect();
    for (path, terms) in &old.artifacts {
        if record.artifacts.contains_key(path) {
            continue;
        }
        let terms = terms.clone().begun(site.options.max_age, now);
        if let Some(digests) = old.files.get(path).filter(|_| terms.allows(site, now)) {
            record.files.insert(path.clone(), digests.clone());
            record.artifacts.insert(path.clone(), terms);
        }
    }
    record
}
