//! Results as a person reads them in a terminal.

use std::path::Path;

use anstyle::{AnsiColor, Style};

use super::{Summary, Verdict, summary::whole_seconds};
use crate::{
    domain::{InputSource, Time, Vitals},
    field::{Learned, LeftOut},
    text::{count, list},
};

const BOLD: Style = Style::new().bold();

pub fn describe_session(summary: &Summary, folder: &Path) -> String {
    let (word, colour) = match summary.verdict {
        Verdict::Passed => ("PASSED", AnsiColor::Green),
        Verdict::Failed => ("FAILED", AnsiColor::Red),
        Verdict::CouldNotTest => ("COULD NOT TEST", AnsiColor::Yellow),
    };
    let style = colour.on_default().bold();
    let mut page = format!("{style}{word}{style:#}  {}\n\n", summary.reason);
    let mut line =
        |label: &str, text: String| page += &format!("  {BOLD}{label:<12}{BOLD:#}{text}\n");

    let Summary { scenario, target, attach, seed, .. } = summary;
    let arm = if summary.baseline { " (baseline)" } else { "" };
    line("Session", format!("{scenario}{arm} on {target}, as the {attach}, seed {}", seed.0));
    let simulated = whole_seconds(Time::from_secs_f64(summary.simulated_seconds));
    let cut_short = if summary.interrupted { ", then interrupted" } else { "" };
    line("Time", format!("{simulated} in {:.2} s{cut_short}", summary.wall_seconds));
    if let Some(ptcr) = summary.total.ptcr {
        let (cases, situations) = (summary.total.count.cases, summary.situations.count.cases);
        line(
            "Pass rate",
            format!(
                "{ptcr:.2} % of {} cases, in {} distinct situations",
                count(cases),
                count(situations)
            ),
        );
    }
    let profiles = summary
        .profiles
        .iter()
        .filter_map(|(name, rate)| Some(format!("{name} {:.2} %", rate.ptcr?)));
    if !summary.profiles.is_empty() {
        line("Profiles", list(profiles));
    }
    let failures = summary.levels.iter().filter(|pairing| pairing.count.failed() > 0);
    for (rank, pairing) in failures.take(3).enumerate() {
        let (cases, expected, actual) =
            (count(pairing.count.failed()), pairing.expected, pairing.actual);
        line(
            if rank == 0 { "Failures" } else { "" },
            format!("{cases} times {actual} where {expected} was due"),
        );
    }
    for finding in summary.findings.iter().filter(|finding| finding.message != summary.reason) {
        line("Also", finding.message.clone());
    }
    if !summary.baseline {
        line(
            "Adapted",
            list(
                summary
                    .adaptations
                    .iter()
                    .map(|(object, &times)| format!("{object} {}", count(times))),
            ),
        );
    }
    if let Some(source) = summary.inputs_from {
        let source = match source {
            InputSource::HubLog => "those in the hub's log",
            InputSource::HubMessage => "those in the hub's message",
            InputSource::LastReadings => "the last readings sent",
        };
        line("Inputs", source.into());
    }
    line("Results", folder.display().to_string());
    page
}

pub fn describe_learning(learned: &Learned, vitals: &Vitals) -> String {
    let model = &learned.model;
    let mut page = format!("{BOLD}Learned from {} stays{BOLD:#}\n\n", count(model.stays));
    page += &format!(
        "  {BOLD}{:<18}{:>8}{:>14}{:>16}{BOLD:#}\n",
        "Profile", "Stays", "Transitions", "Borrowed rows"
    );
    for (name, profile) in &model.profiles {
        let chains = || profile.chains.values();
        let transitions = count(chains().flat_map(|chain| chain.counts.as_flattened()).sum());
        let borrowed: usize = chains().map(|chain| chain.borrowed.len()).sum();
        page += &format!(
            "  {name:<18}{:>8}{transitions:>14}{borrowed:>16}\n",
            count(profile.patients.unwrap_or(0))
        );
    }
    if !learned.left_out.is_empty() {
        page += &format!("\n{BOLD}Left out{BOLD:#}\n\n");
    }
    for (&why, &times) in &learned.left_out {
        let why = match why {
            LeftOut::NotARecord => {
                format!(
                    "files with no header `Time,Parameter,Value`, such as {}",
                    learned.skipped[0]
                )
            }
            LeftOut::RepeatedStay => "stays that were given a second time".into(),
            LeftOut::NoProfile => "stays that fit no profile".into(),
            LeftOut::NoBmi => "stays from the BMI profiles: no plausible height and weight".into(),
            LeftOut::NoSeries => "stays from the chains: no plausible value of any vital".into(),
            LeftOut::NoParameter => "rows with no parameter name".into(),
            LeftOut::Unknown { vital } => {
                format!("values of {} marked as unknown", vitals.keys()[vital])
            }
            LeftOut::Implausible { vital } => {
                let bounds = vitals[vital]
                    .record
                    .as_ref()
                    .map(|it| format!("{} to {}", it.plausible.min, it.plausible.max));
                format!("values of {} outside {}", vitals.keys()[vital], bounds.unwrap_or_default())
            }
        };
        page += &format!("  {:>8}  {why}\n", count(times));
    }
    page
}
