//! Finds the records in folders and archives, and shows each as text.

mod parquet;
mod tabbed;
mod workbook;

use std::{
    cell::Cell,
    fs::File,
    io::{self, BufReader, Read, Seek},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use rayon::prelude::*;

use crate::text;

/// Real records shrink about fivefold. An archive that unpacks to more than this many times its
/// size, beyond the size of one record, is refused as a bomb.
const MAX_EXPANSION: u64 = 200;
/// Of archives and compressions inside each other.
const MAX_DEPTH: usize = 6;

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

    /// Shows every file to a visitor, on several threads. Each one's share gets its own visitor.
    pub fn visit<V: Visitor>(
        &self,
        progress: &ProgressBar,
        visitor: impl Fn() -> V + Sync + Send,
    ) -> Result<()> {
        self.files.par_iter().try_for_each_init(visitor, |visit, (path, size)| {
            let allowance =
                Cell::new(text::MAX_BYTES.saturating_add(size.saturating_mul(MAX_EXPANSION)));
            Unpacker { visit, allowance: &allowance, depth: 0 }
                .file(path, *size, progress)
                .with_context(|| path.display().to_string())
        })
    }
}

/// Takes one file apart, layer by layer. The endings of a name tell what the layers are.
struct Unpacker<'a> {
    visit: &'a mut dyn Visitor,
    /// How many more bytes it may unpack to.
    allowance: &'a Cell<u64>,
    depth: usize,
}

impl Unpacker<'_> {
    fn file(&mut self, path: &Path, size: u64, progress: &ProgressBar) -> Result<()> {
        let (file, name) = (File::open(path)?, path.display().to_string());
        match split_ending(&name) {
            (_, ending) if ending == "zip" => self.zip(&name, progress.wrap_read(file)),
            (_, ending) if is_workbook(&ending) => self.workbook(&name, file),
            (_, ending) if is_parquet(&ending) => {
                (self.visit)(&name, &mut parquet::text(file)?).map(|()| progress.inc(size))
            }
            _ => {
                let mut file = BufReader::with_capacity(1 << 16, progress.wrap_read(file));
                self.stream(&name, &name, &mut file)
            }
        }
    }

    /// `form` is the name less the endings of the layers that are already off.
    fn stream(&mut self, name: &str, form: &str, contents: &mut dyn Read) -> Result<()> {
        ensure!(self.depth <= MAX_DEPTH, "packed more than {MAX_DEPTH} times over");
        let (inner, ending) = split_ending(form);
        let mut bounded = Bounded(contents, self.allowance);
        self.depth += 1;
        let result = match &*ending {
            "gz" => self.stream(name, inner, &mut flate2::read::MultiGzDecoder::new(contents)),
            "bz2" => self.stream(name, inner, &mut bzip2::read::MultiBzDecoder::new(contents)),
            "xz" => {
                self.stream(name, inner, &mut liblzma::read::XzDecoder::new_multi_decoder(contents))
            }
            "zst" => self.stream(name, inner, &mut zstd::Decoder::new(contents)?),
            "tgz" => self.stream(name, ".tar.gz", contents),
            "tar" => self.tar(name, &mut BufReader::with_capacity(1 << 18, contents)),
            "zip" => self.zip(name, seekable(&mut bounded)?),
            it if is_workbook(it) => self.workbook(name, seekable(&mut bounded)?),
            it if is_parquet(it) => {
                (self.visit)(name, &mut parquet::text(seekable(&mut bounded)?)?)
            }
            // A plain file may be a pipe, which has no size.
            _ if self.depth == 1 => (self.visit)(name, contents),
            _ => (self.visit)(name, &mut bounded),
        };
        self.depth -= 1;
        result
    }

    fn tar(&mut self, name: &str, contents: &mut dyn Read) -> Result<()> {
        for entry in tar::Archive::new(&mut *contents).entries()? {
            let mut entry = entry.context("the archive is damaged")?;
            let (member, size, before) =
                (entry.path()?.display().to_string(), entry.size(), self.allowance.get());
            ensure!(size <= before, too_large());
            if entry.header().entry_type().is_file() {
                self.member(name, &member, &mut entry)?;
            }
            // What is not read has to be unpacked all the same, to get to the next member.
            self.allowance.set(self.allowance.get().min(before - size));
        }
        // The checksum comes after the last record.
        text::read_limited(contents, &mut Vec::new()).context("the archive is damaged")
    }

    fn zip(&mut self, name: &str, file: impl Read + Seek) -> Result<()> {
        let mut archive = self.open_zip(BufReader::new(file))?;
        self.depth += 1;
        for index in 0..archive.len() {
            let mut entry = archive.by_index(index)?;
            let member = entry.name()?.into_owned();
            self.member(name, &member, &mut entry)?;
        }
        self.depth -= 1;
        Ok(())
    }

    fn open_zip<R: Read + Seek>(&self, file: R) -> Result<zip::ZipArchive<R>> {
        let archive = zip::ZipArchive::new(file)?;
        let size = archive.decompressed_size().unwrap_or(0);
        ensure!(size <= self.allowance.get().into(), too_large());
        Ok(archive)
    }

    fn member(&mut self, archive: &str, name: &str, contents: &mut dyn Read) -> Result<()> {
        if name.ends_with('/') || name.split('/').any(is_hidden) {
            return Ok(());
        }
        self.stream(&format!("{archive}: {name}"), name, contents).with_context(|| name.to_owned())
    }

    fn workbook(&mut self, name: &str, file: File) -> Result<()> {
        // Its texts are held in memory, and an archive may understate their size.
        let mut archive = self.open_zip(BufReader::new(file)).context("not a workbook")?;
        for index in 0..archive.len() {
            io::copy(&mut Bounded(&mut archive.by_index(index)?, self.allowance), &mut io::sink())?;
        }
        workbook::visit(name, archive.into_inner(), self.visit)
    }
}

/// A copy on disk, for the formats that are read from their end.
fn seekable(contents: &mut impl Read) -> Result<File> {
    let mut file = super::temporary_file()?;
    io::copy(contents, &mut file)?;
    file.rewind()?;
    Ok(file)
}

/// Fails where a plain limit would end the stream.
struct Bounded<'a>(&'a mut dyn Read, &'a Cell<u64>);

impl Read for Bounded<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.0.read(buffer)?;
        let left = self.1.get().checked_sub(read as u64);
        self.1.set(left.ok_or_else(|| io::Error::other(too_large()))?);
        Ok(read)
    }
}

fn too_large() -> String {
    format!("unpacks to more than {MAX_EXPANSION} times its size")
}

fn split_ending(name: &str) -> (&str, String) {
    name.rsplit_once('.').map_or((name, String::new()), |(rest, it)| (rest, it.to_lowercase()))
}

fn is_workbook(ending: &str) -> bool {
    matches!(ending, "xlsx" | "xlsm")
}

fn is_parquet(ending: &str) -> bool {
    matches!(ending, "parquet" | "parq" | "pq")
}

/// Files that systems and editors leave beside a user's own.
fn is_hidden(name: &str) -> bool {
    name.starts_with('.') && !matches!(name, "." | "..")
        || name.starts_with("~$")
        || name == "__MACOSX"
}
