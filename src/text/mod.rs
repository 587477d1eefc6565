//! Reading the files that users bring.

mod lenient;
mod rows;
mod sheet;
mod spelling;
mod yaml;

use std::{borrow::Cow, fs::File, io::Read, path::Path};

use anyhow::{Context, Result, anyhow, ensure};
use serde::de::DeserializeOwned;
use serde_json::Value;

use self::lenient::Lenient;
pub use self::{
    rows::Rows,
    sheet::{HEADER_WITHIN_LINES, SEPARATORS, Sheet},
    spelling::{as_text, find, is_missing, key, number, position, same},
    yaml::yaml,
};

/// The most that one record, scenario, configuration or model may hold.
pub const MAX_BYTES: u64 = 16 << 20;

/// Reads to the end, which must come within [`MAX_BYTES`].
pub fn read_limited(reader: impl Read, bytes: &mut Vec<u8>) -> Result<()> {
    reader.take(MAX_BYTES + 1).read_to_end(bytes)?;
    ensure!(bytes.len() as u64 <= MAX_BYTES, "larger than the limit of {} MiB", MAX_BYTES >> 20);
    Ok(())
}

/// UTF-8, or what a byte-order mark says.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

pub fn read(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let mut read = || read_limited(File::open(path)?, &mut bytes);
    read().with_context(|| format!("cannot read {}", path.display()))?;
    Ok(decode(&bytes).into_owned())
}

/// Deserialises with errors that name the key.
pub fn typed<T: DeserializeOwned>(document: Value) -> Result<T> {
    serde_path_to_error::deserialize(Lenient(document)).map_err(|error| anyhow!("{error}"))
}

/// Fails for a stored file of another format than the one that this release reads.
pub fn check_format(found: u32, known: u32) -> Result<()> {
    ensure!(found == known, "format {found} needs another release of adapta");
    Ok(())
}

/// Reads JSON that adapta stored, if it is of this format.
pub fn stored<T: DeserializeOwned>(json: &str, known: u32) -> Result<T> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        format: u32,
    }
    let document: Value = serde_json::from_str(json)?;
    check_format(typed::<Versioned>(document.clone())?.format, known)?;
    typed(document)
}

/// Hours and minutes, as in 27:45, in seconds. Spreadsheets add the seconds.
pub fn hours_and_minutes(cell: &[u8]) -> Option<u64> {
    let mut parts = cell.split(|&byte| byte == b':').map(|digits| {
        let valid = (1..=6).contains(&digits.len()) && digits.iter().all(u8::is_ascii_digit);
        valid.then(|| digits.iter().fold(0, |sum, digit| 10 * sum + u64::from(digit - b'0')))
    });
    let (hours, minutes, seconds) =
        (parts.next()??, parts.next()??, parts.next().unwrap_or(Some(0))?);
    (minutes < 60 && seconds < 60 && parts.next().is_none())
        .then_some(3600 * hours + 60 * minutes + seconds)
}

/// Lists names for a message.
pub fn list(names: impl IntoIterator<Item = impl ToString>) -> String {
    names.into_iter().map(|name| name.to_string()).collect::<Vec<_>>().join(", ")
}

/// Keeps both ends of a message that quotes too much of a file.
pub fn brief(message: &str) -> Cow<'_, str> {
    const END: usize = 300;
    let head = message.floor_char_boundary(END);
    let tail = message.ceil_char_boundary(message.len().saturating_sub(END));
    if head < tail {
        format!("{} … {}", &message[..head], &message[tail..]).into()
    } else {
        message.into()
    }
}

/// Such as "1 case" and "1,200 cases".
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// Writes 12345 as "12,345".
pub fn count(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}
