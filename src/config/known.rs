//! Findings that a team knows of, as `accept` lists them.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Attach, Session};
use crate::{
    core::{Seed, Time},
    judge::checks::{Check, Concern, Place, Scene, Side, Written},
    stimulus::patient::{Kind, Row},
    text,
};

/// For each check or requirement, where it is known to go wrong. An empty list is everywhere.
pub type Accepted = BTreeMap<Concern, Vec<Entry>>;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Value")]
pub enum Entry {
    /// Whatever goes wrong with this vital.
    Vital(String),
    Scenes(Known),
}

/// What it leaves out may be anything.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Known {
    /// The way in which a requirement is broken.
    pub check: Option<Check>,
    pub vital: Option<String>,
    /// Each is a scene of its own, in which the other vitals are normal.
    pub values: Option<Vec<f64>>,
    pub when: Option<When>,
    pub answer: Option<Side>,
    pub times: Option<u64>,
    pub off_by: Option<f64>,
    pub lasts: Option<Time>,
    /// True if the same session does not always show it.
    pub intermittent: Option<bool>,
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum When {
    Normal,
    Absent,
    Mixed,
    Beside,
    Changing,
}

/// The session in which the known scenes were counted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CountedIn {
    pub duration: Time,
    pub seed: Seed,
    /// See [`Session::stimulus`].
    pub stimulus: String,
    /// A digest of all that the BSN sent, if a seed decided that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answers: Option<String>,
}

impl TryFrom<Value> for Entry {
    type Error = String;

    fn try_from(written: Value) -> Result<Self, String> {
        let entry = match written {
            Value::Object(_) => text::typed(written).map(Self::Scenes),
            _ => text::typed(written).map(Self::Vital),
        };
        entry.map_err(|error| format!("{error:#}"))
    }
}

impl Entry {
    pub fn scenes(&self) -> Option<&Known> {
        if let Self::Scenes(known) = self { Some(known) } else { None }
    }

    pub fn to_known(&self) -> Known {
        match self {
            Self::Vital(name) => Known { vital: Some(name.clone()), ..Known::default() },
            Self::Scenes(known) => known.clone(),
        }
    }

    pub fn to_json(&self) -> Value {
        let mut written = match self {
            Self::Vital(name) => json!(name),
            Self::Scenes(known) => json!(known),
        };
        super::remove_nulls(&mut written);
        written
    }
}

impl Known {
    /// That names one place, and sets no bound.
    pub fn of(place: &Place, session: &Session) -> Self {
        let (values, when) = match place.scene {
            Scene::Normal => (None, Some(When::Normal)),
            Scene::Alone(it) if it.value().is_nan() => (None, Some(When::Absent)),
            Scene::Alone(it) => (Some(vec![it.value()]), None),
            Scene::Mixed => (None, Some(When::Mixed)),
            Scene::Beside => (None, Some(When::Beside)),
            Scene::Changing => (None, Some(When::Changing)),
            Scene::Any => (None, None),
        };
        Self {
            check: place.requirement.map(|_| place.check),
            vital: place.vital.map(|it| session.vitals.keys()[it].clone()),
            values,
            when,
            answer: place.side,
            ..Self::default()
        }
    }

    /// Whether all scenes of the other are among its own.
    pub fn covers(&self, other: &Self) -> bool {
        fn allows<T>(own: &Option<T>, other: &Option<T>, same: impl Fn(&T, &T) -> bool) -> bool {
            own.as_ref().is_none_or(|own| other.as_ref().is_some_and(|other| same(own, other)))
        }
        let among = |own: &Vec<f64>, others: &Vec<f64>| {
            others.iter().all(|&other| own.iter().any(|&it| Written::of(it) == Written::of(other)))
        };
        allows(&self.check, &other.check, |own, other| own.counted_as() == other.counted_as())
            && allows(&self.vital, &other.vital, |own, other| text::same(own, other))
            && allows(&self.values, &other.values, among)
            && allows(&self.when, &other.when, When::eq)
            && allows(&self.answer, &other.answer, Side::eq)
    }

    /// One for each of its values.
    pub fn each(&self) -> Vec<Self> {
        let alone = |&value: &f64| Self { values: Some(vec![value]), ..self.clone() };
        self.values.as_ref().map_or(vec![self.clone()], |it| it.iter().map(alone).collect())
    }

    pub fn is_intermittent(&self) -> bool {
        self.intermittent == Some(true)
    }
}

/// Such as `pulse 90`, or `oxygen (mixed)`.
impl std::fmt::Display for Known {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let parts = (self.vital.iter().cloned())
            .chain(self.values.iter().map(text::list))
            .chain(self.when.map(|it| format!("({it})")));
        f.write_str(&parts.collect::<Vec<_>>().join(" "))
    }
}

impl Session {
    /// All that a script or the probe has the patient do.
    pub fn scripted_rows(&self) -> Vec<Row> {
        let probe = self.patient.probe.from.filter(|_| self.attach() != Attach::Listen);
        let probe = probe.and_then(|start| self.terms().probe(start).ok());
        let script = self.patient.script.iter().filter(|_| self.patient.kind == Kind::Script);
        script.cloned().chain(probe.into_iter().flat_map(|it| it.rows)).collect()
    }

    /// Equal for two sessions that put the same to a BSN, if their seeds are equal too.
    pub fn stimulus(&self) -> String {
        let names = |paths: &[std::path::PathBuf]| {
            paths.iter().map(|it| it.file_name().map(|it| it.display().to_string())).collect()
        };
        let files: [Vec<_>; 2] = [names(self.model.as_slice()), names(&self.patient.records)];
        let patient = (self.patient.kind, self.patient.probe.from, self.scripted_rows(), files);
        let course = (self.duration, &self.profile, self.profile_every(), &self.faults);
        let test = (self.baseline, self.rules.len(), self.test.window, self.test.pause);
        digest(
            Seed(0).named(&json!((patient, course, test, self.attach(), self.beds())).to_string()),
        )
    }

    pub fn knows_scenes(&self) -> bool {
        self.accept.values().flatten().any(|it| it.scenes().is_some())
    }

    pub(super) fn check_known(&self) -> Result<()> {
        for (concern, entries) in &self.accept {
            for (position, entry) in entries.iter().enumerate() {
                let Some(known) = entry.scenes() else { continue };
                let place = || format!("accept.{concern}[{position}]");
                if let Some(name) = &known.vital {
                    text::position(&self.vitals, name)
                        .with_context(|| format!("{}: unknown vital `{name}`", place()))?;
                }
                ensure!(
                    known.values.is_none() || known.vital.is_some() && known.when.is_none(),
                    "{}: `values` needs a `vital`, and takes no `when`",
                    place()
                );
            }
        }
        Ok(())
    }
}

pub fn digest(of: Seed) -> String {
    format!("{:016x}", of.0)
}
