//! Findings that were stored, to be played again.

use std::{
    ops::ControlFlow,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::{
    config::Layers,
    core::Time,
    interrupt,
    run::{Folder, finding},
    text,
};

/// Each attempt on a live BSN takes as long as the session.
const MOST_ATTEMPTS: usize = 40;

/// The findings among these files, folders and results of sessions.
pub fn files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        let findings = Some(path.join(finding::FOLDER)).filter(|it| it.is_dir());
        let findings = findings.filter(|_| path.join(Folder::SUMMARY).exists());
        for entry in walkdir::WalkDir::new(findings.as_ref().unwrap_or(path)).sort_by_file_name() {
            let entry = entry.with_context(|| format!("cannot read {}", path.display()))?;
            let is_yaml = entry.path().extension().is_some_and(|it| it == "yaml" || it == "yml");
            files.extend(
                (!entry.path().is_dir() && (is_yaml || entry.depth() == 0))
                    .then(|| entry.into_path()),
            );
        }
    }
    Ok(files)
}

/// The smallest form of a finding that still fails. `play` gets each attempt with its number, and
/// says when the finding first showed in it, in seconds.
pub fn shrink(
    file: &Path,
    layers: impl Fn(&Value) -> Result<Layers>,
    mut play: impl FnMut(&Layers, usize) -> Option<f64>,
) -> Result<Value> {
    let mut attempts = 0;
    Ok(finding::shrink(text::yaml::<Value>(&text::read(file)?)?, |mut candidate| {
        if attempts == MOST_ATTEMPTS || interrupt::requested() {
            return ControlFlow::Break(());
        }
        let layers = layers(&candidate).ok();
        let Some(layers) = layers.filter(|it| finding::passes_when_fixed(it.session())) else {
            return ControlFlow::Continue(None);
        };
        attempts += 1;
        tracing::info!("attempt {attempts} of at most {MOST_ATTEMPTS}");
        ControlFlow::Continue(play(&layers, attempts).map(|seconds| {
            candidate["duration"] = json!(Time::from_secs(seconds as u64 + 1));
            candidate
        }))
    }))
}
