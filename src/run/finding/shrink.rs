//! Makes a failing session smaller, one setting at a time.

use std::ops::ControlFlow;

use serde_json::{Value, json};

/// What says which finding this is and where it was seen, and a script, whose place a random
/// patient would take.
const KEPT: [&str; 9] =
    ["format", "finding", "target", "attach", "duration", "patient", "kind", "script", "hold"];
/// What says what the BSN is and how it is reached, which is no part of the scene.
const WIRING: [&str; 3] = ["spec", "link", "wire"];

/// What an attempt gives: a candidate that still fails, which it may have shortened, or else
/// nothing. It breaks when there is no time for more.
pub type Attempt = ControlFlow<(), Option<Value>>;

/// Leaves out what is not needed, then rounds the values.
pub fn shrink(mut best: Value, mut attempt: impl FnMut(Value) -> Attempt) -> Value {
    _ = improve(&mut best, |best, candidate| {
        attempt(candidate).map_continue(|smaller| smaller.map(|it| *best = it).is_some())
    });
    best
}

fn improve(
    best: &mut Value,
    mut adopt: impl FnMut(&mut Value, Value) -> ControlFlow<(), bool>,
) -> ControlFlow<()> {
    // Breadth first, so that a whole section goes in one attempt. Places are JSON pointers.
    let mut places = std::collections::VecDeque::from([String::new()]);
    let mut passes = 1;
    let mut values = Vec::new();
    // What one pass empties or makes needless, a second removes.
    while let Some(place) =
        places.pop_front().or_else(|| (std::mem::take(&mut passes) > 0).then(String::new))
    {
        if place.is_empty() {
            values.clear();
        }
        let edited = |best: &Value, edit: &dyn Fn(&mut Value)| {
            let mut candidate = best.clone();
            candidate.pointer_mut(&place).into_iter().for_each(edit);
            candidate
        };
        let keys = best.pointer(&place).and_then(Value::as_object).into_iter().flatten();
        for key in keys.map(|(key, _)| key.clone()).collect::<Vec<_>>() {
            if !KEPT.contains(&key.as_str()) && !WIRING.contains(&key.as_str()) {
                let remove =
                    |it: &mut Value| drop(it.as_object_mut().map(|it| it.shift_remove(&key)));
                adopt(best, edited(best, &remove))?;
            }
        }
        // Halves, then quarters, and so on, since a list can be long.
        let length =
            |best: &Value| best.pointer(&place).and_then(Value::as_array).map_or(0, Vec::len);
        let mut chunk = length(best).next_power_of_two();
        while chunk > 0 {
            for start in (0..length(best)).step_by(chunk).rev() {
                let remove = |it: &mut Value| {
                    drop(it.as_array_mut().map(|it| it.drain(start..it.len().min(start + chunk))))
                };
                adopt(best, edited(best, &remove))?;
            }
            chunk /= 2;
        }
        let escaped =
            |key: &String| format!("{place}/{}", key.replace('~', "~0").replace('/', "~1"));
        let children: Vec<_> = match best.pointer(&place) {
            // A rule, a fault or a property is kept whole or not at all.
            Some(Value::Array(_)) if !place.ends_with("/script") => continue,
            Some(Value::Object(_)) if place.ends_with("/properties") => continue,
            Some(Value::Array(items)) => {
                (0..items.len()).map(|position| format!("{place}/{position}")).collect()
            }
            Some(Value::Object(map)) => {
                map.keys().filter(|it| !WIRING.contains(&it.as_str())).map(escaped).collect()
            }
            _ => continue,
        };
        if place.ends_with("/values") { values.extend(children) } else { places.extend(children) }
    }
    for place in values {
        let Some(value) = best.pointer(&place).and_then(Value::as_f64) else { continue };
        for decimals in -1..=4 {
            let rounded = format!(
                "{:.*}",
                decimals.max(0) as usize,
                if decimals < 0 { (value / 10.0).round() * 10.0 } else { value }
            );
            let mut candidate = best.clone();
            candidate
                .pointer_mut(&place)
                .into_iter()
                .for_each(|it| *it = rounded.parse().unwrap_or(json!(value)));
            if adopt(best, candidate)? {
                break;
            }
        }
    }
    ControlFlow::Continue(())
}
