//! Reads a skill folder once, and decides whether it is published.

use std::{path::PathBuf, sync::Arc};

use bytes::Bytes;
use foldhash::HashMap;
use rayon::prelude::*;

use super::{
    File, Skill,
    advice::{Adviser, Outbound},
    internal::is_internal,
    mend::{Mended, mend},
    secrets,
};
use crate::{
    diagnostic::{Code, Diagnostic, Waivers},
    model::{
        Digest, RelativePath, SKILL_MD,
        limits::{DESCRIPTION_UNITS, SKILL_MD_BYTES, Size},
        text,
    },
    source::{Disk, Node, SkillFolder},
};

#[derive(Debug)]
pub struct Loaded {
    pub outcome: Outcome,
    /// The paths in it that belong to an internal skill.
    pub private: Vec<String>,
    pub diagnostics: Vec<Diagnostic>,
    pub outbound: Vec<Outbound>,
    pub fix: Option<Fix>,
}

#[derive(Debug)]
pub enum Outcome {
    Ready(Arc<Skill>),
    /// Its author does not want it published.
    Internal,
    /// One of its files is still being written, so it was only checked for `internal`.
    Unfinished,
    /// An error withholds it.
    Broken,
}

/// A mended SKILL.md, for `check --fix` to write.
#[derive(Clone, Debug)]
pub struct Fix {
    pub shown: PathBuf,
    /// Absolute and free of links.
    pub real: PathBuf,
    /// Of the file that was mended, so that a newer edit is never overwritten.
    pub original: Digest,
    pub mended: Bytes,
}

pub fn load(disk: &Disk, folder: &SkillFolder, waivers: &Waivers, is_unfinished: bool) -> Loaded {
    let mut loader = Loader {
        disk,
        folder,
        waivers,
        label: folder.name.clone(),
        private: Vec::new(),
        diagnostics: Vec::new(),
        outbound: Vec::new(),
        fix: None,
    };
    let outcome = match loader.run(is_unfinished) {
        Ok(outcome) => outcome,
        Err(_) if is_unfinished => Outcome::Unfinished,
        Err(errors) => {
            // Other diagnostics quote the file, which may hold a secret.
            loader.diagnostics = errors;
            Outcome::Broken
        }
    };
    let diagnostics = loader.diagnostics.into_iter().map(|it| it.about(&loader.label)).collect();
    Loaded {
        outcome,
        private: loader.private,
        diagnostics,
        outbound: loader.outbound,
        fix: loader.fix,
    }
}

type Errors = Vec<Diagnostic>;

struct Loader<'a> {
    disk: &'a Disk,
    folder: &'a SkillFolder,
    waivers: &'a Waivers,
    /// What a waiver calls this skill.
    label: String,
    private: Vec<String>,
    diagnostics: Vec<Diagnostic>,
    outbound: Vec<Outbound>,
    fix: Option<Fix>,
}

