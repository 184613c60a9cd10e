//! The library's front door: an endpoint for an existing axum application to mount.

use std::{path::PathBuf, time::Duration};

use axum::Router;
use tower::{Layer, util::option_layer};

use crate::{
    endpoint::{Endpoint, cors},
    model::wire::{LEGACY_PREFIX, PREFIX},
    reload::{DEFAULT_POLL_INTERVAL, Journal, Live},
    scan::{DEFAULT_TIMEOUT, ScanOptions, Scanner},
    site::SiteOptions,
};

/// Publishes folders of skills from an axum application. The defaults are those of `skillwell
/// serve`.
///
/// See the [crate's documentation](crate) for an example.
#[derive(Clone, Debug)]
#[must_use]
pub struct Publisher {
    roots: Vec<PathBuf>,
    site: SiteOptions,
    base_url: Option<String>,
    cors: Vec<String>,
    waivers: Vec<String>,
    reload: bool,
}

/// Why a [`Publisher`] could not start. Its message says what to do.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(Box<dyn std::error::Error + Send + Sync>);

impl Publisher {
    /// Publishes the skills below `roots`. Where two have one name, the earlier root wins.
    pub fn new(roots: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        let roots = roots.into_iter().map(Into::into).collect();
        Self {
            roots,
            site: SiteOptions::default(),
            base_url: None,
            cors: Vec::new(),
            waivers: Vec::new(),
            reload: true,
        }
    }

    /// Makes the index's URLs absolute, starting with an address such as
    /// `https://example.com/docs`.
    pub fn base_url(mut self, url: impl Into<String>) -> Self {
        self.base_url = Some(url.into());
        self
    }

    /// Lets caches reuse the index and the plain URLs for this long without asking again.
    pub fn max_age(mut self, age: Duration) -> Self {
        self.site.max_age = age.as_secs().try_into().unwrap_or(u32::MAX);
        self
    }

    /// Lets scripts from `origin` read the skills; `*` means any. May be called again for another.
    pub fn cors(mut self, origin: impl Into<String>) -> Self {
        self.cors.push(origin.into());
        self
    }

    /// Waives a diagnostic, given as `CODE` or `CODE:SKILL`. May be called again for another.
    pub fn allow(mut self, waiver: impl Into<String>) -> Self {
        self.waivers.push(waiver.into());
        self
    }

    /// Sets the heading of the catalogue and of `llms.txt`.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.site.title = title.into();
        self
    }

    /// Turns the catalogue and the skills' pages on or off.
    pub fn pages(mut self, pages: bool) -> Self {
        self.site.pages = pages;
        self
    }

    /// Turns on or off the following of changes on disk.
    pub fn reload(mut self, reload: bool) -> Self {
        self.reload = reload;
        self
    }

    /// Scans the roots, blocking until that is done, and returns routes for
    /// `/.well-known/agent-skills` and `/.well-known/skills` to merge or nest.
    ///
    /// A faulty skill is no error: it is withheld, and logged through [`tracing`]. The folders are
    /// watched until the last clone of the router is dropped.
    ///
    /// # Errors
    ///
    /// If a setting is malformed, or a root cannot be read.
    pub fn router<S: Clone + Send + Sync + 'static>(mut self) -> Result<Router<S>, Error> {
        self.site.base_url = parse_all(&self.base_url)?.pop();
        let cors = option_layer(cors(&parse_all(&self.cors)?));
        let waivers = parse_all(&self.waivers)?.into();
        let options = ScanOptions {
            roots: self.roots,
            waivers,
            totals: Default::default(),
            timeout: DEFAULT_TIMEOUT,
        };
        let (scanner, scan) =
            Scanner::new(options).first_scan(|_, _| ()).map_err(|error| Error(error.into()))?;
        Journal::default().record(scan.diagnostics.clone());
        let live =
            Live::start(scanner, scan, self.site, self.reload.then_some(DEFAULT_POLL_INTERVAL));
        let service = cors.layer(Endpoint::new(live));
        let paths = [
            PREFIX.into(),
            format!("{PREFIX}/"),
            format!("{PREFIX}/{{*path}}"),
            format!("{LEGACY_PREFIX}/{{*path}}"),
        ];
        Ok(paths
            .iter()
            .fold(Router::new(), |router, path| router.route_service(path, service.clone())))
    }
}

fn parse_all<'a, T>(settings: impl IntoIterator<Item = &'a String>) -> Result<Vec<T>, Error>
where
    T: std::str::FromStr<Err: std::fmt::Display>,
{
    let parse = |text: &String| {
        text.parse().map_err(|why| Error(format!("cannot use {text:?}: {why}").into()))
    };
    settings.into_iter().map(parse).collect()
}
