//! Finds a spec by its name, and tells the line of a mistake in it.

use std::{
    collections::HashMap,
    fmt,
    path::Path,
    sync::{Arc, LazyLock, Mutex},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::de::{self, Deserialize, Deserializer};
use serde_json::{Map, Value};
use serde_saphyr::Spanned;

use super::{Additions, Spec};
use crate::text;

const BUILT_IN: [(&str, &str); 4] = [
    (Source::SA_BSN, include_str!("../../config/specs/sa-bsn.yaml")),
    ("news2", include_str!("../../config/specs/news2.yaml")),
    ("limit-alarm", include_str!("../../config/specs/limit-alarm.yaml")),
    ("risk-index", include_str!("../../config/specs/risk-index.yaml")),
];
/// Maps that are replaced whole, since a part of one means nothing.
const WHOLE: [&str; 5] = ["bands", "is", "at_least", "at_most", "when"];
const MAX_EXTENSIONS: usize = 8;
/// Shrinking lays the same settings many times over.
const REMEMBERED: usize = 16;

/// A spec that has been read, and not yet checked.
#[derive(Clone, Debug)]
pub struct Source {
    pub name: String,
    pub document: Value,
    /// Its file with that file's text, then those that it extends.
    files: Vec<(String, String)>,
}

impl Source {
    pub const SA_BSN: &str = "sa-bsn";

    pub fn is_built_in(name: &str) -> bool {
        BUILT_IN.iter().any(|it| it.0.eq_ignore_ascii_case(name))
    }

    /// Takes the setting `spec`: the name of a built-in one, a file, or a whole spec.
    pub fn of(setting: &Value) -> Result<Self> {
        match setting {
            Value::String(name) => Self::named(name, Path::new(""), 0),
            whole => Self { name: "spec".into(), document: whole.clone(), files: Vec::new() }
                .extended(Path::new(""), 0),
        }
    }

    fn named(name: &str, folder: &Path, depth: usize) -> Result<Self> {
        let path = folder.join(name);
        let (name, file, text) = match BUILT_IN.iter().find(|it| it.0.eq_ignore_ascii_case(name)) {
            Some(&(name, text)) => (name.into(), name.into(), text.into()),
            None if path.exists() => {
                let stem = path.file_stem().unwrap_or_default().to_string_lossy().into();
                (stem, path.display().to_string(), text::read(&path)?)
            }
            None => bail!(
                "the spec `{name}` is neither a file nor one of {}",
                text::list(BUILT_IN.map(|it| it.0))
            ),
        };
        let document = text::yaml(&text).with_context(|| file.clone())?;
        Self { name, document, files: vec![(file, text)] }.extended(&path.with_file_name(""), depth)
    }

    fn extended(mut self, folder: &Path, depth: usize) -> Result<Self> {
        let Some(base) = self.document.as_object_mut().and_then(|it| it.shift_remove("extends"))
        else {
            return Ok(self);
        };
        let read = || {
            ensure!(depth < MAX_EXTENSIONS, "specs extend each other in a circle");
            let base = Self::named(
                base.as_str().context("expected a name or a file")?,
                folder,
                depth + 1,
            )?;
            ensure!(!base.is_sa_bsn(), "the spec `sa-bsn` is changed by settings; see --config");
            Ok(base)
        };
        let mut base = read().context("extends").map_err(|error| self.locate(&error))?;
        base.document.as_object_mut().map(|it| it.shift_remove("name"));
        self.files.append(&mut base.files);
        Ok(Self { document: base.changed(&self.document).document, ..self })
    }

    pub fn is_sa_bsn(&self) -> bool {
        self.files.first().is_some_and(|(file, _)| file == Self::SA_BSN)
    }

    /// With some keys replaced. A null removes one.
    pub fn changed(mut self, changes: &Value) -> Self {
        lay(&mut self.document, changes);
        self
    }

    pub fn check(&self, additions: &Additions) -> Result<Arc<Spec>> {
        static CHECKED: LazyLock<Mutex<HashMap<String, Arc<Spec>>>> = LazyLock::new(Mutex::default);
        let checked = || CHECKED.lock().expect("nothing panics under this lock");
        let key = format!("{} {} {additions:?}", self.name, self.document);
        if let Some(spec) = checked().get(&key) {
            return Ok(spec.clone());
        }
        let spec = Spec::new(&self.name, self.document.clone(), additions);
        let spec = Arc::new(spec.map_err(|error| self.locate(&error))?);
        let mut checked = checked();
        if checked.len() >= REMEMBERED {
            checked.clear();
        }
        checked.insert(key, spec.clone());
        Ok(spec)
    }

    /// Adds the file and the line to an error that begins with the keys of its place.
    fn locate(&self, error: &anyhow::Error) -> anyhow::Error {
        let message = format!("{error:#}");
        let places = self.files.iter().rev().map(|(file, text)| {
            let lines = serde_saphyr::from_str::<Lines>(text).unwrap_or_default();
            (lines.find(&message), file)
        });
        match places.max_by_key(|(found, _)| found.map(|(matched, _)| matched)) {
            Some((Some((_, line)), file)) => anyhow!("{file}, line {line}: {message}"),
            Some((None, file)) => anyhow!("{file}: {message}"),
            None => anyhow!("spec: {message}"),
        }
    }
}

impl From<&Spec> for Source {
    fn from(spec: &Spec) -> Self {
        Self { name: spec.name.clone(), document: spec.document.clone(), files: Vec::new() }
    }
}

fn lay(base: &mut Value, changes: &Value) {
    let (Some(own), Some(changes)) = (base.as_object_mut(), changes.as_object()) else {
        return *base = changes.clone();
    };
    for (key, change) in changes {
        match change {
            Value::Null => drop(own.shift_remove(key)),
            _ if WHOLE.contains(&key.as_str()) => drop(own.insert(key.clone(), change.clone())),
            // The rows of a table or a chart go together.
            Value::Object(entries) if key == "define" || key == "charts" => {
                let section = own.entry(key).or_insert(Map::new().into()).as_object_mut();
                section.into_iter().for_each(|it| it.extend(entries.clone()));
            }
            _ => lay(own.entry(key).or_insert(Value::Null), change),
        }
    }
}

/// The keys of a YAML document, each with its line and the keys within it.
#[derive(Default)]
struct Lines(Vec<(Spanned<String>, Lines)>);

impl Lines {
    /// How much of a message is keys, and the line of the last of those.
    fn find(&self, message: &str) -> Option<(usize, u64)> {
        let found = self.0.iter().filter_map(|(key, within)| {
            let rest = message.strip_prefix(&key.value)?;
            let rest = rest.strip_prefix(": ").or(rest.strip_prefix(['.', '[']))?;
            let (deeper, line) = within.find(rest).unwrap_or((0, key.referenced.line()));
            Some((message.len() - rest.len() + deeper, line))
        });
        found.max()
    }
}

impl<'de> Deserialize<'de> for Lines {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

macro_rules! no_keys {
    ($($method:ident($($type:ty)?))+) => {$(
        fn $method<E>(self $(, _: $type)?) -> Result<Self, E> {
            Ok(self)
        }
    )+};
}

impl<'de> de::Visitor<'de> for Lines {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("YAML")
    }

    fn visit_map<A: de::MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<Self, A::Error> {
        de::IgnoredAny.visit_seq(items).map(|_| self)
    }

    no_keys!(visit_bool(bool) visit_i64(i64) visit_u64(u64) visit_f64(f64) visit_str(&str) visit_unit() visit_none());
}
