use super::{Defects, Part, RuntimeModel, as_sent};

const LONGEST_STREAK: i32 = 5;

/// The execute stage: commands a new rate for each part that is off its target.
pub fn execute(model: &mut RuntimeModel, defects: Defects) {
    let (gain, band) = (model.gain, model.band);
    for part in model.parts_mut() {
        part.command = steer(part, gain, band, defects).map(as_sent);
        // The real enactor reads its messages after this pass, so they count from the next.
        if let Some(rate) = part.announced_rate.take() {
            (part.rate, part.streak) = (rate, 0);
        }
        part.target = part.planned.unwrap_or(part.target);
    }
}

fn steer(part: &mut Part, gain: f64, band: f64, defects: Defects) -> Option<f64> {
    let (error, band) = (part.target - part.reliability?, band * part.target);
    let resting = if defects.restless_enactor { error == band } else { error.abs() <= band };

    // A long streak raises an exception, which moves the part in the planner's order.
    let direction = if resting { -1 } else { 1 };
    part.streak = if part.streak * direction < 0 { 0 } else { part.streak + direction };
    if part.streak.abs() == LONGEST_STREAK {
        (part.priority, part.streak) = ((part.priority + direction).clamp(0, 100), 0);
    }

    // A step past a limit is skipped, not clamped.
    let rate = part.rate + gain * error;
    let allowed = (part.min_rate..=part.max_rate).contains(&rate);
    (!resting && part.rate > 0.0 && allowed).then(|| {
        part.rate = rate;
        rate
    })
}
