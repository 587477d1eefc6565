//! What a user may say of a session in a word, and how that is laid over the scenario.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{Attach, Layers, Session, Target, remove_nulls};
use crate::{
    core::Time,
    judge::learned::Oracle,
    stimulus::{patient::Kind, search, suite},
    text,
};

/// The options of a session. The ROS 2 nodes take them as parameters.
#[derive(clap::Args, Clone, Default)]
pub struct Options {
    /// What the BSN has to do: sa-bsn, news2, limit-alarm, risk-index, or a YAML file [default: sa-bsn]
    #[arg(long, value_name = "NAME|FILE")]
    pub spec: Option<String>,
    /// The BSN to test: sim:spec, sim:paper, sim:upstream, sim:fixed, ros2, ros2:bsn2 or ros1
    /// [default: sim:paper for sa-bsn, else sim:spec]
    #[arg(long)]
    pub target: Option<Target>,
    /// s1, s2, s3, full, tour, steady, probe, loop, malformed, or a YAML file [default: full for
    /// sa-bsn, else tour, or that of --oracle]
    #[arg(long)]
    pub scenario: Option<String>,
    /// Where relative topics lie; several are several beds
    #[arg(long, value_delimiter = ',', value_name = "NAMESPACE,...")]
    pub namespace: Vec<String>,
    /// Turn adaptation off
    #[arg(long)]
    pub baseline: bool,
    /// The patient's profile; several share the session equally
    #[arg(long, value_delimiter = ',', value_name = "NAME,...")]
    pub profile: Vec<String>,
    /// A model from `adapta learn` [default: built in, from PhysioNet/CinC Challenge 2012]
    #[arg(long, value_name = "FILE")]
    pub model: Option<PathBuf>,
    /// The kind of patient [default: joint in `full`, else paper]
    #[arg(long, value_name = "KIND")]
    pub patient: Option<Kind>,
    /// Replay the stays in these folders or archives
    #[arg(long, value_delimiter = ',', value_name = "DATA,...")]
    pub records: Vec<PathBuf>,
    /// Play a suite in place of a patient: quick, a CSV file such as `adapta generate` writes, or
    /// search, which looks for failures for as long as --duration says
    #[arg(long, conflicts_with_all = ["patient", "records"])]
    pub suite: Option<String>,
    /// What the tester plays [default: patient when simulated, sensors when live]
    #[arg(long)]
    pub attach: Option<Attach>,
    /// The share of cases that must pass [default: 100]
    #[arg(long, value_name = "PERCENT")]
    pub min_pass_rate: Option<f64>,
    /// Such as 90, 10m or 2h; a bare number is seconds [default: 1h]
    #[arg(long, value_name = "TIME")]
    pub duration: Option<Time>,
    /// Decides the patient and a simulated BSN [default: 1]
    #[arg(long)]
    pub seed: Option<u64>,
    /// A YAML file of settings, laid over the scenario
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// A new or empty folder for the results [default: a new one in results/]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// A file of known findings that do not fail the session, such as an earlier accept.yaml
    #[arg(long, value_name = "FILE")]
    pub accept: Option<PathBuf>,
    /// Play the stimulus of these results again, and fail where an answer, a delay or a pace differs
    #[arg(long, value_name = "DIR")]
    pub against: Option<PathBuf>,
    /// Also judge by a file from `adapta oracle train`
    #[arg(long, value_name = "FILE")]
    pub oracle: Option<PathBuf>,
    /// Judge only the cases, and check no stage
    #[arg(long)]
    pub no_checks: bool,
    /// Write recording.mcap, as a live session always does
    #[arg(long)]
    pub record: bool,
    /// Do not write cases.csv
    #[arg(long)]
    pub no_cases: bool,
    /// Write each finding's scene as it was, and play nothing again to shrink it
    #[arg(long)]
    pub no_shrink: bool,
    /// Drive /clock as fast as the BSN keeps up
    #[arg(long)]
    pub use_sim_time: bool,
    /// ROS 2: the most that /clock moves at once. 1s is several times as fast, and sees nothing
    /// between the seconds [default: 100ms]
    #[arg(long, value_name = "TIME")]
    pub step: Option<Time>,
    /// ROS 1: the master [default: ROS_MASTER_URI, or else http://localhost:11311]
    #[arg(long, value_name = "URI")]
    pub master: Option<String>,
    /// Let made-up vitals reach other machines
    #[arg(long)]
    pub allow_remote: bool,
    /// How long to wait for a live BSN to appear [default: 30s]
    #[arg(long, value_name = "TIME")]
    pub wait: Option<Time>,
}

