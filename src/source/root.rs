//! A root: the path that the user gave, and the folder that it leads to at the moment.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

use cap_std::{
    ambient_authority,
    fs::{Dir, Metadata},
};

use super::{
    git::{Checkout, index_path},
    ignore_file::{GITIGNORE, IgnoreFile},
    node::{Node, Stamp},
    progress::Progress,
    rules::Rules,
};

/// A root that cannot be scanned at all.
#[derive(Debug, thiserror::Error)]
#[error("cannot read the skills folder {}: {cause}; {}", path.display(), advice(cause))]
pub struct RootError {
    pub(super) path: PathBuf,
    pub(super) cause: io::Error,
}

fn advice(cause: &io::Error) -> &'static str {
    match cause.kind() {
        io::ErrorKind::NotFound => "name another folder, or start one with `skillwell new NAME`",
        io::ErrorKind::NotADirectory => "name the folder that holds the skills",
        _ => "check that it is mounted, and readable for this user",
    }
}

/// Everything about a root that can change without a file event below it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RootState {
    pub real: PathBuf,
    /// With the birth time, because a new folder often gets the inode of one just deleted.
    identity: ((u64, u64), Option<SystemTime>),
    /// The git index and the `.gitignore` files above the root.
    git_files: Vec<Option<Stamp>>,
}

impl RootState {
    pub fn is_same_folder(&self, other: &Self) -> bool {
        (&self.real, self.identity) == (&other.real, other.identity)
    }
}

pub(super) struct Root {
    shown: PathBuf,
    known: Option<Known>,
}

struct Known {
    state: RootState,
    tree: Option<(Arc<Node>, Rules)>,
}

pub(super) struct OpenRoot {
    pub shown: PathBuf,
    pub real: PathBuf,
    pub dir: Dir,
    pub node: Arc<Node>,
    /// The rules that reach the root from above.
    pub rules: Rules,
}

impl Root {
    pub fn new(shown: PathBuf) -> Self {
        Self { shown, known: None }
    }

    pub fn state(&self, progress: &Arc<Progress>) -> io::Result<RootState> {
        progress.waiting_for(self.shown.clone(), || {
            let real = self.shown.canonicalize()?;
            let metadata = fs::metadata(&real)?;
            let born = metadata.created().ok();
            let identity = (stamp(metadata).identity, born);
            let folders = checkout_folders(&real);
            let index = folders.first().map(|top| index_path(top));
            let above = folders.iter().filter(|folder| **folder != real);
            let git_files = above.map(|folder| folder.join(GITIGNORE)).chain(index);
            let git_files = git_files.map(|file| fs::metadata(file).ok().map(stamp)).collect();
            Ok(RootState { real, identity, git_files })
        })
    }

    pub fn open(&mut self, index: usize, progress: &Arc<Progress>) -> Result<OpenRoot, RootError> {
        let state = self.state(progress);
        let opened =
            progress.waiting_for(self.shown.clone(), || self.open_at(index, state?, progress));
        opened.map_err(|cause| RootError { path: self.shown.clone(), cause })
    }

    fn open_at(
        &mut self,
        index: usize,
        state: RootState,
        progress: &Arc<Progress>,
    ) -> io::Result<OpenRoot> {
        let dir = Dir::open_ambient_dir(&state.real, ambient_authority())?;
        let replaced = self.known.as_ref().is_some_and(|known| !known.state.is_same_folder(&state));
        if replaced && dir.entries()?.next().is_none() {
            // This is what a lost mount looks like, and the first step of a fresh copy.
            return Err(io::Error::other("an empty folder has taken its place"));
        }
        let tree = self.known.take_if(|known| known.state == state).and_then(|known| known.tree);
        let (node, rules) = match tree {
            Some(tree) => tree,
            None => {
                let node = Node::new(index, PathBuf::new(), &dir.dir_metadata()?);
                (Arc::new(node), rules_from_above(&state.real, progress)?)
            }
        };
        let real = state.real.clone();
        self.known = Some(Known { state, tree: Some((Arc::clone(&node), rules.clone())) });
        Ok(OpenRoot { shown: self.shown.clone(), real, dir, node, rules })
    }

    pub fn forget(&self, path: &Path) -> bool {
        let Some(Known { state, tree: Some((node, _)) }) = &self.known else { return true };
        path.strip_prefix(&state.real).is_ok_and(|below| node.forget(below))
    }

    pub fn forget_everything(&mut self) {
        if let Some(known) = &mut self.known {
            known.tree = None;
        }
    }
}

fn stamp(metadata: fs::Metadata) -> Stamp {
    Stamp::of(&Metadata::from_just_metadata(metadata))
}

/// The folders from the top of the checkout down to `root`; none if it is in no checkout.
fn checkout_folders(root: &Path) -> Vec<&Path> {
    let top = root.ancestors().position(|folder| folder.join(".git").exists());
    let mut folders: Vec<_> = root.ancestors().take(top.map_or(0, |top| top + 1)).collect();
    folders.reverse();
    folders
}

fn rules_from_above(root: &Path, progress: &Arc<Progress>) -> io::Result<Rules> {
    let (mut rules, folders) = (Rules::default(), checkout_folders(root));
    let Some(top) = folders.first() else { return Ok(rules) };
    let checkout = Checkout::at(top.into(), progress);
    let way_down =
        |folder: &Path| root.strip_prefix(folder).unwrap_or(root).to_string_lossy().into_owned();
    for folder in folders.iter().filter(|folder| **folder != root) {
        let (path, below) = (folder.join(GITIGNORE), way_down(folder));
        let read = || {
            let file = IgnoreFile::parse(&fs::read(&path)?)?;
            // Where git tracks part of the root, its author has already said which part is meant.
            if file.hides(&below) && !checkout.tracks(&way_down(top)) {
                file.sparing(&below)
            } else {
                Ok(file)
            }
        };
        if path.is_file() {
            let explain = |error| io::Error::other(format!("{}: {error}", path.display()));
            rules.add_outer_gitignore(read().map_err(explain)?, &below);
        }
    }
    if *top != root {
        rules.add_outer_checkout(checkout, &way_down(top));
    }
    Ok(rules)
}
