//! The short suite to run on every change.

use anyhow::Result;

use super::{Factors, Terms, Variety, rules};
use crate::{
    core::{Fault, Seed, Time},
    stimulus::{patient::Itinerary, tour::Tour},
};

const PAIR_HOLD: Time = Time::from_secs(3);
const HUB_OUTAGE: Time = Time::from_secs(5);
/// Long enough for the slowest sensor to fill the hub's inbox and its queue.
const HUB_DOWN: Time = Time::from_secs(25);

/// The tour of the spec.
pub fn itinerary(terms: &Terms) -> Result<Itinerary> {
    if terms.spec.is_sa_bsn() {
        return of_sa_bsn(terms);
    }
    let (spec, factors) = (terms.spec, Factors::new(terms, Variety::default())?);
    let mut tour = Tour::of(spec);
    let pairs = rules::t_way(&factors, 2.min(spec.vitals.len()), true, Seed(1))?;
    pairs.add_to(&mut tour, spec, spec.settling());
    tour.add(spec.settling(), []);
    Ok(tour)
}

/// The probe, with every pair of states in place of one of its sweeps, and a hub that fails.
fn of_sa_bsn(terms: &Terms) -> Result<Itinerary> {
    let probe = &terms.probe;
    let (hold, mut tour) = (probe.hold, Itinerary::default());
    probe.arrivals(&mut tour);
    probe.sweep(&mut tour);
    probe.extremes(&mut tour);
    probe.even_risks(&mut tour);
    let factors = Factors::new(terms, Variety::default())?;
    rules::pairs(&factors, Seed(1))?.add_to(&mut tour, terms.spec, PAIR_HOLD);
    probe.sweep(&mut tour);
    probe.failures(&mut tour);
    for (name, _) in terms.spec.vitals.iter().filter(|(_, it)| it.enabled) {
        tour.fail(Fault::CallFails, Some(name), Time::ZERO, hold);
    }
    tour.fail(Fault::Drained, None, Time::ZERO, HUB_OUTAGE);
    tour.fail(Fault::Dead, None, HUB_OUTAGE + hold, HUB_DOWN);
    tour.add(HUB_OUTAGE + HUB_DOWN + hold * 3, []);
    Ok(tour)
}
