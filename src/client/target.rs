//! What the user asks the client for.

use std::str::FromStr;

use percent_encoding::percent_decode_str;
use url::Url;

use crate::model::{
    RelativePath, SKILL_MD, SkillName,
    wire::{INDEX, LEGACY_PREFIX, PREFIX},
};

#[derive(Debug, thiserror::Error)]
pub enum InvalidTarget {
    #[error("an address looks like https://example.com, with a path if the site is under one")]
    Url,
    #[error("give credentials with --header, so that they stay out of reports")]
    Credentials,
    #[error("expected skill://NAME or skill://NAME/PATH, with a path that stays inside the skill")]
    SkillUri,
}

fn web_url(text: &str) -> Result<Url, InvalidTarget> {
    let url = if text.contains("://") {
        Url::parse(text)
    } else {
        Url::parse(&format!("https://{text}"))
    };
    let url = url
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or(InvalidTarget::Url)?;
    if url.username().is_empty() && url.password().is_none() {
        Ok(url)
    } else {
        Err(InvalidTarget::Credentials)
    }
}

/// The URL of an index, given as that, or as the origin or sub-path of its site.
#[derive(Clone, Debug)]
pub struct IndexUrl(pub Url);

impl FromStr for IndexUrl {
    type Err = InvalidTarget;

    fn from_str(text: &str) -> Result<Self, InvalidTarget> {
        let mut url = web_url(text)?;
        let path = url.path().trim_end_matches('/');
        if !path.ends_with(".json") {
            url.set_path(&format!(
                "{}{PREFIX}/{INDEX}",
                path.trim_end_matches(PREFIX).trim_end_matches(LEGACY_PREFIX)
            ));
        }
        url.set_fragment(None);
        Ok(Self(url))
    }
}

#[derive(Clone, Debug)]
pub struct Origin(pub url::Origin);

impl FromStr for Origin {
    type Err = InvalidTarget;

    fn from_str(text: &str) -> Result<Self, InvalidTarget> {
        web_url(text).map(|url| Self(url.origin()))
    }
}

/// `skill://NAME[/PATH]`, with the path percent-encoded as in any URI.
#[derive(Clone, Debug)]
pub struct SkillUri {
    pub name: SkillName,
    pub path: RelativePath,
}

impl FromStr for SkillUri {
    type Err = InvalidTarget;

    fn from_str(text: &str) -> Result<Self, InvalidTarget> {
        let rest = text.strip_prefix("skill://").unwrap_or(text).trim_end_matches('/');
        let (name, path) = rest.split_once('/').unwrap_or((rest, SKILL_MD));
        let path = RelativePath::new(&percent_decode_str(path).decode_utf8_lossy());
        name.parse()
            .ok()
            .zip(path)
            .map(|(name, path)| Self { name, path })
            .ok_or(InvalidTarget::SkillUri)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_index_from_any_form_of_address() {
        const FULL: &str = "https://a.example/docs/.well-known/agent-skills/index.json";
        for text in
            ["a.example/docs", "https://a.example/docs/", FULL.trim_end_matches("index.json"), FULL]
        {
            assert_eq!(text.parse::<IndexUrl>().unwrap().0.as_str(), FULL, "{text}");
        }
        assert!("file:///etc".parse::<IndexUrl>().is_err());
    }

    #[test]
    fn a_path_cannot_leave_its_skill() {
        assert_eq!(&*"skill://a".parse::<SkillUri>().unwrap().path, SKILL_MD);
        assert_eq!(&*"skill://a/b%20c.md".parse::<SkillUri>().unwrap().path, "b c.md");
        for text in
            ["skill://a/../b/SKILL.md", "skill://a/%2e%2e/b", "skill://a//etc", "skill://../b"]
        {
            assert!(text.parse::<SkillUri>().is_err(), "{text}");
        }
    }
}
