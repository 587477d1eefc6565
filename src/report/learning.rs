//! What `learn` took from the records, and what it left out.

use itertools::Itertools;

use super::{Grid, grid::BOLD};
use crate::{
    core::Profiles,
    records::{LeftOut, Listing, Model, Omissions, Rules},
    spec::sa_bsn::{Range, Vitals},
    stimulus::patient::Scores,
    text::{self, count, counted, list},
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
    rules: Rules,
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
    if omissions.files_as_stays > 0 {
        page += &format!(
            "\nEach file with no column for the stay was read as one stay: {}.\n",
            counted(omissions.files_as_stays, "file")
        );
    }
    page += &describe_empty_profiles(model, omissions, rules.profiles);
    if omissions.iter().next().is_some() {
        page += &format!("\n{BOLD}Left out{BOLD:#}\n\n");
    }
    let vitals = rules.all_vitals();
    for (why, listing) in omissions.iter() {
        page += &format!("  {:>8}  {}\n", count(listing.count), reason(why, listing, &vitals));
        let shown = listing.first().len() as u64;
        if why != LeftOut::NotARecord && shown > 0 {
            let more = (listing.count > shown)
                .then(|| format!("and {} more", count(listing.count - shown)));
            page.extend(listing.first().chain(more).map(|it| format!("{:14}{it}\n", "")));
        }
    }
    page
}

fn describe_empty_profiles(model: &Model, omissions: &Omissions, profiles: &Profiles) -> String {
    let empty = profiles.iter().filter(|(name, _)| model.profile(name).is_err());
    if empty.clone().next().is_none() {
        return String::new();
    }
    let mut page =
        format!("\nNo stay matches these profiles: {}.\n", list(empty.clone().map(|it| it.0)));
    for column in empty.flat_map(|it| it.1.r#where.keys()).unique() {
        page += &match omissions.traits.get(&text::key(column)) {
            Some(values) if values.is_empty() => format!("No table has a value of `{column}`.\n"),
            Some(values) => {
                format!("`{column}` has values such as {}.\n", text::brief(&list(values)))
            }
            None => String::new(),
        };
    }
    if model.playable().next().is_none() {
        page += "\nNo stay fits a profile, so no session can play this model. Give the stays an \
                 `age`,\nor put `profiles: {all: {}}` in a --config for `learn` and `run`.\n";
    }
    page
}

fn reason(why: LeftOut, listing: &Listing, vitals: &Vitals) -> String {
    match why {
        LeftOut::NotARecord => format!(
            "files that are neither a record nor a table of stays, such as {}",
            listing.first_file().unwrap_or_default()
        ),
        LeftOut::NoTimeColumn => "tables whose vitals have no time".into(),
        LeftOut::RepeatedStay => "stays that were given a second time".into(),
        LeftOut::NoVital => "stays with no plausible value of any vital".into(),
        LeftOut::NoProfile => "stays that fit no profile".into(),
        LeftOut::NoAge => "stays from the age profiles: no date of a vital after the birth".into(),
        LeftOut::NoBmi => "stays from the BMI profiles: no plausible height and weight".into(),
        LeftOut::NoSeries => "stays from the chains: no plausible value of any vital".into(),
        LeftOut::NoParameter => "rows with no parameter name".into(),
        LeftOut::OddRow => "rows with no stay or no time".into(),
        LeftOut::OddCell => "cells that are no value".into(),
        LeftOut::Undated => "values with no date, in a table of dates".into(),
        LeftOut::RepeatedValue => {
            "values that were repeated: the same row again, or in another file".into()
        }
        LeftOut::Unknown { vital } => {
            format!("values of {} marked as unknown", vitals.keys()[vital])
        }
        LeftOut::Implausible { vital } => {
            let Range { min, max } = vitals[vital].plausible();
            format!("values of {} outside {min} to {max}", vitals.keys()[vital])
        }
    }
}
