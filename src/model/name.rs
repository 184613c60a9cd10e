//! Skill names.

use std::{borrow::Borrow, fmt, ops::Deref, str::FromStr, sync::Arc};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// 1 to 64 of `a-z`, `0-9` and single inner hyphens, so it is safe in a URL and as a file name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SkillName(Arc<str>);

#[derive(Debug, thiserror::Error)]
#[error("a skill name is 1 to 64 lower-case letters, digits and single inner hyphens")]
pub struct InvalidName;

impl SkillName {
    /// The name that a title such as `My Helper` or `run_plan` plainly stands for.
    pub fn from_title(title: &str) -> Option<Self> {
        let title = title.to_ascii_lowercase();
        let words = title.split([' ', '.', '_', '-']);
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        words.join("-").parse().ok()
    }
}

impl FromStr for SkillName {
    type Err = InvalidName;

    fn from_str(text: &str) -> Result<Self, InvalidName> {
        let is_word = |word: &str| {
            !word.is_empty() && word.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9'))
        };
        let valid = text.len() <= 64 && text.split('-').all(is_word);
        valid.then(|| Self(text.into())).ok_or(InvalidName)
    }
}

impl Deref for SkillName {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for SkillName {
    fn borrow(&self) -> &str {
        self
    }
}

impl fmt::Display for SkillName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

impl Serialize for SkillName {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}

impl<'de> Deserialize<'de> for SkillName {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_the_naming_rule() {
        for valid in ["a", "pdf-2", &"a".repeat(64)] {
            assert!(valid.parse::<SkillName>().is_ok(), "{valid}");
        }
        for invalid in ["", "-a", "a-", "a--b", "A", "a.b", "é", &"a".repeat(65)] {
            assert!(invalid.parse::<SkillName>().is_err(), "{invalid}");
        }
    }

    #[test]
    fn turns_titles_into_names() {
        let name = SkillName::from_title("_My  Helper v1.2");
        assert_eq!(name.as_deref(), Some("my-helper-v1-2"));
        assert_eq!(SkillName::from_title("部署"), None);
    }
}
