//! What lies at one URL, with its headers prepared and each compressed form made at most once.

use std::{borrow::Cow, ops::RangeInclusive, sync::OnceLock};

use brotli::enc::BrotliEncoderParams;
use bytes::Bytes;
use http::HeaderValue;
use libdeflater::CompressionLvl;

use super::{archive::gzip, media::media_type};
use crate::{model::Digest, skill::File};

/// Below this the headers cost more than is saved; above it, the first client waits too long.
const WORTH_COMPRESSING: RangeInclusive<usize> = 256..=64 << 20;

/// How much a look-up may do. A request thread must not render or compress.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    OnlyIfReady,
    Full,
}

/// The answer needs [`Effort::Full`].
#[derive(Debug)]
pub struct NotReady;

impl Effort {
    pub(super) fn get<T>(
        self,
        cell: &OnceLock<T>,
        make: impl FnOnce() -> T,
    ) -> Result<&T, NotReady> {
        match self {
            Self::OnlyIfReady => cell.get().ok_or(NotReady),
            Self::Full => Ok(cell.get_or_init(make)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coding {
    Brotli,
    Gzip,
}

impl Coding {
    pub fn name(self) -> &'static str {
        match self {
            Self::Brotli => "br",
            Self::Gzip => "gzip",
        }
    }

    fn compress(self, mut bytes: &[u8]) -> Option<Vec<u8>> {
        match self {
            Self::Gzip => Some(gzip(bytes, CompressionLvl::new(9).ok()?)),
            Self::Brotli => {
                // Quality 11 saves a further tenth, but keeps the first client waiting 40 times as
                // long.
                let params = BrotliEncoderParams {
                    quality: 5,
                    size_hint: bytes.len(),
                    ..Default::default()
                };
                let mut packed = Vec::new();
                brotli::BrotliCompress(&mut bytes, &mut packed, &params).ok()?;
                packed.shrink_to_fit();
                Some(packed)
            }
        }
    }
}

#[derive(Debug)]
pub struct Representation {
    pub bytes: Bytes,
    /// Strong, and made from the content alone, so that every replica gives the same.
    pub etag: HeaderValue,
    pub coding: Option<Coding>,
}

impl Representation {
    fn new(bytes: Bytes, digest: Digest, coding: Option<Coding>) -> Self {
        let etag = header(format!("\"{}\"", hex::encode(&digest.as_bytes()[..16])).into());
        Self { bytes, etag, coding }
    }
}

#[derive(Debug)]
pub struct Resource {
    pub plain: Representation,
    pub digest: Digest,
    pub content_type: HeaderValue,
    /// Whether this is a page of our own, rather than a file to keep in a sandbox.
    pub is_page: bool,
    pub is_compressible: bool,
    /// By [`Coding`]. `None` where it would be no smaller.
    compressed: [OnceLock<Option<Box<Representation>>>; 2],
}

impl Resource {
    pub(super) fn file(file: &File) -> Self {
        let media = media_type(&file.path, &file.bytes);
        Self::new(file.bytes.clone(), file.digest, media.header(), media.is_text)
    }

    pub(super) fn text(content_type: &'static str, bytes: impl Into<Bytes>) -> Self {
        let bytes = bytes.into();
        Self::new(bytes.clone(), Digest::of(&bytes), content_type.into(), true)
    }

    pub(super) fn page(html: String) -> Self {
        Self { is_page: true, ..Self::text("text/html; charset=utf-8", html) }
    }

    pub(super) fn archive(content_type: &'static str, bytes: Vec<u8>) -> Self {
        Self { is_compressible: false, ..Self::text(content_type, bytes) }
    }

    fn new(bytes: Bytes, digest: Digest, content_type: Cow<'static, str>, is_text: bool) -> Self {
        Self {
            is_compressible: is_text && WORTH_COMPRESSING.contains(&bytes.len()),
            plain: Representation::new(bytes, digest, None),
            digest,
            content_type: header(content_type),
            is_page: false,
            compressed: Default::default(),
        }
    }

    /// The representation in `coding`, or the plain one where that would gain nothing.
    pub fn encoded(
        &self,
        coding: Option<Coding>,
        effort: Effort,
    ) -> Result<&Representation, NotReady> {
        let Some(coding) = coding.filter(|_| self.is_compressible) else { return Ok(&self.plain) };
        let compressed = effort.get(&self.compressed[coding as usize], || {
            let bytes = coding
                .compress(&self.plain.bytes)
                .filter(|bytes| bytes.len() < self.plain.bytes.len())?;
            let digest = Digest::of(&bytes);
            Some(Box::new(Representation::new(bytes.into(), digest, Some(coding))))
        })?;
        Ok(compressed.as_deref().unwrap_or(&self.plain))
    }
}

fn header(value: Cow<'static, str>) -> HeaderValue {
    match value {
        Cow::Borrowed(value) => HeaderValue::from_static(value),
        Cow::Owned(value) => value.try_into().expect("digests and media types are ASCII"),
    }
}
