//! The documents that list skills for programs.

use std::{fmt::Write, sync::Arc};

use serde::Serialize;

use super::{Package, Resource, SiteOptions};
use crate::model::{
    SKILL_MD,
    text::one_line,
    wire::{Entry, Index, LegacyEntry, LegacyIndex, PREFIX, SCHEMA},
};

/// A 0.2.0 index. Without a base URL its links are relative, and start with `way_up`.
pub fn index(packages: &[Arc<Package>], options: &SiteOptions, way_up: &str) -> Resource {
    let base = link_base(options, way_up);
    let entries = packages.iter().map(|package| Entry {
        name: package.skill.name.clone(),
        kind: package.skill.kind(),
        description: package.skill.description.as_str().into(),
        url: [base.as_str(), &package.artifact_path].concat().into(),
        digest: package.artifact.digest,
    });
    json(&Index { schema: SCHEMA, skills: entries.collect() })
}

pub fn legacy_index(packages: &[Arc<Package>]) -> Resource {
    let entries = packages.iter().map(|package| LegacyEntry {
        name: &package.skill.name,
        description: &package.skill.description,
        files: package.skill.paths().filter(|path| path.suits_legacy_clients()).collect(),
        version: package.skill.version.short(),
    });
    json(&LegacyIndex { skills: entries.collect() })
}

/// The format of <https://llmstxt.org>: a title, a summary, and a list of links.
pub fn llms_txt(packages: &[Arc<Package>], options: &SiteOptions) -> Resource {
    let base = link_base(options, "");
    let mut listing = format!(
        "# {}\n\n> Each link is the SKILL.md of one skill. Its other files lie beside it.\n\n## \
         Skills\n\n",
        one_line(&options.title)
    );
    for package in packages {
        let (name, description) = (&package.skill.name, one_line(&package.skill.description));
        let _ = writeln!(listing, "- [{name}]({base}{name}/{SKILL_MD}): {description}");
    }
    Resource::text("text/plain; charset=utf-8", listing)
}

fn link_base(options: &SiteOptions, way_up: &str) -> String {
    options.base_url.as_ref().map_or_else(|| way_up.to_owned(), |base| format!("{base}{PREFIX}/"))
}

fn json(document: &impl Serialize) -> Resource {
    let mut bytes = serde_json::to_vec(document).expect("an index is only strings and lists");
    bytes.push(b'\n');
    bytes.shrink_to_fit();
    Resource::text("application/json", bytes)
}
