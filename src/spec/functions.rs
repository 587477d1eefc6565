//! The functions that a spec's expressions can call.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue, operators};

use super::{
    Chart,
    compile::{Compiler, Typed},
    expression::{Expression, Kind, Memory, Operator},
};
use crate::{core::Time, text};

/// How each is called.
const FUNCTIONS: [&str; 18] = [
    "band(VITAL)",
    "curve(VALUE, {X: Y, ...})",
    "present(VALUE)",
    "abs(VALUE)",
    "round(VALUE)",
    "floor(VALUE)",
    "sqrt(VALUE)",
    "sum(LIST)",
    "max(LIST)",
    "min(LIST)",
    "mean(LIST)",
    "count(LIST)",
    "any(LIST)",
    "all(LIST)",
    "held(CONDITION, 10s)",
    "latch(SET, RESET)",
    "silent(VITAL, 10s)",
    "ago(VITAL, 10s)",
];
const MAX_TIME: Time = Time::from_secs(24 * 3600);

impl Compiler<'_> {
    pub(super) fn function(&mut self, call: &CallExpr) -> Result<Typed> {
        use {Kind::*, Operator::*};
        let arguments: Vec<_> = call.args.iter().map(|it| &it.expr).collect();
        match (&*call.func_name, &arguments[..]) {
            ("band", [vitals]) => self.band(vitals, None),
            ("band", [vitals, Expr::Ident(chart)]) => self.band(vitals, Some(chart)),
            ("curve", [input, Expr::Map(points)]) => self.curve(input, &points.entries),
            ("present", [value]) => Typed::apply(Present, &[self.expression(value)?], Truth),
            ("abs", [value]) => Typed::apply(Abs, &[self.of(Number, value)?], Number),
            ("round", [value]) => Typed::apply(Round, &[self.of(Number, value)?], Number),
            ("floor", [value]) => Typed::apply(Floor, &[self.of(Number, value)?], Number),
            ("sqrt", [value]) => Typed::apply(Sqrt, &[self.of(Number, value)?], Number),
            ("sum", [_, ..]) => gather(Sum, self.each(&call.args)?, Some(Number)),
            ("mean", [_, ..]) => gather(Mean, self.each(&call.args)?, Some(Number)),
            ("max", [_, ..]) => gather(Max, self.each(&call.args)?, None),
            ("min", [_, ..]) => gather(Min, self.each(&call.args)?, None),
            ("any", [_, ..]) => gather(Any, self.each(&call.args)?, Some(Truth)),
            ("all", [_, ..]) => gather(All, self.each(&call.args)?, Some(Truth)),
            ("count", [_, ..]) => {
                let list = Typed::list(self.each(&call.args)?)?;
                let counted =
                    if list.kind == Truth { list } else { Typed::apply(Present, &[list], Truth)? };
                Ok(Typed::one(Expression::Apply(Sum, counted.items), Number))
            }
            (operators::IN, [value, list]) => {
                let list = self.expression(list)?;
                let value = Typed::one(self.expression(value)?.single(list.kind)?, list.kind);
                gather(Any, vec![Typed::apply(Equal, &[value, list], Truth)?], None)
            }
            ("held", [condition, time]) => {
                let time = duration(time)?;
                Typed::zip(&[self.of(Truth, condition)?], Truth, |mut row| {
                    self.remember(Memory::Held { condition: row.remove(0), time })
                })
            }
            ("latch", [set, reset]) => {
                Typed::zip(&[self.of(Truth, set)?, self.of(Truth, reset)?], Truth, |mut row| {
                    self.remember(Memory::Latch { set: row.remove(0), reset: row.remove(0) })
                })
            }
            ("silent", [vitals, time]) => {
                let time = duration(time)?;
                self.for_vitals(vitals, Truth, |it, vital| {
                    it.remember(Memory::Silent { vital, time })
                })
            }
            ("ago", [vitals, time]) => {
                let time = duration(time)?;
                self.for_vitals(vitals, Number, |it, vital| {
                    it.remember(Memory::Ago { vital, time })
                })
            }
            ("duration", _) => bail!("a time stands only at the end of `held`, `silent` or `ago`"),
            (name, _) => match FUNCTIONS.iter().find(|it| it.split('(').next() == Some(name)) {
                Some(usage) => bail!("`{name}` is called as {usage}"),
                None => bail!(
                    "unknown function `{}`; there are {}",
                    name.trim_matches('_'),
                    text::list(FUNCTIONS)
                ),
            },
        }
    }

    fn of(&mut self, kind: Kind, parsed: &Expr) -> Result<Typed> {
        let typed = self.expression(parsed)?;
        typed.expect(kind).map(|()| typed)
    }

    fn for_vitals(
        &mut self,
        parsed: &Expr,
        kind: Kind,
        mut make: impl FnMut(&mut Self, usize) -> Result<Expression>,
    ) -> Result<Typed> {
        Typed::zip(&[self.expression(parsed)?], kind, |row| match row[0] {
            Expression::Variable(vital) if vital < self.vitals.len() => make(self, vital),
            _ => bail!("expected the name of a vital"),
        })
    }

    fn band(&mut self, vitals: &Expr, chart: Option<&str>) -> Result<Typed> {
        let mut kind = None;
        let bands = self.for_vitals(vitals, Kind::Number, |compiler, vital| {
            let chart = compiler.chart(vital, chart)?;
            ensure!(
                *kind.get_or_insert(chart.kind) == chart.kind,
                "some bands have points, and some have names"
            );
            Ok(Expression::Band(vital, chart))
        })?;
        Ok(Typed { kind: kind.unwrap_or(bands.kind), ..bands })
    }

    fn chart(&mut self, vital: usize, name: Option<&str>) -> Result<Arc<Chart>> {
        let (own, sensor) = (&self.vitals.keys()[vital], &self.vitals[vital]);
        let Some(name) = name else {
            return sensor.chart.clone().with_context(|| format!("{own} has no `bands`"));
        };
        let bands =
            text::find(self.charts, name).with_context(|| format!("unknown chart `{name}`"))?;
        let chart = Chart::new(bands, sensor.step, sensor.range, &mut self.names);
        Ok(Arc::new(chart.with_context(|| format!("the chart `{name}`"))?))
    }

    fn curve(
        &mut self,
        input: &Expr,
        entries: &[cel::common::ast::IdedEntryExpr],
    ) -> Result<Typed> {
        let (mut xs, mut ys) = (Vec::new(), Vec::new());
        for entry in entries {
            let EntryExpr::MapEntry(point) = &entry.expr else { continue };
            for (numbers, parsed) in [(&mut xs, &point.key), (&mut ys, &point.value)] {
                let number = self.expression(&parsed.expr)?.single(Kind::Number)?;
                ensure!(number.variables() == 0, "the points of a curve are plain numbers");
                numbers.push(number.value(&[]));
            }
        }
        ensure!(
            xs.len() > 1 && xs.is_sorted_by(|a, b| a < b),
            "a curve needs two points or more, from left to right"
        );
        Typed::zip(&[self.of(Kind::Number, input)?], Kind::Number, |mut row| {
            Ok(Expression::Curve(row.remove(0).into(), xs.clone(), ys.clone()))
        })
    }
}

/// One value from the items of all the parts, which is of their kind.
fn gather(operator: Operator, parts: Vec<Typed>, takes: Option<Kind>) -> Result<Typed> {
    let list = Typed::list(parts)?;
    list.expect(takes.unwrap_or(list.kind))?;
    Ok(Typed::one(Expression::Apply(operator, list.items), list.kind))
}

fn duration(parsed: &Expr) -> Result<Time> {
    if let Expr::Call(CallExpr { func_name, args, .. }) = parsed
        && let ("duration", [argument]) = (&**func_name, &args[..])
        && let Expr::Literal(LiteralValue::String(text)) = &argument.expr
    {
        let time: Time = text.inner().parse().map_err(|error: String| anyhow!(error))?;
        ensure!(time > Time::ZERO && time <= MAX_TIME, "a time is above 0 and at most {MAX_TIME}");
        return Ok(time);
    }
    bail!("expected a time with its unit, such as 10s")
}
