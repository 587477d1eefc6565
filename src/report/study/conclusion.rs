//! What a study shows, in words.

use serde::Serialize;

use crate::{
    campaign::study::{Comparison, Results},
    text::{count, counted},
};

/// The p below which a difference counts as shown.
const SIGNIFICANT: f64 = 0.05;

#[derive(Serialize)]
pub struct Conclusion {
    pub headline: String,
    /// A sentence for each.
    pub scenarios: Vec<String>,
}

impl Conclusion {
    pub fn new(results: &Results) -> Self {
        let told = results.scenarios.iter().map(|(name, it)| {
            let (finds_more, sentence) = tell(it);
            (finds_more, format!("In {name}, {sentence}."))
        });
        let (finds_more, scenarios): (Vec<_>, Vec<_>) = told.unzip();
        let all = counted(scenarios.len() as u64, "scenario");
        let headline = match finds_more.iter().filter(|&&it| it).count() {
            0 => format!("The study does not show that adapting finds more in {}", results.target),
            some => {
                format!("Adapting finds more failures of {} in {some} of {all}", results.target)
            }
        };
        Self { headline, scenarios }
    }
}

/// Also returns whether adapting is shown to find more.
fn tell(Comparison { baseline, adaptive, test, .. }: &Comparison) -> (bool, String) {
    let [Some(without), Some(with)] = [baseline, adaptive].map(|it| it.ptcr.description.as_ref())
    else {
        return (false, "an arm judged no case, so nothing can be compared".into());
    };
    let rates = format!(
        "{:.2} % of the cases pass without adapting and {:.2} % with it",
        without.mean, with.mean
    );
    let Some(test) = test.as_ref().filter(|it| it.p < SIGNIFICANT) else {
        let runs = counted(baseline.ptcr.runs.len().min(adaptive.ptcr.runs.len()) as u64, "run");
        return (false, format!("{rates}, which with {runs} may be chance"));
    };
    let rates = format!("{rates} (p = {})", super::probability(test.p));
    match adaptive.control.false_alarms {
        _ if test.a12 < 0.5 => (false, format!("{rates}, so adapting finds less")),
        0 => (true, format!("{rates}, and the adaptive tester fails no case of a correct BSN")),
        wrong => (
            false,
            format!(
                "{rates}, but the adaptive tester also fails {} of a correct BSN",
                count(wrong)
            ),
        ),
    }
}
