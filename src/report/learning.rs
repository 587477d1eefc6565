//! What `learn` took from the records, and what it left out.

use super::{Grid, grid::BOLD};
use crate::{
    records::{LeftOut, Model, Omissions},
    spec::sa_bsn::Vitals,
    stimulus::patient::Scores,
    text::{count, counted, list},
};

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
    let title = format!("Learned from {}", counted(model.stays, "stay"));
    let mut page =
        Grid::new(&title, ["Profile", "Stays", "Transitions", "Borrowed rows"], rows).to_string();
    page.extend(scores.map(|scores| format!("\n{}", score_grid(scores))));
    let unseen = model.vitals.iter().filter(|(_, it)| !it.has_values());
    let unseen = list(unseen.map(|(name, _)| name));
    if !unseen.is_empty() {
        page += &format!(
            "\nThe records have no value of {unseen}, which will stay in `low`.\n\
             In a --mapping, `export.sources` names the columns of a table that hold them.\n"
        );
    }
    if model.playable().next().is_none() {
        page += "\nNo stay fits a profile, so no session can play this model. Give the stays an \
                 `age`,\nor put `profiles: {all: {}}` in a --config for `learn` and `run`.\n";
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
