//! Reading the files that users bring.

use std::{borrow::Cow, fs::File, io::Read, path::Path};

use anyhow::{Context, Result, anyhow, ensure};
use serde::de::DeserializeOwned;

/// The most that one record, scenario, configuration or model may hold.
pub const MAX_BYTES: u64 = 16 << 20;

/// Reads to the end, which must come within [`MAX_BYTES`].
pub fn read_limited(reader: impl Read, expected: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(expected.min(MAX_BYTES) as usize + 1);
    reader.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_BYTES, "larger than the limit of {} MiB", MAX_BYTES >> 20);
    Ok(bytes)
}

/// UTF-8, or what a byte-order mark says.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

pub fn read(path: &Path) -> Result<String> {
    let read = || read_limited(File::open(path)?, 0);
    let bytes = read().with_context(|| format!("cannot read {}", path.display()))?;
    Ok(decode(&bytes).into_owned())
}

/// The parser limits nesting and the expansion of aliases.
pub fn yaml<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_saphyr::from_str(text).map_err(|error| anyhow!("{}", error.without_snippet()))
}

/// Deserialises with errors that name the key.
pub fn typed<'de, T: DeserializeOwned>(source: impl serde::Deserializer<'de>) -> Result<T> {
    serde_path_to_error::deserialize(source).map_err(|error| anyhow!("{error}"))
}

/// Fails for a stored file of another format than the one that this release reads.
pub fn check_format<F: PartialEq<u32> + std::fmt::Display>(found: &F, known: u32) -> Result<()> {
    ensure!(*found == known, "format {found} needs another release of adapta");
    Ok(())
}

/// Reads JSON that adapta stored, if it is of this format.
pub fn stored<T: DeserializeOwned>(json: &str, known: u32) -> Result<T> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        format: u32,
    }
    check_format(&serde_json::from_str::<Versioned>(json)?.format, known)?;
    typed(&mut serde_json::Deserializer::from_str(json))
}

/// Lists names for a message.
pub fn list(names: impl IntoIterator<Item = impl ToString>) -> String {
    names.into_iter().map(|name| name.to_string()).collect::<Vec<_>>().join(", ")
}

/// Writes 12345 as "12,345".
pub fn count(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}
