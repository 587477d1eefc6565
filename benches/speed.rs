//! Speed and memory of the real executables, as ratios within one run of this program.
//!
//! `ADAPTA_DATA` names the full data, and `ADAPTA_INSTALL` the package that colcon installed.
//! An argument picks the benchmarks whose names contain it. `soak` runs only when it is named.

mod bags;
mod specs;

use std::{
    env, fs,
    io::{BufWriter, Read, Write},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    time::Instant,
};

use serde_json::Value;

fn main() {
    let wanted = env::args().nth(1).filter(|word| !word.starts_with('-')).unwrap_or_default();
    let benchmarks: [(_, fn()); _] = [
        ("embedded", embedded),
        ("memory", memory),
        ("specs", specs::measure),
        ("study", study),
        ("learn", learn),
        ("check", check),
        ("bags", bags::measure),
        ("ros2", ros2),
        ("scaling", scaling),
        ("soak", soak),
    ];
    let is_wanted =
        |name: &str| if name == "soak" { wanted == name } else { name.contains(&wanted) };
    for (name, benchmark) in benchmarks.into_iter().filter(|(name, _)| is_wanted(name)) {
        println!("{name}");
        benchmark();
    }
}

/// What a process used.
struct Usage {
    wall: f64,
    cpu: f64,
    megabytes: f64,
}

fn start(program: impl AsRef<Path>, arguments: &str, folder: &Path) -> (Instant, Child) {
    let mut command = Command::new(program.as_ref());
    command.args(arguments.split_whitespace()).current_dir(folder).stdout(Stdio::null());
    (Instant::now(), command.spawn().expect("the program starts"))
}

fn finish((started, child): (Instant, Child)) -> Usage {
    // SAFETY: all zeros is a valid rusage, and wait4 only fills it and the status in.
    let (mut usage, mut status): (libc::rusage, _) = (unsafe { std::mem::zeroed() }, 0);
    unsafe { libc::wait4(child.id() as i32, &mut status, 0, &mut usage) };
    assert!(
        libc::WIFEXITED(status) && libc::WEXITSTATUS(status) <= 1,
        "a process could not do its job"
    );
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    let cpu = seconds(usage.ru_utime) + seconds(usage.ru_stime);
    Usage { wall: started.elapsed().as_secs_f64(), cpu, megabytes: usage.ru_maxrss as f64 / 1024.0 }
}

fn summary(folder: &Path) -> Value {
    serde_json::from_str(&fs::read_to_string(folder.join("out/summary.json")).unwrap()).unwrap()
}

/// From the start of the process to its end, with the seconds that it simulated.
fn adapta(arguments: &str) -> (Usage, f64) {
    let folder = tempfile::tempdir().unwrap();
    let usage = finish(start(
        env!("CARGO_BIN_EXE_adapta"),
        &format!("{arguments} --out out"),
        folder.path(),
    ));
    let simulated = folder
        .path()
        .join("out")
        .is_dir()
        .then(|| summary(folder.path())["simulated_seconds"].as_f64());
    (usage, simulated.flatten().unwrap_or(0.0))
}

fn provided(variable: &str, path: &str) -> Option<PathBuf> {
    let folder = env::var_os(variable);
    folder.is_none().then(|| println!("  skipped: {variable} is not set"));
    Some(std::path::absolute(folder?).unwrap().join(path))
}

fn best(measure: impl Fn() -> f64) -> f64 {
    (0..5).map(|_| measure()).fold(f64::INFINITY, f64::min)
}

fn embedded() {
    for (duration, seeds, cases) in [
        ("1h", 10, "--no-cases --no-checks"),
        ("20h", 1, "--no-cases --no-checks"),
        ("20h", 1, "--no-cases"),
        ("20h", 1, "--no-checks"),
        ("1h", 10, ""),
    ] {
        let speeds = ["s1", "s2", "s3", "full"].map(|scenario| {
            let runs = (0..seeds).map(|seed| {
                adapta(&format!(
                    "run --scenario {scenario} --duration {duration} --seed {seed} {cases}"
                ))
            });
            let (wall, simulated) = runs
                .fold((0.0, 0.0), |sum, (usage, seconds)| (sum.0 + usage.wall, sum.1 + seconds));
            simulated / wall
        });
        let mean = speeds[..3].iter().sum::<f64>() / 3.0;
        println!(
            "  {duration:>3} {cases:<22} s1 to s3 {mean:.0}x real time; each, and full: {speeds:.0?}"
        );
    }
}

fn memory() {
    let [short, long] = ["1h", "1000h"].map(|it| {
        adapta(&format!("run --scenario s1 --no-cases --no-checks --duration {it}")).0.megabytes
    });
    println!("  1000 h take {:.2} times the {short:.1} MB of 1 h", long / short);
}

fn study() {
    for jobs in ["", "--jobs 1"] {
        let (usage, simulated) = adapta(&format!("experiment {jobs}"));
        println!(
            "  {jobs:<8} {:.0}x real time, {:.1} s, {:.0} MB",
            simulated / usage.wall,
            usage.wall,
            usage.megabytes
        );
    }
}

fn learn() {
    let Some(records) = provided("ADAPTA_DATA", "physionet-2012") else { return };
    let gzip =
        best(|| finish(start("gzip", "-dc set-a.tar.gz set-b.tar.gz set-c.tar.gz", &records)).wall);
    let learn = || adapta(&format!("learn {}", records.display())).0;
    println!(
        "  {:.2} times the {gzip:.2} s of gzip -dc, {:.0} MB",
        best(|| learn().wall) / gzip,
        learn().megabytes
    );
}

