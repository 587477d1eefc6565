//! `junit.xml`, which has a failure or an error exactly when the exit code says so.

use std::time::Duration;

use anyhow::Result;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::{Summary, Verdict};
use crate::study::Results;

pub fn of_session(summary: &Summary) -> Result<String> {
    let mut cases = Vec::new();
    for (check, claim) in
        [("oracle", "the hub's level agrees with the oracle"), ("stall", "the hub keeps answering")]
    {
        let finding = summary.findings.iter().find(|finding| finding.check == check);
        let status = match finding {
            Some(finding) if finding.fails => problem(NonSuccessKind::Failure, &finding.message),
            _ if summary.verdict == Verdict::CouldNotTest => TestCaseStatus::skipped(),
            _ => TestCaseStatus::success(),
        };
        cases.push((claim.to_owned(), status, finding.map(|finding| finding.message.clone())));
    }
    let status = match summary.verdict {
        Verdict::CouldNotTest => problem(NonSuccessKind::Error, &summary.reason),
        _ => TestCaseStatus::success(),
    };
    cases.push(("the session could test".into(), status, Some(summary.reason.clone())));
    report(&format!("{} on {}", summary.scenario, summary.target), summary.wall_seconds, cases)
}

/// A study gives no verdict on the BSN, so its cases only carry the figures.
pub fn of_study(results: &Results) -> Result<String> {
    let cases = results.arms().map(|(scenario, mode, arm)| {
        let figure = arm
            .ptcr
            .description
            .as_ref()
            .map(|it| format!("{:.2} % of {} cases passed", it.mean, arm.cases));
        let status = match figure {
            Some(_) => TestCaseStatus::success(),
            None if results.total.ptcr.is_some() => TestCaseStatus::skipped(),
            None => problem(NonSuccessKind::Error, "no case was judged"),
        };
        (format!("{scenario} {mode} was measured"), status, figure)
    });
    report(&format!("experiment on {}", results.target), results.wall_seconds, cases)
}

fn problem(kind: NonSuccessKind, message: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(kind);
    status.set_message(message);
    status
}

fn report(
    name: &str,
    seconds: f64,
    cases: impl IntoIterator<Item = (String, TestCaseStatus, Option<String>)>,
) -> Result<String> {
    let mut suite = TestSuite::new(name);
    suite.set_time(Duration::from_secs_f64(seconds));
    for (claim, status, output) in cases {
        let mut case = TestCase::new(claim, status);
        case.set_classname(format!("adapta.{name}")).system_out = output.map(Into::into);
        suite.add_test_case(case);
    }
    Ok(Report::new("adapta").add_test_suite(suite).to_string()?)
}
