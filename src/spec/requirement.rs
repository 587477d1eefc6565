//! What is required of an output.

use anyhow::{Context, Result, anyhow, bail, ensure};
use indexmap::IndexMap;
use serde_json::Value;

use super::{
    Binding,
    compile::Compiler,
    document,
    expression::{Expression, Kind, Memory, Names, Variables},
    sensor::spell,
};
use crate::{
    core::{Answer, Time},
    text,
};

/// In place of an expression, it leaves the answer to a program of the user's.
const PROGRAM: &str = "program";

#[derive(Clone, Debug)]
pub struct Output {
    pub unit: String,
    /// None if nothing in the spec says.
    pub kind: Option<Kind>,
    /// Its names, from the least to the greatest, with their codes.
    pub values: IndexMap<String, f64>,
    alarm: Option<bool>,
    pub binding: Binding,
}

#[derive(Clone, Debug)]
pub struct Requirement {
    pub text: String,
    pub outputs: Vec<usize>,
    pub when: Expression,
    pub within: Time,
    pub demand: Demand,
}

#[derive(Clone, Debug)]
pub enum Demand {
    Value(Bounds),
    Sent(Sending),
    /// That these checks of the SA-BSN's stages find nothing.
    Checks(Vec<String>),
}

#[derive(Clone, Debug)]
pub struct Bounds {
    pub least: Option<Expression>,
    pub most: Option<Expression>,
    /// Whether the two are the same.
    pub exact: bool,
    pub tolerance: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sending {
    AtLeastEvery(Time),
    OnChange,
    ForEachMessage,
    Never,
}

impl Output {
    pub(super) fn new(name: &str, entry: &Value, names: &mut Names) -> Result<Self> {
        let (written, binding): (document::Output, _) = document::bound(name, entry)?;
        let values: IndexMap<_, _> =
            written.values.iter().map(|it| (it.clone(), names.code(it))).collect();
        ensure!(
            values.values().is_sorted() && values.len() == written.values.len(),
            "values: a name stands twice, or in another order than in an earlier output"
        );
        let kind = (!values.is_empty())
            .then_some(Kind::Name)
            .or(written.alarm.filter(|&it| it).map(|_| Kind::Truth));
        Ok(Self { unit: written.unit, kind, values, alarm: written.alarm, binding })
    }

    pub fn is_alarm(&self) -> bool {
        self.kind == Some(Kind::Truth) && self.alarm != Some(false)
    }

    /// As expressions have it, and NaN for what this output cannot be.
    #[inline]
    pub fn code(&self, answer: &Answer) -> f64 {
        match (answer, self.kind) {
            (Answer::Name(name), _) => self.values.get(&**name).copied().unwrap_or(f64::NAN),
            (_, Some(Kind::Name)) => f64::NAN,
            (Answer::Number(number), _) => *number,
            (Answer::Truth(truth), _) => (*truth).into(),
        }
    }

    pub fn name(&self, code: f64) -> Option<&str> {
        self.values.iter().find(|(_, it)| **it == code).map(|(name, _)| name.as_str())
    }

    pub fn answer(&self, code: f64) -> Answer {
        match (self.kind, self.name(code)) {
            (_, Some(name)) => Answer::Name(name.into()),
            (Some(Kind::Truth), _) => Answer::Truth(code == 1.0),
            _ => Answer::Number(code),
        }
    }

    /// None for a null, which expects nothing.
    pub fn read(&self, written: &Value) -> Result<Option<Answer>> {
        let spelled = (!written.is_null())
            .then(|| written.as_str().map_or_else(|| written.to_string(), Into::into));
        spelled.map(|it| self.parse(&it)).transpose()
    }

    /// Reads an answer that a user wrote down.
    pub fn parse(&self, written: &str) -> Result<Answer> {
        let truth = written.trim().to_lowercase().parse().ok().map(Answer::Truth);
        let number = text::number(written);
        let answer = match self.kind {
            Some(Kind::Name) => text::find(&self.values, written).map(|&code| self.answer(code)),
            Some(Kind::Truth) => {
                truth.or(number.filter(|it| [0.0, 1.0].contains(it)).map(|it| self.answer(it)))
            }
            Some(Kind::Number) => number.map(Answer::Number),
            None => truth.or(number.map(Answer::Number)),
        };
        answer.with_context(|| match self.kind {
            Some(Kind::Name) => {
                format!("`{written}` is not one of {}", text::list(self.values.keys()))
            }
            Some(kind) => format!("`{written}` is not {kind}"),
            None => format!("`{written}` is a name, and the spec lists no `values` of this output"),
        })
    }

    pub fn describe_range(&self, [least, most]: [f64; 2]) -> String {
        let spell = |code| self.describe(&self.answer(code));
        match (least.is_finite(), most.is_finite()) {
            _ if least == most => spell(least),
            (true, false) => format!("at least {}", spell(least)),
            (false, true) => format!("at most {}", spell(most)),
            _ => format!("{} to {}", spell(least), spell(most)),
        }
    }

