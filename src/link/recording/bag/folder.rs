//! The files of the folder that `ros2 bag record` leaves.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::Deserialize;

use crate::text;

pub const METADATA: &str = "metadata.yaml";

#[derive(Deserialize)]
struct Metadata {
    rosbag2_bagfile_information: Information,
}

#[derive(Deserialize)]
struct Information {
    relative_file_paths: Vec<PathBuf>,
}

/// The folder, for the path of its metadata. Any other path stays as it is.
pub fn of_metadata(path: &Path) -> &Path {
    match path.parent().filter(|_| path.ends_with(METADATA)) {
        Some(folder) if folder.as_os_str().is_empty() => Path::new("."),
        folder => folder.unwrap_or(path),
    }
}

/// None of them if the folder is no bag.
pub fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    let metadata = folder.join(METADATA);
    // The recorder writes it last, and so not at all if it is killed.
    if metadata.metadata().is_ok_and(|it| it.len() > 0) { listed(&metadata) } else { found(folder) }
}

fn listed(metadata: &Path) -> Result<Vec<PathBuf>> {
    let Metadata { rosbag2_bagfile_information: information } =
        text::yaml(&text::read(metadata)?).context(METADATA)?;
    // Up to version 3 a path begins with the folder's name, which may since have changed.
    let files = information.relative_file_paths.iter().map(|name| {
        let path = metadata.with_file_name(name.file_name().unwrap_or_default());
        ensure!(path.is_file(), "{METADATA} lists {}, which is not there", name.display());
        Ok(path)
    });
    files.collect()
}

fn found(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths: Vec<_> = fs::read_dir(folder)?.map_ok(|entry| entry.path()).try_collect()?;
    let pieces = paths.iter().filter_map(|path| Some((piece(path)?, path))).sorted().collect_vec();
    let bags = pieces.iter().map(|((bag, _), _)| bag).dedup().collect_vec();
    ensure!(
        bags.len() <= 1,
        "it has no {METADATA}, and files of several bags: {}; name the files",
        text::list(bags)
    );
    // A recorder that is killed while it compresses a file leaves both, and the plain one is whole.
    Ok(pieces.into_iter().dedup_by(|a, b| a.0 == b.0).map(|(_, path)| path.clone()).collect())
}

/// The bag and the number in a name such as `ward_12.db3.zstd`.
fn piece(path: &Path) -> Option<(&str, u64)> {
    let name = path.file_name()?.to_str()?;
    let name = name.strip_suffix(".zstd").unwrap_or(name);
    let stem = name.strip_suffix(".mcap").or(name.strip_suffix(".db3"))?;
    let numbered = stem.rsplit_once('_').and_then(|(bag, it)| Some((bag, it.parse().ok()?)));
    Some(numbered.unwrap_or((stem, 0)))
}
