//! The pages for people: a catalogue, and one page for each skill. Their sources are in `static/`.

mod markdown;
mod visible;

use std::sync::{Arc, LazyLock};

use askama::Template;
use serde_json::Value;

use super::{Package, Resource, Site, route::FOLDER_PAGE};
use crate::{
    model::{limits::Size, text},
    skill::{Neighbours, Skill},
};
use visible::Visible;

/// No skill name starts with an underscore.
pub const ASSET_FOLDER: &str = "_/";

/// Pages share an origin with the operator's website, so they may load only their own assets.
pub const PAGE_POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src \
                               'self'; base-uri 'none'; form-action 'none'";

static ASSETS: LazyLock<[(&str, Resource); 3]> = LazyLock::new(|| {
    [
        (
            "style.css",
            Resource::text("text/css; charset=utf-8", include_str!("../../../static/style.css")),
        ),
        (
            "script.js",
            Resource::text(
                "text/javascript; charset=utf-8",
                include_str!("../../../static/script.js"),
            ),
        ),
        ("icon.svg", Resource::text("image/svg+xml", include_str!("../../../static/icon.svg"))),
    ]
});

pub fn asset(name: &str) -> Option<&'static Resource> {
    ASSETS.iter().find(|(other, _)| *other == name).map(|(_, resource)| resource)
}

pub fn asset_names() -> impl Iterator<Item = &'static str> {
    ASSETS.iter().map(|(name, _)| *name)
}

/// Whether a file of the skill's own takes the place that its page would have on a static host.
pub fn is_displaced(skill: &Skill) -> bool {
    skill.file(FOLDER_PAGE).is_some() || skill.has_folder(FOLDER_PAGE)
}

/// The link to a skill's page from the catalogue. Either form is one folder down.
fn link_to(skill: &Skill) -> String {
    match is_displaced(skill) {
        true => format!("{ASSET_FOLDER}{}.html", skill.name),
        false => format!("{}/", skill.name),
    }
}

/// The file that holds a skill's page, relative to the catalogue.
pub fn file_of(skill: &Skill) -> String {
    link_to(skill) + if is_displaced(skill) { "" } else { FOLDER_PAGE }
}

/// What every page shows.
struct Frame<'a> {
    title: &'a str,
    /// The way up to the catalogue.
    top: &'static str,
    base_url: Option<String>,
    policy: &'static str,
}

impl<'a> Frame<'a> {
    fn new(site: &'a Site, top: &'static str) -> Self {
        let base_url = site.options.base_url.as_ref().map(ToString::to_string);
        Self { title: &site.options.title, top, base_url, policy: PAGE_POLICY }
    }
}

#[derive(Template)]
#[template(path = "catalogue.html")]
struct Catalogue<'a> {
    frame: Frame<'a>,
    packages: &'a [Arc<Package>],
}

pub fn catalogue(site: &Site) -> Resource {
    render(&Catalogue { frame: Frame::new(site, "./"), packages: site.packages() })
}

#[derive(Template)]
#[template(path = "skill.html")]
struct SkillPage<'a> {
    frame: Frame<'a>,
    package: &'a Package,
    skill: &'a Skill,
    /// Uncut, unlike the index's.
    description: &'a str,
    license: Option<&'a str>,
    yaml: &'a str,
    body_html: String,
    body_tokens: usize,
}

pub fn skill_page(site: &Site, package: &Package) -> Resource {
    let skill = &*package.skill;
    let document = skill.document();
    let (description, yaml, body) = document
        .as_ref()
        .map_or((&*skill.description, "", ""), |it| (it.description.trim(), it.yaml, it.body));
    let neighbours = site.neighbours.get_or_init(|| Neighbours::new(site.skills()));
    render(&SkillPage {
        frame: Frame::new(site, "../"),
        package,
        skill,
        description,
        license: document
            .as_ref()
            .and_then(|it| it.front_matter.get("license"))
            .and_then(Value::as_str),
        yaml,
        body_html: markdown::to_html(body, skill, neighbours),
        body_tokens: tokens(body),
    })
}

fn render(page: &impl Template) -> Resource {
    let mut html = page.render().expect("the templates only format strings and numbers");
    html.shrink_to_fit();
    Resource::page(html)
}

/// A rough count, to two figures, at four bytes to a token.
fn tokens(text: &str) -> usize {
    let tokens = text.len().div_ceil(4);
    tokens.next_multiple_of(10_usize.pow(tokens.max(1).ilog10().saturating_sub(1)))
}

fn size(bytes: &[u8]) -> Size {
    Size(bytes.len() as u64)
}

fn files(skill: &Skill) -> String {
    text::count(skill.files.len(), "file")
}
