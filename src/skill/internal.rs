//! The `internal` flag, which keeps a skill unpublished. Whatever is in doubt counts as set.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{layout::Layout, mend::Mended, yaml::Mapping};
use crate::{
    diagnostic::Code,
    model::text::{self, pattern},
};

/// `mended` is what became of `bytes`, if they could be read at all.
pub fn is_internal(bytes: &[u8], mended: Option<&Mended>) -> bool {
    match mended {
        Some(mended) if mended.replacement.is_none() => is_flagged(&mended.front_matter),
        Some(mended) => {
            // Quoting may have turned a flag that was indented by mistake into part of a string.
            // And where a key had to be made up, the author's own keys may lie anywhere.
            let is_made_up =
                mended.changes.iter().any(|change| change.code == Code::MendedDescription);
            let end = if is_made_up { mended.saved.len() } else { mended.body };
            is_flagged(&mended.front_matter) || looks_flagged(&mended.saved[..end])
        }
        None => {
            let text = text::decode(bytes).0;
            let end = Layout::of(&text).ok().flatten().map_or(text.len(), |layout| layout.body);
            looks_flagged(&text[..end])
        }
    }
}

fn is_flagged(mapping: &Mapping) -> bool {
    mapping.iter().any(|(key, value)| match (key.trim().to_ascii_lowercase().as_str(), value) {
        ("internal", Value::Bool(flag)) => *flag,
        ("internal", value) => {
            !value.as_str().is_some_and(|word| word.eq_ignore_ascii_case("false"))
        }
        ("metadata" | "<<", Value::Object(metadata)) => is_flagged(metadata),
        ("metadata", Value::String(text)) => looks_flagged(text),
        ("metadata" | "<<", other) => looks_flagged(&other.to_string()),
        _ => false,
    })
}

fn looks_flagged(text: &str) -> bool {
    static FLAG: LazyLock<Regex> = LazyLock::new(|| {
        // At the start of a line, or anywhere in a line that starts with `metadata` or a bracket.
        pattern(
            r#"(?miRx) ^ [\p{Zs}\t-]* (?: (?: ["']?metadata | [\[{] ) .*? )??
            ["']? (?-u:\b) internal ["']? [\ \t]* [:=] [\ \t"']* ( false (?-u:\b) )?"#,
        )
    });
    FLAG.captures_iter(text).any(|flag| flag.get(1).is_none())
}
