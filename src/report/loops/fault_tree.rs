//! Minimal cut sets as a table and as a picture.

use itertools::Itertools;
use serde::Serialize;

use crate::{
    core::Scheduled,
    loop_test::{boundary::HazardStudy, hazards::HazardSimulator},
    report::Grid,
    text,
};

/// A hazard happens if, in any branch, each component has any one of its faults.
#[derive(Serialize)]
pub struct FaultTree {
    pub hazard: String,
    pub branches: Vec<Vec<(String, Vec<String>)>>,
}

impl FaultTree {
    pub fn new(study: &HazardStudy, simulator: &HazardSimulator) -> Self {
        let name = |it: &Scheduled| it.sensor.clone().unwrap_or("the hub".into());
        let cut_sets =
            study.analysis.cut_sets.iter().map(|&set| simulator.chosen(set).collect_vec());
        let mut groups = indexmap::IndexMap::<Vec<String>, Vec<Vec<String>>>::new();
        for faults in cut_sets {
            groups
                .entry(faults.iter().map(|it| name(it)).collect())
                .or_default()
                .push(faults.iter().map(|it| it.fault.to_string()).collect());
        }
        let branches = groups.into_iter().flat_map(|(components, sets)| {
            let choices = (0..components.len())
                .map(|at| sets.iter().map(|it| it[at].clone()).unique().collect_vec())
                .collect_vec();
            // One branch can stand for them only if every choice is a cut set.
            let merged = choices.iter().map(Vec::len).product::<usize>() == sets.len();
            let branches = if merged {
                vec![choices]
            } else {
                sets.into_iter().map(|it| it.into_iter().map(|it| vec![it]).collect()).collect()
            };
            branches.into_iter().map(move |it| components.iter().cloned().zip(it).collect())
        });
        Self { hazard: study.hazard.to_string(), branches: branches.collect() }
    }

    pub fn grid(&self) -> Grid {
        let rows = self.branches.iter().map(|branch| {
            let mut parts = branch
                .iter()
                .map(|(component, faults)| format!("{component} ({})", faults.join(" or ")));
            let sets: usize = branch.iter().map(|(_, faults)| faults.len()).product();
            vec![
                if branch.is_empty() {
                    "nothing: it happens with no fault".into()
                } else {
                    parts.join(" and ")
                },
                text::count(sets as u64),
            ]
        });
        Grid::new(&self.hazard, ["If these fail", "Minimal cut sets"], rows).note(
            "A minimal cut set is a set of faults that causes the hazard, and does not without any \
             one of them. A row stands for each choice of one fault for each of its components.",
        )
    }
}
