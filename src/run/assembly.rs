//! Makes the parts that a session's document describes.

use std::{rc::Rc, sync::Arc};

use anyhow::{Context, Result, bail, ensure};

use crate::{
    adapt::{Action, Adapter},
    config::{Attach, Session},
    core::{Schedule, Seed, SensorSet, Time},
    judge::{
        Judge,
        checks::{Census, Check, StageJudge, Tolerances, Translator},
        corridor::LoopJudge,
        requirements::Requirements,
        versions::{Timing, Trace, Versions},
    },
    records::{self, Model, Records},
    sim::{
        ReferenceHub,
        sa_bsn::{self, Parts, Variant, fusion},
    },
    stimulus::patient::{self, Episode, Kind, Origin, Patient, Row, Script, Steering},
    text,
};

/// Twice those in which the SA-BSN's sensors recharge.
const RECHARGE_CYCLES: f64 = 200.0;

/// By which a live hub's answer may move between two equal sessions, besides its timer's phase.
const SIMULATED_JITTER: Time = Time::from_millis(250);
const WALL_JITTER: Time = Time::from_millis(500);

pub fn model(session: &Session) -> Result<Model> {
    Model::load(session.model.as_deref())
}

/// That of the first bed.
pub fn patient(session: &Session, model: &Model) -> Result<Patient> {
    Ok(patients(session, model)?.remove(0))
}

