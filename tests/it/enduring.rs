//! Hostile input, full disks, kills, and files from earlier releases.

use std::{
    fs,
    io::{Read, Write},
    process::Command,
    thread,
    time::Duration,
};

use adapta::core::Seed;
use rand::RngExt;

use crate::fixture::{Desk, Ended, source};

/// With at most 1 GB of address space and 60 s of a processor, and the shell's further limits.
fn capped(desk: &Desk, limits: &str, arguments: &str) -> Ended {
    let script = format!("ulimit -v 1000000; ulimit -t 60; {limits} exec \"$0\" {arguments}");
    desk.start(Command::new("sh").env("RAYON_NUM_THREADS", "2").args([
        "-c",
        &script,
        env!("CARGO_BIN_EXE_adapta"),
    ]))
    .wait()
}

#[test]
fn input_past_a_limit_is_refused_within_a_cap_on_memory_and_time() {
    let desk = Desk::new();
    let mut bomb = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    bomb.write_all(format!("stay,time,HR\n{}", format!("{:999}\n", "").repeat(40_000)).as_bytes())
        .unwrap();
    desk.write("bomb.csv.gz", bomb.finish().unwrap());
    let aliases = (1..12)
        .map(|it| format!("a{it}: &a{it} [{}]\n", vec![format!("*a{}", it - 1); 9].join(",")));
    desk.write("aliases.yaml", format!("a0: &a0 x\n{}", aliases.collect::<String>()));
    desk.write("nested.yaml", format!("rules: {}", "[".repeat(100_000)));
    desk.write("nested.json", "[".repeat(100_000));
    desk.write("nested.launch", format!("<launch>{}", "<a>".repeat(1_000_000)));
    desk.write("line.csv", format!("stay,time,oxygen\n\"{}", "x".repeat(3 << 20)));
    desk.write("suite.csv", format!("oxygen\n{}", "low\n".repeat(100_001)));
    desk.write("line.log", "x".repeat(3 << 20));
    for (arguments, message) in [
        ("learn bomb.csv.gz --out m.json", "unpacks to more than 200 times"),
        ("learn line.csv --out m.json", "longer than the limit"),
        ("learn /dev/zero --out m.json", "found no record"),
        ("run --config aliases.yaml", "aliases.yaml"),
        ("run --config nested.yaml", "nested.yaml"),
        ("run --config /dev/zero", "larger than the limit"),
        ("run --model nested.json", "recursion limit"),
        ("run --suite suite.csv", "limit of 100,000 rows"),
        ("run --suite /dev/zero", "no header"),
        ("check line.log", "line.log"),
        ("model import nested.launch --out m.json", "not a launch file"),
        ("generate t-way --strength 6 --edges --faults --out s.csv", "limit of 20 million"),
    ] {
        capped(&desk, "", arguments).exits(2).says(message);
    }
}

#[test]
fn a_disk_that_fills_up_leaves_no_result_that_reads_as_complete() {
    let desk = Desk::new();
    for (number, command) in
        ["run --duration 10m --record", "experiment --runs 1 --duration 1m", "loop test --seeds 2"]
            .iter()
            .enumerate()
    {
        // In blocks of 512 bytes: the first file fails, or a later one does.
        for blocks in [1, 20] {
            let out = format!("out{number}-{blocks}");
            let ended = capped(
                &desk,
                &format!("trap '' XFSZ; ulimit -f {blocks};"),
                &format!("{command} --out {out}"),
            );
            assert!(
                matches!(ended.code, Some(2 | 3)) && !desk.path(&out).join("summary.json").exists(),
                "{}",
                ended.output
            );
        }
    }
    desk.adapta("generate transitions --out suite.csv").exits(0);
    let before = desk.read("suite.csv");
    capped(&desk, "trap '' XFSZ; ulimit -f 20;", "generate all --out suite.csv")
        .exits(2)
        .says("cannot write suite.csv");
    assert_eq!(desk.read("suite.csv"), before);
}

#[test]
fn after_a_kill_at_any_moment_a_summary_means_that_all_is_there() {
    let desk = Desk::new();
    let complete = (0..12).filter(|moment| {
        let out = format!("out{moment}");
        let running = desk.start(Command::new(env!("CARGO_BIN_EXE_adapta")).args([
            "run",
            "--duration",
            "10m",
            "--out",
            &out,
        ]));
        thread::sleep(Duration::from_millis(5 * moment * moment));
        if *moment < 11 {
            running.signal(libc::SIGKILL);
        }
        running.wait();
        let Ok(summary) = fs::read_to_string(desk.path(&out).join("summary.json")) else {
            return false;
        };
        let summary: serde_json::Value = serde_json::from_str(&summary).unwrap();
        assert_eq!(summary["cases"], desk.read(&format!("{out}/cases.csv")).lines().count() - 1);
        assert!(desk.read(&format!("{out}/report.html")).trim_end().ends_with("</html>"));
        true
    });
    assert!((1..12).contains(&complete.count()));
}

