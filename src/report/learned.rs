//! A learned oracle's training, its evaluation, and its plots.

use itertools::Itertools;
use serde::Serialize;
use serde_json::json;
use strum::VariantArray;

use super::{Grid, Overview, junit::Line};
use crate::{
    core::Seed,
    judge::learned::{Appraisal, Judged, Point, Stored, regressor::Kind},
    regression::learning::evaluation::{Evaluation, Group},
    text::{count, list},
};

/// In tolerances, for the mean of a session.
const ERRATIC: f64 = 10.0;

pub fn describe_training(stored: &Stored) -> String {
    let threshold = |it: f64| if it < 1e4 { format!("{it:.1}") } else { format!("{it:.0e}") };
    let rows = stored.measures.iter().map(|(measure, it)| {
        let errors = Kind::VARIANTS
            .iter()
            .map(|kind| it.errors.get(kind).map_or("-".into(), |it| format!("{it:.3}")));
        [measure.to_string(), it.regressor.to_string()]
            .into_iter()
            .chain(errors)
            .chain([it.thresholds.map(threshold).join(", ")])
            .collect()
    });
    let kinds = Kind::VARIANTS.iter().map(Kind::to_string).collect_vec();
    let header = ["Measure", "Chosen"]
        .into_iter()
        .chain(kinds.iter().map(String::as_str))
        .chain(["Thresholds"]);
    let title = format!("Errors on held-out sessions, of {}", count(stored.sessions as u64));
    let mut page = Grid::new(&title, header, rows).to_string();
    let erratic = stored.measures.iter().filter(|(_, it)| it.thresholds[2] > ERRATIC);
    let erratic = list(erratic.map(|(measure, _)| measure));
    if !erratic.is_empty() {
        page += &format!(
            "\nThese vary so much between sessions that a change in them will hardly show: {erratic}.\n\
             Such a BSN needs about 100 sessions to keep false alarms at {} %.\n",
            stored.false_alarms
        );
    }
    page
}

pub fn evaluation(seed: Seed, Evaluation { scores, errors }: &Evaluation) -> Overview {
    let share = |it: f64| if it.is_nan() { "-".into() } else { format!("{it:.3}") };
    let of_mutants = |title: &str, group: Group| {
        let rows = scores.iter().map(|(name, groups)| {
            let it = &groups[&group];
            [name.clone()]
                .into_iter()
                .chain(
                    [
                        it.precision,
                        it.recall,
                        it.f1,
                        it.accuracy,
                        it.balanced_accuracy,
                        it.cannot_tell,
                    ]
                    .map(share),
                )
                .collect()
        });
        let title = format!(
            "{title}: {} sessions, of which {} fail the regression oracle",
            scores[0][&group].sessions, scores[0][&group].failing
        );
        Grid::new(
            &title,
            ["Regressor", "Precision", "Recall", "F1", "Accuracy", "Balanced", "Cannot tell"],
            rows,
        )
    };
    let rows = scores.iter().map(|(name, groups)| {
        let (same, shifted) = (&groups[&Group::Unchanged], &groups[&Group::Shifted]);
        [name.clone()]
            .into_iter()
            .chain(
                [same.false_alarms, same.cannot_tell, shifted.wrong, shifted.cannot_tell]
                    .map(share),
            )
            .collect()
    });
    let chosen = &scores[0];
    let title = format!(
        "{} unchanged sessions, and {} with shifted inputs",
        chosen[&Group::Unchanged].sessions,
        chosen[&Group::Shifted].sessions
    );
    let grids = vec![
        of_mutants("Functional mutants", Group::Functional),
        of_mutants("Non-functional mutants", Group::NonFunctional),
        Grid::new(
            &title,
            ["Regressor", "False alarms", "Cannot tell", "Shifted: wrong", "Shifted: cannot tell"],
            rows,
        ),
        Grid::new(
            "What the chosen ones got wrong",
            ["Version", "Sessions"],
            errors.iter().map(|(name, &it)| vec![name.clone(), count(it)]),
        ),
    ];
    let [functional, other] =
        [Group::Functional, Group::NonFunctional].map(|it| share(chosen[&it].balanced_accuracy));
    let headline =
        format!("A balanced accuracy of {functional} on functional mutants, and {other} on others");
    let mut summary = json!(chosen);
    (summary["seed"], summary["regressors"], summary["errors"]) =
        (json!(seed), json!(scores), json!(errors));
    Overview {
        command: "oracle evaluate",
        cases: vec![Line::passed("the oracle was evaluated", &headline)],
        headline,
        grids,
        summary,
        ..Overview::default()
    }
}

/// One measure over a session, in a box from 0 to 100 both ways.
#[derive(Serialize)]
pub struct Plot {
    title: String,
    range: [String; 2],
    /// As the points of a polygon, and of a line.
    band: String,
    predicted: String,
    /// Each with its place and its kind.
    marks: Vec<(f64, f64, &'static str)>,
}

/// The worst measure first.
pub fn plots(judged: &[Judged], appraisal: Option<&Appraisal>) -> Vec<Plot> {
    let verdict = |measure| Some(appraisal?.measures.get(measure)?.verdict);
    let rank = |measure| verdict(measure).unwrap_or(f64::MAX);
    let measures = judged.first().into_iter().flat_map(|it| it.measures.keys());
    let measures = measures.sorted_by(|a, b| rank(a).total_cmp(&rank(b)));
    // Few measures are ever negative.
    let floor = |it: &Point| (it.predicted - it.band).max(it.predicted.min(it.measured).min(0.0));

    let plots = measures.filter_map(|measure| {
        let points = judged.iter().map(|it| it.measures[measure]).collect_vec();
        let extremes = points
            .iter()
            .flat_map(|it| [floor(it), it.predicted, it.predicted + it.band, it.measured]);
        let (least, most) = extremes.filter(|it| it.is_finite()).minmax().into_option()?;
        let place = |at: usize, value: f64| {
            [(at as f64 + 0.5) / points.len() as f64, (most - value) / (most - least)]
                .map(|it| (1000.0 * it).round() / 10.0)
        };
        let line = |value: fn(&Point) -> f64| {
            points.iter().enumerate().map(move |(at, it)| place(at, value(it)).iter().join(","))
        };
        let marks =
            points.iter().enumerate().filter(|(_, it)| it.measured.is_finite()).map(|(at, it)| {
                let [x, y] = place(at, it.measured);
                (
                    x,
                    y,
                    it.verdict.map_or("unfamiliar", |it| if it < 0.0 { "fails" } else { "passes" }),
                )
            });
        let verdict =
            verdict(measure).map_or("cannot tell".into(), |it| format!("verdict {it:+.2}"));
        Some(Plot {
            title: format!("{measure}: {}; {verdict}", measure.aspect.unit()),
            range: [most, least].map(|it| format!("{it:.2}")),
            band: line(|it| it.predicted + it.band).chain(line(floor).rev()).join(" "),
            predicted: line(|it| it.predicted).join(" "),
            marks: marks.collect(),
        })
    });
    plots.collect()
}
