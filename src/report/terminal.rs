//! Results as a person reads them in a terminal.

use std::{fmt, path::Path};

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use super::{Folder, Summary, Verdict, summary::whole_seconds};
use crate::{
    domain::{InputSource, Time, Vitals},
    field::{LeftOut, Model, Omissions},
    finding::Finding,
    patient::Scores,
    session::Attach,
    text::{count, list},
};

const BOLD: Style = Style::new().bold();

/// A table of text, for the terminal and for pages.
#[derive(Serialize)]
pub struct Grid {
    title: String,
    header: Vec<String>,
    rows: Vec<Vec<String>>,
    /// For each column, whether it is aligned to the right.
    figures: Vec<bool>,
}

impl Grid {
    pub fn new<'a>(
        title: &str,
        header: impl IntoIterator<Item = &'a str>,
        rows: impl Iterator<Item = Vec<String>>,
    ) -> Self {
        let (header, rows): (Vec<_>, Vec<_>) =
            (header.into_iter().map(Into::into).collect(), rows.collect());
        let is_figure = |cell: &String| {
            cell != "-" && cell.starts_with(|it: char| it.is_ascii_digit() || "+-<".contains(it))
        };
        let figures =
            (0..header.len()).map(|at| at > 0 && rows.iter().any(|row| is_figure(&row[at])));
        Self { title: title.into(), figures: figures.collect(), header, rows }
    }
}

impl fmt::Display for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines = || [&self.header].into_iter().chain(&self.rows);
        let width =
            |column: usize| lines().map(|line| line[column].chars().count()).max().unwrap_or(0);
        let widths: Vec<_> = (0..self.header.len()).map(width).collect();
        writeln!(f, "{BOLD}{}{BOLD:#}\n", self.title)?;
        for line in lines() {
            let cells =
                line.iter().zip(&widths).zip(&self.figures).map(|((cell, &width), &right)| {
                    if right { format!("{cell:>width$}") } else { format!("{cell:<width$}") }
                });
            writeln!(f, "  {}", cells.collect::<Vec<_>>().join("   ").trim_end())?;
        }
        Ok(())
    }
}

pub fn print_tables(headline: &str, findings: &[Finding], grids: &[Grid], folder: &Folder) {
    anstream::println!("{BOLD}{headline}{BOLD:#}\n");
    findings.iter().for_each(|finding| anstream::print!("{}", describe_finding(finding)));
    if let Some(first) = findings.first() {
        anstream::println!(
            "\n  {BOLD}{:<12}{BOLD:#}adapta replay {}\n",
            "Replay",
            folder.path.join(&first.replay).display()
        );
    }
    grids.iter().filter(|grid| !grid.rows.is_empty()).for_each(|grid| anstream::println!("{grid}"));
    anstream::println!("Report: {}", folder.path.join("report.html").display());
}

pub fn describe_session(summary: &Summary, folder: &Path) -> String {
    let (word, colour) = match summary.verdict {
        Verdict::Passed => ("PASSED", AnsiColor::Green),
        Verdict::Failed => ("FAILED", AnsiColor::Red),
        Verdict::CouldNotTest => ("COULD NOT TEST", AnsiColor::Yellow),
    };
    let style = colour.on_default().bold();
    let mut page = format!("{style}{word}{style:#}  {}\n\n", summary.reason);
    page.extend(summary.findings.iter().map(describe_finding));
    if let [only] = &summary.findings[..] {
        page += &format!("  {BOLD}{:<12}{BOLD:#}{}\n", "Example", only.example);
    }
    if let Some(first) = summary.findings.first() {
        page += &format!(
            "\n  {BOLD}{:<12}{BOLD:#}adapta replay {}\n",
            "Replay",
            folder.join(&first.replay).display()
        );
    }
    let report = ("Report", folder.join("report.html").display().to_string());
    for (label, text) in describe_facts(summary).into_iter().chain([report]) {
        page += &format!("  {BOLD}{label:<12}{BOLD:#}{text}\n");
    }
    page
}

fn describe_finding(finding: &Finding) -> String {
    let (stage, state) =
        (finding.stage.to_string(), if finding.accepted { " (accepted)" } else { "" });
    let labels =
        list([finding.check.to_string()].into_iter().chain(finding.responsibility.map(Into::into)));
    format!("  {BOLD}{stage:<12}{BOLD:#}{} [{labels}]{state}\n", finding.message)
}