    pub fn describe(&self, answer: &Answer) -> String {
        match answer {
            Answer::Number(number) => format!("{} {}", spell(*number), self.unit).trim_end().into(),
            Answer::Truth(truth) => truth.to_string(),
            Answer::Name(name) if self.values.contains_key(&**name) => name.to_string(),
            Answer::Name(name) => format!("{:?}", text::brief(name)),
        }
    }
}

impl Requirement {
    pub(super) fn new(
        written: &document::Requirement,
        within: Time,
        outputs: &mut IndexMap<String, Output>,
        compiler: &mut Compiler,
    ) -> Result<Self> {
        let position = |name: &String| {
            text::position(outputs, name).with_context(|| {
                format!("output: unknown output `{name}`; there are {}", text::list(outputs.keys()))
            })
        };
        let own: Vec<_> = written.output.iter().map(position).collect::<Result<_>>()?;
        let is_bounded = written.at_least.is_some() || written.at_most.is_some();
        let demand = match (written.is.is_some(), is_bounded, &written.sent, &written.checks[..]) {
            (false, false, None, []) => {
                bail!("it cannot fail: it needs `is`, `at_least`, `at_most` or `sent`")
            }
            (true, false, None, []) | (false, true, None, []) => {
                let [output] = own[..] else { bail!("output: name exactly one") };
                Demand::Value(Bounds::new(written, output, &mut outputs[output], compiler)?)
            }
            (false, false, Some(sent), []) => {
                ensure!(!own.is_empty(), "output: name at least one");
                Demand::Sent(sent.parse().context("sent")?)
            }
            (false, false, None, checks) => Demand::Checks(checks.into()),
            _ => bail!(
                "it has more than one of `is`, a bound and `sent`; make a requirement of each"
            ),
        };
        let when = written.when.as_ref().map(|it| compiler.condition(it)).transpose();
        let within = written.within.unwrap_or(within);
        ensure!(within <= Time::from_secs(3600), "within: the limit is an hour");
        Ok(Self {
            text: written.text.clone(),
            outputs: own,
            when: when.context("when")?.unwrap_or(Expression::TRUE),
            within,
            demand,
        })
    }

    pub fn bounds(&self) -> Option<&Bounds> {
        if let Demand::Value(bounds) = &self.demand { Some(bounds) } else { None }
    }

    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        let bounds = self.bounds().into_iter();
        bounds.flat_map(|it| it.least.iter().chain(&it.most)).chain([&self.when])
    }

    pub fn variables(&self) -> Variables {
        self.expressions().fold(0, |all, it| all | it.variables())
    }

    /// The least and the greatest answer for these values, or none if any will do.
    #[inline]
    pub fn demands(&self, values: &[f64]) -> Option<[f64; 2]> {
        let bounds = self.bounds().filter(|_| self.when.holds(values))?;
        let least = bounds.least.as_ref().map_or(f64::NEG_INFINITY, |it| it.value(values));
        let most = match &bounds.most {
            _ if bounds.exact => least,
            Some(most) => most.value(values),
            None => f64::INFINITY,
        };
        (!least.is_nan() && !most.is_nan()).then_some([least, most])
    }
}

impl Bounds {
    fn new(
        written: &document::Requirement,
        position: usize,
        output: &mut Output,
        compiler: &mut Compiler,
    ) -> Result<Self> {
        let mut bound = |key: &'static str, written: &Option<Value>| {
            let compiled = written.as_ref().map(|written| {
                if written == PROGRAM {
                    return compiler.remember(Memory::Expected(position));
                }
                let typed = compiler.value(written)?;
                ensure!(
                    typed.kind != Kind::Name || output.kind == Some(Kind::Name),
                    "it gives a name, so list the output's `values`"
                );
                let expression = typed.clone().single(*output.kind.get_or_insert(typed.kind))?;
                let results = expression.results().filter(|_| typed.kind == Kind::Name);
                if let Some(code) = results
                    .into_iter()
                    .flatten()
                    .find(|it| !output.values.values().any(|code| code == it))
                {
                    bail!(
                        "`{}` is not among the output's `values`",
                        compiler.names.0[code as usize]
                    );
                }
                Ok(expression)
            });
            compiled.transpose().context(key)
        };
        let is = bound("is", &written.is)?;
        let least = bound("at_least", &written.at_least)?.or(is.clone());
        let most = bound("at_most", &written.at_most)?.or(is.clone());
        let tolerance = written.tolerance.unwrap_or(0.0);
        ensure!(tolerance >= 0.0, "tolerance: it is negative");
        ensure!(
            tolerance == 0.0 || output.kind.is_none_or(|it| it == Kind::Number),
            "tolerance: only a number can have one"
        );
        Ok(Self { least, most, exact: is.is_some(), tolerance })
    }

    /// Whether an answer lies between two ends.
    #[inline]
    pub fn admit(&self, [least, most]: [f64; 2], answer: f64) -> bool {
        let margin = self.tolerance + super::sensor::FLOAT32 * answer.abs();
        answer.is_finite() && least - margin <= answer && answer <= most + margin
    }
}

impl std::str::FromStr for Sending {
    type Err = anyhow::Error;

    fn from_str(written: &str) -> Result<Self> {
        let written = written.trim().to_lowercase();
        Ok(match written.strip_prefix("at least every") {
            Some(time) => {
                let time: Time = time.trim().parse().map_err(|error: String| anyhow!(error))?;
                ensure!(time >= Time::from_millis(1), "a pace is at least 1ms");
                Self::AtLeastEvery(time)
            }
            None if text::same(&written, "on change") => Self::OnChange,
            None if text::same(&written, "for each message") => Self::ForEachMessage,
            None if written == "never" => Self::Never,
            None => {
                bail!("expected `at least every 2s`, `on change`, `for each message` or `never`")
            }
        })
    }
}
