//! A spec's expressions, once their names and types have been checked.
//!
//! Every value is a number: true is 1, a name is its code, and an absent vital is NaN.

use std::sync::Arc;

use super::chart::{Chart, zone};
use crate::core::Time;

/// A bit for each of a spec's variables: its vitals, its parameters, then all that it remembers.
pub type Variables = u128;

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub enum Kind {
    #[strum(to_string = "a number")]
    Number,
    #[strum(to_string = "true or false")]
    Truth,
    #[strum(to_string = "a name")]
    Name,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Expression {
    Constant(f64),
    Variable(usize),
    Band(usize, Arc<Chart>),
    /// Straight lines between points, and level beyond them.
    Curve(Box<Self>, Vec<f64>, Vec<f64>),
    Apply(Operator, Vec<Self>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Abs,
    Round,
    Floor,
    Sqrt,
    Less,
    AtMost,
    Equal,
    Unequal,
    Present,
    Not,
    All,
    Any,
    /// Conditions and results by turns. The first condition that holds decides.
    First,
    // These leave out what is absent.
    Sum,
    Mean,
    Max,
    Min,
}

/// A variable that depends on the past.
#[derive(Clone, Debug, PartialEq)]
pub enum Memory {
    /// What a suite expects of an output.
    Expected(usize),
    Silent {
        vital: usize,
        time: Time,
    },
    Ago {
        vital: usize,
        time: Time,
    },
    Held {
        condition: Expression,
        time: Time,
    },
    Latch {
        set: Expression,
        reset: Expression,
    },
}

/// The names that bands and outputs can have. A name's code is its position.
#[derive(Clone, Debug, Default)]
pub struct Names(pub Vec<String>);

impl Names {
    pub fn find(&self, name: &str) -> Option<f64> {
        self.0.iter().position(|it| it == name).map(|code| code as f64)
    }

    pub fn code(&mut self, name: &str) -> f64 {
        self.find(name).unwrap_or_else(|| {
            self.0.push(name.into());
            (self.0.len() - 1) as f64
        })
    }
}

impl Expression {
    pub const TRUE: Self = Self::Constant(1.0);

    #[inline]
    pub fn holds(&self, values: &[f64]) -> bool {
        self.value(values) == 1.0
    }

    /// Most terms are leaves, so those cost no call.
    #[inline(always)]
    pub fn value(&self, values: &[f64]) -> f64 {
        match self {
            Self::Constant(constant) => *constant,
            Self::Variable(variable) => values[*variable],
            Self::Band(vital, chart) => chart.label(values[*vital]),
            Self::Curve(input, xs, ys) => curve(input, xs, ys, values),
            Self::Apply(operator, operands) => operator.apply(operands, values),
        }
    }

    pub fn operands(&self) -> &[Self] {
        match self {
            Self::Curve(input, ..) => std::slice::from_ref(input),
            Self::Apply(_, operands) => operands,
            _ => &[],
        }
    }

    /// Visits this and all within it.
    pub fn visit<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        self.operands().iter().for_each(|operand| operand.visit(visit));
    }

    pub fn variables(&self) -> Variables {
        match self {
            Self::Variable(variable) | Self::Band(variable, _) => 1 << variable,
            _ => self.operands().iter().fold(0, |all, it| all | it.variables()),
        }
    }

    pub fn is_condition(&self) -> bool {
        use Operator::*;
        matches!(self, Self::Apply(it, _) if it.compares() || matches!(it, Present | Not | All | Any))
    }

    /// Every result that it is written to give, if those are all constants.
    pub fn results(&self) -> Option<Vec<f64>> {
        match self {
            Self::Constant(constant) => Some(vec![*constant]),
            Self::Band(_, chart) => Some(chart.labels.clone()),
            Self::Apply(Operator::First, rows) => {
                let results = rows.iter().skip(1).step_by(2).map(Self::results);
                Some(results.collect::<Option<Vec<_>>>()?.concat())
            }
            _ => None,
        }
    }
}

impl Operator {
    pub fn compares(self) -> bool {
        matches!(self, Self::Less | Self::AtMost | Self::Equal | Self::Unequal)
    }

    #[inline(never)]
    fn apply(self, operands: &[Expression], values: &[f64]) -> f64 {
        let at = |position: usize| operands[position].value(values);
        let each = || operands.iter().map(|it| it.value(values));
        let present = || each().filter(|it| !it.is_nan());
        match self {
            Self::Add => at(0) + at(1),
            Self::Subtract => at(0) - at(1),
            Self::Multiply => at(0) * at(1),
            Self::Divide => Some(at(0) / at(1)).filter(|it| it.is_finite()).unwrap_or(f64::NAN),
            Self::Abs => at(0).abs(),
            Self::Round => at(0).round(),
            Self::Floor => at(0).floor(),
            Self::Sqrt => at(0).sqrt(),
            Self::Less => (at(0) < at(1)).into(),
            Self::AtMost => (at(0) <= at(1)).into(),
            Self::Equal => (at(0) == at(1)).into(),
            Self::Unequal => at(0).partial_cmp(&at(1)).is_some_and(|it| it.is_ne()).into(),
            Self::Present => (!at(0).is_nan()).into(),
            Self::Not => (at(0) != 1.0).into(),
            Self::All => each().all(|it| it == 1.0).into(),
            Self::Any => each().any(|it| it == 1.0).into(),
            Self::First => {
                let row = operands.as_chunks().0.iter().find(|[when, _]| when.holds(values));
                row.map_or(f64::NAN, |[_, result]| result.value(values))
            }
            Self::Sum => present().fold(0.0, |sum, it| sum + it),
            Self::Mean => {
                let (sum, count) = present().fold((0.0, 0.0), |(sum, n), it| (sum + it, n + 1.0));
                sum / count
            }
            Self::Max => each().fold(f64::NAN, f64::max),
            Self::Min => each().fold(f64::NAN, f64::min),
        }
    }
}

impl Memory {
    pub fn conditions(&self) -> Vec<&Expression> {
        match self {
            Self::Held { condition, .. } => vec![condition],
            Self::Latch { set, reset } => vec![set, reset],
            _ => Vec::new(),
        }
    }

    pub fn variables(&self) -> Variables {
        match self {
            Self::Silent { vital, .. } | Self::Ago { vital, .. } => 1 << vital,
            _ => self.conditions().iter().fold(0, |all, it| all | it.variables()),
        }
    }

    pub fn time(&self) -> Time {
        match *self {
            Self::Silent { time, .. } | Self::Ago { time, .. } | Self::Held { time, .. } => time,
            _ => Time::ZERO,
        }
    }
}

/// The positions of some variables, rising.
pub fn positions(mut variables: Variables) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let position = (variables != 0).then(|| variables.trailing_zeros() as usize);
        variables &= variables.wrapping_sub(1);
        position
    })
}

#[inline(never)]
fn curve(input: &Expression, xs: &[f64], ys: &[f64], values: &[f64]) -> f64 {
    let x = input.value(values);
    match zone(xs, x) {
        _ if x.is_nan() => x,
        0 => ys[0],
        next if next == xs.len() => ys[next - 1],
        next => {
            let share = (x - xs[next - 1]) / (xs[next] - xs[next - 1]);
            ys[next - 1] + share * (ys[next] - ys[next - 1])
        }
    }
}
