//! Brings a team's file of known findings up to date.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::{
    config::Session,
    run::{
        Folder, OutFile, Summary, Verdict,
        finding::{AcceptFile, is_same},
    },
    text,
};

/// The scenes that the file has gained, and those that it has lost.
pub struct Update {
    pub added: Vec<String>,
    pub removed: Vec<String>,
}

/// Makes the file say what these sessions found.
pub fn update(file: &Path, results: &[PathBuf]) -> Result<Update> {
    let out = OutFile::claim(file, "accept", "a file of known findings")?;
    let found = results.iter().map(|it| found_in(it)).collect::<Result<Vec<_>>>()?;
    let found = found.into_iter().reduce(|all, next| all.joined(&next)).unwrap_or_default();
    let written = if file.exists() { text::read(file)? } else { String::new() };
    let old = parse(&written).with_context(|| file.display().to_string())?;
    let new = found.keeping(&old.accept, |_, _| true);

    let lacking = |from: &AcceptFile, other: &AcceptFile| {
        let (own, others) = (from.scenes(), other.scenes());
        let own = own.iter().filter(|(concern, known)| {
            !others.iter().any(|(other, it)| other == concern && is_same(it, known))
        });
        own.map(|(concern, known)| format!("{concern} {known}").trim().to_owned()).collect()
    };
    let comments: String = comments(&written).map(|it| format!("{it}\n")).collect();
    out.write(&(comments + &new.to_yaml()?))?;
    Ok(Update { added: lacking(&new, &old), removed: lacking(&old, &new) })
}

fn found_in(results: &Path) -> Result<AcceptFile> {
    #[derive(Deserialize)]
    struct Head {
        verdict: Verdict,
        reason: String,
        #[serde(default)]
        interrupted: bool,
    }
    let read = || {
        let head: Head =
            text::stored(&text::read(&results.join(Folder::SUMMARY))?, Summary::FORMAT)?;
        ensure!(
            head.verdict != Verdict::CouldNotTest && !head.interrupted,
            "that session did not test everything: {}",
            head.reason
        );
        let file = results.join(AcceptFile::NAME);
        if file.exists() { parse(&text::read(&file)?) } else { Ok(AcceptFile::default()) }
    };
    read().with_context(|| results.display().to_string())
}

fn parse(yaml: &str) -> Result<AcceptFile> {
    let file: AcceptFile = text::yaml::<Option<_>>(yaml)?.unwrap_or_default();
    text::check_format(file.format.unwrap_or(Session::FORMAT), Session::FORMAT)?;
    Ok(file)
}

/// The entries are written anew, so each comment moves to the top, with the line that it was on.
fn comments(yaml: &str) -> impl Iterator<Item = String> {
    let is_comment = |line: &&str| {
        let before = line.rsplit_once(" #").map(|(before, _)| before.replace("\\\"", ""));
        line.starts_with('#') || before.is_some_and(|it| it.matches('"').count() % 2 == 0)
    };
    let lines = yaml.lines().map(str::trim).filter(is_comment);
    lines.map(|line| if line.starts_with('#') { line.into() } else { format!("# {line}") })
}