impl Loader<'_> {
    fn run(&mut self, is_unfinished: bool) -> Result<Outcome, Errors> {
        let folder = self.folder;
        let mut errors = [folder.errors.clone(), self.consult_guards()].concat();
        let Some(node) = folder.file(SKILL_MD) else {
            let missing = Diagnostic::new(
                Code::Unreadable,
                &folder.shown_skill_md,
                "this is not a file",
                "make it one",
            );
            return Err(if errors.is_empty() { vec![missing] } else { errors });
        };
        let saved =
            self.read_skill_md(node, folder.shown_skill_md.clone()).map_err(|error| vec![error])?;
        let mended = mend(&saved, &folder.name, &folder.shown_skill_md);
        if let Ok(mended) = &mended {
            self.label = mended.name.to_string();
        }
        if is_internal(&saved, mended.as_ref().ok()) {
            self.diagnostics = vec![internal_note(folder.shown_skill_md.clone())];
            return Ok(Outcome::Internal);
        }
        errors.extend(self.secret(SKILL_MD, &saved));
        if is_unfinished || !errors.is_empty() {
            return Err(errors);
        }
        let mended = mended.map_err(|error| vec![error])?;
        let published = mended.replacement.clone().map_or_else(|| saved.clone(), Bytes::from);
        self.fix = mended.replacement.is_some().then(|| Fix {
            shown: folder.shown_skill_md.clone(),
            real: self.disk.real_path(node),
            original: Digest::of(&saved),
            mended: published.clone(),
        });
        let skill_md = File::new(RelativePath::skill_md(), published, node.is_executable());
        Ok(Outcome::Ready(Arc::new(self.assemble(skill_md, &mended)?)))
    }

    fn assemble(&mut self, skill_md: File, mended: &Mended) -> Result<Skill, Errors> {
        let description = text::shorten(&mended.description, DESCRIPTION_UNITS).into_owned();
        let skill = Skill::new(
            mended.name.clone(),
            description,
            self.folder.shown.clone(),
            skill_md,
            self.read_others()?,
        );
        let (advice, outbound) = Adviser { folder: self.folder, skill: &skill, mended }.advise();
        self.diagnostics.extend(mended.changes.iter().cloned().chain(advice));
        self.outbound = outbound;
        Ok(skill)
    }

    fn read_others(&self) -> Result<Vec<File>, Errors> {
        let is_wanted = |path: &RelativePath| {
            &**path != SKILL_MD && !self.private.iter().any(|it| path.is_within(it))
        };
        let wanted =
            self.folder.files.par_iter().with_min_len(16).filter(|(path, _)| is_wanted(path));
        let (files, errors): (Vec<_>, Errors) = wanted.partition_map(|(path, node)| {
            self.read_other(path, node)
                .map_or_else(rayon::iter::Either::Right, rayon::iter::Either::Left)
        });
        if errors.is_empty() { Ok(files) } else { Err(errors) }
    }

    fn read_other(&self, path: &RelativePath, node: &Node) -> Result<File, Diagnostic> {
        let bytes =
            self.disk.read(node).map_err(|error| error.diagnose(self.folder.shown_file(path)))?;
        match self.secret(path, &bytes) {
            Some(error) => Err(error),
            None => Ok(File::new(path.clone(), bytes.into(), node.is_executable())),
        }
    }

    fn read_skill_md(&self, node: &Node, shown: PathBuf) -> Result<Bytes, Diagnostic> {
        if node.size() > SKILL_MD_BYTES {
            let message = format!(
                "this file is {}; the limit is {}",
                Size(node.size()),
                Size(SKILL_MD_BYTES)
            );
            return Err(Diagnostic::new(
                Code::SkillMdTooLarge,
                shown,
                message,
                "move the bulk into references/",
            ));
        }
        self.disk.read(node).map(Bytes::from).map_err(|error| error.diagnose(shown))
    }

    /// Marks as private whatever belongs to an internal skill. Returns the errors.
    fn consult_guards(&mut self) -> Errors {
        let (mut errors, mut verdicts) = (Vec::new(), HashMap::default());
        for guard in &self.folder.guards {
            let place = self.folder.shown.join(&guard.covers);
            let shown = if guard.is_link { place } else { place.join(SKILL_MD) };
            let verdict = verdicts.entry(Arc::as_ptr(&guard.skill_md)).or_insert_with(|| {
                let bytes = self.read_skill_md(&guard.skill_md, shown.clone())?;
                Ok(is_internal(&bytes, mend(&bytes, "any", &shown).as_ref().ok()))
            });
            match verdict.clone() {
                Ok(true) => {
                    self.private.push(guard.covers.clone());
                    if guard.is_link {
                        let help = "copy the file instead, if it may be published";
                        errors.push(Diagnostic::new(
                            Code::BadSymlink,
                            shown,
                            "this link leads into an internal skill",
                            help,
                        ));
                    } else {
                        self.diagnostics.push(internal_note(shown));
                    }
                }
                Ok(false) => {}
                Err(error) => errors.push(error),
            }
        }
        errors
    }

    fn secret(&self, path: &str, bytes: &[u8]) -> Option<Diagnostic> {
        let (kind, position) = secrets::find(bytes)?;
        let help = format!(
            "remove it, and revoke it if it is real; if it is harmless, pass `--allow secret:{}`",
            self.label
        );
        let error = Diagnostic::new(
            Code::Secret,
            self.folder.shown_file(path),
            format!("this file holds {kind}"),
            help,
        );
        Some(error.at(position).about(&self.label)).filter(|error| !self.waivers.cover(error))
    }
}

fn internal_note(path: PathBuf) -> Diagnostic {
    let message = "this skill is marked `internal`, so it is not published";
    Diagnostic::new(
        Code::Internal,
        path,
        message,
        "to publish it, remove `internal` from its front matter",
    )
}