/// One for each bed, with the scripts and the faults that go with it.
pub fn patients(session: &Session, model: &Model) -> Result<Vec<Patient>> {
    let (mut scripts, mut faults) = (Vec::new(), session.faults.clone());
    let script = |rows: &[Row], start, repeats| {
        Script::new(rows, &session.spec, &session.vitals, start, repeats)
    };
    if session.attach() != Attach::Listen {
        if session.patient.kind == Kind::Script {
            scripts.push(script(&session.patient.script, Time::ZERO, true)?);
        }
        if let Some(start) = session.patient.probe.from {
            let probe = session.terms().probe(start)?;
            scripts.push(script(&probe.rows, start, false)?);
            faults.extend(probe.faults);
        }
    }
    let faults =
        Schedule::new(faults.iter().filter(|fault| session.can_inject(fault)), &session.vitals)?;
    let mut actions = session.rules.iter().flat_map(|rule| &rule.r#do);
    let steers = !session.baseline && actions.any(|it| matches!(it, Action::Steer));
    let steering =
        steers.then(|| Steering::new(&session.spec, &session.vitals, session.terms().hold()));
    let beds = (0..session.beds()).map(|bed| {
        let seed = if bed == 0 { session.seed } else { session.seed.numbered(bed as u64) };
        let scripts = scripts.iter().map(|it| it.clone().for_bed(bed, session.beds())).collect();
        Ok(natural_patient(session, model, seed)?.with(scripts, faults.clone(), steering.clone()))
    });
    beds.collect()
}

/// One for each bed.
pub fn reference_hubs(session: &Session) -> Result<Vec<ReferenceHub>> {
    let (spec, mutations) =
        (session.hub_spec()?, Schedule::new(&session.bsn.mutations, &session.vitals)?);
    let hub = |bed| {
        ReferenceHub::new(
            &spec,
            &session.profiles,
            mutations.clone(),
            session.seed.named("hub").numbered(bed),
        )
    };
    Ok((0..session.beds() as u64).map(hub).collect())
}

fn natural_patient(session: &Session, model: &Model, seed: Seed) -> Result<Patient> {
    let share = session.profile_every();
    let episodes = session.profile.iter().zip(0..).map(|(name, earlier)| {
        let index = session.profile_index(name)?;
        let like = session.profiles[index]
            .like
            .as_ref()
            .map(|like| session.profile_index(like))
            .transpose()?;
        let (name, profile) =
            session.profiles.get_index(like.unwrap_or(index)).context("no such profile")?;
        Ok(Episode { start: share * earlier, index, name, profile })
    });
    let episodes = episodes.collect::<Result<Vec<_>>>()?;
    let patient = |origin| Patient::new(origin, &session.vitals, &episodes, seed.named("patient"));
    let patient::Settings { kind, records, hour, .. } = &session.patient;
    if session.attach() == Attach::Listen || *kind == Kind::Script {
        return patient(Origin::Elsewhere);
    }
    if *kind == Kind::Replay {
        ensure!(!records.is_empty(), "a replayed patient needs --records");
        let stays = records::stays(&Records::find(records)?, session.field_rules())?;
        let stays: Vec<_> = stays.into_iter().map(Rc::new).collect();
        return patient(Origin::Stays(&stays, *hour));
    }
    patient(Origin::Model(model, *kind)).with_context(|| match &session.model {
        Some(path) => path.display().to_string(),
        None => "the built-in model does not fit; make one with `adapta learn`".into(),
    })
}

pub fn bsn(session: &Session, parts: Parts) -> Result<sa_bsn::Bsn> {
    if let Parts::Whole(variant) | Parts::Hub(variant) | Parts::SensorsAndHub(variant) = parts
        && variant != Variant::Fixed
        && let Some(name) =
            session.vitals.keys().find(|name| !fusion::SLOTS.contains(&name.as_str()))
    {
        bail!("vitals.{name}: the SA-BSN has no such sensor; sim:fixed takes any");
    }
    sa_bsn::Bsn::new(session.blueprint(), parts)
}

pub fn adapter(session: &Session) -> Adapter {
    let rules = if session.baseline { &[][..] } else { &session.rules };
    Adapter::new(
        rules,
        session.test.setup(),
        &session.spec,
        session.test.silence,
        SensorSet::enabled(&session.vitals),
        &session.profiles,
    )
}

pub fn judge(session: &Session, settle: Time) -> Judge {
    let own_sensors = session.attach() == Attach::Sensors;
    let is_sa_bsn = session.spec.is_sa_bsn();
    let expects = (0..session.spec.requirements.len()).any(|it| session.spec.is_expectation(it));
    let has_stages =
        is_sa_bsn && (session.checks.any_of_stages() || session.finding.is_some() || expects);
    let stage_judge = has_stages.then(|| {
        let slowest = Time::from_secs_f64(RECHARGE_CYCLES / session.bsn.sensor_rate);
        let tolerances = session.checks.tolerances;
        let tolerances = Tolerances { recharge: tolerances.recharge.max(slowest), ..tolerances };
        StageJudge::new(tolerances, session.test.silence, &session.vitals, own_sensors)
    });
    let mut judge =
        Judge::new(&session.test, &session.oracles, &session.vitals, settle, stage_judge);
    if has_stages || !is_sa_bsn {
        let translator = is_sa_bsn
            .then(|| Translator::new(&session.vitals, &session.profiles, own_sensors, settle));
        let slack = if is_sa_bsn { settle } else { session.link.skew };
        judge.require(
            Requirements::new(&session.spec, &session.link.namespace, session.test.setup(), slack),
            translator,
        );
    }
    judge.log.census = session.knows_scenes().then(|| census(session));
    judge.versions = session.earlier.clone().map(|(earlier, was_simulated)| {
        let present = Trace::new(&session.spec, session.beds(), session.duration);
        Box::new(versions(session, (earlier, was_simulated), present))
    });
    judge.is_ensemble = session.finding.as_ref().is_some_and(|it| it.is_check(Check::Ensemble));
    judge.loop_judge = session.mape.watch.map(|_| {
        let (rules, rates) = (
            (session.mape.corridor, &session.mape.properties),
            [session.bsn.sensor_rate, session.bsn.hub_rate],
        );
        Box::new(LoopJudge::new(
            rules,
            rates,
            session.test.silence,
            &session.vitals,
            &session.profiles,
        ))
    });
    judge
}

pub fn census(session: &Session) -> Box<Census> {
    let (vitals, rows) = (&session.spec.vitals, session.scripted_rows());
    let values = rows.iter().flat_map(|row| &row.values);
    let values = values.filter_map(|(name, &value)| Some((text::position(vitals, name)?, value)));
    Box::new(Census::new(&Vec::from_iter(vitals.values().map(|it| it.normal)), values))
}

/// A session's answers beside those of an earlier one, whose BSN may have been simulated.
pub fn versions(session: &Session, earlier: (Arc<Trace>, bool), present: Trace) -> Versions {
    let (earlier, was_simulated) = earlier;
    let timing = match session.against_slack {
        Some(slack) => Timing::Within(slack),
        None if was_simulated && session.target.is_simulated() => Timing::Exact,
        None if session.link.use_sim_time => Timing::Timer(SIMULATED_JITTER),
        None => Timing::Timer(WALL_JITTER),
    };
    let has_own_sensors = session.attach() == Attach::Sensors;
    let (spec, beds) = (session.spec.clone(), session.link.namespace.clone());
    Versions { spec, earlier, present, beds, timing, has_own_sensors }
}
