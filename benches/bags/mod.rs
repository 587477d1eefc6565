//! `check` on a bag, against a bare pass of the `mcap` crate over the same file.

#[allow(dead_code)]
#[path = "../../tests/it/taping.rs"]
mod taping;

use std::{fs, hint::black_box, path::Path, time::Instant};

use adapta::config::Layers;
use mcap::{Compression, MessageStream, WriteOptions};

use super::{adapta, best, finish, start};

/// A spec and a scenario, with the hours that are recorded.
const SESSIONS: [(&str, &str, u64); 2] = [("sa-bsn", "s1", 5), ("news2", "tour", 30)];

pub fn measure() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let check = |bag: &Path, options: &str| adapta(&format!("check {} {options}", bag.display())).0;

    // This comes first, since a child's peak of memory is never below its parent's.
    let [short, long] = [5, 50].map(|hours| {
        record(("news2", "tour", hours), &path("bag"), Some(Compression::Zstd));
        check(&path("bag"), "--spec news2").megabytes
    });
    println!("  50 h take {:.2} times the {short:.0} MB of 5 h", long / short);

    let compare = |name: &str, bag: &Path, options: &str| {
        let bare = best(|| {
            let (started, bytes) = (Instant::now(), fs::read(bag).unwrap());
            let messages = MessageStream::new(&bytes).unwrap();
            black_box(messages.map(|it| it.unwrap().data.len()).sum::<usize>());
            started.elapsed().as_secs_f64()
        });
        let times = best(|| check(bag, options).wall) / bare;
        println!("  {name:<6} {options:<30} {times:.1} times the {bare:.2} s of a bare pass");
    };
    for (spec, scenario, hours) in SESSIONS {
        for (name, compression) in [("plain", None), ("zstd", Some(Compression::Zstd))] {
            record((spec, scenario, hours), &path("bag"), compression);
            compare(name, &path("bag"), &format!("--spec {spec} --scenario {scenario}"));
        }
    }
    let run = "run --target sim:fixed --duration 5h --record --no-cases --out own";
    finish(start(env!("CARGO_BIN_EXE_adapta"), run, folder.path()));
    compare("own", &path("own/recording.mcap"), "");
}

fn record(
    (spec, scenario, hours): (&str, &str, u64),
    bag: &Path,
    compression: Option<Compression>,
) {
    let layers = Layers::default().spec(spec.into()).unwrap().scenario(scenario).unwrap();
    let layers = layers.yaml(&format!("{{target: sim:spec, duration: {hours}h}}")).unwrap();
    let mut file = taping::Mcap::create(bag, WriteOptions::new().compression(compression));
    taping::tape(layers.session(), |message| file.write(&message));
}
