//! A node's ROS parameters, as options.
//!
//! rcl could read them, but only once it has joined the network, and they say whether it may. It
//! also refuses text such as `my run: 1`, and r2r then panics. So a node starts itself again with
//! plain options, and rcl never sees a parameter.

use std::{env, os::unix::process::CommandExt, path::Path, process};

use anyhow::{Context, Result, anyhow, bail};
use clap::{Arg, Command};
use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::text;

/// Returns only if the command line holds no parameter, and has its options before `--ros-args`.
pub fn turn_into_options(role: &str, command: &Command) -> Result<()> {
    let words = env::args_os().skip(1).map(|word| word.into_string());
    let words: Vec<_> = words.try_collect().map_err(|word| anyhow!("{word:?} is not UTF-8"))?;
    let line = Line::parse(words.clone(), role)?;
    if line.sources.is_empty() && words.starts_with(&line.plain) {
        return Ok(());
    }
    let options = line.options(command)?;
    let mut again = process::Command::new(env::current_exe()?);
    Err(again.args(line.plain).args(options).arg("--ros-args").args(line.for_ros).exec().into())
}

#[derive(Default)]
struct Line {
    plain: Vec<String>,
    /// All of `--ros-args` but the parameters.
    for_ros: Vec<String>,
    sources: Vec<Source>,
    namespace: String,
    name: String,
}

enum Source {
    Rule(String),
    File(String),
}

impl Line {
    fn parse(words: Vec<String>, role: &str) -> Result<Self> {
        let (mut line, mut words, mut for_ros) = (Self::default(), words.into_iter(), false);
        while let Some(word) = words.next() {
            let mut value = || words.next().with_context(|| format!("{word} needs a value"));
            match word.as_str() {
                "--ros-args" => for_ros = true,
                "--" => for_ros = false,
                _ if !for_ros => line.plain.push(word),
                "-p" | "--param" => line.sources.push(Source::Rule(value()?)),
                "--params-file" => line.sources.push(Source::File(value()?)),
                _ => line.for_ros.push(word),
            }
        }
        // Of several rules, ROS takes the first.
        let remapped = |specials: &[&str]| {
            let rules = line.for_ros.iter().filter_map(|rule| rule.split_once(":="));
            let mut own = rules.map(|(from, to)| (from.strip_prefix(role).unwrap_or(from), to));
            let found = own.find(|(from, _)| specials.contains(&from.trim_start_matches(':')));
            found.map(|(_, to)| to.to_owned())
        };
        line.namespace = remapped(&["__ns"]).unwrap_or_default();
        line.name = remapped(&["__node", "__name"]).unwrap_or(role.into());
        Ok(line)
    }

    fn options(&self, command: &Command) -> Result<Vec<String>> {
        let mut parameters = IndexMap::new();
        for source in &self.sources {
            match source {
                Source::Rule(rule) => parameters.extend(self.read_rule(rule)?),
                Source::File(path) => {
                    let file = text::read(Path::new(path)).and_then(|it| text::yaml(&it));
                    let read = file.and_then(|it| self.read_section("", &it, command));
                    parameters.extend(read.with_context(|| path.clone())?);
                }
            }
        }
        parameters
            .iter()
            .filter_map(|(name, it)| as_option(name, it, command).transpose())
            .collect()
    }

    fn read_rule(&self, rule: &str) -> Result<Option<(String, Value)>> {
        let (name, value) =
            rule.split_once(":=").with_context(|| format!("`{rule}` is not name:=value"))?;
        let (node, name) = name.split_once(':').unwrap_or((&self.name, name));
        // Numbers keep their spelling, since one may be the name of a folder.
        let parsed = text::yaml(value).ok().filter(|_| value.starts_with(['[', '"', '\'']));
        Ok(self.is_meant(node).then(|| (name.to_owned(), parsed.unwrap_or(json!(value)))))
    }

    /// The keys down to `ros__parameters` make up the name of a node.
    fn read_section(
        &self,
        node: &str,
        section: &Value,
        command: &Command,
    ) -> Result<Vec<(String, Value)>> {
        let entries = |value: &Value| match value {
            Value::Object(entries) => Ok(entries.clone()),
            Value::Null => Ok(serde_json::Map::new()),
            _ => bail!("`{node}` is not the name of a node, with `ros__parameters` below it"),
        };
        let mut found = Vec::new();
        for (key, value) in entries(section)? {
            if key != "ros__parameters" {
                let inner = format!("{node}/{}", key.trim_start_matches('/'));
                found.extend(self.read_section(&inner, &value, command)?);
            } else if self.is_meant(node) {
                for (name, value) in entries(&value)? {
                    // What is for every node may be for the others.
                    if node.ends_with('*') && option(&name, command).is_none() {
                        tracing::warn!("adapta has no parameter `{name}`, and ignores it");
                    } else {
                        found.push((name, value));
                    }
                }
            }
        }
        Ok(found)
    }

