//! The site: an immutable table from URL to bytes, which the server serves and `build` writes.

mod archive;
mod base_url;
mod listings;
mod media;
mod package;
mod pages;
mod resource;
mod retired;
mod route;

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use rayon::prelude::*;

pub use base_url::BaseUrl;
#[cfg(feature = "mcp")]
pub use media::media_type;
pub use package::Package;
pub use pages::PAGE_POLICY;
pub use resource::{Coding, Effort, NotReady, Resource};
pub use retired::{Retirement, unix_time};
pub use route::{Hit, Lookup, downloaded_skill};

use crate::{
    model::SkillName,
    skill::{Neighbours, Skill},
};
use retired::Retired;

pub const DEFAULT_TITLE: &str = "Agent Skills";

#[derive(Clone, Debug)]
pub struct SiteOptions {
    pub base_url: Option<BaseUrl>,
    /// Seconds for which caches may reuse what is not at a hashed URL.
    pub max_age: u32,
    pub title: String,
    pub pages: bool,
}

impl Default for SiteOptions {
    fn default() -> Self {
        Self { base_url: None, max_age: 0, title: DEFAULT_TITLE.into(), pages: true }
    }
}

pub struct Site {
    pub options: SiteOptions,
    /// Sorted by name.
    packages: Vec<Arc<Package>>,
    positions: HashMap<SkillName, usize>,
    retired: Retired,
    index: Resource,
    // The rest is made on first use, so that start-up and reloads do not pay for it.
    legacy_index: OnceLock<Resource>,
    llms_txt: OnceLock<Resource>,
    catalogue: OnceLock<Resource>,
    /// One for each package. They are not kept in it, because they link to other skills.
    skill_pages: Vec<OnceLock<Box<Resource>>>,
    neighbours: OnceLock<Neighbours>,
}

impl Site {
    /// `skills` are sorted by name.
    pub fn new(skills: &[Arc<Skill>], options: SiteOptions) -> Self {
        Self::assemble(pack(skills, None), options)
    }

    /// The site that replaces this one, sharing with it whatever has not changed.
    pub fn succeeded_by(&self, skills: &[Arc<Skill>]) -> Self {
        let mut next = Self::assemble(pack(skills, Some(self)), self.options.clone());
        next.retired = self.retired.carried_over(self, &next, unix_time());
        next
    }

    fn assemble(packages: Vec<Arc<Package>>, options: SiteOptions) -> Self {
        let names = packages.iter().map(|package| package.skill.name.clone());
        Self {
            positions: names.zip(0..).collect(),
            index: listings::index(&packages, &options, ""),
            skill_pages: packages.iter().map(|_| OnceLock::new()).collect(),
            legacy_index: OnceLock::new(),
            llms_txt: OnceLock::new(),
            catalogue: OnceLock::new(),
            neighbours: OnceLock::new(),
            retired: Retired::default(),
            packages,
            options,
        }
    }

    pub fn packages(&self) -> &[Arc<Package>] {
        &self.packages
    }

    pub fn package(&self, name: &str) -> Option<&Arc<Package>> {
        self.positions.get(name).map(|&position| &self.packages[position])
    }

    pub fn skills(&self) -> impl Iterator<Item = &Arc<Skill>> + Clone {
        self.packages.iter().map(|package| &package.skill)
    }

    /// Whether it holds replaced artifacts whose time is up, which a successor would free.
    pub fn has_expired_artifacts(&self) -> bool {
        self.retired.has_expired(unix_time())
    }
}

fn pack(skills: &[Arc<Skill>], previous: Option<&Site>) -> Vec<Arc<Package>> {
    let (mut packages, mut changed) = (Vec::with_capacity(skills.len()), Vec::new());
    for skill in skills {
        match previous.and_then(|site| site.package(&skill.name)) {
            Some(package) if Arc::ptr_eq(&package.skill, skill) => {
                packages.push(Arc::clone(package))
            }
            earlier => changed.push((skill, earlier)),
        }
    }
    // The largest first, each to the next free thread, so that all cores finish together.
    changed.sort_by_cached_key(|(skill, _)| std::cmp::Reverse(skill.size()));
    let packed = changed
        .into_iter()
        .par_bridge()
        .map(|(skill, earlier)| Package::new(skill, earlier.map(Arc::as_ref)));
    packages.par_extend(packed.map(Arc::new));
    packages.sort_by(|a, b| a.skill.name.cmp(&b.skill.name));
    packages
}
