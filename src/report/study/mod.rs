//! The folder and the tables of a study.

mod conclusion;

use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::json;

use self::conclusion::Conclusion;
use super::{
    Grid, Overview,
    grid::{BOLD, wrapped},
    junit::{self, Line},
    page,
};
use crate::{
    campaign::study::{Arm, Finished, Played, Results, Shard},
    config::Session,
    core::statistics::Description,
    exit::CouldNotTest,
    run::{Folder, tables::Table},
    text::count,
};

/// One row for each session, with what `adapta run` needs to play it again.
pub fn write_sessions(folder: &Folder, played: &[Played]) -> Result<()> {
    let columns = [
        "scenario",
        "mode",
        "run",
        "profile",
        "target",
        "seed",
        "cases",
        "passed",
        "situations",
        "stalled",
    ];
    let mut table = Table::new(folder, "sessions.csv", columns)?;
    for Played { trial, finished: Finished { tally, stalled, .. } } in played {
        let (session, total) = (trial.session(), tally.total());
        let run = trial.run.map_or("control".into(), |run| (run + 1).to_string());
        let cells: [&dyn ToString; _] = [
            &session.name,
            &trial.mode,
            &run,
            &trial.profile,
            &session.target,
            &session.seed.0,
            &total.cases,
            &total.passed,
            &tally.distinct().cases,
            stalled,
        ];
        table.add(cells.map(ToString::to_string));
    }
    table.flush(folder)
}

pub fn write_study(
    folder: &Folder,
    shard: Shard,
    scenarios: &[Session],
    played: &[Played],
    wall: Duration,
) -> Result<()> {
    write_sessions(folder, played)?;
    if shard != Shard::WHOLE {
        let headline = format!(
            "The {} sessions of the shard {shard} are finished; `adapta merge` joins the shards",
            played.len()
        );
        let summary =
            json!({ "seed": scenarios[0].seed, "shard": shard, "sessions": played.len() });
        let cases = vec![Line::passed(&format!("the shard {shard} was played"), &headline)];
        return Overview { command: "experiment", headline, cases, summary, ..Overview::default() }
            .write(folder, wall);
    }
    let results = &Results::new(scenarios, played, wall);
    let (grids, conclusion) = (grids(results), Conclusion::new(results));
    folder.write("report.html", &study_page(results, &conclusion, &grids)?)?;
    folder.write("junit.xml", &junit::of_study(results)?)?;
    folder.write_summary(results)?;
    grids.iter().for_each(|grid| crate::say!("{grid}"));
    crate::say!("{BOLD}{}{BOLD:#}\n", conclusion.headline);
    conclusion.scenarios.iter().for_each(|it| crate::say!("{}", wrapped(it)));
    let (hours, wall) = (results.simulated_seconds / 3600.0, results.wall_seconds);
    let speed = count((results.simulated_seconds / wall) as u64);
    crate::say!(
        "\n{hours:.0} patient-hours on {} and sim:fixed in {wall:.1} s, {speed} times real time",
        results.target
    );
    crate::say!("Report: {}", folder.path.join("report.html").display());
    ensure!(
        results.total.ptcr.is_some(),
        CouldNotTest("no case was judged; try a longer --duration".into())
    );
    Ok(())
}

fn study_page(results: &Results, conclusion: &Conclusion, grids: &[Grid]) -> Result<String> {
    let arms: Vec<_> = results.arms().collect();
    let rates = arms.iter().flat_map(|(.., arm)| arm.ptcr.runs.iter().chain(&arm.published.runs));
    let floor = (rates.fold(90.0, |least: f64, &rate| least.min(rate)) / 10.0).floor() as u32 * 10;
    let context = json!({
        "results": results, "conclusion": conclusion, "arms": arms, "floor": floor, "grids": grids,
    });
    page::render("study.html", context)
}

const NONE: &str = "-";

fn figure(mean: f64, std: f64) -> String {
    format!("{mean:.2} ± {std:.2}")
}

/// One run has no spread.
fn described(it: &Description) -> String {
    if it.ci.is_some() { figure(it.mean, it.std) } else { format!("{:.2}", it.mean) }
}

fn interval(ends: Option<[f64; 2]>) -> String {
    ends.map_or(NONE.into(), |[low, high]| format!("{low:.2} to {high:.2}"))
}

fn percent(rate: Option<f64>) -> String {
    rate.map_or(NONE.into(), |rate| format!("{rate:.2} %"))
}

fn probability(p: f64) -> String {
    if p < 1e-4 { format!("{p:.1e}") } else { format!("{p:.5}") }
}

