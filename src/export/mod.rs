//! Writes a site to a folder, for a static host.
//!
//! A record in the folder lists what was written, so nothing else is ever overwritten or deleted.
//! It is extended before the first write and trimmed after the last, so a killed run leaves
//! nothing that the next one does not know of.

mod folder;
mod overlap;
mod plan;
mod record;

use std::{
    io,
    path::{Path, PathBuf},
};

use rayon::prelude::*;

pub use overlap::check_overlap;

use crate::site::{Site, unix_time};
use folder::Output;
use plan::{Leaving, Plan};
use record::Record;

#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    #[error("cannot update {}: {}; run the build again once that is put right", .0.display(), .1)]
    Io(PathBuf, io::Error),
    #[error(
        "{} is in the way, and skillwell did not write it; move it, or choose another --out",
        .0.display()
    )]
    Foreign(PathBuf),
    #[error(
        "{} has been edited since the last build; keep what you need of it, then delete it",
        .0.display()
    )]
    Edited(PathBuf),
    #[error(
        "{} is a symbolic link, and skillwell writes through none; remove it, or choose another \
         --out",
        .0.display()
    )]
    Link(PathBuf),
    #[error("another build is writing to {}; wait for it to finish", .0.display())]
    Busy(PathBuf),
    #[error(
        "cannot use {}, the record of the last build: {}; delete the old export with it, and \
         build again",
        .0.display(), .1
    )]
    Record(PathBuf, String),
    #[error(
        "the output would overlap the skills in {}; choose an --out outside that folder",
        .0.display()
    )]
    Overlap(PathBuf),
    #[error(
        "there are no skills to publish, but {} has some; pass --allow-empty to withdraw them \
         all",
        .0.display()
    )]
    WouldEmpty(PathBuf),
}

#[derive(Debug)]
pub struct Exported {
    pub written: usize,
    pub unchanged: usize,
    pub removed: usize,
    /// Files that are no longer published, but were left because someone has edited them.
    pub abandoned: Vec<PathBuf>,
}

pub fn export(site: &Site, out: &Path, allow_empty: bool) -> Result<Exported, ExportError> {
    let output = Output::open(out)?;
    let old = Record::read(&output)?;
    if site.packages().is_empty() && !old.artifacts.is_empty() && !allow_empty {
        return Err(ExportError::WouldEmpty(out.into()));
    }
    let plan = Plan::new(site, &old, &output, unix_time())?;
    let Leaving { in_the_way, withdrawn, abandoned } = &plan.leaving;
    let written = plan.stages.iter().map(Vec::len).sum();
    let exported = Exported {
        written,
        unchanged: plan.unchanged,
        removed: in_the_way.len() + withdrawn.len(),
        abandoned: abandoned.iter().map(|path| output.shown(path)).collect(),
    };
    if written == 0 && plan.record == old {
        return Ok(exported);
    }
    if old.unfinished {
        output.sweep(old.files.keys())?;
    }
    old.while_becoming(&plan.record).write(&output)?;
    output.remove(in_the_way)?;
    for stage in &plan.stages {
        let folders = stage.par_chunk_by(|a, b| a.0.folder() == b.0.folder());
        folders.try_for_each(|files| output.write_siblings(files))?;
    }
    output.remove(withdrawn)?;
    plan.record.write(&output)?;
    Ok(exported)
}
