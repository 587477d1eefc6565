//! From the text of an expression, which is CEL, to an [`Expression`] with a known type.

use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow, bail, ensure};
use cel::common::ast::{CallExpr, Expr, LiteralValue, operators};
use indexmap::IndexMap;
use regex::Regex;
use serde_json::Value;

use super::{
    Sensor,
    document::Bands,
    expression::{Expression, Kind, Memory, Names, Operator, Variables},
};
use crate::text;

const MAX_LENGTH: usize = 2000;
const MAX_DEPTH: u16 = 32;
/// A definition is written out wherever it is used, so a few lines can stand for a great many.
const MAX_TERMS: usize = 20_000;

/// A time such as `10s`, which CEL has no word for.
pub static TIME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\b[0-9]+(\.[0-9]+)?(ms|s|min|m|h)\b").expect("it is a regular expression")
});

/// One value, or a list of them. What is done to a list is done to each of its items.
#[derive(Clone)]
pub struct Typed {
    pub items: Vec<Expression>,
    pub kind: Kind,
    pub is_list: bool,
}

pub struct Compiler<'a> {
    pub vitals: &'a IndexMap<String, Sensor>,
    pub parameters: &'a IndexMap<String, f64>,
    pub charts: &'a IndexMap<String, Bands>,
    pub defined: IndexMap<String, Typed>,
    pub names: Names,
    pub memories: Vec<Memory>,
}

impl Typed {
    pub fn one(expression: Expression, kind: Kind) -> Self {
        Self { items: vec![expression], kind, is_list: false }
    }

    pub fn single(mut self, kind: Kind) -> Result<Expression> {
        ensure!(!self.is_list, "expected one value, and found a list; try sum, max or any");
        self.expect(kind)?;
        Ok(self.items.remove(0))
    }

    pub fn expect(&self, kind: Kind) -> Result<()> {
        ensure!(self.kind == kind, "expected {kind}, and found {}", self.kind);
        Ok(())
    }

    /// All the items of several, which must be of one kind.
    pub fn list(parts: Vec<Self>) -> Result<Self> {
        let kind = parts.first().context("a list is empty")?.kind;
        parts.iter().try_for_each(|it| it.expect(kind))?;
        Ok(Self { items: parts.into_iter().flat_map(|it| it.items).collect(), kind, is_list: true })
    }

    /// Makes one item of each row of items, where a single value stands in every row.
    pub fn zip(
        parts: &[Self],
        kind: Kind,
        make: impl FnMut(Vec<Expression>) -> Result<Expression>,
    ) -> Result<Self> {
        let mut lengths = parts.iter().filter(|it| it.is_list).map(|it| it.items.len());
        let length = lengths.next();
        ensure!(lengths.all(|it| Some(it) == length), "two lists differ in their length");
        let row =
            |at: usize| parts.iter().map(|it| it.items[at % it.items.len()].clone()).collect();
        let items = (0..length.unwrap_or(1)).map(row).map(make).collect::<Result<_>>()?;
        Self { items, kind, is_list: length.is_some() }.limited()
    }

    pub fn apply(operator: Operator, parts: &[Self], kind: Kind) -> Result<Self> {
        Self::zip(parts, kind, |operands| Ok(Expression::Apply(operator, operands)))
    }

    fn limited(self) -> Result<Self> {
        let mut terms = 0;
        self.items.iter().for_each(|item| item.visit(&mut |_| terms += 1));
        ensure!(terms <= MAX_TERMS, "written out, it has more than the limit of 20,000 terms");
        Ok(self)
    }
}

