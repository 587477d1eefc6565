//! What can be said of a spec with no session: its edges, and its answers to values that last.

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::{Expression, Kind, Memory, Operator, Requirement, Sensor, Spec, positions};

/// The most combinations that are tried to show that a requirement cannot fail.
const MAX_COMBINATIONS: usize = 100_000;

impl Spec {
    /// Every variable, once the vitals have had these values for a long time.
    pub fn steady(&self, vitals: &[f64]) -> Vec<f64> {
        self.just_after(vitals, vitals)
    }

    /// The same while `ago` still gives the values that the vitals had before.
    pub fn just_after(&self, before: &[f64], vitals: &[f64]) -> Vec<f64> {
        let mut values = vitals.to_vec();
        values.extend(self.parameters.values());
        for memory in &self.memories {
            values.push(match memory {
                Memory::Expected(_) => f64::NAN,
                Memory::Silent { vital, .. } => values[*vital].is_nan().into(),
                Memory::Ago { vital, .. } => before[*vital],
                Memory::Held { condition, .. } => condition.holds(&values).into(),
                Memory::Latch { set, .. } => set.holds(&values).into(),
            });
        }
        values
    }

    pub(super) fn find_edges(&mut self) {
        let mut sensors: Vec<_> = self.vitals.values().cloned().collect();
        let at_start = self.steady(&vec![f64::NAN; sensors.len()]);
        self.expressions().for_each(|it| note_edges(it, &at_start, &mut sensors));
        for memory in &self.memories {
            if let Memory::Ago { vital, .. } = *memory {
                sensors[vital].stepwise = false;
            }
        }
        for (own, mut sensor) in self.vitals.values_mut().zip(sensors) {
            for &start in sensor.chart.clone().iter().flat_map(|chart| &chart.starts) {
                sensor.add_edge(start, !self.is_sa_bsn);
            }
            sensor.find_zones();
            *own = sensor;
        }
    }

    /// Fails if it is certain that no answer can break a requirement.
    pub(super) fn can_fail(&self, requirement: &Requirement) -> Result<()> {
        let Some(rows) = self.combinations(requirement.when.variables()) else { return Ok(()) };
        ensure!(
            rows.iter().any(|values| requirement.when.holds(values)),
            "when: it never holds within the vitals' ranges, so the requirement cannot fail"
        );
        let (Some(bounds), Some(rows)) =
            (requirement.bounds(), self.combinations(requirement.variables()))
        else {
            return Ok(());
        };
        let demands = rows.iter().filter_map(|values| requirement.demands(values)).collect_vec();
        ensure!(
            demands.iter().all(|[least, most]| least <= most),
            "at_least: it can be above `at_most`, which no answer meets"
        );
        let output = &self.outputs[requirement.outputs[0]];
        let answers = match output.kind {
            Some(Kind::Truth) => vec![0.0, 1.0],
            Some(Kind::Name) => output.values.values().copied().collect(),
            _ => vec![f64::MIN, f64::MAX],
        };
        let forbids = |&ends: &[f64; 2]| !answers.iter().all(|&it| bounds.admit(ends, it));
        ensure!(demands.iter().any(forbids), "it allows every answer, so it cannot fail");
        let (least, most) =
            demands.iter().map(|it| it[0]).minmax().into_option().unwrap_or_default();
        ensure!(
            least == most || bounds.tolerance < most - least,
            "tolerance: it spans every answer from {least} to {most}, so the requirement cannot fail"
        );
        Ok(())
    }

    /// Every way in which some variables can differ, if those are few.
    fn combinations(&self, variables: super::Variables) -> Option<Vec<Vec<f64>>> {
        let first_memory = self.vitals.len() + self.parameters.len();
        let choices = positions(variables).map(|variable| match self.vitals.get_index(variable) {
            Some((_, it)) if it.stepwise => {
                Some(it.between([it.range.min, it.range.max]).chain([f64::NAN]).collect())
            }
            None => match self.memories.get(variable.checked_sub(first_memory)?)? {
                Memory::Held { condition: set, .. } | Memory::Latch { set, .. } => {
                    let rows = self.combinations(set.variables());
                    let can_hold = rows.is_none_or(|rows| rows.iter().any(|it| set.holds(it)));
                    Some(vec![0.0, can_hold.into()])
                }
                Memory::Silent { .. } => Some(vec![0.0, 1.0]),
                Memory::Expected(_) | Memory::Ago { .. } => None,
            },
            Some(_) => None,
        });
        let choices: Vec<Vec<f64>> = choices.collect::<Option<_>>()?;
        let count = choices.iter().try_fold(1usize, |count, it| count.checked_mul(it.len()))?;
        (count <= MAX_COMBINATIONS).then(|| {
            let rows = choices.into_iter().multi_cartesian_product().map(|chosen| {
                let mut values = vec![f64::NAN; first_memory + self.memories.len()];
                positions(variables).zip(chosen).for_each(|(variable, it)| values[variable] = it);
                values
            });
            rows.collect()
        })
    }
}

fn note_edges(expression: &Expression, at_start: &[f64], sensors: &mut [Sensor]) {
    let count = sensors.len();
    let vital = |it: &Expression| match *it {
        Expression::Variable(vital) if vital < count => Some(vital),
        _ => None,
    };
    match expression {
        Expression::Variable(vital) if *vital < count => sensors[*vital].stepwise = false,
        Expression::Band(vital, chart) => {
            chart.starts.iter().for_each(|&start| sensors[*vital].add_edge(start, true));
        }
        Expression::Curve(input, xs, _) if let Some(vital) = vital(input) => {
            xs.iter().for_each(|&start| sensors[vital].add_edge(start, false));
        }
        Expression::Apply(Operator::Present, operands) if vital(&operands[0]).is_some() => return,
        Expression::Apply(operator, sides) if operator.compares() => {
            for (side, other) in [(0, 1), (1, 0)] {
                let Some(vital) = vital(&sides[side]) else { continue };
                // A limit that follows a parameter is an edge at first, and one that follows a vital is NaN.
                let limit = sides[other].value(at_start);
                let limit_is_above = (*operator == Operator::Less) == (side == 0);
                let is_order = matches!(operator, Operator::Less | Operator::AtMost);
                for (start, applies) in
                    [(limit, limit_is_above), (limit.next_up(), !limit_is_above)]
                {
                    if applies || !is_order {
                        sensors[vital].add_edge(start, false);
                    }
                }
                if sides[other].variables() == 0 {
                    return;
                }
            }
        }
        _ => {}
    }
    expression.operands().iter().for_each(|it| note_edges(it, at_start, sensors));
}
