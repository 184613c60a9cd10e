//! What may have changed since the last scan. A hint is never trusted for more than where to look.

use std::{
    path::PathBuf,
    sync::{Condvar, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use foldhash::{HashMap, HashSet};
use notify::{
    Event, EventKind,
    event::{AccessKind, ModifyKind},
};

use crate::source::is_ignore_file;

/// A burst of changes is over once it pauses this long…
const PAUSE: Duration = Duration::from_millis(10);
/// …or has gone on this long, so that a steady stream starves nothing.
const LONGEST_BURST: Duration = Duration::from_millis(50);
/// A file that is written but not closed counts as finished once it rests this long…
const WRITER_PAUSE: Duration = Duration::from_secs(2);
/// …or has been written to for this long, as a log is.
const LONGEST_WRITE: Duration = Duration::from_secs(30);
/// With more paths than this, looking at everything is no slower.
const MOST_PATHS: usize = 10_000;

#[derive(Default)]
pub struct Batch {
    pub paths: HashSet<PathBuf>,
    pub everything: bool,
    /// Files that are open and being written. Only Linux tells when one is closed.
    pub being_written: Vec<PathBuf>,
}

#[derive(Default)]
struct Pending {
    batch: Batch,
    /// When the first and the latest hint came.
    burst: Option<(Instant, Instant)>,
    /// The same for the writes to each open file.
    writes: HashMap<PathBuf, (Instant, Instant)>,
}

#[derive(Default)]
pub struct Hints {
    pending: Mutex<Pending>,
    arrived: Condvar,
}

impl Hints {
    pub fn everything(&self) {
        self.add(|pending, _| pending.batch.everything = true);
    }

    pub fn event(&self, event: Event) {
        self.add(|pending, now| {
            pending.batch.everything |=
                event.need_rescan() || pending.batch.paths.len() >= MOST_PATHS;
            for path in event.paths {
                match event.kind {
                    EventKind::Modify(ModifyKind::Data(_)) if cfg!(target_os = "linux") => {
                        pending.writes.entry(path.clone()).or_insert((now, now)).1 = now;
                    }
                    EventKind::Access(AccessKind::Close(_))
                    | EventKind::Remove(_)
                    | EventKind::Modify(ModifyKind::Name(_)) => {
                        pending.writes.remove(&path);
                    }
                    _ => {}
                }
                if !pending.batch.everything {
                    pending.batch.paths.insert(path);
                }
            }
        });
    }

    /// Waits until a burst of hints is over or, if none comes, until `deadline`.
    pub fn take(&self, deadline: Instant) -> Batch {
        let mut pending = self.lock();
        loop {
            let end = pending
                .burst
                .map_or(deadline, |(first, latest)| (latest + PAUSE).min(first + LONGEST_BURST));
            let Some(wait) = end.checked_duration_since(Instant::now()) else { break };
            pending =
                self.arrived.wait_timeout(pending, wait).unwrap_or_else(PoisonError::into_inner).0;
        }
        pending.burst = None;
        let mut batch = std::mem::take(&mut pending.batch);
        // Half an ignore file would publish what it hides, so no pause counts as its end.
        let is_stale = |since: &Instant| since.elapsed() >= LONGEST_WRITE;
        let is_over = |path: &PathBuf, (_, latest): &mut (Instant, Instant)| {
            is_stale(latest) || (latest.elapsed() >= WRITER_PAUSE && !is_ignore_file(path))
        };
        batch.paths.extend(pending.writes.extract_if(is_over).map(|(path, _)| path));
        let recent = pending.writes.iter().filter(|(_, (first, _))| !is_stale(first));
        batch.being_written = recent.map(|(path, _)| path.clone()).collect();
        batch
    }

    fn add(&self, update: impl FnOnce(&mut Pending, Instant)) {
        let (mut pending, now) = (self.lock(), Instant::now());
        update(&mut pending, now);
        if pending.burst.is_none() {
            self.arrived.notify_one();
        }
        pending.burst.get_or_insert((now, now)).1 = now;
    }

    fn lock(&self) -> MutexGuard<'_, Pending> {
        self.pending.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