/// `ADAPTA_FUZZ` says how many mutations of each file to try.
#[test]
fn no_mutation_of_a_file_crashes_its_parser() {
    let (desk, rounds) =
        (Desk::new(), std::env::var("ADAPTA_FUZZ").map_or(25, |it| it.parse().unwrap()));
    let unpacked = |name: &str, most| {
        let mut bytes = Vec::new();
        liblzma::read::XzDecoder::new(fs::File::open(source("tests/data").join(name)).unwrap())
            .take(most)
            .read_to_end(&mut bytes)
            .unwrap();
        bytes
    };
    let stored = |name: &str| fs::read(source("tests/data/format-1").join(name)).unwrap();
    desk.adapta("model export --out p.launch").exits(0);
    for (sample, command) in [
        (
            b"Time,Parameter,Value\n00:00,Age,59\n00:30,HR,85\n01:00,HR,\"97,5\"\n".to_vec(),
            "learn F --out m.json",
        ),
        (
            "stay;time;Temp (°F);sex\na;13.04.2024 1:05 PM;98,6;F\na;2024-04-14T10:00+02:00;99;\n"
                .into(),
            "learn F --out m.json",
        ),
        (
            b"oxygen,oxygen place,oxygen fault,hold\nlow,max,slow: 2,1s\n91.5,,drop: 0.5,2\n"
                .to_vec(),
            "run --suite F --duration 5",
        ),
        (stored("finding.yaml"), "replay F --duration 5"),
        (stored("model.json"), "run --model F --duration 5"),
        (stored("oracle.json"), "run --oracle F --duration 1m --target sim:fixed"),
        (stored("session/config.yaml"), "run --config F --duration 5"),
        (include_bytes!("../../config/one-way.yaml").into(), "loop test F --seeds 0"),
        (stored("session/recording.mcap"), "check F"),
        (unpacked("paper-s1.log.xz", 8000), "check F"),
        (unpacked("upstream.log.xz", 8000), "check F"),
        (unpacked("upstream.bag.xz", 60_000), "check F --scenario loop"),
        (desk.read("p.launch").into(), "model import F --out m.json"),
    ] {
        for round in 0..rounds {
            let (mut bytes, mut random) = (sample.clone(), Seed(round).generator());
            for _ in 0..random.random_range(1..4) {
                let at = random.random_range(0..bytes.len());
                let end = bytes.len().min(at + random.random_range(0..9));
                let words: [&[u8]; 9] = [
                    b"",
                    b"-",
                    b"9999999999999999999",
                    b"1e308",
                    b"\"",
                    b"\n",
                    b"\xff\xff\xff\xff",
                    "é".as_bytes(),
                    &[random.random()],
                ];
                bytes.splice(at..end, words[random.random_range(0..words.len())].iter().copied());
            }
            desk.write("F", &bytes);
            let ended = capped(&desk, "", command);
            assert!(
                matches!(ended.code, Some(0..=3)),
                "{command}, round {round}: {:?} {}",
                ended.code,
                ended.output
            );
            _ = fs::remove_dir_all(desk.path("results"));
        }
    }
}

#[test]
fn every_stored_format_of_the_first_version_still_opens() {
    let desk = Desk::new();
    std::os::unix::fs::symlink(source("tests/data/format-1"), desk.path("old")).unwrap();
    let then = desk.json("old/session/summary.json");
    for (out, command) in [("again", "run"), ("checked", "check old/session/recording.mcap")] {
        desk.adapta(&format!("{command} --config old/session/config.yaml --out {out}")).exits(1);
        let now = desk.json(&format!("{out}/summary.json"));
        assert_eq!(
            [&now["cases"], &now["passed"], &now["levels"]],
            [&then["cases"], &then["passed"], &then["levels"]]
        );
    }
    desk.adapta("compare old/session again").exits(0);
    desk.adapta("replay old/finding.yaml").exits(1);
    desk.adapta("run --model old/model.json --duration 2m --target sim:fixed").exits(0);
    desk.adapta("run --oracle old/oracle.json --duration 3m --target sim:fixed")
        .exits(0)
        .says("Learned     verdict +");
    desk.adapta("merge old/study --out study").exits(0);
    assert_eq!(
        desk.json("study/summary.json")["cases"],
        desk.json("old/study/summary.json")["cases"]
    );

    let journal = desk.read("old/study/sessions.jsonl");
    desk.write("begun/sessions.jsonl", journal.split_inclusive('\n').take(9).collect::<String>());
    desk.write("begun/config.yaml", desk.read("study/config.yaml"));
    let first = desk.read("study/config.yaml").split("---\n").nth(1).unwrap().to_owned();
    let first: serde_json::Value = adapta::text::yaml(&first).unwrap();
    desk.write("few.yaml", format!("{{profile: [adult], profiles: {}}}", first["profiles"]));
    let resume = "experiment --runs 1 --duration 5s --config few.yaml --resume --out begun";
    desk.adapta(&format!("{resume} --seed 2")).exits(2).says("another job");
    desk.adapta(resume).exits(0);
    assert_eq!(desk.read("begun/sessions.csv"), desk.read("study/sessions.csv"));
}
