//! Makes a failing session smaller, one setting at a time.

use serde_json::{Value, json};

/// What says which finding this is and where it was seen, and a script, whose place a random
/// patient would take.
const KEPT: [&str; 9] =
    ["format", "finding", "target", "attach", "duration", "patient", "kind", "script", "hold"];

/// Leaves out what is not needed, then rounds the values. `attempt` returns a candidate that still
/// fails, which it may have shortened.
pub fn shrink(mut best: Value, mut attempt: impl FnMut(Value) -> Option<Value>) -> Value {
    let mut adopt =
        |best: &mut Value, candidate| attempt(candidate).map(|smaller| *best = smaller).is_some();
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
        let keys: Vec<_> = match best.pointer(&place) {
            Some(Value::Object(map)) => map.keys().cloned().collect(),
            Some(Value::Array(items)) => {
                (0..items.len()).rev().map(|position| position.to_string()).collect()
            }
            _ => continue,
        };
        for key in keys.iter().filter(|key| !KEPT.contains(&key.as_str())) {
            let mut candidate = best.clone();
            match candidate.pointer_mut(&place) {
                Some(Value::Object(map)) => drop(map.shift_remove(key)),
                Some(Value::Array(items)) => {
                    drop(key.parse().map(|position| items.remove(position)))
                }
                _ => {}
            }
            adopt(&mut best, candidate);
        }
        let escaped =
            |key: &String| format!("{place}/{}", key.replace('~', "~0").replace('/', "~1"));
        let children: Vec<_> = match best.pointer(&place) {
            // A rule or a fault is kept whole or not at all.
            Some(Value::Array(_)) if !place.ends_with("/script") => continue,
            Some(Value::Array(items)) => {
                (0..items.len()).map(|position| format!("{place}/{position}")).collect()
            }
            Some(Value::Object(map)) => map.keys().map(escaped).collect(),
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
            if adopt(&mut best, candidate) {
                break;
            }
        }
    }
    best
}
