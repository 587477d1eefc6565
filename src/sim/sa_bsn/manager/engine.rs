use super::{Defects, RuntimeModel, as_sent};

pub const EVEN_PRIORITY: i32 = 50;
const TICKS_BETWEEN_RESETS: u64 = 10;
/// The planner's step, as a share of the error.
const GAIN: f64 = 0.01;
/// An error this small would take the planner too many steps, and needs no plan.
const LEAST_ERROR: f64 = 1e-3;

/// The analyse stage: finds the system's reliability, and whether to plan.
pub fn analyse(model: &mut RuntimeModel, defects: Defects) {
    let (hub, reset) = (model.sensors.len(), model.ticks.is_multiple_of(TICKS_BETWEEN_RESETS));
    let mut reliability = 1.0;
    for (position, part) in model.parts_mut().enumerate() {
        if reset {
            part.priority = EVEN_PRIORITY;
        }
        let lasting = defects.lasting_exclusion && position != hub;
        part.excluded = part.on == Some(false) || part.excluded && lasting;
        reliability *= match part.on {
            Some(true) => part.reliability.unwrap_or(1.0),
            Some(false) if position != hub => 1.0,
            _ => 0.0,
        };
    }
    let off_target = (model.set_point - reliability).abs() > model.band * model.set_point;
    (model.reliability, model.replan) =
        (reliability, off_target && model.since_planning >= model.period);
}

/// The plan stage: searches for targets whose product is near the set-point.
pub fn plan(model: &mut RuntimeModel) {
    if !model.replan || (model.set_point - model.reliability).abs() < LEAST_ERROR {
        return;
    }
    let mut order: Vec<_> = model.parts().enumerate().filter(|(_, part)| !part.excluded).collect();
    order.sort_by_key(|(_, part)| part.priority);
    let order: Vec<_> = order.into_iter().map(|(position, _)| position).collect();
    let near = |targets: &Vec<f64>| {
        (targets.iter().product::<f64>() - model.set_point).abs() < model.band * model.set_point
    };
    let found = order.iter().map(|&first| candidate(model, first, &order)).find(near);
    for (part, target) in model.parts_mut().zip(found.into_iter().flatten()) {
        part.planned = Some(as_sent(target));
    }
}

/// Starts every target far on the wrong side, then walks one after another to the set-point.
fn candidate(model: &RuntimeModel, first: usize, order: &[usize]) -> Vec<f64> {
    let error = model.set_point - model.reliability;
    let start =
        if error > 0.0 { model.reliability / 2.0 } else { (1.5 * model.reliability).min(1.0) };
    let mut targets: Vec<_> =
        model.parts().map(|part| if part.excluded { 1.0 } else { start }).collect();
    let (step, side) = (GAIN * error, error.signum());
    for &part in std::iter::once(&first).chain(order.iter().filter(|&&part| part != first)) {
        let mut target = std::mem::replace(&mut targets[part], 1.0);
        let others: f64 = targets.iter().product();
        let allowed =
            |next: f64| next > 0.0 && next < 1.0 && side * (model.set_point - others * next) > 0.0;
        while others > 0.0 && allowed(target + step) {
            target += step;
        }
        targets[part] = target;
    }
    targets
}
