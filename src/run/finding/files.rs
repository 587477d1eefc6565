use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::json;

use crate::{
    config::Session,
    run::{
        Folder,
        finding::{FOLDER, Finding, Reproducer},
    },
};

/// A reproducer for each, and a file that accepts them all and the `consequences` that they hide.
pub fn write_findings(
    folder: &Folder,
    found: &[(Finding, Reproducer)],
    consequences: &[&Finding],
) -> Result<()> {
    folder.writing(FOLDER, std::fs::create_dir(folder.path.join(FOLDER)))?;
    for (finding, reproducer) in found {
        folder.write(&finding.replay, &reproducer.to_yaml(&finding.message)?)?;
    }
    if found.is_empty() {
        return Ok(());
    }
    // The findings of a loop are gathered from many sessions, on other sensors in each.
    let sensors =
        |it: &Finding| if it.check.is_of_loop() { Vec::new() } else { it.sensors.clone() };
    let all = consequences.iter().copied().chain(found.iter().map(|(it, _)| it));
    let mut known = IndexMap::<String, Vec<Vec<String>>>::new();
    for finding in all {
        let id = finding.requirement.clone().filter(|_| finding.cause.requirement.is_some());
        known.entry(id.unwrap_or(finding.check.to_string())).or_default().push(sensors(finding));
    }
    // A finding that is no one vital's is known only by a list that allows any.
    let joined = |lists: Vec<Vec<String>>| {
        if lists.iter().any(Vec::is_empty) {
            Vec::new()
        } else {
            lists.concat().into_iter().unique().collect()
        }
    };
    let known: IndexMap<_, _> = known.into_iter().map(|(id, lists)| (id, joined(lists))).collect();
    folder.write(
        "accept.yaml",
        &serde_saphyr::to_string(&json!({ "format": Session::FORMAT, "accept": known }))?,
    )
}
