use super::{Defects, Model, as_sent};

pub const EVEN_PRIORITY: i32 = 50;
const TICKS_BETWEEN_PLANS: u64 = 50;
const TICKS_BETWEEN_RESETS: u64 = 10;
/// As a share of the set-point.
const TOLERANCE: f64 = 0.02;
/// The planner's step, as a share of the error.
const GAIN: f64 = 0.01;

/// The analyse stage: finds the system's reliability, and whether to plan.
pub fn analyse(model: &mut Model, defects: Defects) {
    model.ticks += 1;
    model.ticks_since_planning += 1;
    model.reliability = 1.0;
    let hub = model.parts.len() - 1;
    for (position, part) in model.parts.iter_mut().enumerate() {
        if model.ticks.is_multiple_of(TICKS_BETWEEN_RESETS) {
            part.priority = EVEN_PRIORITY;
        }
        let lasting = defects.lasting_exclusion && position != hub;
        part.excluded = part.on == Some(false) || part.excluded && lasting;
        model.reliability *= match part.on {
            Some(true) => part.reliability.unwrap_or(1.0),
            Some(false) if position != hub => 1.0,
            _ => 0.0,
        };
    }
    let off_target = (model.set_point - model.reliability).abs() > TOLERANCE * model.set_point;
    model.replan = off_target && model.ticks_since_planning >= TICKS_BETWEEN_PLANS;
}

/// The plan stage: searches for targets whose product is near the set-point.
pub fn plan(model: &mut Model) {
    if !model.replan {
        return;
    }
    model.ticks_since_planning = 0;
    let mut order: Vec<_> =
        (0..model.parts.len()).filter(|&at| !model.parts[at].excluded).collect();
    order.sort_by_key(|&part| model.parts[part].priority);
    let near = |targets: &Vec<f64>| {
        (targets.iter().product::<f64>() - model.set_point).abs() < TOLERANCE * model.set_point
    };
    let found = order.iter().map(|&first| candidate(model, first, &order)).find(near);
    model.plan = found.map(|targets| targets.into_iter().map(as_sent).collect());
}

/// Starts every target far on the wrong side, then walks one after another to the set-point.
fn candidate(model: &Model, first: usize, order: &[usize]) -> Vec<f64> {
    let error = model.set_point - model.reliability;
    let start =
        if error > 0.0 { model.reliability / 2.0 } else { (1.5 * model.reliability).min(1.0) };
    let mut targets: Vec<_> =
        model.parts.iter().map(|part| if part.excluded { 1.0 } else { start }).collect();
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
