//! Searches for a configuration inside the corridor. It shares nothing with any planner.

use super::{Corridor, view::ObservedModel};
use crate::core::{Component, Time};

/// A target for each part that works, or none if no valid configuration is left.
pub fn solve(corridor: &Corridor, view: &ObservedModel, now: Time) -> Option<Vec<f64>> {
    let (mut ceilings, mut unwatched) = (Vec::new(), 0);
    for part in view.parts.iter().filter(|part| part.enabled) {
        let (good, bad) = part.count(now - view.window, now);
        let charged = part.battery.is_none_or(|it| corridor.battery.contains(it));
        let fastest = corridor.rates(part.component).max * view.window.secs();
        match (part.on != Some(false) && charged, good > 0.0) {
            // Noise spoils so many cycles a second at any rate, and a faster part outruns it.
            (true, true) => ceilings.push((1.0 - bad / fastest).max(good / (good + bad))),
            _ if part.component == Component::Hub => return None,
            (true, false) if bad > 0.0 => return None,
            _ => unwatched += 1,
        }
    }
    (unwatched <= corridor.unwatched).then(|| bisect(corridor, &ceilings))?
}

/// Lowers every target by the same share of the best that its part can attain. Their product
/// falls steadily from the best to 0, so this finds the band if any targets do.
fn bisect(corridor: &Corridor, ceilings: &[f64]) -> Option<Vec<f64>> {
    let (mut too_low, mut too_high, mut share) = (0.0_f64, 1.0, 1.0);
    for _ in 0..f64::MANTISSA_DIGITS {
        let targets: Vec<_> = ceilings.iter().map(|ceiling| ceiling * share).collect();
        match targets.iter().product() {
            product if corridor.reliability.contains(product) => return Some(targets),
            product if product < corridor.reliability.min => too_low = share,
            _ => too_high = share,
        }
        share = too_low.midpoint(too_high);
    }
    None
}
