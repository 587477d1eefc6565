//! Sessions of a spec against those of the SA-BSN, and the judge alone.

use std::time::Instant;

use adapta::{
    config::Options,
    core::{Observation, Observer, Time},
    run::{self, Simulation},
};

use super::{adapta, best};

pub fn measure() {
    let hour = |of: &str| best(|| adapta(&format!("run {of} --duration 1h")).0.wall);
    let fixed = hour("--target sim:fixed");
    let specs = ["news2", "limit-alarm", "risk-index"];
    for spec in specs {
        let time = hour(&format!("--spec {spec}")) / fixed;
        let [short, long] = ["1h", "1000h"]
            .map(|it| adapta(&format!("run --spec {spec} --no-cases --duration {it}")).0.megabytes);
        println!(
            "  {spec:<12} an hour takes {time:.2} times one of sim:fixed; 1000 h take {:.2} times \
             the {short:.0} MB of 1 h",
            long / short
        );
    }
    // These come last, since a child's peak of memory begins at this process's.
    for spec in specs {
        let millions = judged_per_second(spec) / 1e6;
        println!("  {spec:<12} the judge takes {millions:.1} million readings a second");
    }
}

/// On a trace of 100 hours that is already in memory.
fn judged_per_second(spec: &str) -> f64 {
    let duration = Time::from_secs(100 * 3600);
    let options =
        Options { spec: Some(spec.into()), duration: Some(duration), ..Options::default() };
    let layers = options.layers().unwrap();
    let (session, mut trace) = (layers.session(), Vec::new());
    let simulation = Simulation::new(session, &run::model(session).unwrap()).unwrap();
    let mut keep = |now, it: &Observation| trace.push((now, it.clone()));
    simulation.play(duration, &mut keep, |_, _| Ok(true)).unwrap();
    let readings = trace.iter().filter(|it| matches!(it.1, Observation::Reading { .. })).count();
    let seconds = best(|| {
        let (started, mut judge) = (Instant::now(), run::judge(session, Time::ZERO));
        trace.iter().for_each(|(now, it)| judge.observe(*now, it));
        judge.close(duration, &mut None);
        started.elapsed().as_secs_f64()
    });
    readings as f64 / seconds
}
