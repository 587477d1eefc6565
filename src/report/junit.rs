//! `junit.xml`, which has a failure or an error exactly when the exit code says so.

use std::time::Duration;

use anyhow::Result;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::{
    campaign::study::Results,
    judge::checks::Check,
    run::{Summary, Verdict, finding::Finding},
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
        let finding = findings.iter().find(|finding| finding.check == check);
        let told = finding
            .map(|it| format!("{} For example, {}. Replay {}", it.message, it.example, it.replay))
            .unwrap_or_default();
        match (finding, not_run) {
            (Some(finding), _) if finding.fails => Self::of_verdict(&name, Verdict::Failed, &told),
            (Some(finding), _) if finding.accepted => {
                Self::skipped(&name, &format!("accepted. {told}"))
            }
            (_, Some(reason)) => Self::skipped(&name, &format!("not run: {reason}")),
            _ => Self::passed(&name, told),
        }
    }

    pub fn of_mutant(name: &str, caught_by: Option<Check>) -> Self {
        caught_by.map_or_else(
            || Self::skipped(name, "not caught"),
            |check| Self::passed(name, format!("caught by {check}")),
        )
    }

    fn with_message(name: &str, mut status: TestCaseStatus, message: &str) -> Self {
        status.set_message(message);
        Self(TestCase::new(name, status))
    }
}

/// A case for each check, and one for the session itself.
pub fn of_session(summary: &Summary) -> Result<String> {
    let of_check = |&check| {
        Line::of_check(check, &summary.findings, summary.checks_not_run.get(&check).copied())
    };
    let checks = summary.checks.iter().map(of_check);
    let session = Line::of_testing(summary.verdict, &summary.reason);
    report(
        &format!("{} on {}", summary.scenario, summary.target),
        summary.wall_seconds,
        checks.chain([session]),
    )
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
    let mut suite = TestSuite::new(name);
    suite.set_time(Duration::from_secs_f64(seconds));
    for Line(mut case) in lines {
        case.set_classname(format!("adapta.{name}"));
        suite.add_test_case(case);
    }
    Ok(Report::new("adapta").add_test_suite(suite).to_string()?)
}
