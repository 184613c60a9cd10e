//! The output's `.well-known` folder. Every access is confined to it, and every write is atomic.

use std::{
    fs::TryLockError,
    io::{self, Write},
    path::{Path, PathBuf},
};

use bytes::Bytes;
use cap_std::{
    ambient_authority,
    fs::{Dir, File, OpenOptions},
};
use foldhash::HashSet;
use rayon::prelude::*;

use super::ExportError;
use crate::model::RelativePath;

pub const WELL_KNOWN: &str = ".well-known";
/// The folders in it that an export writes to.
pub const OURS: [&str; 2] = ["agent-skills", "skills"];
/// One name for a whole folder, so that the next run can find what a killed one left.
const TEMPORARY: &str = ".skillwell-partial";

pub enum Occupant {
    Nothing,
    File(Vec<u8>),
    Folder,
    Other,
}

pub struct Output {
    dir: Dir,
    shown: PathBuf,
    _lock: std::fs::File,
}

impl Output {
    /// Creates the folder if need be, and keeps other builds out of it.
    pub fn open(out: &Path) -> Result<Self, ExportError> {
        let shown = out.join(WELL_KNOWN);
        if shown.is_symlink() {
            return Err(ExportError::Link(shown));
        }
        let open = || {
            std::fs::create_dir_all(&shown)?;
            let dir = Dir::open_ambient_dir(out, ambient_authority())?.open_dir(WELL_KNOWN)?;
            Ok((dir.open(".")?.into_std(), dir))
        };
        let (lock, dir) = open().map_err(|error| ExportError::Io(shown.clone(), error))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => Err(ExportError::Busy(out.into())),
            // Some network file systems have no locks, which is no reason not to build.
            Ok(()) | Err(TryLockError::Error(_)) => Ok(Self { dir, shown, _lock: lock }),
        }
    }

    pub fn shown(&self, path: &str) -> PathBuf {
        self.shown.join(path)
    }

    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>, ExportError> {
        self.unless_missing(path, self.dir.read(path))
    }

    /// Those of `paths` that are folders. A link in the place of one is an error.
    pub fn existing_folders<'a>(
        &self,
        mut paths: Vec<&'a str>,
    ) -> Result<HashSet<&'a str>, ExportError> {
        let depth = |path: &&str| path.matches('/').count();
        paths.sort_by_cached_key(depth);
        let mut present = HashSet::default();
        for level in paths.chunk_by(|a, b| depth(a) == depth(b)) {
            let reachable = level.par_iter().filter(|path| {
                path.rsplit_once('/').is_none_or(|(parent, _)| present.contains(parent))
            });
            let look = |&path: &&'a str| match self
                .unless_missing(path, self.dir.symlink_metadata(path))?
            {
                Some(metadata) if metadata.is_symlink() => Err(ExportError::Link(self.shown(path))),
                metadata => Ok(metadata.filter(|it| it.is_dir()).map(|_| path)),
            };
            let found: Vec<_> = reachable.map(look).collect::<Result<_, _>>()?;
            present.extend(found.into_iter().flatten());
        }
        Ok(present)
    }

    pub fn occupant(&self, path: &str) -> Result<Occupant, ExportError> {
        Ok(match self.unless_missing(path, self.dir.symlink_metadata(path))? {
            None => Occupant::Nothing,
            Some(metadata) if metadata.is_dir() => Occupant::Folder,
            Some(metadata) if metadata.is_file() => {
                self.read(path)?.map_or(Occupant::Nothing, Occupant::File)
            }
            Some(_) => Occupant::Other,
        })
    }

    /// Whether removing `files` would remove `folder` with them.
    pub fn holds_only(&self, folder: &str, files: &HashSet<&str>) -> Result<bool, ExportError> {
        let fail = |error| self.error(folder, error);
        let mut is_empty = true;
        for entry in self.dir.read_dir(folder).map_err(fail)? {
            let entry = entry.map_err(fail)?;
            let path = format!("{folder}/{}", entry.file_name().display());
            let is_folder = entry.file_type().map_err(fail)?.is_dir();
            if !(if is_folder { self.holds_only(&path, files)? } else { files.contains(&*path) }) {
                return Ok(false);
            }
            is_empty = false;
        }
        Ok(!is_empty)
    }

    /// Writes files that share one folder.
    pub fn write_siblings(&self, files: &[(RelativePath, Bytes)]) -> Result<(), ExportError> {
        let Some(folder) = files.first().map(|(path, _)| path.folder()) else { return Ok(()) };
        let dir = self.dir.create_dir_all(folder).and_then(|()| self.dir.open_dir(folder));
        let dir = dir.map_err(|error| self.error(folder, error))?;
        files.iter().try_for_each(|(path, bytes)| {
            replace(&dir, path.file_name(), |file| file.write_all(bytes))
                .map_err(|error| self.error(path, error))
        })
    }

    pub fn write_durably(&self, name: &str, bytes: &[u8]) -> Result<(), ExportError> {
        self.unless_missing(TEMPORARY, self.dir.remove_file(TEMPORARY))?;
        let fill = |file: &mut File| file.write_all(bytes).and_then(|()| file.sync_all());
        replace(&self.dir, name, fill).map_err(|error| self.error(name, error))
    }

    /// Removes files, and the folders that this leaves empty.
    pub fn remove(&self, files: &[RelativePath]) -> Result<(), ExportError> {
        for path in files {
            self.unless_missing(path, self.dir.remove_file(&**path))?;
            for folder in path.folders().rev() {
                if self
                    .dir
                    .remove_dir(folder)
                    .is_err_and(|error| error.kind() != io::ErrorKind::NotFound)
                {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Removes what a killed run may have left half-written beside `files`.
    pub fn sweep<'a>(
        &self,
        files: impl Iterator<Item = &'a RelativePath>,
    ) -> Result<(), ExportError> {
        let folders: HashSet<_> = files.map(RelativePath::folder).collect();
        folders.into_iter().try_for_each(|folder| {
            let path = format!("{folder}/{TEMPORARY}");
            self.unless_missing(&path, self.dir.remove_file(&path)).map(drop)
        })
    }

    fn unless_missing<T>(
        &self,
        path: &str,
        result: io::Result<T>,
    ) -> Result<Option<T>, ExportError> {
        match result {
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                ) =>
            {
                Ok(None)
            }
            result => result.map(Some).map_err(|error| self.error(path, error)),
        }
    }

    fn error(&self, path: &str, error: io::Error) -> ExportError {
        ExportError::Io(self.shown(path), error)
    }
}

fn replace(
    dir: &Dir,
    name: &str,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    let mut file = dir.open_with(TEMPORARY, OpenOptions::new().write(true).create_new(true))?;
    fill(&mut file).and_then(|()| dir.rename(TEMPORARY, dir, name)).inspect_err(|_| {
        let _ = dir.remove_file(TEMPORARY);
    })
}
