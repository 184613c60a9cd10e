//! Unpacks a tar.gz or a zip in memory, within the limits on one skill.

use std::{
    collections::BTreeMap,
    io::{self, Cursor, Read},
};

use flate2::bufread::MultiGzDecoder;
use tar::EntryType;

use super::http::MOST_BYTES;
use crate::{
    model::{
        RelativePath, SKILL_MD,
        limits::{SKILL_BYTES, SKILL_FILES, Size},
        text::shorten,
    },
    skill::File,
};

/// Completes "the archive …".
#[derive(Debug, thiserror::Error)]
pub enum UnpackError {
    #[error("is neither a tar.gz nor a zip")]
    Format,
    #[error("is damaged: {0}")]
    Damaged(#[from] io::Error),
    #[error("has an entry that leaves its folder: `{0}`")]
    Escapes(String),
    #[error("has two entries for `{0}`")]
    Repeats(RelativePath),
    #[error("unpacks to more than {} or {SKILL_FILES} files", Size(SKILL_BYTES))]
    TooLarge,
    #[error("has its SKILL.md inside the wrapper folder `{0}`")]
    Wrapped(String),
    #[error("has no SKILL.md")]
    NoSkillMd,
}

impl UnpackError {
    pub fn help(&self) -> &'static str {
        match self {
            Self::TooLarge => "split the skill",
            _ => REPACK,
        }
    }
}

pub const REPACK: &str = "pack the regular files from inside the skill's folder, as `tar --format=ustar -czhf ../NAME.tar.gz *` does";

#[derive(Default)]
pub struct Unpacked {
    pub files: BTreeMap<RelativePath, File>,
    /// What is allowed, but keeps npm `skills` from installing it. Completes "the archive has …".
    pub quirk: Option<&'static str>,
    entries: usize,
    pub size: u64,
}

impl Unpacked {
    pub fn of(file: File) -> Self {
        Self {
            size: file.bytes.len() as u64,
            files: [(file.path.clone(), file)].into(),
            ..Self::default()
        }
    }

    pub fn file(&self, path: &str) -> Option<&File> {
        self.files.get(path)
    }

    /// The path of an entry, once it is known to stay inside. `None` for the top folder itself.
    fn admit(&mut self, name: &str) -> Result<Option<RelativePath>, UnpackError> {
        self.entries += 1;
        // Folders are entries too.
        if self.entries > 2 * SKILL_FILES {
            return Err(UnpackError::TooLarge);
        }
        let has_drive = matches!(name.as_bytes(), [_, b':', b'/' | b'\\', ..]);
        if name.starts_with(['/', '\\'])
            || has_drive
            || name.split(['/', '\\']).any(|part| part == "..")
        {
            return Err(UnpackError::Escapes(shorten(name, 200).into()));
        }
        if name.split('/').any(|part| part == ".") {
            self.quirk = Some("paths that start with `./`");
        }
        let parts: Vec<_> = name.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        Ok(RelativePath::new(&parts.join("/")))
    }

    fn add_file(
        &mut self,
        path: RelativePath,
        content: impl Read,
        mode: u32,
    ) -> Result<(), UnpackError> {
        let mut bytes = Vec::new();
        self.size += content.take(SKILL_BYTES - self.size + 1).read_to_end(&mut bytes)? as u64;
        if self.size > SKILL_BYTES || self.files.len() == SKILL_FILES {
            return Err(UnpackError::TooLarge);
        }
        if !path.suits_npm() {
            self.quirk = Some("a path in the style of Windows");
        }
        match self.files.insert(path.clone(), File::new(path, bytes.into(), mode & 0o100 != 0)) {
            Some(earlier) => Err(UnpackError::Repeats(earlier.path)),
            None => Ok(()),
        }
    }

    /// A link is never followed, only checked. Its target starts `depth` folders down.
    fn add_link(
        &mut self,
        path: &RelativePath,
        target: &str,
        depth: usize,
    ) -> Result<(), UnpackError> {
        self.quirk = Some("links");
        let step = |depth: usize, part| match part {
            ".." => depth.checked_sub(1),
            "" | "." => Some(depth),
            _ => Some(depth + 1),
        };
        match target.starts_with('/') || target.split('/').try_fold(depth, step).is_none() {
            true => Err(UnpackError::Escapes(shorten(&format!("{path} -> {target}"), 200).into())),
            false => Ok(()),
        }
    }
}

pub fn unpack(archive: &[u8]) -> Result<Unpacked, UnpackError> {
    let unpacked = match archive {
        [0x1f, 0x8b, ..] => untar(archive)?,
        [b'P', b'K', ..] => unzip(archive)?,
        _ => return Err(UnpackError::Format),
    };
    if unpacked.file(SKILL_MD).is_some() {
        return Ok(unpacked);
    }
    let inner = unpacked.files.keys().find(|path| path.file_name() == SKILL_MD);
    Err(inner.map_or(UnpackError::NoSkillMd, |path| {
        UnpackError::Wrapped(shorten(path.folder(), 200).into())
    }))
}

fn untar(archive: &[u8]) -> Result<Unpacked, UnpackError> {
    let mut unpacked = Unpacked::default();
    // This also bounds the long names and skipped entries, which the tar library reads by itself.
    let mut tar = tar::Archive::new(MultiGzDecoder::new(archive).take(MOST_BYTES));
    for entry in tar.entries()? {
        let entry = entry?;
        let name = entry.path_bytes();
        let Some(path) = unpacked.admit(&String::from_utf8_lossy(&name))? else { continue };
        if name != entry.header().path_bytes() {
            unpacked.quirk = Some("long names in a GNU or PAX header");
        }
        let target =
            String::from_utf8_lossy(&entry.link_name_bytes().unwrap_or_default()).into_owned();
        let mode = entry.header().mode().unwrap_or_default();
        match entry.header().entry_type() {
            _ if entry.size() > SKILL_BYTES => return Err(UnpackError::TooLarge),
            EntryType::Regular if !name.ends_with(b"/") => unpacked.add_file(path, entry, mode)?,
            EntryType::Symlink => unpacked.add_link(&path, &target, path.folders().count())?,
            EntryType::Link => unpacked.add_link(&path, &target, 0)?,
            _ => {}
        }
    }
    if tar.into_inner().limit() == 0 { Err(UnpackError::TooLarge) } else { Ok(unpacked) }
}

fn unzip(archive: &[u8]) -> Result<Unpacked, UnpackError> {
    let mut unpacked = Unpacked::default();
    let mut zip = zip::ZipArchive::new(Cursor::new(archive)).map_err(io::Error::from)?;
    for index in 0..zip.len() {
        let entry = zip.by_index(index).map_err(io::Error::from)?;
        let Some(path) = unpacked.admit(&String::from_utf8_lossy(entry.name_raw()))? else {
            continue;
        };
        let mode = entry.unix_mode().unwrap_or_default();
        if entry.is_symlink() {
            unpacked.add_link(
                &path,
                &io::read_to_string(entry.take(4096))?,
                path.folders().count(),
            )?;
        } else if !entry.is_dir() {
            unpacked.add_file(path, entry, mode)?;
        }
    }
    Ok(unpacked)
}
