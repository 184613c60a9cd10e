//! One name, one skill: chooses among the candidates, and covers for those that an edit broke.

use std::{cell::LazyCell, path::PathBuf, sync::Arc};

use foldhash::HashMap;

use super::{Candidate, Scan};
use crate::{
    diagnostic::{Code, Diagnostic},
    model::RelativePath,
    skill::{Neighbours, Outcome, Skill},
};

struct Contender<'a> {
    skill: &'a Arc<Skill>,
    candidate: &'a Candidate,
}

/// `unlisted` are folders that could not be read, so their published skills stay as they are.
pub(super) fn select(
    candidates: &[Candidate],
    published: &[Arc<Skill>],
    unlisted: &[PathBuf],
) -> Scan {
    let last_good = LazyCell::new(|| {
        published.iter().map(|skill| (&skill.folder, skill)).collect::<HashMap<_, _>>()
    });
    let mut scan = Scan::default();
    let mut contenders = Vec::new();
    for candidate in candidates {
        scan.fixes.extend(candidate.loaded.fix.clone());
        let skill = match &candidate.loaded.outcome {
            Outcome::Ready(skill) => Some(skill),
            Outcome::Internal => {
                scan.internal.push(candidate.folder.shown.clone());
                None
            }
            outcome @ (Outcome::Unfinished | Outcome::Broken) => {
                scan.withheld += usize::from(matches!(outcome, Outcome::Broken));
                let stand_in = last_good.get(&candidate.folder.shown).copied();
                stand_in.filter(|skill| skill.paths().all(|path| candidate.offers(path)))
            }
        };
        contenders.extend(skill.map(|skill| Contender { skill, candidate }));
        // Advice on a skill is given only if it wins its name, below.
        if !candidate.is_ready() {
            scan.diagnostics.extend_from_slice(&candidate.loaded.diagnostics);
        }
    }
    contenders.sort_by(|a, b| {
        a.skill.name.cmp(&b.skill.name).then_with(|| a.precedence().cmp(&b.precedence()))
    });
    let mut winners = Vec::new();
    for rivals in contenders.chunk_by(|a, b| a.skill.name == b.skill.name) {
        let [winner, losers @ ..] = rivals else { continue };
        for loser in losers.iter().filter(|loser| loser.skill.version != winner.skill.version) {
            let diagnostic = loser.lost_to(winner);
            scan.withheld +=
                usize::from(diagnostic.code == Code::DuplicateName && loser.candidate.is_ready());
            scan.diagnostics.push(diagnostic);
        }
        scan.skills.push(Arc::clone(winner.skill));
        winners.push(winner);
    }
    scan.skills.extend(
        published
            .iter()
            .filter(|skill| unlisted.iter().any(|it| skill.folder.starts_with(it)))
            .cloned(),
    );
    scan.skills.sort_by(|a, b| a.name.cmp(&b.name));
    scan.skills.dedup_by(|a, b| a.name == b.name);
    let neighbours = LazyCell::new(|| Neighbours::new(scan.skills.iter()));
    for Contender { skill, candidate } in
        winners.into_iter().filter(|winner| winner.candidate.is_ready())
    {
        let links = candidate
            .loaded
            .outbound
            .iter()
            .map(|link| link.judge(skill, &neighbours).about(&skill.name));
        scan.diagnostics.extend(candidate.loaded.diagnostics.iter().cloned().chain(links));
    }
    scan
}

impl Candidate {
    /// Whether it contends with what is on disk, rather than with a last good version.
    fn is_ready(&self) -> bool {
        matches!(self.loaded.outcome, Outcome::Ready(_))
    }

    /// Whether the author still offers `path`, as far as can be told.
    fn offers(&self, path: &RelativePath) -> bool {
        let lies_in = |folders: &[String]| folders.iter().any(|folder| path.is_within(folder));
        !lies_in(&self.loaded.private)
            && (self.folder.file(path).is_some() || lies_in(&self.folder.unlisted))
    }
}

impl Contender<'_> {
    /// The lowest wins.
    fn precedence(&self) -> impl Ord {
        let folder = &self.candidate.folder;
        let misnamed = folder.name != *self.skill.name;
        (folder.rank, misnamed, folder.shown.components().count(), folder.shown.as_os_str())
    }

    fn lost_to(&self, winner: &Self) -> Diagnostic {
        let (name, folder) = (&self.skill.name, &self.candidate.folder);
        let other = winner.candidate.folder.shown.display();
        let (code, message) = match folder.rank == winner.candidate.folder.rank {
            true => (
                Code::DuplicateName,
                format!(
                    "this skill is withheld, because a different one in {other} is also named \
                     `{name}`"
                ),
            ),
            false => (
                Code::Shadowed,
                format!("this skill is not published, because `{name}` in {other} takes priority"),
            ),
        };
        Diagnostic::new(
            code,
            &folder.shown_skill_md,
            message,
            "give one of them another `name`, or remove one",
        )
        .about(name)
    }
}
