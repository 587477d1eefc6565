//! What a generated row can vary, as the columns of a space.

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use rand::RngExt;
use strum::VariantArray;

use super::{
    Place, Row, Spot, Suite, Terms,
    covering::{Point, Space},
    file::{FAULT, NO_FAULT, PLACE},
};
use crate::{
    core::{Fault, Generator},
    text,
};

const MAX_FAULTS: usize = 20;

/// What varies besides each vital's state.
#[derive(Clone, Copy, Default, clap::Args)]
pub struct Variety {
    /// Also vary each value's place in its range: middle, min or max
    #[arg(long)]
    pub edges: bool,
    /// Also vary each sensor's fault, among those of the setting `suite.faults`
    #[arg(long)]
    pub faults: bool,
}

pub struct Factors {
    pub space: Space,
    /// Each with the position of its vital.
    factors: Vec<(usize, Factor)>,
    healthy: Row,
}

enum Factor {
    /// With the name of each.
    Zone(Vec<String>),
    Place,
    Fault(Vec<Option<Fault>>),
}

impl Factors {
    pub fn new(terms: &Terms, variety: Variety) -> Result<Self> {
        ensure!(
            terms.settings.faults.len() <= MAX_FAULTS,
            "suite.faults: the limit is {MAX_FAULTS}"
        );
        let faults = [None].into_iter().chain(terms.settings.faults.iter().copied().map(Some));
        let mut factors = Vec::new();
        for (at, vital) in terms.spec.vitals.values().enumerate().filter(|(_, it)| it.enabled) {
            factors
                .push((at, Factor::Zone(vital.zones.iter().map(|it| it.name.clone()).collect())));
            factors.extend(variety.edges.then_some((at, Factor::Place)));
            factors.extend(variety.faults.then(|| (at, Factor::Fault(faults.clone().collect()))));
        }
        let named =
            factors.iter().map(|(at, it)| it.names(&terms.spec.vitals.keys()[*at])).collect_vec();
        let cell = |(name, value): (&String, &String)| {
            let column =
                named.iter().position(|(it, _)| text::same(it, name)).with_context(|| {
                    format!("`{name}` is not one of {}", text::list(named.iter().map(|it| &it.0)))
                })?;
            let values = &named[column].1;
            let found = values.iter().position(|it| text::same(it, value));
            let unknown = || format!("{name}: `{value}` is not one of {}", text::list(values));
            Ok((column, found.with_context(unknown)? as u8))
        };
        let forbidden = terms.settings.forbid.iter().map(|it| it.iter().map(cell).collect());
        let space = Space {
            levels: named.iter().map(|(_, values)| values.len() as u8).collect(),
            forbidden: forbidden.collect::<Result<_>>().context("suite.forbid")?,
        };
        space.check()?;
        Ok(Self { space, factors, healthy: Row::normal(terms.spec) })
    }

    pub fn draw(&self, random: &mut Generator) -> Point {
        self.space.draw(|_, level| random.random_range(0..level))
    }

    pub fn row(&self, point: &[u8]) -> Row {
        let mut row = self.healthy.clone();
        for ((vital, factor), value) in
            self.factors.iter().zip(point.iter().map(|&it| usize::from(it)))
        {
            let cell = &mut row.cells[*vital];
            match (factor, &mut cell.value) {
                (Factor::Zone(_), Spot::Zone(zone, _)) => *zone = value,
                (Factor::Place, Spot::Zone(_, place)) => *place = Place::VARIANTS[value],
                (Factor::Fault(faults), _) => cell.fault = faults[value],
                _ => {}
            }
        }
        row
    }

    pub fn suite(&self, points: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Suite {
        Suite(points.into_iter().map(|point| self.row(point.as_ref())).collect())
    }
}

impl Factor {
    /// Its own, and those of its values.
    fn names(&self, vital: &str) -> (String, Vec<String>) {
        match self {
            Self::Zone(names) => (vital.into(), names.clone()),
            Self::Place => {
                (format!("{vital} {PLACE}"), Place::VARIANTS.iter().map(Place::to_string).collect())
            }
            Self::Fault(faults) => (
                format!("{vital} {FAULT}"),
                faults.iter().map(|it| it.map_or(NO_FAULT.into(), |it| it.to_string())).collect(),
            ),
        }
    }
}
