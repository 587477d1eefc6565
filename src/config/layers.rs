use std::{path::Path, sync::LazyLock};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use serde_json::{Value, json};

use super::{Session, Target};
use crate::{core::Seed, records::MAPPINGS, spec::Source, text};

const DEFAULTS: &str = include_str!("../../config/defaults.yaml");
const FULL: &str = include_str!("../../config/scenarios/full.yaml");
/// Each with its layers.
const SCENARIOS: [(&str, &[&str]); 9] = [
    ("tour", &[include_str!("../../config/scenarios/tour.yaml")]),
    ("s1", &[include_str!("../../config/scenarios/s1.yaml")]),
    ("s2", &[include_str!("../../config/scenarios/s2.yaml")]),
    ("s3", &[include_str!("../../config/scenarios/s3.yaml")]),
    ("full", &[FULL]),
    ("steady", &[FULL, include_str!("../../config/scenarios/steady.yaml")]),
    ("probe", &[include_str!("../../config/scenarios/probe.yaml")]),
    ("loop", &[include_str!("../../config/scenarios/loop.yaml")]),
    ("malformed", &[include_str!("../../config/scenarios/malformed.yaml")]),
];

/// A session's settings as they pile up: the defaults, a scenario, a file, options.
///
/// Maps merge, anything else replaces, and `null` removes an entry. Each layer is checked as it
/// is added, so that an error names the file that caused it.
#[derive(Clone, Debug)]
pub struct Layers {
    merged: Value,
    session: Session,
    /// What the scenario adds where the tester injects faults.
    with_faults: Option<Value>,
}

impl Default for Layers {
    fn default() -> Self {
        static PARSED: LazyLock<Layers> = LazyLock::new(|| {
            let merged = parse(DEFAULTS).expect("the defaults are YAML");
            Layers {
                session: resolve(&merged).expect("the defaults are a session"),
                merged,
                with_faults: None,
            }
        });
        PARSED.clone()
    }
}

impl Layers {
    /// Adds a spec, and the defaults that follow from it.
    pub fn spec(self, setting: Value) -> Result<Self> {
        let layers = self.set(json!({ "spec": setting }))?;
        let target = Some(layers.session.target)
            .filter(|it| !it.is_simulated())
            .unwrap_or(Target::Reference);
        if layers.session.spec.is_sa_bsn() {
            Ok(layers)
        } else {
            layers.set(json!({ "target": target, "test": { "pause": 0 } }))
        }
    }

    /// The setting for a spec's name or path.
    pub fn spec_named(name: &str, folder: &Path) -> Result<Value> {
        Ok(if Source::is_built_in(name) {
            json!(name.to_lowercase())
        } else {
            json!(std::path::absolute(folder.join(name))?)
        })
    }

    /// The spec that a file of settings names, if it does.
    pub fn spec_in(path: &Path) -> Result<Option<Value>> {
        Ok(Self::default().read(path)?.get("spec").cloned())
    }

    /// Adds what a target changes.
    pub fn target(self, target: Target) -> Result<Self> {
        match target {
            Target::Bsn2 => self.yaml(include_str!("../../config/targets/bsn2.yaml")),
            _ => Ok(self),
        }
    }

    /// Adds a built-in mapping of an export's columns, or a file.
    pub fn mapping(self, name: &str) -> Result<Self> {
        match MAPPINGS.iter().find(|(built_in, _)| text::same(built_in, name)) {
            Some((_, yaml)) => self.yaml(yaml),
            None if Path::new(name).exists() => self.file(Path::new(name)),
            None => {
                let built_in = text::list(MAPPINGS.map(|(name, _)| name));
                bail!("the mapping `{name}` is neither a file nor one of {built_in}")
            }
        }
    }

    pub fn is_built_in(scenario: &str) -> bool {
        SCENARIOS.iter().any(|(name, _)| *name == scenario)
    }

    /// Adds a built-in scenario or a file.
    pub fn scenario(self, name: &str) -> Result<Self> {
        let path = Path::new(name);
        match SCENARIOS.iter().find(|(builtin, _)| builtin.eq_ignore_ascii_case(name)) {
            Some((name, layers)) => {
                layers.iter().try_fold(self.set(json!({ "name": name }))?, |it, yaml| it.yaml(yaml))
            }
            None if path.exists() => {
                let name = path.file_stem().unwrap_or_default().to_string_lossy();
                self.set(json!({ "name": name }))?.file(path)
            }
            None => {
                let builtin = text::list(SCENARIOS.map(|(name, _)| name));
                bail!("the scenario `{name}` is neither a file nor one of {builtin}")
            }
        }
    }

