//! How reloading is going, for the metrics.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::Instant,
};

use crate::{diagnostic::Severity, scan::Scan};

#[derive(Clone, Copy, Debug)]
pub struct Figures {
    /// How many new sites have been swapped in.
    pub reloads: u64,
    /// How many scans could not finish.
    pub failures: u64,
    /// False while a root is missing or stalled.
    pub roots_answer: bool,
    pub last_good_scan: Instant,
    pub withheld: usize,
    pub diagnostics: [(Severity, usize); 3],
}

pub struct Status(Mutex<Figures>);

impl Default for Status {
    fn default() -> Self {
        Self(Mutex::new(Figures {
            reloads: 0,
            failures: 0,
            roots_answer: true,
            last_good_scan: Instant::now(),
            withheld: 0,
            diagnostics: [Severity::Error, Severity::Warning, Severity::Note]
                .map(|severity| (severity, 0)),
        }))
    }
}

impl Status {
    pub fn figures(&self) -> Figures {
        *self.lock()
    }

    pub(super) fn scanned(&self, scan: &Scan) {
        let mut figures = self.lock();
        (figures.roots_answer, figures.last_good_scan, figures.withheld) =
            (true, Instant::now(), scan.withheld);
        for (severity, count) in &mut figures.diagnostics {
            *count = scan.count(*severity);
        }
    }

    pub(super) fn reloaded(&self) {
        self.lock().reloads += 1;
    }

    pub(super) fn failed(&self) {
        let mut figures = self.lock();
        figures.failures += 1;
        figures.roots_answer = false;
    }

    fn lock(&self) -> MutexGuard<'_, Figures> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
