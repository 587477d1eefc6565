//! From the sensors' risks to the patient's status, 0 to 100.

/// The vitals of the real hub's slots, in the order in which [`real`] takes their risks.
pub const SLOTS: [&str; 6] =
    ["temperature", "heart-rate", "oxygen", "systolic", "diastolic", "glucose"];

/// The real SA-BSN's fusion, to the bit: a mean in which each risk weighs by how far it lies
/// above the smallest. The order of the operations matters.
#[inline(always)]
pub fn real(risks: [f64; 6]) -> f64 {
    let valid = |risk: &f64| *risk > -1.0;
    let [temperature, heart, oxygen, systolic, diastolic, glucose] = risks;
    // Nearly every call has six valid risks, and a known number of terms makes that case fast.
    if risks.iter().fold(true, |all, &risk| all & (risk >= 0.0)) {
        return above_smallest(
            [temperature, heart, oxygen, (systolic + diastolic) / 2.0, glucose].into_iter(),
            6,
        );
    }
    let pressure: f64 = [systolic, diastolic].into_iter().filter(valid).sum();
    let pressure = if pressure < 0.0 { -1.0 } else { pressure / 2.0 };
    match risks.into_iter().filter(valid).count() {
        0 => -1.0,
        count => above_smallest(
            [temperature, heart, oxygen, pressure, glucose].into_iter().filter(valid),
            count,
        ),
    }
}

#[inline]
fn above_smallest(terms: impl Iterator<Item = f64> + Clone, count: usize) -> f64 {
    let mean = terms.clone().fold(0.0, |sum, term| sum + term) / count as f64;
    let deviations = terms.clone().map(|term| term - mean);
    let lowest = deviations.clone().fold(1000.0, |least, it| if it < least { it } else { least });
    let highest = deviations.fold(-1.0, |most, it| if it > most { it } else { most });
    let (sum, weights) = terms.fold((0.0, 0.0), |(sum, weights), term| {
        let weight = (term - mean - lowest) / (highest - lowest);
        (sum + term * weight, weights + weight)
    });
    if highest - lowest > 0.0 { sum / weights } else { mean }
}

/// A fusion of `(risk, weight)` pairs that never hides a high risk and never falls as a risk rises.
///
/// A high risk is the status. Below that, the status grows with the weighted share of the sensors
/// whose risk is elevated.
pub fn correct(inputs: impl Iterator<Item = (f64, f64)>) -> f64 {
    const ELEVATED: f64 = 20.0;
    const HIGH: f64 = 65.0;
    let (mut worst, mut burden, mut count) = (0.0_f64, 0.0, 0.0_f64);
    for (risk, weight) in inputs {
        worst = worst.max(risk);
        count += 1.0;
        if risk > ELEVATED {
            burden += weight * (0.8 + 0.2 * (risk - ELEVATED) / (HIGH - ELEVATED));
        }
    }
    if worst > HIGH || worst <= ELEVATED {
        return worst;
    }
    // A lone sensor is not the whole patient.
    (ELEVATED + 40.0 * burden / count.max(2.0)).min(HIGH)
}