fn grids(results: &Results) -> [Grid; 4] {
    [runs(results), by_profile(results), statistics(results), questions(results)]
}

fn runs(results: &Results) -> Grid {
    const MOST_RUNS_SHOWN: usize = 10;
    let header = ["Arm", "Runs", "Mean ± std", "95 % interval", "Paper"];
    Grid::new(
        "Pass rate in %, where lower finds more (the paper's Table IV)",
        header,
        results.arms().map(|(name, mode, arm)| {
            let mut runs: Vec<_> =
                arm.ptcr.runs.iter().take(MOST_RUNS_SHOWN).map(|run| format!("{run:.2}")).collect();
            runs.extend((arm.ptcr.runs.len() > MOST_RUNS_SHOWN).then(|| "…".into()));
            let [ours, paper] = [&arm.ptcr, &arm.published]
                .map(|it| it.description.as_ref().map_or(NONE.into(), described));
            let ci = interval(arm.ptcr.description.as_ref().and_then(|it| it.ci));
            vec![format!("{name} {mode}"), runs.join("  "), ours, ci, paper]
        }),
    )
    .note(
        "Mean and standard deviation are over the runs. The interval is Student's for the mean, \
         cut off at 0 and 100; with few runs it is wide. Paper is the authors' mean ± std.",
    )
}

fn by_profile(results: &Results) -> Grid {
    let rows = results.scenarios.iter().flat_map(|(scenario, comparison)| {
        comparison.baseline.profiles.keys().map(move |profile| {
            let cells = |arm: &Arm| {
                let row = &arm.profiles[profile];
                let ours = row.ptcr.description.as_ref().map(described);
                [ours, row.published.map(|it| figure(it.mean, it.std))]
                    .map(|cell| cell.unwrap_or(NONE.into()))
            };
            [format!("{scenario} {profile}")]
                .into_iter()
                .chain(cells(&comparison.baseline))
                .chain(cells(&comparison.adaptive))
                .collect()
        })
    });
    let header = ["Profile", "Baseline", "Paper's baseline", "Adaptive", "Paper's adaptive"];
    Grid::new("Pass rate in % by profile (the paper's Table V)", header, rows)
}

fn statistics(results: &Results) -> Grid {
    let rows = results.scenarios.iter().flat_map(|(name, comparison)| {
        let tests = [
            (name.clone(), &comparison.test),
            (format!("{name}, paper"), &comparison.published_test),
        ];
        tests.into_iter().filter_map(|(name, test)| {
            let test = test.as_ref()?;
            Some(vec![
                name,
                test.u.to_string(),
                test.p_exact.map_or(NONE.into(), probability),
                probability(test.p_approximate),
                format!("{:.2} ({})", test.a12, interval(Some(test.a12_ci))),
                format!("{:.2} ({})", test.difference, interval(test.difference_ci)),
            ])
        })
    });
    let header = ["Scenario", "U", "Exact p", "Normal p", "A12 (95 %)", "Difference (95 %)"];
    Grid::new("Baseline against adaptive, by Mann-Whitney and Vargha-Delaney", header, rows).note(
        "Of all pairs of a baseline run and an adaptive one, U counts those in which the baseline \
         has the higher pass rate, and A12 is their share: 0.5 is no effect, and 1 is every pair. \
         p is the chance of so uneven a count if adapting made no difference; with under four runs \
         the exact p cannot get below 0.05. The difference of the means is in percentage points. \
         In brackets are the 95 % intervals.",
    )
}

fn questions(results: &Results) -> Grid {
    let header =
        ["Arm", "Cases", "Situations", "Of which pass", "Stalls", "False alarms on a correct BSN"];
    Grid::new(
        "Distinct situations, and failures on a correct BSN",
        header,
        results.arms().map(|(name, mode, arm)| {
            let alarms = format!(
                "{} of {}",
                percent(arm.control.false_alarm_rate),
                count(arm.control.cases)
            );
            let situations = count(arm.situations.count.cases);
            vec![
                format!("{name} {mode}"),
                count(arm.cases),
                situations,
                percent(arm.situations.ptcr),
                arm.stalls.to_string(),
                alarms,
            ]
        }),
    )
    .note(
        "A situation is one combination of the sensors' risks, the expected level and the hub's \
         level, however many cases had it. A stall is a session in which the hub stopped answering \
         for a while. sim:fixed is a correct BSN, so each of its cases that fails is a false alarm \
         of the tester.",
    )
}
