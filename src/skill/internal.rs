//! The `internal` flag, which keeps a skill unpublished. Whatever is in doubt counts as set.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{layout::Layout, mend::Mended, yaml::Mapping};
use crate::model::text::{self, pattern};

/// `mended` is what became of `bytes`, if they could be read at all.
pub fn is_internal(bytes: &[u8], mended: Option<&Mended>) -> bool {
    match mended {
        Some(mended) if mended.replacement.is_none() => is_flagged(&mended.front_matter),
        // Quoting may have turned a flag that was indented by mistake into part of a string.
        Some(mended) => {
            is_flagged(&mended.front_matter) || looks_flagged(&mended.saved[..mended.body])
        }
        None => {
            let text = text::decode(bytes).0;
            let end = Layout::of(&text).ok().flatten().map_or(text.len(), |layout| layout.body);
            looks_flagged(&text[..end])
        }
    }
}

fn is_flagged(mapping: &Mapping) -> bool {
    mapping.iter().any(|(key, value)| match (key.to_ascii_lowercase().as_str(), value) {
        ("internal", Value::Bool(flag)) => *flag,
        ("internal", value) => {
            !value.as_str().is_some_and(|word| word.eq_ignore_ascii_case("false"))
        }
        ("metadata", Value::Object(metadata)) => is_flagged(metadata),
        ("metadata", Value::String(text)) => looks_flagged(text),
        ("metadata", other) => looks_flagged(&other.to_string()),
        _ => false,
    })
}

fn looks_flagged(text: &str) -> bool {
    static FLAG: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?mi-u)(?:^[ \t-]*|[{,][ \t]*|metadata:[ \t]*)["']?internal["']?[ \t]*[:=][ \t"']*(false\b)?"#,
        )
    });
    FLAG.captures_iter(text).any(|flag| flag.get(1).is_none())
}
