//! Waits for a scan without being dragged down by a mount that never answers.

use std::{
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use super::{Scan, ScanError, Scanner};

const GLANCE: Duration = Duration::from_millis(100);

impl Scanner {
    /// Scans on another thread, and tells `observe` how many skills are read, of how many.
    pub fn first_scan(
        mut self,
        mut observe: impl FnMut(usize, usize),
    ) -> Result<(Self, Scan), ScanError> {
        let (progress, timeout) = (self.progress(), self.timeout);
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || {
            let result = self.scan(&[], &[]);
            let _ = sender.send(result.map(|scan| (self, scan)));
        });
        loop {
            match receiver.recv_timeout(GLANCE) {
                Ok(result) => return result,
                Err(RecvTimeoutError::Disconnected) => return Err(ScanError::Aborted),
                Err(RecvTimeoutError::Timeout) => {
                    let (done, total) = progress.position();
                    observe(done, total);
                }
            }
            if let Some(path) = progress.stalled_on(timeout) {
                return Err(ScanError::Stalled { path, timeout });
            }
        }
    }
}