fn check() {
    let folder = tempfile::tempdir().unwrap();
    for form in ["paper-s1", "upstream"] {
        let mut excerpt = String::new();
        let packed =
            fs::File::open(format!("{}/tests/data/{form}.log.xz", env!("CARGO_MANIFEST_DIR")))
                .unwrap();
        liblzma::read::XzDecoder::new(packed).read_to_string(&mut excerpt).unwrap();
        let log = folder.path().join("hub.log");
        let [small, large] = [30, 300].map(|megabytes| {
            let mut file = fs::File::create(&log).unwrap();
            (0..megabytes * 1_000_000 / excerpt.len())
                .for_each(|_| file.write_all(excerpt.as_bytes()).unwrap());
            adapta(&format!("check {}", log.display())).0
        });
        println!(
            "  {form}: {:.0} MB/s; ten times the log takes {:.2} times the memory",
            300.0 / large.wall,
            large.megabytes / small.megabytes
        );
    }
}

/// Each command on an input of a usual size, and on one ten times as large.
fn scaling() {
    let folder = tempfile::tempdir().unwrap();
    let run =
        |arguments: &str| finish(start(env!("CARGO_BIN_EXE_adapta"), arguments, folder.path()));
    for size in [1, 10] {
        // Stays by turns, so that no two neighbouring rows are of one.
        let rows = (0..200_000 * size).map(|row| {
            let (stay, minute, value) = (row % (2000 * size), row / (2000 * size), row * 7919 % 61);
            format!(
                "{stay},2024-04-13 {:02}:{:02},{},{}.5,{}\n",
                minute / 60,
                minute % 60,
                60 + value,
                35 + value % 5,
                20 + stay % 70
            )
        });
        // Row by row, since a child's peak of memory is never below its parent's.
        let file = fs::File::create(folder.path().join(format!("{size}.csv"))).unwrap();
        let mut file = BufWriter::new(file);
        file.write_all(b"stay,time,HR,Temp,age\n").unwrap();
        rows.for_each(|row| file.write_all(row.as_bytes()).unwrap());
        run(&format!("generate random --rows {size}000 --out suite{size}.csv"));
        run(&format!("run --scenario loop --duration {size}h --record --out loop{size}"));
        run(&format!("experiment --runs {size} --duration 5m --out study{size}"));
    }
    for command in [
        "learn #.csv --out model#.json",
        "generate random --rows #0000 --out rows#.csv",
        "generate all-star --iterations #00 --out stars#.csv",
        "run --duration #h",
        "run --suite suite#.csv",
        "suite cover suite#.csv",
        "suite compare --runs #0",
        "check loop#/recording.mcap",
        "compare loop# sim:fixed",
        "loop test --seeds #00",
        "loop validate loop#/recording.mcap",
        "oracle train --sessions #00 --out oracle#.json",
        "experiment --runs #",
        "merge study#",
    ] {
        let [small, large] = ["1", "10"].map(|size| run(&command.replace('#', size)));
        let (time, memory) = (large.wall / small.wall, large.megabytes / small.megabytes);
        println!(
            "  {command:<60} {:5.2} s, {:3.0} MB; times ten: {time:4.1} and {memory:.1} times that",
            small.wall, small.megabytes
        );
    }
}

/// A session of the four nodes, the oracle first.
fn graph(programs: &Path, options: &str) -> ([Usage; 4], Value) {
    let folder = tempfile::tempdir().unwrap();
    let usage = ["oracle", "patient", "monitor", "bsn"]
        .map(|node| start(programs.join(node), &format!("{options} --out out"), folder.path()))
        .map(finish);
    (usage, summary(folder.path()))
}

fn soak() {
    let Some(programs) = provided("ADAPTA_INSTALL", "lib/adapta") else { return };
    for (clock, durations) in [("--use-sim-time", ["1h", "24h"]), ("", ["3m", "30m"])] {
        let [(short, _), (long, summary)] = durations.map(|it| {
            graph(
                &programs,
                &format!("--target sim:fixed --attach patient {clock} --duration {it}"),
            )
        });
        let growth = long.iter().zip(&short).map(|(long, short)| long.megabytes / short.megabytes);
        println!(
            "  {} {clock}: {:.0} s, {} cases, {} lost; {:.0?} MB, {:.2?} times that of {}",
            durations[1],
            long[0].wall,
            summary["cases"],
            summary["lost_messages"],
            long.each_ref().map(|it| it.megabytes),
            growth.collect::<Vec<_>>(),
            durations[0]
        );
    }
}

fn ros2() {
    let Some(programs) = provided("ADAPTA_INSTALL", "lib/adapta") else { return };
    let graph = |options: &str| graph(&programs, options);
    for attach in ["patient", "sensors"] {
        for scenario in ["s1", "s3"] {
            let ([oracle, ..], summary) =
                graph(&format!("--scenario {scenario} --attach {attach} --use-sim-time"));
            let speed = summary["simulated_seconds"].as_f64().unwrap() / oracle.wall;
            println!(
                "  simulated time, {scenario} as the {attach}: {speed:.0}x real time, {} lost",
                summary["lost_messages"]
            );
        }
        let ([oracle, patient, monitor, _], _) = graph(&format!("--attach {attach} --duration 30"));
        let load = 100.0 * (oracle.cpu + patient.cpu + monitor.cpu) / oracle.wall;
        println!(
            "  wall time, as the {attach}: the tester's three nodes use {load:.1} % of a core"
        );
    }
}
