//! Diagnostics for their readers: people, programs and GitHub Actions. All users' text is escaped.

mod github;
mod json;
mod text;

pub use github::github;
pub use json::json;
pub use text::text;

use crate::{
    diagnostic::{Diagnostic, Severity},
    model::text::count,
};

/// `1 error, 2 warnings`, or `no problems`.
pub fn tally(diagnostics: &[Diagnostic]) -> String {
    let counts =
        [Severity::Error, Severity::Warning, Severity::Note].into_iter().filter_map(|severity| {
            let number =
                diagnostics.iter().filter(|diagnostic| diagnostic.severity() == severity).count();
            (number > 0).then(|| count(number, severity.name()))
        });
    if diagnostics.is_empty() {
        "no problems".into()
    } else {
        counts.collect::<Vec<_>>().join(", ")
    }
}
