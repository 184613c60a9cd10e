//! The reload loop: wait for a reason to scan, scan, and publish what has settled.

use std::{
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use notify::RecommendedWatcher;

use super::{
    Live, TICK,
    hints::{Batch, Hints},
    journal::Journal,
    settle::{Settle, Verdict},
    watch::watch,
};
use crate::{
    model::text::{self, printable},
    scan::{Scan, Scanner},
    skill::Skill,
    source::{RootState, is_ignore_file},
};

/// The most that a poll waits when there are no file events to rely on.
const POLL_WITHOUT_EVENTS: Duration = Duration::from_secs(2);

pub struct Worker {
    scanner: Scanner,
    hints: Arc<Hints>,
    poll_interval: Option<Duration>,
    last_full_scan: Instant,
    roots: Vec<Option<RootState>>,
    watcher: Option<RecommendedWatcher>,
    published: Vec<Arc<Skill>>,
    settle: Settle,
    journal: Journal,
    /// Why the last scan failed, if it did.
    trouble: Option<String>,
}

impl Worker {
    pub fn new(
        scanner: Scanner,
        first: Scan,
        hints: Arc<Hints>,
        poll_interval: Option<Duration>,
    ) -> Self {
        Self {
            scanner,
            hints,
            poll_interval,
            last_full_scan: Instant::now(),
            roots: Vec::new(),
            watcher: None,
            published: first.skills,
            settle: Settle::default(),
            journal: Journal::knowing(first.diagnostics),
            trouble: None,
        }
    }

    pub fn run(mut self, live: &Weak<Live>) {
        let (mut deadline, mut is_due) = (Instant::now(), false);
        loop {
            let batch = self.hints.take(deadline);
            let Some(live) = live.upgrade() else { return };
            is_due |= self.should_scan(&batch);
            deadline = Instant::now() + TICK;
            if !batch.being_written.iter().any(|path| is_ignore_file(path)) {
                if std::mem::take(&mut is_due) {
                    self.reload(&live, &batch);
                }
                deadline = self.settle.due().map_or(deadline, |due| due.min(deadline));
            }
        }
    }

    /// Tells the scanner what is out of date, and says whether anything is.
    fn should_scan(&mut self, batch: &Batch) -> bool {
        let now = Instant::now();
        if self.roots.iter().flatten().any(|root| batch.paths.contains(&root.real)) {
            // A root that was moved or deleted has lost its watch, even if it is back already.
            self.roots.clear();
        }
        let roots_changed = self.poll_interval.is_some() && self.follow_roots();
        let longest = if self.watcher.is_some() { Duration::MAX } else { POLL_WITHOUT_EVENTS };
        let poll_is_due =
            self.poll_interval.is_some_and(|it| now - self.last_full_scan >= it.min(longest));
        let must_confirm = self.settle.due().is_some_and(|due| now >= due);
        if batch.everything
            || roots_changed
            || poll_is_due
            || must_confirm
            || self.trouble.is_some()
        {
            self.scanner.forget_everything();
            self.last_full_scan = now;
            return true;
        }
        batch.paths.iter().filter(|path| self.scanner.forget(path)).count() > 0
    }

    /// Resolves the roots again, and moves the watches if one leads to another folder now.
    fn follow_roots(&mut self) -> bool {
        let roots = self.scanner.root_states();
        if roots == self.roots {
            return false;
        }
        let stayed = |(old, new): (&Option<RootState>, &Option<RootState>)| {
            old.as_ref().zip(new.as_ref()).is_some_and(|(old, new)| old.is_same_folder(new))
        };
        if self.roots.is_empty() || !self.roots.iter().zip(&roots).all(stayed) {
            // The old watches go first, since their number is limited.
            self.watcher = None;
            let watcher = watch(
                roots.iter().flatten().map(|root| &*root.real),
                &self.hints,
                &self.scanner.progress(),
            );
            self.watcher = watcher.inspect_err(warn_of_polling).ok();
        }
        self.roots = roots;
        true
    }

    fn reload(&mut self, live: &Live, batch: &Batch) {
        let began = Instant::now();
        let scan = match self.scanner.scan(&self.published, &batch.being_written) {
            Ok(scan) => scan,
            Err(error) => return self.fail(live, error.to_string()),
        };
        if self.trouble.take().is_some() || !live.status.figures().roots_answer {
            tracing::info!("the roots can be read again");
        }
        live.status.scanned(&scan);
        match self.settle.judge(&self.published, &scan, began, Instant::now()) {
            Verdict::Publish => {
                self.publish(live, scan.skills);
                self.journal.record(scan.diagnostics);
            }
            Verdict::PublishEdits(skills) => self.publish(live, skills),
            Verdict::Wait => {}
        }
    }

    fn publish(&mut self, live: &Live, skills: Vec<Arc<Skill>>) {
        let old = live.site.load_full();
        let pairs = || self.published.iter().zip(&skills);
        let same_count = self.published.len() == skills.len();
        if same_count && pairs().all(|(a, b)| Arc::ptr_eq(a, b)) && !old.has_expired_artifacts() {
            return;
        }
        live.site.store(Arc::new(old.succeeded_by(&skills)));
        if !(same_count && pairs().all(|(a, b)| a.version == b.version)) {
            live.status.reloaded();
            tracing::info!("reloaded: serving {}", text::count(skills.len(), "skill"));
        }
        self.published = skills;
    }

    fn fail(&mut self, live: &Live, trouble: String) {
        live.status.failed();
        self.settle = Settle::default();
        if self.trouble.as_ref() != Some(&trouble) {
            tracing::error!("still serving the last good site: {}", printable(&trouble));
        }
        self.trouble = Some(trouble);
    }
}

fn warn_of_polling(error: &notify::Error) {
    let seconds = POLL_WITHOUT_EVENTS.as_secs();
    tracing::warn!(
        "no file events, so polling every {seconds} s: {}",
        printable(&error.to_string())
    );
}
