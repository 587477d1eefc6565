use super::{Defects, Model, Part, as_sent};

/// Hz for each unit of error.
const GAIN: f64 = 1.5;
/// As a share of the target.
const DEAD_BAND: f64 = 0.02;
const LONGEST_STREAK: i32 = 5;

/// The execute stage: commands a new rate for each part that is off its target.
pub fn execute(model: &mut Model, defects: Defects, mut command: impl FnMut(usize, f64)) {
    let plan = model.plan.take();
    for (position, part) in model.parts.iter_mut().enumerate() {
        if let Some(rate) = steer(part, defects) {
            command(position, as_sent(rate));
        }
        // The real enactor reads its messages after this pass, so they count from the next.
        if let Some(rate) = part.announced_rate.take() {
            (part.rate, part.streak) = (rate, 0);
        }
        if let Some(targets) = &plan {
            part.target = targets[position];
        }
    }
}

fn steer(part: &mut Part, defects: Defects) -> Option<f64> {
    let (error, band) = (part.target - part.reliability?, DEAD_BAND * part.target);
    let resting = if defects.restless_enactor { error == band } else { error.abs() <= band };

    // A long streak raises an exception, which moves the part in the planner's order.
    let direction = if resting { -1 } else { 1 };
    part.streak = if part.streak * direction < 0 { 0 } else { part.streak + direction };
    if part.streak.abs() == LONGEST_STREAK {
        (part.priority, part.streak) = ((part.priority + direction).clamp(0, 100), 0);
    }

    // A step past a limit is skipped, not clamped.
    let rate = part.rate + GAIN * error;
    let allowed = (part.min_rate..=part.max_rate).contains(&rate);
    (!resting && part.rate > 0.0 && allowed).then(|| {
        part.rate = rate;
        rate
    })
}