impl Options {
    pub fn layers(&self) -> Result<Layers> {
        self.layers_over(&Layers::default(), None)
    }

    /// `in_place_of_scenario` is YAML, and gives way to the scenario of a learned oracle.
    pub fn layers_over(&self, base: &Layers, in_place_of_scenario: Option<&str>) -> Result<Layers> {
        if let Some(results) = &self.against {
            let context = || format!("--against {}", results.display());
            return self.layers_against(base.clone(), results).with_context(context);
        }
        let trained = self
            .oracle
            .as_deref()
            .filter(|_| self.scenario.is_none())
            .map(Oracle::scenario_of)
            .transpose()?
            .flatten();
        let base = &self.base(base)?;
        let usual = if base.session().spec.is_sa_bsn() { "full" } else { "tour" };
        let scenario = self.scenario.as_deref().or(trained.as_deref()).unwrap_or(usual);
        let begin = |layers: Layers| match in_place_of_scenario.filter(|_| trained.is_none()) {
            Some(yaml) => layers.yaml(yaml),
            None => layers.scenario(scenario),
        };
        // Any layer may name the target, whose own settings go under them all.
        let named = || anyhow::Ok(self.pile(begin(base.clone())?)?.session().target);
        let begun = begin(base.clone().target(self.target.map_or_else(named, Ok)?)?)?;
        let mut layers = self.pile(begun.clone())?;

        let Session { faults, patient, .. } = layers.session();
        let has_faults = self.suite.is_some() || !faults.is_empty() || patient.probe.from.is_some();
        if let Some(ready) = begun.expecting_faults().filter(|_| has_faults) {
            layers = self.pile(ready?)?;
        }
        let is_shortened = layers.session().duration < begun.session().duration;
        if self.suite.is_none() && !is_shortened {
            layers = self.with_whole_probe(layers)?;
        } else if self.duration.is_some() {
            layers = layers.set(json!({ "test": { "thorough": false } }))?;
        }
        let layers = self.suite.iter().try_fold(layers, |it, name| self.add_suite(it, name))?;
        layers.session().check_playable()?;
        Ok(layers)
    }

    /// The settings of a finished session, whose findings are known, under the user's own.
    fn layers_against(&self, base: Layers, results: &Path) -> Result<Layers> {
        let mut layers = base.results(results)?;
        if let Some(named) = self.suite.as_ref().or(self.scenario.as_ref()) {
            let (named, played) = (Path::new(named).file_stem(), &layers.session().name);
            let is_same = named.is_some_and(|it| text::same(&it.to_string_lossy(), played));
            ensure!(is_same, "that session played `{played}`; leave out --suite and --scenario");
        }
        if let Some(target) = self.target {
            layers = layers.without_mutations()?.target(target)?;
        }
        let known =
            Some(results.join("accept.yaml")).filter(|it| self.accept.is_none() && it.exists());
        layers = self.pile(known.iter().try_fold(layers, |layers, file| layers.file(file))?)?;
        if self.duration.is_some() {
            layers = layers.set(json!({ "test": { "thorough": false } }))?;
        }
        layers.session().check_playable()?;
        Ok(layers)
    }

    /// The spec goes under all else, since rules and faults name its vitals.
    pub fn base(&self, base: &Layers) -> Result<Layers> {
        self.spec_setting()?.into_iter().try_fold(base.clone(), Layers::spec)
    }

    /// That of the option, or else of the last file that names one.
    fn spec_setting(&self) -> Result<Option<Value>> {
        if let Some(name) = &self.spec {
            return Layers::spec_named(name, Path::new("")).map(Some);
        }
        let scenario = self
            .scenario
            .as_deref()
            .filter(|it| !Layers::is_built_in(&it.to_lowercase()))
            .map(Path::new)
            .filter(|it| it.exists());
        let earlier =
            self.against.as_ref().map(|it| it.join("config.yaml")).filter(|it| it.exists());
        let named = self.config.as_deref().into_iter().chain(scenario).chain(earlier.as_deref());
        let named = named.map(Layers::spec_in);
        named.filter_map(Result::transpose).next().transpose()
    }

