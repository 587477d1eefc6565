//! The gate against regressions: known findings, and an earlier version's answers.

mod against;
mod known;

use crate::fixture::Desk;

/// Settings for a `news2` hub whose chart differs, each given as `vital: {bands}`.
fn charts(changes: &[&str]) -> String {
    let vitals = changes.iter().map(|it| it.replacen(": ", ": {bands: ", 1) + "}");
    format!("bsn: {{spec: {{vitals: {{{}}}}}}}", vitals.collect::<Vec<_>>().join(", "))
}

const PULSE_EDGE: &str =
    "pulse: {up to 40: 3, 41-50: 1, 51-89: 0, 90-110: 1, 111-130: 2, from 131: 3}";
const FEVER_EDGE: &str =
    "temperature: {up to 35.0: 3, 35.1-36.0: 1, 36.1-38.0: 0, 38.1-39.1: 1, from 39.2: 2}";

fn mutate(desk: &Desk, mutation: &str) {
    desk.write("hub.yaml", format!("bsn: {{mutations: [{{fault: {mutation}}}]}}"));
}

/// The path of each finding that fails the session, with its example.
fn failing(desk: &Desk, out: &str) -> Vec<(String, String)> {
    let summary = desk.json(&format!("{out}/summary.json"));
    let findings = summary["findings"].as_array().unwrap().iter().filter(|it| it["fails"] == true);
    let told = |it: &serde_json::Value, key: &str| it[key].as_str().unwrap().to_owned();
    findings.map(|it| (format!("{out}/{}", told(it, "replay")), told(it, "example"))).collect()
}
