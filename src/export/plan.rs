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
    /// Withdrawn files that must go first, because a file has become a folder or the reverse.
    pub in_the_way: Vec<RelativePath>,
    /// Those that go last, once no index names them.
    pub withdrawn: Vec<RelativePath>,
    /// Those that stay, because someone has edited them.
    pub abandoned: Vec<RelativePath>,
    /// The record once all that is done.
    pub record: Record,
}

impl Plan {
    pub fn new(site: &Site, old: &Record, output: &Output, now: u64) -> Result<Self, ExportError> {
        let wanted = site
            .paths()
            .map(|urls| urls.par_iter().filter_map(|url| resolve(site, url)).collect::<Vec<_>>());
        let mut record = next_record(site, wanted.iter().flatten(), old, now);
        let folders: HashSet<&str> = record.files.keys().flat_map(RelativePath::folders).collect();
        let gone: Vec<_> =
            old.files.keys().filter(|path| !record.files.contains_key(*path)).collect();
        let all_folders: HashSet<&str> =
            gone.iter().flat_map(|path| path.folders()).chain(folders.iter().copied()).collect();
        let present = output.existing_folders(all_folders.into_iter().collect())?;
        let occupant = |path: &RelativePath| match present.contains(path.folder()) {
            true => output.occupant(path),
            false => Ok(Occupant::Nothing),
        };

        let (mut in_the_way, mut withdrawn, mut abandoned) = (Vec::new(), Vec::new(), Vec::new());
        for path in gone {
            let blocks = folders.contains(&**path)
                || path.folders().any(|folder| record.files.contains_key(folder));
            match occupant(path)? {
                Occupant::File(bytes) if !old.owns(path, &bytes) => abandoned.push(path.clone()),
                Occupant::Folder | Occupant::Other => {}
                _ if blocks => in_the_way.push(path.clone()),
                _ => withdrawn.push(path.clone()),
            }
        }
        let leaving: HashSet<&str> = in_the_way.iter().map(|path| &**path).collect();
        for folder in
            folders.iter().filter(|folder| !present.contains(*folder) && !leaving.contains(*folder))
        {
            // Its parent is the last that exists, so anything at this path is not a folder.
            if let Some(path) = RelativePath::new(folder)
                .filter(|path| path.folder().is_empty() || present.contains(path.folder()))
                && !matches!(output.occupant(&path)?, Occupant::Nothing)
            {
                return Err(ExportError::Foreign(output.shown(&path)));
            }
        }

        let to_write = |(path, resource): &(RelativePath, &Resource)| {
            let content = &resource.plain.bytes;
            match occupant(path)? {
                Occupant::File(_) if !old.files.contains_key(path) => {
                    return Err(ExportError::Foreign(output.shown(path)));
                }
                Occupant::File(bytes) if bytes == *content => return Ok(None),
                Occupant::File(bytes) if old.owns(path, &bytes) => {}
                Occupant::File(_) => return Err(ExportError::Edited(output.shown(path))),
                Occupant::Folder if output.holds_only(path, &leaving)? => {}
                Occupant::Nothing => {}
                _ => return Err(ExportError::Foreign(output.shown(path))),
            }
            Ok(Some((path.clone(), content.clone())))
        };
        let mut stages = Vec::new();
        for stage in &wanted {
            let mut writes: Vec<_> = stage
                .par_iter()
                .filter_map(|file| to_write(file).transpose())
                .collect::<Result<_, _>>()?;
            writes.par_sort_by(|a, b| a.0.folder().cmp(b.0.folder()));
            stages.push(writes);
        }
        let unchanged =
            wanted.iter().map(Vec::len).sum::<usize>() - stages.iter().map(Vec::len).sum::<usize>();
        // They stay on record, so that every build reports them until they are gone.
        record.files.extend(
            abandoned.iter().filter_map(|path| Some((path.clone(), old.files.get(path)?.clone()))),
        );
        Ok(Self { stages, unchanged, in_the_way, withdrawn, abandoned, record })
    }
}

/// Asks the site as the server does, so the two cannot disagree.
fn resolve<'a>(site: &'a Site, url: &str) -> Option<(RelativePath, &'a Resource)> {
    let Ok(Lookup::Found(hit)) = site.find(url, Effort::Full) else { return None };
    Some((file_for(url)?, hit.resource))
}

fn file_for(url: &str) -> Option<RelativePath> {
    RelativePath::new(url.strip_prefix('/')?.strip_prefix(WELL_KNOWN)?.strip_prefix('/')?)
}

fn next_record<'a>(
    site: &Site,
    wanted: impl Iterator<Item = &'a (RelativePath, &'a Resource)>,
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
