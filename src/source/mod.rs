//! Finds the skill folders below the roots, and decides which files belong to each.
//!
//! Folder listings are cached in a tree of [`Node`]s, so a search after a change asks the disk
//! only about what [`Source::forget`] was told.

mod collect;
mod disk;
mod git;
mod ignore_file;
mod node;
mod place;
mod progress;
mod root;
mod rules;
mod search;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

pub use collect::SkillFolder;
pub use disk::Disk;
pub use ignore_file::is_ignore_file;
pub use node::Node;
pub use progress::Progress;
pub use root::{RootError, RootState};
pub use rules::Reason;
pub use search::{Found, search};

use root::Root;

/// The roots, and what is known of the folders below them.
pub struct Source {
    roots: Vec<Root>,
    pub progress: Arc<Progress>,
}

impl Source {
    pub fn new(paths: Vec<PathBuf>) -> Self {
        Self { roots: paths.into_iter().map(Root::new).collect(), progress: Arc::default() }
    }

    /// Opens the roots for one scan. Nothing stays open in between, so they can be unmounted.
    pub fn open(&mut self) -> Result<Disk, RootError> {
        let roots = self.roots.iter_mut().enumerate();
        let opened = roots.map(|(index, root)| root.open(index, &self.progress));
        Ok(Disk::new(opened.collect::<Result<_, _>>()?, Arc::clone(&self.progress)))
    }

    /// Where each root leads now, or `None` for one that is gone.
    pub fn states(&self) -> Vec<Option<RootState>> {
        self.roots.iter().map(|root| root.state(&self.progress).ok()).collect()
    }

    /// Makes the next search look again at `path`, which is absolute and free of links.
    /// Returns whether the last search had looked there at all.
    pub fn forget(&mut self, path: &Path) -> bool {
        self.roots.iter().filter(|root| root.forget(path)).count() > 0
    }

    pub fn forget_everything(&mut self) {
        self.roots.iter_mut().for_each(Root::forget_everything);
    }
}