    /// A name with no namespace means this node in any.
    fn is_meant(&self, pattern: &str) -> bool {
        let full = format!("{}/{}", self.namespace, self.name);
        let parts = |name| str::split(name, '/').filter(|part| !part.is_empty()).collect_vec();
        parts(pattern) == [&self.name] || matches(&parts(pattern), &parts(&full))
    }
}

/// `*` stands for one part of a name, and `**` for any number.
fn matches(pattern: &[&str], name: &[&str]) -> bool {
    match (pattern, name) {
        (["**", rest @ ..], _) => (0..=name.len()).any(|at| matches(rest, &name[at..])),
        ([part, rest @ ..], [first, others @ ..]) => {
            (*part == "*" || part == first) && matches(rest, others)
        }
        _ => pattern.is_empty() && name.is_empty(),
    }
}

fn option<'a>(parameter: &str, command: &'a Command) -> Option<&'a Arg> {
    command.get_arguments().find(|it| it.get_long() == Some(&parameter.replace('_', "-")))
}

fn as_option(parameter: &str, value: &Value, command: &Command) -> Result<Option<String>> {
    let Some(option) = option(parameter, command) else {
        let known = text::list(command.get_arguments().map(|option| option.get_id()));
        bail!("unknown parameter `{parameter}`; the parameters are {known}");
    };
    let name = parameter.replace('_', "-");
    let spell = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let value = match value {
        Value::Array(items) => items.iter().map(spell).join(","),
        single => spell(single),
    };
    Ok(match value.to_lowercase().as_str() {
        "" => None,
        _ if option.get_action().takes_values() => Some(format!("--{name}={value}")),
        word => match text::typed::<bool>(word.into()) {
            Ok(set) => set.then(|| format!("--{name}")),
            Err(_) => bail!("the parameter `{parameter}` is true or false, not `{value}`"),
        },
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The options that the node `oracle` gets from these ROS arguments and this file.
    fn options(arguments: &str, file: &str) -> Result<String> {
        let path = tempfile::NamedTempFile::new()?;
        std::fs::write(&path, file)?;
        let line = format!("--ros-args --params-file {} {arguments}", path.path().display());
        let command = Command::new("node").args(["seed", "out"].map(|it| Arg::new(it).long(it)));
        let line = Line::parse(line.split_whitespace().map(Into::into).collect(), "oracle")?;
        Ok(line.options(&command)?.join(" "))
    }

    #[test]
    fn a_file_applies_to_the_nodes_that_it_names() {
        let seed = "{ros__parameters: {seed: 2}}";
        for (file, arguments, applies) in [
            (format!("ward: {{bed3: {{oracle: {seed}}}}}"), "-r __ns:=/ward/bed3", true),
            (format!("/ward/bed3/oracle: {seed}"), "-r __ns:=/ward/bed4", false),
            (format!("/ward/*/oracle: {seed}"), "-r oracle:__ns:=/ward/bed4", true),
            (format!("/**: {{oracle: {seed}}}"), "", true),
            (format!("/**/patient: {seed}"), "", false),
            (format!("oracle: {seed}"), "-r __ns:=/bed3", true),
            (format!("judge: {seed}"), "-r __node:=judge", true),
            (format!("judge: {seed}"), "-r monitor:__node:=judge", false),
        ] {
            let expected = if applies { "--seed=2" } else { "" };
            assert_eq!(options(arguments, &file).unwrap(), expected, "{file} {arguments}");
        }
    }

    #[test]
    fn an_unknown_parameter_is_an_error_unless_it_is_for_every_node() {
        assert_eq!(options("", "/**: {ros__parameters: {robot: x, out: a}}").unwrap(), "--out=a");
        assert!(options("", "oracle: {ros__parameters: {robot: x}}").is_err());
        assert!(options("", "oracle: {seed: 2}").is_err());
    }

    #[test]
    fn the_last_value_holds_and_keeps_its_spelling() {
        let file = "/**: {ros__parameters: {out: a}}";
        assert_eq!(options("-p out:=007 -p bsn:out:=b", file).unwrap(), "--out=007");
    }
}
