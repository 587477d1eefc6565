//! The mutants of a correct BSN. Their operators and sizes are fixed, so that no score can be
//! raised by choosing easy ones.

use serde::Serialize;
use strum::VariantArray;

use crate::{
    config::Session,
    core::{Fault, Scheduled, Time},
    spec::sa_bsn::{Level, Vitals},
};

const MINUTE: Time = Time::from_secs(60);
const DELAYS: [Time; 2] = [Time::from_secs(5), Time::from_secs(30)];

#[derive(Clone, Debug, Serialize)]
pub struct Mutant {
    pub operator: &'static str,
    pub name: String,
    pub mutation: Mutation,
}

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Mutation {
    /// As `bsn.mutations` takes it.
    Fault(Scheduled),
    /// As `bsn.spec` takes it.
    Spec(serde_json::Value),
}

impl Mutation {
    pub fn apply(&self, session: &mut Session) {
        match self {
            Self::Fault(fault) => session.bsn.mutations.push(fault.clone()),
            Self::Spec(changes) => session.bsn.spec = Some(changes.clone()),
        }
    }
}

pub fn mutants(session: &Session) -> Vec<Mutant> {
    if session.spec.is_sa_bsn() {
        of_sa_bsn(&session.vitals)
    } else {
        super::edits::mutants(&session.spec)
    }
}

fn of_sa_bsn(vitals: &Vitals) -> Vec<Mutant> {
    let mut all = Vec::new();
    let mut add = |operator, sensor: Option<&String>, detail: String, fault, from, until| {
        let name = format!("{operator}: {}{detail}", sensor.map_or("hub", String::as_str));
        all.push(Mutant {
            operator,
            name,
            mutation: Mutation::Fault(Scheduled { fault, sensor: sensor.cloned(), from, until }),
        });
    };
    for (position, (name, vital)) in
        vitals.iter().enumerate().filter(|(_, (_, vital))| vital.enabled)
    {
        let mut add_from =
            |from, operator, detail, fault| add(operator, Some(name), detail, fault, from, None);
        add_from(MINUTE, "freeze", String::new(), Fault::Stuck);
        let mut add = |operator, detail, fault| add_from(Time::ZERO, operator, detail, fault);
        for ((_, below), (state, above)) in vital.ranges.iter().zip(vital.ranges.iter().skip(1)) {
            for share in [-0.2, -0.02, 0.02, 0.2] {
                let by = share * below.width().min(above.width());
                add(
                    "move an edge",
                    format!(" {} by {by:+.2}", above.min),
                    Fault::MoveEdge(state, by),
                );
            }
        }
        for (state, _) in vital.ranges.iter() {
            add("reverse a risk", format!(" {state}"), Fault::Reverse(state));
        }
        for factor in [0.0, 0.5, 1.5] {
            add("scale in fusion", format!(" by {factor}"), Fault::Scale(factor));
        }
        for percent in [-10.0, -2.0, 2.0, 10.0] {
            add("bias", format!(" by {percent:+} %"), Fault::Biased(percent / 100.0));
        }
        for (places, (other, _)) in
            vitals.iter().skip(position).enumerate().skip(1).filter(|(_, (_, it))| it.enabled)
        {
            add("swap channels", format!(" and {other}"), Fault::Swap(places));
        }
        for delay in DELAYS {
            add("delay readings", format!(" by {delay}"), Fault::Delay(delay));
        }
        add("drop half", String::new(), Fault::Drop(0.5));
        add("fuse while off", String::new(), Fault::StillFused);
        add("no event", String::new(), Fault::Unannounced);
    }
    for &level in Level::VARIANTS {
        for by in [-15.0, -5.0, 5.0, 15.0] {
            add(
                "move a threshold",
                None,
                format!(", top of {level} by {by:+}"),
                Fault::MoveThreshold(level, by),
                Time::ZERO,
                None,
            );
        }
    }
    for time in DELAYS {
        add("delay outcomes", None, format!(" by {time}"), Fault::Delay(time), Time::ZERO, None);
        add("stall", None, format!(" for {time}"), Fault::Dead, MINUTE, Some(MINUTE + time));
    }
    all
}
