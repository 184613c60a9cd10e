//! Reproducible archives: nothing goes in but each file's path, bytes and executable bit.

use std::{
    cell::RefCell,
    io::{self, Cursor, Write},
};

use libdeflater::{CompressionLvl, Compressor};
use zip::{CompressionMethod, DateTime, System, ZipWriter, write::SimpleFileOptions};

use crate::skill::File;

/// Changing this changes the digest of every archive.
const LEVEL: CompressionLvl = match CompressionLvl::new(4) {
    Ok(level) => level,
    Err(_) => panic!("libdeflate's levels run from 0 to 12"),
};
const BLOCK: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    TarGz,
    Zip,
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Self::TarGz => ".tar.gz",
            Self::Zip => ".zip",
        }
    }

    pub fn media_type(self) -> &'static str {
        match self {
            Self::TarGz => "application/gzip",
            Self::Zip => "application/zip",
        }
    }
}

/// A tar.gz, unless a path does not fit in a ustar header: npm `skills` misreads the GNU and PAX
/// extensions for long names.
pub fn pack(files: &[File]) -> (Format, Vec<u8>) {
    match tar(files) {
        Ok(tar) => (Format::TarGz, gzip(&tar, LEVEL)),
        Err(_) => (Format::Zip, zip(files).expect("a zip holds any skill within the limits")),
    }
}

fn mode(file: &File) -> u32 {
    if file.executable { 0o755 } else { 0o644 }
}

fn tar(files: &[File]) -> io::Result<Vec<u8>> {
    let size: usize =
        files.iter().map(|file| BLOCK + file.bytes.len().next_multiple_of(BLOCK)).sum();
    let mut tar = tar::Builder::new(Vec::with_capacity(size + 2 * BLOCK));
    for file in files {
        let mut header = tar::Header::new_ustar();
        header.set_path(&*file.path)?;
        header.set_entry_type(tar::EntryType::Regular);
        header.set_size(file.bytes.len() as u64);
        header.set_mode(mode(file));
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(0);
        header.set_cksum();
        tar.append(&header, &*file.bytes)?;
    }
    tar.into_inner()
}

/// Stored, not deflated: the zip library's compressor changes with other crates' features.
fn zip(files: &[File]) -> io::Result<Vec<u8>> {
    let options = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Stored)
        .last_modified_time(DateTime::DEFAULT)
        .system(System::Unix);
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for file in files {
        zip.start_file(&*file.path, options.unix_permissions(mode(file)))?;
        zip.write_all(&file.bytes)?;
    }
    Ok(zip.finish()?.into_inner())
}

pub fn gzip(bytes: &[u8], level: CompressionLvl) -> Vec<u8> {
    thread_local! {
        // Setting one up costs more than compressing a small skill.
        static COMPRESSOR: RefCell<Option<(CompressionLvl, Compressor)>> = RefCell::default();
    }
    COMPRESSOR.with_borrow_mut(|kept| {
        kept.take_if(|(other, _)| *other != level);
        let (_, compressor) = kept.get_or_insert_with(|| (level, Compressor::new(level)));
        let mut packed = vec![0; compressor.gzip_compress_bound(bytes.len())];
        let length =
            compressor.gzip_compress(bytes, &mut packed).expect("the bound is large enough");
        packed.truncate(length);
        packed.shrink_to_fit();
        packed
    })
}
