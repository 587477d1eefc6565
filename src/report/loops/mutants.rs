//! The mutation score of the tests of a loop.

use serde_json::json;

use super::yes_or_no;
use crate::{
    config::Session,
    loop_test::mutants::Fate,
    report::{Grid, Overview, junit::Line},
};

pub fn mutants(session: &Session, fates: &[Fate]) -> Overview {
    let caught = fates.iter().filter(|it| it.caught_by.is_some()).count();
    let located =
        fates.iter().filter(|it| it.stage_named == Some(it.flaw.stage.to_string())).count();
    let outside = fates.iter().filter(|it| it.caught_from_outside).count();
    let rows = fates.iter().map(|it| {
        vec![
            it.name.clone(),
            it.caught_by.map_or("-".into(), |it| it.to_string()),
            it.stage_named.clone().unwrap_or("-".into()),
            yes_or_no(it.caught_from_outside),
        ]
    });
    Overview {
        command: "loop mutants",
        headline: format!(
            "Of {} mutants of the loop, {caught} are caught, {located} in the right stage, \
             and {outside} from outside alone",
            fates.len()
        ),
        grids: vec![Grid::new(
            "Mutants",
            ["Mutant", "Caught by", "Stage named", "Black box"],
            rows,
        )],
        cases: fates.iter().map(|it| Line::of_mutant(&it.name, it.caught_by)).collect(),
        summary: json!({
            "seed": session.seed,
            "mutants": fates.len(),
            "caught": caught,
            "located": located,
            "caught_from_outside": outside,
            "fates": fates,
        }),
        ..Overview::default()
    }
}
