//! Keeps a site in step with its roots. One thread does the work, and swaps in each new site.

mod hints;
mod journal;
mod settle;
mod status;
mod watch;
mod worker;

use std::{
    sync::{Arc, Weak},
    thread,
    time::Duration,
};

use arc_swap::{ArcSwap, Guard};

pub use journal::Journal;
pub use status::Status;

use crate::{
    model::text::printable,
    scan::{Scan, Scanner},
    site::{Site, SiteOptions},
    source::Progress,
};
use hints::Hints;
use worker::Worker;

pub const DEFAULT_POLL_INTERVAL: Duration = Duration::from_secs(30);
/// How often each root's path is resolved again, and a stalled scan is looked for.
const TICK: Duration = Duration::from_secs(1);

/// The current site. Its threads end once the last handle to it is dropped.
pub struct Live {
    site: ArcSwap<Site>,
    pub status: Status,
    hints: Arc<Hints>,
}

impl Live {
    /// Takes over from the first scan. Without a `poll_interval`, it scans only when told to.
    pub fn start(
        scanner: Scanner,
        scan: Scan,
        options: SiteOptions,
        poll_interval: Option<Duration>,
    ) -> Arc<Self> {
        let site = ArcSwap::from_pointee(Site::new(&scan.skills, options));
        let live = Arc::new(Self { site, status: Status::default(), hints: Arc::default() });
        live.status.scanned(&scan);
        let (weak, progress, timeout) =
            (Arc::downgrade(&live), scanner.progress(), scanner.timeout);
        let worker = Worker::new(scanner, scan, Arc::clone(&live.hints), poll_interval);
        let for_worker = Weak::clone(&weak);
        thread::spawn(move || worker.run(&for_worker));
        thread::spawn(move || report_stalls(&weak, &progress, timeout));
        live
    }

    /// A guard for one quick look-up. To keep the site longer, clone the `Arc` behind it.
    pub fn site(&self) -> Guard<Arc<Site>> {
        self.site.load()
    }

    pub fn rescan(&self) {
        self.hints.everything();
    }
}

/// The worker cannot say that it is stuck, so this thread does.
fn report_stalls(live: &Weak<Live>, progress: &Progress, timeout: Duration) {
    let mut was_stalled = false;
    while let Some(live) = live.upgrade() {
        let stalled = progress.stalled_on(timeout);
        match &stalled {
            Some(path) if !was_stalled => {
                live.status.failed();
                let path = path.to_string_lossy();
                tracing::error!(
                    "{} does not answer; still serving the last good site",
                    printable(&path)
                );
            }
            None if was_stalled => live.rescan(),
            _ => {}
        }
        was_stalled = stalled.is_some();
        drop(live);
        thread::sleep(TICK);
    }
}
