//! Finds the records in folders and archives.

use std::{
    fs::File,
    io::{self, BufReader, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use flate2::bufread::MultiGzDecoder;
use indicatif::ProgressBar;
use rayon::prelude::*;

use crate::text;

/// Real records shrink about fivefold. An archive that unpacks to more than this many times its
/// size, beyond the size of one record, is refused as a bomb.
const MAX_EXPANSION: u64 = 200;

/// The files that hold records: one stay each, a table of many, or an archive of such files.
pub struct Records {
    files: Vec<(PathBuf, u64)>,
}

/// Takes the name and the contents of one file.
pub trait Visitor: FnMut(&str, &mut dyn Read) -> Result<()> {}
impl<F: FnMut(&str, &mut dyn Read) -> Result<()>> Visitor for F {}

impl Records {
    pub fn find(paths: &[PathBuf]) -> Result<Self> {
        let mut files = Vec::new();
        for path in paths {
            let walk = walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name();
            let visible = |entry: &walkdir::DirEntry| {
                entry.depth() == 0 || !is_hidden(&entry.file_name().to_string_lossy())
            };
            for entry in walk.into_iter().filter_entry(visible) {
                let entry = entry.with_context(|| format!("cannot read {}", path.display()))?;
                if !entry.file_type().is_dir() {
                    files.push((entry.path().to_owned(), entry.metadata()?.len()));
                }
            }
        }
        Ok(Self { files })
    }

    pub fn bytes(&self) -> u64 {
        self.files.iter().map(|(_, size)| size).sum()
    }

    /// Shows every file to a visitor, on all cores. Each thread's share gets its own visitor.
    pub fn visit<V: Visitor>(
        &self,
        progress: &ProgressBar,
        visitor: impl Fn() -> V + Sync + Send,
    ) -> Result<()> {
        self.files.par_iter().try_for_each_init(visitor, |visit, (path, size)| {
            unpack(path, *size, progress, visit).with_context(|| path.display().to_string())
        })
    }
}

fn unpack(path: &Path, size: u64, progress: &ProgressBar, visit: &mut impl Visitor) -> Result<()> {
    let file = BufReader::with_capacity(1 << 16, progress.wrap_read(File::open(path)?));
    let most = text::MAX_BYTES.saturating_add(size.saturating_mul(MAX_EXPANSION));
    let mut allowance = most;
    let mut member = |name: &str, size: u64, contents: &mut dyn Read| {
        ensure!(size <= allowance, too_large());
        allowance -= size;
        if name.ends_with('/') || name.split('/').any(is_hidden) {
            return Ok(());
        }
        // An archive may understate a size.
        visit(&format!("{}: {name}", path.display()), &mut Bounded(contents.take(size + 1)))
            .with_context(|| name.to_owned())
    };
    let mut untar = |reader: &mut dyn Read| -> Result<()> {
        for entry in tar::Archive::new(&mut *reader).entries()? {
            let mut entry = entry.context("the archive is damaged")?;
            if entry.header().entry_type().is_file() {
                let name = entry.path()?.display().to_string();
                member(&name, entry.size(), &mut entry)?;
            }
        }
        // The checksum comes after the last record.
        text::read_limited(reader, &mut Vec::new()).context("the archive is damaged")
    };

    let name = path.to_string_lossy().to_lowercase();
    if name.ends_with(".tar.gz") || name.ends_with(".tgz") {
        untar(&mut BufReader::with_capacity(1 << 18, MultiGzDecoder::new(file)))
    } else if name.ends_with(".tar") {
        untar(&mut { file })
    } else if name.ends_with(".zip") {
        let mut archive = zip::ZipArchive::new(file)?;
        (0..archive.len()).try_for_each(|index| {
            let mut entry = archive.by_index(index)?;
            let name = entry.name()?.into_owned();
            member(&name, entry.size(), &mut entry)
        })
    } else if name.ends_with(".gz") {
        visit(&path.display().to_string(), &mut Bounded(MultiGzDecoder::new(file).take(most)))
    } else {
        visit(&path.display().to_string(), &mut { file })
    }
}

/// Fails where a plain limit would end the stream.
struct Bounded<R>(io::Take<R>);

impl<R: Read> Read for Bounded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.0.read(buffer)?;
        if self.0.limit() == 0 { Err(io::Error::other(too_large())) } else { Ok(read) }
    }
}

fn too_large() -> String {
    format!("unpacks to more than {MAX_EXPANSION} times its size")
}

/// Files that systems and editors leave beside a user's own.
fn is_hidden(name: &str) -> bool {
    name.starts_with('.') && !matches!(name, "." | "..") || name == "__MACOSX"
}
