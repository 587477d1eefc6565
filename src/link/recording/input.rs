//! Opens a file in any compression, and tells its kind from its first bytes.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, ErrorKind, Read},
    path::Path,
};

use anyhow::{Result, ensure};
use indicatif::ProgressBar;

pub const ZSTD: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];

pub type Input = BufReader<Box<dyn Read + Send>>;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Mcap,
    Sqlite,
    Ros1,
    Text,
}

impl Format {
    pub fn of(input: &mut impl BufRead) -> Result<Self> {
        Ok(match input.fill_buf()? {
            start if start.starts_with(mcap::MAGIC) => Self::Mcap,
            start if start.starts_with(b"SQLite format") => Self::Sqlite,
            start if start.starts_with(b"#ROSBAG") => Self::Ros1,
            _ => Self::Text,
        })
    }
}

/// Opens a file that is plain, gzip, xz or zstd.
pub fn open(path: &Path, progress: &ProgressBar) -> Result<Input> {
    const BUFFER: usize = 1 << 16;
    ensure!(path.metadata()?.is_file(), "not a regular file");
    let mut file = BufReader::with_capacity(BUFFER, progress.wrap_read(File::open(path)?));
    let plain: Box<dyn Read + Send> = match file.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(file)),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => {
            Box::new(liblzma::bufread::XzDecoder::new_multi_decoder(file))
        }
        start if start.starts_with(&ZSTD) => Box::new(zstd::Decoder::with_buffer(file)?),
        _ => Box::new(file),
    };
    Ok(BufReader::with_capacity(BUFFER, plain))
}

/// Whether reading ended because the file is cut off. Any other error is passed on.
pub fn is_cut_off(read: Result<()>) -> Result<bool> {
    let Err(error) = read else { return Ok(false) };
    let early = error.downcast_ref().is_some_and(ends_early);
    if early { Ok(true) } else { Err(error) }
}

pub fn ends_early(error: &io::Error) -> bool {
    error.kind() == ErrorKind::UnexpectedEof
}
