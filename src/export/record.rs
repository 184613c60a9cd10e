//! The record of what an export holds. This is a stored format: later releases must read it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{ExportError, folder::Output};
use crate::{
    model::{Digest, RelativePath},
    site::Retirement,
};

const FILE: &str = ".skillwell-export.json";
const VERSION: u32 = 1;

/// Paths are relative to `.well-known`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    version: u32,
    /// Set while a build runs, and so after one was killed.
    pub unfinished: bool,
    /// What each file holds. While a build runs, it may be the old content or the new.
    pub files: BTreeMap<RelativePath, Vec<Digest>>,
    /// Those of `files` that are at hashed URLs.
    pub artifacts: BTreeMap<RelativePath, Retirement>,
}

impl Default for Record {
    fn default() -> Self {
        Self {
            version: VERSION,
            unfinished: false,
            files: BTreeMap::new(),
            artifacts: BTreeMap::new(),
        }
    }
}

impl Record {
    pub fn read(output: &Output) -> Result<Self, ExportError> {
        let Some(bytes) = output.read(FILE)? else { return Ok(Self::default()) };
        let unusable = |why: String| ExportError::Record(output.shown(FILE), why);
        let record: Self =
            serde_json::from_slice(&bytes).map_err(|error| unusable(error.to_string()))?;
        if record.version != VERSION {
            return Err(unusable(format!(
                "it has version {}, from a later release",
                record.version
            )));
        }
        match record
            .files
            .keys()
            .find(|path| !super::folder::OURS.iter().any(|ours| path.is_within(ours)))
        {
            Some(stray) => Err(unusable(format!("it claims {stray}"))),
            None => Ok(record),
        }
    }

    pub fn write(&self, output: &Output) -> Result<(), ExportError> {
        let bytes = serde_json::to_vec(self)
            .map_err(|error| ExportError::Io(output.shown(FILE), error.into()))?;
        output.write_durably(FILE, &bytes)
    }

    /// A record that holds at every moment of the change from this one to `next`.
    pub fn while_becoming(mut self, next: &Self) -> Self {
        for (path, digests) in &next.files {
            let known = self.files.entry(path.clone()).or_default();
            known.retain(|digest| !digests.contains(digest));
            known.extend(digests);
        }
        self.artifacts.extend(next.artifacts.clone());
        Self { unfinished: true, ..self }
    }

    /// Whether `bytes`, found at `path`, are ours to replace or delete.
    pub fn owns(&self, path: &str, bytes: &[u8]) -> bool {
        // A power cut leaves files empty, and a hashed URL can rightly hold only one thing.
        let is_damaged = bytes.is_empty() || self.artifacts.contains_key(path);
        self.files
            .get(path)
            .is_some_and(|digests| is_damaged || digests.contains(&Digest::of(bytes)))
    }
}