    /// Adds the scenario's `with_faults`. None if it has none.
    pub fn expecting_faults(&self) -> Option<Result<Self>> {
        Some(self.clone().add(self.with_faults.clone()?))
    }

    /// The paths in a file are relative to it.
    pub fn file(self, path: &Path) -> Result<Self> {
        let layer = self.read(path)?;
        self.set(layer).with_context(|| path.display().to_string())
    }

    /// The same, but its rules join those so far, unless it has a `name` and so is a session of its own.
    pub fn config(self, path: &Path) -> Result<Self> {
        let layer = self.read(path)?;
        if layer.get("name").is_some() { self.set(layer) } else { self.add(layer) }
            .with_context(|| path.display().to_string())
    }

    fn add(self, mut layer: Value) -> Result<Self> {
        // Alone first, so that an error has the position that a rule has in its file.
        let alone = self.clone().set(layer.clone())?;
        let Some(rules) = layer["rules"].as_array().filter(|it| !it.is_empty()) else {
            return Ok(alone);
        };
        let earlier = self.merged["rules"].as_array().into_iter().flatten();
        layer["rules"] = earlier.chain(rules).unique().cloned().collect();
        self.set(layer)
    }

    fn read(&self, path: &Path) -> Result<Value> {
        let yaml = text::read(path)?;
        let read = || {
            let mut layer = parse(&yaml)?;
            respell(&mut layer, &self.merged);
            let folder = std::path::absolute(path)?.with_file_name("");
            let anchor = |name: &mut Value| {
                if let Value::String(name) = name {
                    *name = folder.join(&name).display().to_string();
                }
            };
            layer.get_mut("model").into_iter().for_each(anchor);
            layer.get_mut("oracle").into_iter().for_each(anchor);
            layer.get_mut("against").into_iter().for_each(anchor);
            layer
                .pointer_mut("/patient/records")
                .and_then(Value::as_array_mut)
                .into_iter()
                .flatten()
                .for_each(anchor);
            for place in ["/spec", "/bsn/spec"] {
                if let Some(setting) = layer.pointer_mut(place)
                    && let Some(name) = setting.as_str()
                {
                    *setting = Self::spec_named(name, &folder)?;
                }
            }
            anyhow::Ok(layer)
        };
        read().with_context(|| path.display().to_string())
    }

    pub fn yaml(self, yaml: &str) -> Result<Self> {
        self.set(parse(yaml)?)
    }

    pub fn set(mut self, mut layer: Value) -> Result<Self> {
        respell(&mut layer, &self.merged);
        if let Some(format) = layer.get("format") {
            text::check_format(text::typed(format.clone()).context("format")?, Session::FORMAT)?;
        }
        let mut take = |key| layer.as_object_mut().and_then(|it| it.shift_remove(key));
        self.with_faults = take("with_faults").or(self.with_faults);
        if let Some(spec) = take("spec") {
            self.merged["spec"] = spec;
        }
        merge(&mut self.merged, layer, "")?;
        let program = self.session.mape.program.take();
        self.session = resolve(&self.merged)?;
        self.session.mape.program = program;
        Ok(self)
    }

    /// Names the program that analyses and plans, where the settings say that one does.
    pub fn with_program(mut self, program: Option<&String>) -> Self {
        self.session.mape.program = program.cloned();
        self
    }

    /// A mutation is part of the BSN that a file is about, and not of one that the user names.
    pub fn without_mutations(self) -> Result<Self> {
        self.set(json!({ "bsn": { "mutations": [], "spec": null } }))
    }

    /// Sets what no file holds. A later layer undoes that.
    pub fn with_unwritten(mut self, set: impl FnOnce(&mut Session)) -> Self {
        set(&mut self.session);
        self
    }

    /// Adds the settings of a finished session, but not where it ran or what it was held against.
    pub fn results(self, results: &Path) -> Result<Self> {
        let path = results.join("config.yaml");
        let mut layer = self.read(&path)?;
        for key in ["accept", "accept_counted_in", "against", "finding", "oracle"] {
            layer.as_object_mut().map(|it| it.shift_remove(key));
        }
        for key in ["allow_remote", "master"] {
            layer["link"].as_object_mut().map(|it| it.shift_remove(key));
        }
        let layers = self.set(layer).with_context(|| path.display().to_string())?;
        let profile_every = layers.session.profile_every();
        layers.set(json!({ "profile_every": profile_every }))
    }

