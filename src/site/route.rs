//! The URLs of a site: [`Site::find`] answers for one, and [`Site::paths`] lists them all.

use std::slice;

use super::{Effort, NotReady, Package, Resource, Site, listings, pages};
use crate::model::{
    SKILL_MD, SkillName,
    wire::{INDEX, LEGACY_PREFIX, PREFIX},
};

const LLMS_TXT: &str = "llms.txt";
/// Where npm `skills` looks when it is given the address of one skill.
const OWN_INDEX: &str = ".well-known/agent-skills/index.json";
/// What a static host serves for a folder.
pub const FOLDER_PAGE: &str = "index.html";

pub struct Hit<'a> {
    pub resource: &'a Resource,
    /// Whether the URL names its content, and so can be cached for good.
    pub is_hashed: bool,
}

pub enum Lookup<'a> {
    Found(Hit<'a>),
    /// To a relative URL, which holds behind any proxy.
    Redirect(String),
    Missing,
}

impl<'a> Lookup<'a> {
    fn current(resource: Option<&'a Resource>) -> Self {
        resource.map_or(Self::Missing, |resource| Self::Found(Hit { resource, is_hashed: false }))
    }

    fn hashed(resource: Option<&'a Resource>) -> Self {
        resource.map_or(Self::Missing, |resource| Self::Found(Hit { resource, is_hashed: true }))
    }
}

impl Site {
    /// `path` is percent-decoded, and starts at the site's top.
    pub fn find(&self, path: &str, effort: Effort) -> Result<Lookup<'_>, NotReady> {
        if let Some(rest) = below(PREFIX, path) {
            return self.find_current(rest, effort);
        }
        Ok(match below(LEGACY_PREFIX, path) {
            Some(INDEX) => Lookup::current(Some(
                effort.get(&self.legacy_index, || listings::legacy_index(&self.packages))?,
            )),
            Some(rest) => Lookup::current(
                rest.split_once('/').and_then(|(name, path)| self.package(name)?.file(path)),
            ),
            None if path == "/" => Lookup::Redirect(format!(".{PREFIX}/")),
            None if path == PREFIX => Lookup::Redirect("agent-skills/".into()),
            None => Lookup::Missing,
        })
    }

    fn find_current(&self, path: &str, effort: Effort) -> Result<Lookup<'_>, NotReady> {
        let resource = match path {
            INDEX => &self.index,
            LLMS_TXT => {
                effort.get(&self.llms_txt, || listings::llms_txt(&self.packages, &self.options))?
            }
            "" | FOLDER_PAGE if self.options.pages => {
                effort.get(&self.catalogue, || pages::catalogue(self))?
            }
            "" => return Ok(Lookup::Redirect(INDEX.into())),
            _ => {
                return match path.strip_prefix(pages::ASSET_FOLDER).filter(|_| self.options.pages) {
                    Some(name) => self.find_asset(name, effort).map(Lookup::current),
                    None => self.find_in_skill(path, effort),
                };
            }
        };
        Ok(Lookup::current(Some(resource)))
    }

    fn find_in_skill(&self, path: &str, effort: Effort) -> Result<Lookup<'_>, NotReady> {
        let (name, rest) = split_name(path);
        let Some(&position) = self.positions.get(name) else { return Ok(Lookup::Missing) };
        let package = &self.packages[position];
        let Some(inside) = rest.strip_prefix('/') else {
            return Ok(match rest {
                _ if path == package.artifact_path => Lookup::hashed(Some(&package.artifact)),
                _ if Some(rest) == package.extension() => Lookup::current(Some(&package.artifact)),
                "" if self.options.pages => Lookup::Redirect(format!("{name}/")),
                _ => Lookup::hashed(self.retired.get(path)),
            });
        };
        Ok(Lookup::current(match (package.file(inside), inside) {
            (None, "" | FOLDER_PAGE) if self.options.pages => {
                Some(self.skill_page(position, effort)?)
            }
            (None, OWN_INDEX) => {
                let make = || {
                    Box::new(listings::index(slice::from_ref(package), &self.options, "../../../"))
                };
                Some(effort.get(&package.own_index, make)?)
            }
            (file, _) => file,
        }))
    }

    fn find_asset(&self, name: &str, effort: Effort) -> Result<Option<&Resource>, NotReady> {
        match name.strip_suffix(".html").and_then(|skill| self.positions.get(skill)) {
            Some(&position) if pages::is_displaced(&self.packages[position].skill) => {
                self.skill_page(position, effort).map(Some)
            }
            _ => Ok(pages::asset(name)),
        }
    }

    fn skill_page(&self, position: usize, effort: Effort) -> Result<&Resource, NotReady> {
        let render = || Box::new(pages::skill_page(self, &self.packages[position]));
        effort.get(&self.skill_pages[position], render).map(Box::as_ref)
    }

    /// The path of every current file, in stages: whatever a file refers to is in an earlier one.
    pub fn paths(&self) -> [Vec<String>; 3] {
        let (mut content, mut about_one) = (Vec::new(), Vec::new());
        for package in &self.packages {
            let Package { skill, artifact_path, .. } = &**package;
            let name = &skill.name;
            content.push(format!("{PREFIX}/{artifact_path}"));
            content
                .extend(package.extension().map(|extension| format!("{PREFIX}/{name}{extension}")));
            for prefix in [PREFIX, LEGACY_PREFIX] {
                content.extend(skill.paths().map(|path| format!("{prefix}/{name}/{path}")));
            }
            if skill.file(OWN_INDEX).is_none() {
                about_one.push(format!("{PREFIX}/{name}/{OWN_INDEX}"));
            }
            about_one
                .extend(self.options.pages.then(|| format!("{PREFIX}/{}", pages::file_of(skill))));
        }
        let mut about_all = vec![
            format!("{PREFIX}/{LLMS_TXT}"),
            format!("{LEGACY_PREFIX}/{INDEX}"),
            format!("{PREFIX}/{INDEX}"),
        ];
        if self.options.pages {
            content.extend(
                pages::asset_names().map(|name| format!("{PREFIX}/{}{name}", pages::ASSET_FOLDER)),
            );
            about_all.push(format!("{PREFIX}/{FOLDER_PAGE}"));
        }
        [content, about_one, about_all]
    }
}

/// The skill that a successful request for `path` has downloaded: its archive, or its SKILL.md.
pub fn downloaded_skill(path: &str) -> Option<SkillName> {
    let (_, rest) = path.split_once(PREFIX).or_else(|| path.split_once(LEGACY_PREFIX))?;
    let (name, rest) = split_name(rest.strip_prefix('/')?);
    let is_whole = match rest.split_once('/') {
        Some((_hash, file)) => file == SKILL_MD,
        None => rest.ends_with(".tar.gz") || rest.ends_with(".zip"),
    };
    name.parse().ok().filter(|_| is_whole)
}

/// A name holds neither a dot nor a slash, and one of them follows it in every URL.
fn split_name(path: &str) -> (&str, &str) {
    path.split_at(path.bytes().position(|byte| matches!(byte, b'.' | b'/')).unwrap_or(path.len()))
}

fn below<'a>(prefix: &str, path: &'a str) -> Option<&'a str> {
    path.strip_prefix(prefix)?.strip_prefix('/')
}
