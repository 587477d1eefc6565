//! Results as a person reads them in a terminal.

use std::path::Path;

use anstyle::AnsiColor;
use itertools::Itertools;

use super::{Grid, grid::BOLD, session::requirements};
use crate::{
    config::{Attach, Session},
    core::{InputSource, Time},
    run::{
        Folder, Summary, Verdict,
        finding::{Finding, concern},
    },
    text::{brief, count, counted, list},
};

pub fn print_tables(headline: &str, findings: &[Finding], grids: &[Grid], folder: &Folder) {
    crate::say!("{BOLD}{headline}{BOLD:#}\n");
    findings.iter().for_each(|finding| crate::console::print(describe_finding(finding)));
    if let Some(first) = findings.first() {
        crate::say!("{}", describe_replay(first, &folder.path));
    }
    grids.iter().filter(|grid| !grid.is_empty()).for_each(|grid| crate::say!("{grid}"));
    crate::say!("Report: {}", folder.path.join("report.html").display());
}

pub fn describe_session(summary: &Summary, session: &Session, folder: &Path) -> String {
    let (word, colour) = match summary.verdict {
        Verdict::Passed => ("PASSED", AnsiColor::Green),
        Verdict::Failed => ("FAILED", AnsiColor::Red),
        Verdict::CouldNotTest => ("COULD NOT TEST", AnsiColor::Yellow),
    };
    let style = colour.on_default().bold();
    let mut page = format!("{style}{word}{style:#}  {}\n\n", summary.reason);
    let shown = summary.findings.iter().filter(|it| it.is_shown()).collect_vec();
    for finding in &shown {
        page += &describe_finding(finding);
        let is_alone =
            shown.iter().all(|it| it.cause == finding.cause || !it.fails && finding.fails);
        let is_news = finding.evidence.news.is_some() && finding.fails;
        if (is_alone || is_news) && !finding.message.contains(&finding.example) {
            page += &labelled("Example", &finding.example);
        }
    }
    let first = shown.iter().find(|it| it.fails).or(shown.first());
    page.extend(first.map(|first| describe_replay(first, folder)));
    let report = ("Report", folder.join("report.html").display().to_string());
    for (label, text) in
        requirements(summary).into_iter().chain(describe_facts(summary, session)).chain([report])
    {
        page += &labelled(label, &text);
    }
    page
}

fn labelled(label: &str, text: &str) -> String {
    format!("  {BOLD}{label:<12}{BOLD:#}{text}\n")
}

fn describe_replay(finding: &Finding, folder: &Path) -> String {
    let command = format!("adapta replay {}", folder.join(&finding.replay).display());
    format!("\n{}", labelled("Replay", &command))
}

fn describe_finding(finding: &Finding) -> String {
    let state = match finding {
        Finding { unlisted: true, .. } => " (not new)",
        Finding { accepted: true, .. } => " (accepted)",
        Finding { fails: false, .. } => " (tolerated)",
        _ => "",
    };
    let labels =
        list([finding.check.to_string()].into_iter().chain(finding.responsibility.map(Into::into)));
    labelled(&finding.stage.to_string(), &format!("{} [{labels}]{state}", finding.message))
}

/// A rate with a failed case in it never reads as 100.
fn percent(rate: f64) -> String {
    format!("{:.2}", if rate < 100.0 { rate.min(99.99) } else { rate })
}

/// The gist of a session, as labels with a line each.
pub fn describe_facts(summary: &Summary, session: &Session) -> Vec<(&'static str, String)> {
    let mut facts = Vec::new();
    let mut line = |label, text: String| facts.push((label, text));
    let Summary { scenario, target, attach, seed, .. } = summary;
    let arm = if summary.baseline { " (baseline)" } else { "" };
    let role = if *attach == Attach::Listen {
        String::new()
    } else {
        format!(", as the {attach}, seed {}", seed.0)
    };
    let is_sa_bsn = session.spec.is_sa_bsn();
    let spec = if is_sa_bsn { String::new() } else { format!("{}, ", summary.spec) };
    line("Session", format!("{spec}{scenario}{arm} on {target}{role}"));
    let simulated = Time::from_secs_f64(summary.simulated_seconds).whole_seconds();
    let cut_short = if summary.interrupted { ", then interrupted" } else { "" };
    line("Time", format!("{simulated} in {:.2} s{cut_short}", summary.wall_seconds));
    let known = summary.findings.iter().filter(|it| !it.is_shown());
    let known = list(known.map(|it| concern(it.cause, session)).unique());
    let gone = summary.gone.iter().chunk_by(|it| &it.of);
    let gone = gone.into_iter().map(|(of, scenes)| {
        match summary.findings.iter().any(|it| concern(it.cause, session) == *of) {
            true => format!("{of} at {}", brief(&list(scenes.map(|it| &it.scene)))),
            false => of.to_string(),
        }
    });
    let gone = gone.map(|it| it.trim_end_matches(" at ").to_owned()).join("; ");
    for (label, text) in [("Known", known), ("Gone", gone)] {
        if !text.is_empty() {
            line(label, text);
        }
    }
    if let Some(ptcr) = summary.total.ptcr {
        let (cases, situations) = (summary.total.count.cases, summary.situations.count.cases);
        let situations =
            is_sa_bsn.then(|| format!(", in {}", counted(situations, "distinct situation")));
        line(
            "Pass rate",
            format!(
                "{} % of {}{}",
                percent(ptcr),
                counted(cases, "case"),
                situations.unwrap_or_default()
            ),
        );
    }
    let profiles = summary
        .profiles
        .iter()
        .filter_map(|(name, rate)| Some(format!("{name} {} %", percent(rate.ptcr?))));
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
                "{} due, {} raised{time}; {} missed, {} over before their deadline; {} false",
                alarms.due, alarms.raised, alarms.missed, alarms.ended_early, alarms.false_alarms
            ),
        );
    }
    let margins = summary.margins.iter().map(|it| match it.margin {
        Some(margin) => format!("{} {margin:+.2}", it.property),
        None => format!("{} not exercised", it.property),
    });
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
    if !summary.checks.is_empty() {
        line("Checks", format!("{} ran, {idle} did not", summary.checks.len() - idle));
    }
    if !summary.faults_not_injected.is_empty() {
        let faults = summary
            .faults_not_injected
            .iter()
            .map(|it| format!("{} of {}", it.fault, it.sensor.as_deref().unwrap_or("the hub")));
        line("Faults", format!("not injected from here: {}", list(faults)));
    }
    if !summary.baseline && (is_sa_bsn || summary.adaptations.values().any(|&it| it > 0)) {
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
