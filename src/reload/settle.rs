//! Keeps a half-finished deploy unpublished: a change to which paths exist must hold still first.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use crate::{scan::Scan, skill::Skill};

const HOLD: Duration = Duration::from_millis(500);
/// Paths that keep changing for this long no longer hold back the edits to other skills.
const PATIENCE: Duration = Duration::from_secs(2);

type Skills = [Arc<Skill>];

#[derive(Default)]
pub struct Settle {
    waiting: Option<Waiting>,
    has_warned: bool,
}

struct Waiting {
    skills: Vec<Arc<Skill>>,
    /// When these paths were first seen.
    seen: Instant,
    /// When the paths first differed from those published.
    unsettled: Instant,
}

pub enum Verdict {
    Publish,
    /// Publish these instead: the same paths as before, with the edits that fit them.
    PublishEdits(Vec<Arc<Skill>>),
    Wait,
}

impl Settle {
    /// `scan` ran from `began` to `ended`.
    pub fn judge(
        &mut self,
        published: &Skills,
        scan: &Scan,
        began: Instant,
        ended: Instant,
    ) -> Verdict {
        let found = &scan.skills;
        let waiting = self.waiting.take();
        let seen = waiting.as_ref().filter(|it| same_paths(&it.skills, found)).map(|it| it.seen);
        if same_paths(published, found) || seen.is_some_and(|seen| began >= seen + HOLD) {
            self.has_warned = false;
            return Verdict::Publish;
        }
        let unsettled = waiting.map_or(ended, |waiting| waiting.unsettled);
        self.waiting =
            Some(Waiting { skills: found.to_vec(), seen: seen.unwrap_or(ended), unsettled });
        if ended < unsettled + PATIENCE {
            return Verdict::Wait;
        }
        if !std::mem::replace(&mut self.has_warned, true) {
            tracing::warn!(
                "files keep coming and going, so no new or deleted path is published until they \
                 stop"
            );
        }
        let edited = |old: &Arc<Skill>| {
            let new = &found[found.binary_search_by(|skill| skill.name.cmp(&old.name)).ok()?];
            has_same_paths(old, new).then_some(new)
        };
        // Marking a skill `internal` is an edit too.
        let kept = published.iter().filter(|old| !scan.internal.contains(&old.folder));
        Verdict::PublishEdits(kept.map(|old| Arc::clone(edited(old).unwrap_or(old))).collect())
    }

    /// When to scan again, to confirm what is waiting.
    pub fn due(&self) -> Option<Instant> {
        self.waiting.as_ref().map(|waiting| waiting.seen + HOLD)
    }
}

fn same_paths(a: &Skills, b: &Skills) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| has_same_paths(a, b))
}

fn has_same_paths(a: &Arc<Skill>, b: &Arc<Skill>) -> bool {
    Arc::ptr_eq(a, b) || (a.name == b.name && a.paths().eq(b.paths()))
}