impl Compiler<'_> {
    /// Takes an expression, a constant, a list, or a table of results with their conditions.
    pub fn value(&mut self, written: &Value) -> Result<Typed> {
        match written {
            Value::Bool(truth) => {
                Ok(Typed::one(Expression::Constant((*truth).into()), Kind::Truth))
            }
            Value::Number(number) => self.text(&number.to_string()),
            // YAML also has `True` and `TRUE`, which the language of expressions does not.
            Value::String(text) => match text.to_lowercase().parse() {
                Ok(truth) => self.value(&Value::Bool(truth)),
                Err(_) => self.text(text),
            },
            Value::Array(items) => {
                Typed::list(items.iter().map(|it| self.value(it)).collect::<Result<_>>()?)
            }
            Value::Object(rows) => self.table(rows),
            Value::Null => bail!("it is empty; put quotes around an expression that begins with !"),
        }?
        .limited()
    }

    pub fn condition(&mut self, written: &Value) -> Result<Expression> {
        self.value(written)?.single(Kind::Truth)
    }

    /// Its variable. The same memory in two places is one.
    pub fn remember(&mut self, memory: Memory) -> Result<Expression> {
        let position = self.memories.iter().position(|it| *it == memory).unwrap_or_else(|| {
            self.memories.push(memory);
            self.memories.len() - 1
        });
        let variable = self.vitals.len() + self.parameters.len() + position;
        ensure!(
            variable < Variables::BITS as usize,
            "more than the limit of {} vitals, parameters and timers",
            Variables::BITS
        );
        Ok(Expression::Variable(variable))
    }

    fn table(&mut self, rows: &serde_json::Map<String, Value>) -> Result<Typed> {
        let (mut operands, mut kind) = (Vec::new(), None);
        for (result, condition) in rows {
            let mut row = || {
                let ended = operands.iter().step_by(2).any(|it| *it == Expression::TRUE);
                ensure!(!ended, "no row after `otherwise` can apply");
                operands.push(match condition.as_str() {
                    Some(word) if text::same(word, "otherwise") => Expression::TRUE,
                    _ => self.condition(condition)?,
                });
                let result = self.name(result).map_or_else(|| self.text(result), Ok)?;
                let kind = *kind.get_or_insert(result.kind);
                operands.push(result.single(kind)?);
                Ok(())
            };
            row().with_context(|| result.clone())?;
        }
        Ok(Typed::one(Expression::Apply(Operator::First, operands), kind.context("it is empty")?))
    }

    fn text(&mut self, text: &str) -> Result<Typed> {
        ensure!(text.len() <= MAX_LENGTH, "longer than the limit of 2,000 characters");
        if let Some(name) = self.name(text).filter(|_| self.variable(text).is_err()) {
            return Ok(name);
        }
        let parser = cel::parser::Parser::new().max_recursion_depth(MAX_DEPTH);
        let parsed = parser.parse(&TIME.replace_all(text, r#"duration("$0")"#));
        let parsed = parsed.map_err(|failure| {
            let cause = failure.errors.first().map_or("", |it| &it.msg);
            anyhow!("`{text}` is no expression: {}", cause.split(" expecting").next().unwrap_or(""))
        })?;
        self.expression(&parsed.expr)
    }

    fn name(&self, name: &str) -> Option<Typed> {
        self.names.find(name).map(|code| Typed::one(Expression::Constant(code), Kind::Name))
    }

    pub fn expression(&mut self, parsed: &Expr) -> Result<Typed> {
        let constant = |number, kind| Ok(Typed::one(Expression::Constant(number), kind));
        match parsed {
            Expr::Literal(LiteralValue::Int(it)) => constant(**it as f64, Kind::Number),
            Expr::Literal(LiteralValue::Double(it)) => constant(**it, Kind::Number),
            Expr::Literal(LiteralValue::Boolean(it)) => constant((**it).into(), Kind::Truth),
            Expr::Literal(LiteralValue::String(it)) => self
                .name(it.inner())
                .with_context(|| format!("no band or output has the name \"{}\"", it.inner())),
            Expr::Ident(name) => self.variable(name).or_else(|it| self.name(name).ok_or(it)),
            Expr::List(list) => Typed::list(self.each(&list.elements)?),
            Expr::Call(call @ CallExpr { target: None, .. }) => self.call(call),
            _ => bail!(
                "a spec has numbers, names, lists, operators and functions, and no more of CEL"
            ),
        }
    }

    pub fn each(&mut self, parsed: &[cel::parser::Expression]) -> Result<Vec<Typed>> {
        parsed.iter().map(|it| self.expression(&it.expr)).collect()
    }

    fn variable(&self, name: &str) -> Result<Typed> {
        let number = |variable| Typed::one(Expression::Variable(variable), Kind::Number);
        let is_word = name.chars().all(|it| it.is_alphanumeric() || it == '_');
        let found = (text::find(&self.defined, name).cloned())
            .or_else(|| text::position(self.vitals, name).map(number))
            .or_else(|| {
                text::position(self.parameters, name).map(|at| number(self.vitals.len() + at))
            });
        match found.filter(|_| is_word) {
            Some(found) => Ok(found),
            None if name == "vitals" => {
                let enabled = self.vitals.values().enumerate().filter(|(_, it)| it.enabled);
                Typed::list(enabled.map(|(at, _)| number(at)).collect())
            }
            None => {
                let known = self.vitals.keys().chain(self.parameters.keys());
                let known = known.chain(self.defined.keys()).map(|it| it.replace('-', "_"));
                bail!("unknown name `{name}`; so far there are {}", text::list(known))
            }
        }
    }

    fn call(&mut self, call: &CallExpr) -> Result<Typed> {
        use {Kind::*, Operator::*};
        let (operator, takes, gives) = match &*call.func_name {
            operators::ADD => (Add, Some(Number), Number),
            operators::SUBSTRACT | operators::NEGATE => (Subtract, Some(Number), Number),
            operators::MULTIPLY => (Multiply, Some(Number), Number),
            operators::DIVIDE => (Divide, Some(Number), Number),
            operators::LOGICAL_AND => (All, Some(Truth), Truth),
            operators::LOGICAL_OR => (Any, Some(Truth), Truth),
            operators::LOGICAL_NOT => (Not, Some(Truth), Truth),
            operators::LESS | operators::GREATER => (Less, None, Truth),
            operators::LESS_EQUALS | operators::GREATER_EQUALS => (AtMost, None, Truth),
            operators::EQUALS => (Equal, None, Truth),
            operators::NOT_EQUALS => (Unequal, None, Truth),
            operators::CONDITIONAL => return choice(&self.each(&call.args)?),
            _ => return self.function(call),
        };
        let mut operands = self.each(&call.args)?;
        match &*call.func_name {
            operators::GREATER | operators::GREATER_EQUALS => operands.reverse(),
            operators::NEGATE => operands.insert(0, Typed::one(Expression::Constant(0.0), Number)),
            _ => {}
        }
        let takes = takes.unwrap_or(operands[0].kind);
        ensure!(
            takes != Truth || !matches!(operator, Less | AtMost),
            "true and false have no order; write `a < b && b < c` for `a < b < c`"
        );
        operands.iter().try_for_each(|it| it.expect(takes))?;
        Typed::apply(operator, &operands, gives)
    }
}

fn choice(operands: &[Typed]) -> Result<Typed> {
    operands[0].expect(Kind::Truth)?;
    operands[2].expect(operands[1].kind)?;
    Typed::zip(operands, operands[1].kind, |mut row| {
        row.insert(2, Expression::TRUE);
        Ok(Expression::Apply(Operator::First, row))
    })
}