    /// A session that plays a whole probe has had its chance to exercise every requirement.
    fn with_whole_probe(&self, layers: Layers) -> Result<Layers> {
        let session = layers.session();
        let Some(start) = session.patient.probe.from.filter(|_| session.attach() != Attach::Listen)
        else {
            return Ok(layers);
        };
        if session.spec.is_sa_bsn() {
            let thorough = start < session.duration;
            return layers.set(json!({ "test": { "thorough": thorough } }));
        }
        let end = session.terms().probe(start)?.end;
        let duration = self.duration.unwrap_or(session.duration.max(end));
        layers.set(json!({ "duration": duration, "test": { "thorough": end <= duration } }))
    }

    /// The settings for one scenario of the study.
    pub fn of_study(&self, scenario: &str, checks: bool) -> Result<Layers> {
        let layers = Self { scenario: Some(scenario.into()), ..self.clone() }.layers()?;

        layers.set(json!({ "name": scenario, "checks": { "all": checks } }))
    }

    /// Lays the user's files and options over a scenario.
    pub fn pile(&self, scenario: Layers) -> Result<Layers> {
        let scenario_profile = scenario.session().profile.clone();
        let mut files = self.config.iter().chain(&self.accept);
        let layers = files.try_fold(scenario, |layers, file| layers.config(file))?;
        let chosen = !self.profile.is_empty() || layers.session().profile != scenario_profile;
        let layers = layers.set(self.as_layer()?)?;
        // The patient is someone else's, and a scenario's profile would be a guess.
        let unknown = layers.session().attach() == Attach::Listen && !chosen;
        if unknown { layers.set(json!({ "profile": [] })) } else { Ok(layers) }
    }

    fn add_suite(&self, layers: Layers, name: &str) -> Result<Layers> {
        let session = layers.session();
        let tour = match search::is_named(name) {
            true => search::itinerary(&session.spec, session.duration, session.seed)?,
            false => session.terms().named(name)?,
        };
        let mut layer = layers.session().layer_for(&tour)?;
        layer["name"] = json!(Path::new(name).file_stem().unwrap_or_default().to_string_lossy());
        layer["test"]["thorough"] =
            json!(suite::is_quick(name) && self.duration.is_none_or(|it| it >= tour.end));
        if let Some(duration) = self.duration {
            layer["duration"] = json!(duration);
            if duration < tour.end {
                tracing::warn!("{name} takes {}; only its first {duration} are played", tour.end);
            }
        }
        layers.set(layer)
    }

    fn as_layer(&self) -> Result<Value> {
        let profiles: Vec<_> = self.profile.iter().map(|name| name.trim()).collect();
        let absolute =
            |path: &PathBuf| std::path::absolute(path).map(|it| it.display().to_string());
        let records = self.records.iter().map(absolute).collect::<Result<Vec<_>, _>>()?;
        let records = Some(records).filter(|records| !records.is_empty());
        // JSON would turn NaN into null, which means that nothing was given.
        let as_number = |it: f64| if it.is_finite() { json!(it) } else { json!(it.to_string()) };
        let kind = self.patient.or(records.as_ref().map(|_| Kind::Replay));
        let spec = self.spec.as_ref().map(|name| Layers::spec_named(name, Path::new("")));
        let namespaces: Vec<_> = self.namespace.iter().map(|name| name.trim()).collect();
        let mut given = json!({
            "spec": spec.transpose()?,
            "target": self.target,
            "baseline": self.baseline.then_some(true),
            "profile": (!profiles.is_empty()).then_some(profiles),
            "model": self.model.as_ref().map(absolute).transpose()?,
            "patient": { "kind": kind, "records": records },
            "oracle": self.oracle.as_ref().map(absolute).transpose()?,
            "against": self.against.as_ref().map(absolute).transpose()?,
            "attach": self.attach,
            "min_pass_rate": self.min_pass_rate.map(as_number),
            "duration": self.duration,
            "seed": self.seed,
            "checks": { "all": self.no_checks.then_some(false) },
            "link": {
                "namespace": (!namespaces.is_empty()).then_some(namespaces),
                "use_sim_time": self.use_sim_time.then_some(true),
                "allow_remote": self.allow_remote.then_some(true),
                "wait": self.wait,
                "step": self.step,
                "master": self.master,
            },
        });
        remove_nulls(&mut given);
        Ok(given)
    }
}
