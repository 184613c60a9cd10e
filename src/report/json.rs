//! The report as one JSON object.

use regex::Captures;
use serde_json::{Value, json};

use crate::{diagnostic::Diagnostic, model::text::UNSEEN};

pub fn json(diagnostics: &[Diagnostic], skills: Vec<Value>) -> String {
    let describe = |diagnostic: &Diagnostic| {
        let (line, column) = diagnostic.position().unzip();
        json!({
            "severity": diagnostic.severity(),
            "code": diagnostic.code.name(),
            "path": diagnostic.path.to_string_lossy(),
            "line": line,
            "column": column,
            "message": diagnostic.message,
            "help": diagnostic.help,
            "skill": diagnostic.skill,
        })
    };
    let diagnostics: Vec<_> = diagnostics.iter().map(describe).collect();
    let report = json!({ "diagnostics": diagnostics, "skills": skills });
    // JSON must escape only the ASCII controls, but a terminal obeys others, and a CI runner `##[`.
    let escape = |found: &Captures| {
        found[0].encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect::<String>()
    };
    UNSEEN.replace_all(&report.to_string(), escape).replace("##[", r"#\u0023[") + "\n"
}