    pub fn session(&self) -> &Session {
        &self.session
    }

    /// Equal for two nodes that would play the same session.
    pub fn fingerprint(&self) -> u64 {
        let mut settings = self.merged.clone();
        for own in ["target", "min_pass_rate"] {
            settings[own] = Value::Null;
        }
        settings["spec"] = self.session.spec.document.clone();
        Seed(0).named(&settings.to_string()).0
    }

    /// The settings that are neither the defaults nor the target's own.
    pub fn differences(&self) -> Value {
        let base = Self::default().target(self.session.target).expect("a target's settings fit");
        let mut settings = json!({ "format": Session::FORMAT });
        if let Some(Value::Object(differences)) = difference(&base.merged, &self.merged) {
            differences.into_iter().for_each(|(key, value)| settings[key] = value);
        }
        settings
    }

    /// Every setting. It keeps the nulls, so that it means the same when laid over the defaults.
    pub fn to_yaml(&self) -> String {
        let (mut settings, spec) = (self.merged.clone(), &self.session.spec);
        // A stored session must not depend on a file that may change.
        if !settings["spec"].as_str().is_some_and(Source::is_built_in) {
            settings["spec"] = spec.document.clone();
            settings["spec"]["name"] = json!(spec.name);
        }
        serde_saphyr::to_string(&settings).expect("settings that came from YAML can go back")
    }
}

fn parse(yaml: &str) -> Result<Value> {
    match text::yaml(yaml)? {
        Value::Null => Ok(json!({})),
        settings @ Value::Object(_) => Ok(settings),
        _ => bail!("expected settings such as `seed: 7`"),
    }
}

fn resolve(merged: &Value) -> Result<Session> {
    let mut settings = merged.clone();
    settings["spec"] = Value::Null;
    remove_nulls(&mut settings);
    let mut session: Session = text::typed(settings)?;
    session.adopt(&merged["spec"])?;
    for name in &mut session.profile {
        text::position(&session.profiles, name)
            .inspect(|&at| name.clone_from(&session.profiles.keys()[at]));
    }
    session.check()?;
    Ok(session)
}

/// Spells each key of a layer as the document under it does.
pub fn respell(layer: &mut Value, base: &Value) {
    let (Some(map), Some(known)) = (layer.as_object_mut(), base.as_object()) else { return };
    let free: Vec<_> = known.keys().filter(|&key| !map.contains_key(key)).collect();
    let respelled = std::mem::take(map).into_iter().map(|(key, mut value)| {
        let alike = free.iter().find(|it| !known.contains_key(&key) && text::same(it, &key));
        let key = alike.map_or(key, |&it| it.clone());
        respell(&mut value, &base[&key]);
        (key, value)
    });
    *map = respelled.collect();
}

/// Lays one document over another. `place` begins the keys in an error.
pub fn merge(base: &mut Value, layer: Value, place: &str) -> Result<()> {
    match (base, layer) {
        (Value::Object(base), Value::Object(layer)) => {
            for (key, value) in layer {
                // Nulls are gone by the time that keys are checked.
                ensure!(
                    !value.is_null() || base.contains_key(&key),
                    "{place}{key}: unknown, and has no value"
                );
                let place = format!("{place}{key}.");
                merge(base.entry(key).or_insert(Value::Null), value, &place)?;
            }
        }
        (base, layer) => *base = layer,
    }
    Ok(())
}

fn difference(base: &Value, changed: &Value) -> Option<Value> {
    let Some(map) = changed.as_object().filter(|_| base.is_object()) else {
        return (base != changed).then(|| changed.clone());
    };
    let entries = map.iter().filter_map(|(key, value)| {
        let changes = difference(&base[key], value)?;
        // Some of a vital's ranges may not fit the others that another target has.
        Some((key.clone(), if key == "ranges" { value.clone() } else { changes }))
    });
    Some(Value::Object(entries.collect())).filter(|it| *it != json!({}))
}

/// Drops every entry that is `null`, at any depth.
pub fn remove_nulls(value: &mut Value) {
    if let Value::Object(map) = value {
        map.retain(|_, value| !value.is_null());
        map.values_mut().for_each(remove_nulls);
    }
}