/// The gist of a session, as labels with a line each.
pub fn describe_facts(summary: &Summary) -> Vec<(&'static str, String)> {
    let mut facts = Vec::new();
    let mut line = |label, text: String| facts.push((label, text));
    let Summary { scenario, target, attach, seed, .. } = summary;
    let arm = if summary.baseline { " (baseline)" } else { "" };
    let role = if *attach == Attach::Listen {
        String::new()
    } else {
        format!(", as the {attach}, seed {}", seed.0)
    };
    line("Session", format!("{scenario}{arm} on {target}{role}"));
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
    if let Some(alarms) = summary.alarms.filter(|it| it.due + it.false_alarms > 0) {
        let time = alarms.mean_seconds.zip(alarms.longest_seconds);
        let time = time
            .map(|(mean, longest)| format!(" in {mean:.1} s on average and {longest:.1} s at most"))
            .unwrap_or_default();
        line(
            "Alarms",
            format!(
                "{} due, {} raised{time}; {} missed, {} false",
                alarms.due, alarms.raised, alarms.missed, alarms.false_alarms
            ),
        );
    }
    let margins =
        summary.margins.iter().filter_map(|it| Some(format!("{} {:+.2}", it.property, it.margin?)));
    if !summary.margins.is_empty() {
        line("Margins", list(margins));
    }
    if let Some(learned) = &summary.learned {
        let verdict =
            learned.verdict.map_or("cannot tell".into(), |it| format!("verdict {it:+.2}"));
        line(
            "Learned",
            format!(
                "{verdict}; {} of {} windows were unfamiliar",
                count(learned.unfamiliar),
                count(learned.windows)
            ),
        );
    }
    let idle = summary.checks_not_run.len();
    line("Checks", format!("{} ran, {idle} did not", summary.checks.len() - idle));
    if !summary.faults_not_injected.is_empty() {
        let faults = summary
            .faults_not_injected
            .iter()
            .map(|it| format!("{} of {}", it.fault, it.sensor.as_deref().unwrap_or("the hub")));
        line("Faults", format!("not injected from here: {}", list(faults)));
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
    facts
}

pub fn score_grid(scores: &Scores) -> Grid {
    let rows = scores.kinds.iter().map(|score| {
        let kind = score.log_likelihood.map_or("the stays".into(), |_| score.kind.to_string());
        let likelihood = score.log_likelihood.map_or("-".into(), |it| format!("{it:.3}"));
        vec![
            kind,
            likelihood,
            format!("{:.1} %", score.two_high),
            format!("{:.1} %", score.inverted),
        ]
    });
    let title =
        format!("Each kind of patient against {} held-out stays", count(scores.stays as u64));
    Grid::new(&title, ["Patient", "Log-likelihood", "Two vitals high", "Pressures inverted"], rows)
}

pub fn describe_learning(
    model: &Model,
    omissions: &Omissions,
    scores: Option<&Scores>,
    vitals: &Vitals,
) -> String {
    let rows = model.profiles.iter().map(|(name, profile)| {
        let chains = || profile.chains.values();
        let transitions = chains().flat_map(|chain| chain.counts.as_flattened()).sum();
        let borrowed = chains().map(|chain| chain.borrowed.len() as u64).sum();
        [name.clone()]
            .into_iter()
            .chain([profile.patients.unwrap_or(0), transitions, borrowed].map(count))
            .collect()
    });
    let title = format!("Learned from {} stays", count(model.stays));
    let mut page =
        Grid::new(&title, ["Profile", "Stays", "Transitions", "Borrowed rows"], rows).to_string();
    page.extend(scores.map(|scores| format!("\n{}", score_grid(scores))));
    let unseen = model
        .vitals
        .iter()
        .filter(|(_, it)| it.values.values().all(|it| *it == Default::default()));
    let unseen = list(unseen.map(|(name, _)| name));
    if !unseen.is_empty() {
        page += &format!("\nThe records have no value of {unseen}, which will stay in `low`.\n");
    }
    if !omissions.counts.is_empty() {
        page += &format!("\n{BOLD}Left out{BOLD:#}\n\n");
    }
    for (&why, &times) in &omissions.counts {
        let why = match why {
            LeftOut::NotARecord => {
                format!(
                    "files that are neither a record nor a table of stays, such as {}",
                    omissions.skipped.as_deref().unwrap_or_default()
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
                let bounds = vitals[vital].plausible();
                format!(
                    "values of {} outside {} to {}",
                    vitals.keys()[vital],
                    bounds.min,
                    bounds.max
                )
            }
        };
        page += &format!("  {:>8}  {why}\n", count(times));
    }
    page
}
