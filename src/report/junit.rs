//! `junit.xml`, which has a failure or an error exactly when the exit code says so.

use std::time::Duration;

use anyhow::Result;
use itertools::Itertools;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::session::provenance;
use crate::{
    campaign::study::Results,
    config::Session,
    judge::checks::Check,
    run::{Standing, Status, Summary, Verdict, finding::Finding},
    text::counted,
};

/// One test case.
pub struct Line(TestCase);

impl Line {
    pub fn passed(name: &str, output: impl Into<String>) -> Self {
        let mut case = TestCase::new(name, TestCaseStatus::success());
        case.set_system_out(output.into());
        Self(case)
    }

    pub fn skipped(name: &str, reason: &str) -> Self {
        Self::with_message(name, TestCaseStatus::skipped(), reason)
    }

    pub fn of_verdict(name: &str, verdict: Verdict, reason: &str) -> Self {
        let kind = match verdict {
            Verdict::Passed => return Self::passed(name, reason),
            Verdict::Failed => NonSuccessKind::Failure,
            Verdict::CouldNotTest => NonSuccessKind::Error,
        };
        Self::with_message(name, TestCaseStatus::non_success(kind), reason)
    }

    /// An error if the verdict is that nothing could be tested.
    pub fn of_testing(verdict: Verdict, reason: &str) -> Self {
        let tested = if verdict == Verdict::CouldNotTest { verdict } else { Verdict::Passed };
        Self::of_verdict("the session could test", tested, reason)
    }

    pub fn of_check(check: Check, findings: &[Finding], not_run: Option<&str>) -> Self {
        let name = format!("{}: {check}", check.describe().0);
        let own = findings.iter().filter(|finding| finding.check == check).collect_vec();
        Self::of_findings(&name, &own).unwrap_or_else(|| match not_run {
            Some(reason) => Self::skipped(&name, &format!("not run: {reason}")),
            None => Self::passed(&name, ""),
        })
    }

    fn of_requirement(standing: &Standing, findings: &[Finding]) -> Self {
        let Standing { id, text, verdict, exercise, .. } = standing;
        let name = if text.is_empty() { id.clone() } else { format!("{id}: {text}") };
        let own = findings.iter().filter(|it| it.requirement.as_ref() == Some(id)).collect_vec();
        Self::of_findings(&name, &own).unwrap_or_else(|| match &exercise.lacks {
            Some(lack) if *verdict == Status::NotExercised => {
                Self::skipped(&name, &format!("not exercised: {lack}"))
            }
            _ => Self::passed(&name, format!("met; judged {}", counted(exercise.cases, "time"))),
        })
    }

    /// None if there is no finding. Those that do not fail the session do not pass either.
    fn of_findings(name: &str, findings: &[&Finding]) -> Option<Self> {
        let tell = |it: &&Finding| match it.message.contains(&it.example) {
            true => format!("{} Replay {}", it.message, it.replay),
            false => format!("{} For example, {}. Replay {}", it.message, it.example, it.replay),
        };
        let told = findings.iter().map(tell).join("\n");
        Some(match findings.first()? {
            _ if findings.iter().any(|it| it.fails) => {
                Self::of_verdict(name, Verdict::Failed, &told)
            }
            first if first.accepted => Self::skipped(name, &format!("accepted. {told}")),
            _ => Self::skipped(name, &format!("tolerated. {told}")),
        })
    }

    pub fn of_mutant(name: &str, caught_by: Option<Check>) -> Self {
        caught_by.map_or_else(
            || Self::skipped(name, "not caught"),
            |check| Self::passed(name, format!("caught by {check}")),
        )
    }

    fn with_message(name: &str, mut status: TestCaseStatus, message: &str) -> Self {
        // Some readers show only the attribute, and GitLab only the body.
        status.set_message(message).set_description(message);
        Self(TestCase::new(name, status))
    }
}

/// A case for each requirement, each of the SA-BSN's checks, and the session itself.
pub fn of_session(summary: &Summary, session: &Session) -> Result<String> {
    let findings = &summary.findings;
    let requirements = summary.requirements.iter().map(|it| Line::of_requirement(it, findings));
    let of_neither = findings.iter().filter(|it| it.requirement.is_none()).map(|it| it.check);
    let checks = summary.checks.iter().copied().chain(of_neither).unique();
    let checks =
        checks.map(|it| Line::of_check(it, findings, summary.checks_not_run.get(&it).copied()));
    let lines =
        requirements.chain(checks).chain([Line::of_testing(summary.verdict, &summary.reason)]);
    let subject = if session.spec.is_sa_bsn() { &summary.scenario } else { &summary.spec };
    let mut suite = suite(&format!("{subject} on {}", summary.target), summary.wall_seconds, lines);
    for (name, value) in provenance(session) {
        suite.add_property((name.to_lowercase(), value));
    }
    write(suite)
}

/// A study gives no verdict on the BSN, so its cases only carry the figures.
pub fn of_study(results: &Results) -> Result<String> {
    let lines = results.arms().map(|(scenario, mode, arm)| {
        let name = format!("{scenario} {mode} was measured");
        match &arm.ptcr.description {
            Some(it) => {
                Line::passed(&name, format!("{:.2} % of {} cases passed", it.mean, arm.cases))
            }
            None if results.total.ptcr.is_some() => Line::skipped(&name, "no case was judged"),
            None => Line::of_verdict(&name, Verdict::CouldNotTest, "no case was judged"),
        }
    });
    report(&format!("experiment on {}", results.target), results.wall_seconds, lines)
}

pub fn report(name: &str, seconds: f64, lines: impl IntoIterator<Item = Line>) -> Result<String> {
    write(suite(name, seconds, lines))
}

fn suite(name: &str, seconds: f64, lines: impl IntoIterator<Item = Line>) -> TestSuite {
    let mut suite = TestSuite::new(name);
    suite.set_time(Duration::from_secs_f64(seconds));
    for Line(mut case) in lines {
        case.set_classname(format!("adapta.{name}"));
        suite.add_test_case(case);
    }
    suite
}

fn write(suite: TestSuite) -> Result<String> {
    Ok(Report::new("adapta").add_test_suite(suite).to_string()?)
}
