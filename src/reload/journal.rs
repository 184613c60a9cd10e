//! Logs each diagnostic once, on one line.

use foldhash::{HashMap, HashSet};

use crate::{
    diagnostic::{Diagnostic, Severity},
    model::text::printable,
};

/// How many warnings or notes of one code are logged at a time. Every error is.
const MOST_PER_CODE: usize = 3;

/// Remembers what the last scan said.
#[derive(Default)]
pub struct Journal(Vec<Diagnostic>);

impl Journal {
    /// A journal for which `diagnostics` are old news.
    pub(super) fn knowing(diagnostics: Vec<Diagnostic>) -> Self {
        Self(diagnostics)
    }

    /// Logs whichever of `diagnostics` the last scan did not have.
    pub fn record(&mut self, diagnostics: Vec<Diagnostic>) {
        if diagnostics == self.0 {
            return;
        }
        let known: HashSet<_> = self.0.iter().collect();
        let (mut logged, mut unsaid) = (HashMap::default(), 0);
        for diagnostic in diagnostics.iter().filter(|diagnostic| !known.contains(diagnostic)) {
            let repeats: &mut usize = logged.entry(diagnostic.code).or_default();
            *repeats += 1;
            let (line, code) = (
                format!("{}: {}", diagnostic.location(), diagnostic.message),
                diagnostic.code.name(),
            );
            match diagnostic.severity() {
                Severity::Error => tracing::error!(code, "{}", printable(&line)),
                _ if *repeats > MOST_PER_CODE => unsaid += 1,
                Severity::Warning => tracing::warn!(code, "{}", printable(&line)),
                Severity::Note => tracing::info!(code, "{}", printable(&line)),
            }
        }
        if unsaid > 0 {
            tracing::info!("and {unsaid} more like these; `skillwell check` explains them");
        }
        self.0 = diagnostics;
    }
}
