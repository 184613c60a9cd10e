//! The report for people, in the manner of a compiler. It is styled; the caller may strip that.

use std::{collections::BTreeMap, fmt::Write};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Patch, Renderer, Snippet};

use crate::{
    diagnostic::{Diagnostic, Severity},
    model::text::printable,
};

const MOST_NAMED: usize = 25;

/// The gravest come last, where they are seen. Unless `all` are asked for, repeats are folded.
pub fn text(diagnostics: &[Diagnostic], all: bool) -> String {
    let mut by_code: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for diagnostic in diagnostics {
        by_code.entry((diagnostic.severity(), diagnostic.code)).or_default().push(diagnostic);
    }
    let mut report = String::new();
    for ((severity, code), repeats) in by_code {
        let in_full = match severity {
            _ if all => usize::MAX,
            Severity::Note => 1,
            Severity::Warning => 3,
            Severity::Error => 5,
        };
        let (shown, folded) = repeats.split_at(in_full.min(repeats.len()));
        report.extend(shown.iter().map(|diagnostic| render(diagnostic) + "\n\n"));
        if folded.is_empty() {
            continue;
        }
        let _ = writeln!(
            report,
            "… and {} more of {}[{code}]; --verbose shows them in full",
            folded.len(),
            severity.name()
        );
        // Each error costs somebody a skill, so more of them are named.
        for error in folded.iter().filter(|_| severity == Severity::Error).take(MOST_NAMED) {
            let _ = writeln!(report, "  at {}", printable(&error.location()));
        }
        report.push('\n');
    }
    report
}

fn render(diagnostic: &Diagnostic) -> String {
    let level = match diagnostic.severity() {
        Severity::Note => Level::NOTE,
        Severity::Warning => Level::WARNING,
        Severity::Error => Level::ERROR,
    };
    let title = level.primary_title(printable(&diagnostic.message)).id(diagnostic.code.name());
    let (path, help) =
        (printable(&diagnostic.path.to_string_lossy()).into_owned(), printable(&diagnostic.help));
    let renderer = Renderer::styled();
    let Some(excerpt) = diagnostic.excerpt.as_ref().filter(|excerpt| excerpt.has_text()) else {
        let origin = match diagnostic.position() {
            Some((line, column)) => Origin::path(&path).line(line).char_column(column),
            None => Origin::path(&path),
        };
        return renderer.render(&[Group::with_title(title)
            .element(origin)
            .element(Level::HELP.message(help))]);
    };
    let [before, marked, after] =
        [&excerpt.before, &excerpt.marked, &excerpt.after].map(|part| printable(part));
    let (line, span) =
        ([&*before, &marked, &after].concat(), before.len()..before.len() + marked.len());
    let source = Snippet::source(&line).path(&path).line_start(excerpt.line);
    let problem = title.element(source.annotation(AnnotationKind::Primary.span(span.clone())));
    match &excerpt.replacement {
        Some(replacement) => {
            let change = Snippet::source(&line)
                .line_start(excerpt.line)
                .patch(Patch::new(span, printable(replacement)));
            renderer.render(&[problem, Level::HELP.secondary_title(help).element(change)])
        }
        None => renderer.render(&[problem.element(Level::HELP.message(help))]),
    }
}
