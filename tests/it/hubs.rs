//! Hubs in rclpy that know nothing of adapta, tested by their specs.

use std::process::Command;

use signal_hook::consts::{SIGCONT, SIGKILL, SIGSTOP};

use crate::{
    fixture::{Desk, Running, source},
    ros2::Lab,
};

pub const FOLLOWING: &str = "--ros-args -r __ns:=/bed3 -p use_sim_time:=true";
pub const SIMULATED: &str = "--target ros2 --namespace /bed3 --use-sim-time";

pub fn example(spec: &str) -> String {
    format!("python3 {}/{}.py", source("examples/hubs").display(), spec.replace('-', "_"))
}

fn restyled(spec: &str, style: &str) -> String {
    let (restyle, hub) = (source("tests/peers/restyle.py"), spec.replace('-', "_"));
    format!("python3 {} {hub} {style}", restyle.display())
}

impl Lab {
    pub fn starting(&self, hub: &str, arguments: &str) -> Running {
        let mut adapta = Command::new(self.programs.join("adapta"));
        self.start(adapta.args(arguments.split_whitespace()).args(["--start", hub]))
    }

    /// A finding of a hub that runs by itself is not shrunk, which would take a while.
    fn running(&self, hub: &str) -> Running {
        self.start(Command::new("sh").args(["-c", &format!("exec env {hub}")]))
    }
}

#[test]
fn each_example_hub_passes_its_quick_suite() {
    for spec in ["news2", "limit-alarm", "risk-index"] {
        let Some(lab) = Lab::new() else { return };
        let run = format!("run --spec {spec} --suite quick {SIMULATED}");
        let ended = lab.starting(&format!("{} {FOLLOWING}", example(spec)), &run).wait();
        ended.exits(0).says("every requirement is met");
    }
}

#[test]
fn a_bug_is_named_with_its_requirement_and_its_vital() {
    for (spec, bug, suite, requirement, words) in [
        ("news2", "pulse-edge", "pulse\n75\n90\n91\n90", "A1", "pulse 90"),
        ("limit-alarm", "early", "spo2,hold\n98,5\n85,9\n98,20", "B4", "spo2"),
        ("risk-index", "systolic-limit", "systolic\n120\n200", "C1", "systolic 200"),
    ] {
        let Some(lab) = Lab::new() else { return };
        lab.desk.write("suite.csv", suite);
        let _hub = lab.running(&format!("BUG={bug} {} {FOLLOWING}", example(spec)));
        let run = format!("run --spec {spec} --suite suite.csv {SIMULATED} --out out");
        lab.adapta(&run).wait().exits(1).says(words);
        let summary = lab.desk.json("out/summary.json");
        let mut standings = summary["requirements"].as_array().unwrap().iter();
        assert!(standings.any(|it| it["id"] == requirement && it["verdict"] == "broken"), "{bug}");
    }
}

#[test]
fn the_cases_are_the_same_whatever_runs_the_hubs_callbacks() {
    let styles = [
        "plain",
        "threads,naps,no-parameters",
        "polls,no-parameters",
        "background,late",
        "no-services,lossy",
    ];
    let cases = styles.map(|style| {
        let lab = Lab::new()?;
        let run = format!("run --spec news2 --duration 30 {SIMULATED} --out out");
        lab.starting(&format!("{} {FOLLOWING}", restyled("news2", style)), &run).wait().exits(0);
        Some(lab.desk.read("out/cases.csv"))
    });
    assert_eq!(cases.each_ref().map(|it| *it == cases[0]), [true; 5]);
    assert!(cases[0].as_ref().is_none_or(|it| it.lines().count() > 50));
}

/// The spec, a suite that has its delays, and the hub with these habits.
fn timed(lab: &Lab, spec: &str, habits: &str) -> (String, String) {
    let suite =
        if spec == "news2" { "pulse,hold\n75,10\n95,10" } else { "spo2,hold\n98,5\n85,16\n98,9" };
    lab.desk.write("suite.csv", suite);
    let (timed, hub) = (source("tests/peers/timed.py"), spec.replace('-', "_"));
    (
        format!("python3 {} {hub} {habits} {FOLLOWING}", timed.display()),
        format!("run --spec {spec} --suite suite.csv {SIMULATED} --no-shrink"),
    )
}

#[test]
fn the_usual_steps_show_a_fault_of_a_few_tenths_of_a_second() {
    for (spec, habit, words) in [
        ("limit-alarm", "early", "for 9.5 s gave the alarm true"),
        ("limit-alarm", "late", "0.3 s after its deadline"),
        ("limit-alarm", "double-rate", "[false-alarm]"),
        ("news2", "slow-pace", "no score came for 2.0 s"),
        ("news2", "blips", "gave the score 15"),
    ] {
        let Some(lab) = Lab::new() else { return };
        let (hub, run) = timed(&lab, spec, habit);
        lab.starting(&hub, &run).wait().exits(1).says(words);
    }
}

#[test]
fn a_hub_that_counts_fast_ticks_is_judged_with_steps_that_are_short_enough() {
    let Some(lab) = Lab::new() else { return };
    for (habits, exit, words) in [("counts", 0, "PASSED"), ("counts,early", 1, "for 9.7 s")] {
        let (hub, run) = timed(&lab, "limit-alarm", habits);
        lab.starting(&hub, &run).wait().exits(exit).says("is tested again").says(words);
    }
    let (hub, run) = timed(&lab, "news2", "counts");
    let _hub = lab.running(&hub);
    lab.adapta(&run).wait().exits(3).says("it needs `--step 10ms`");
}

#[test]
fn steps_of_a_second_carry_the_readings_too() {
    let Some(lab) = Lab::new() else { return };
    let run = format!("run --spec news2 --suite quick {SIMULATED} --step 1s --no-shrink");
    let hub = |bug| format!("BUG={bug} {} {FOLLOWING}", example("news2"));
    lab.starting(&hub(""), &run).wait().exits(0);
    lab.starting(&hub("pulse-edge"), &format!("{run} --out out")).wait().exits(1).says("pulse 90");
    let cases = lab.desk.read("out/cases.csv");
    let times = cases.lines().skip(1).map(|it| it.split(',').next().unwrap().parse::<f64>());
    assert!(times.map(Result::unwrap).all(|it| it.fract() < 1e-6));
}

#[test]
fn a_live_finding_is_shrunk_and_replays_on_the_hub_that_has_it() {
    let Some(lab) = Lab::new() else { return };
    let hub = |bug| format!("BUG={bug} {} {FOLLOWING}", example("news2"));
    lab.desk.write("suite.csv", "pulse,hold\n75,200\n90,8");
    let run = format!("run --spec news2 --suite suite.csv {SIMULATED} --out out");
    lab.starting(&hub("pulse-edge"), &run).wait().exits(1);
    let file =
        lab.desk.json("out/summary.json")["findings"][0]["replay"].as_str().unwrap().to_owned();
    for (bug, exit) in [("pulse-edge", 1), ("", 0)] {
        let replay = format!("replay out/{file} --target ros2 --out again-{exit}");
        lab.starting(&hub(bug), &replay).wait().exits(exit);
    }
    let cases = |out: &str| lab.desk.read(&format!("{out}/cases.csv")).lines().count();
    assert!(cases("again-1") < cases("out") / 2);
}

#[test]
fn a_scene_as_it_was_is_shrunk_later_with_no_folder_for_each_attempt() {
    let Some(lab) = Lab::new() else { return };
    let hub = format!("BUG=weights {} {FOLLOWING}", example("risk-index"));
    lab.desk.write("suite.csv", "pulse,spo2\n75,97\n120,97");
    let run = format!("run --spec risk-index --suite suite.csv {SIMULATED} --no-shrink --out out");
    lab.starting(&hub, &run).wait().exits(1);
    let file =
        lab.desk.json("out/summary.json")["findings"][0]["replay"].as_str().unwrap().to_owned();
    lab.starting(&hub, &format!("replay out/{file} --shrink --out small")).wait().exits(1);
    lab.starting(&hub, "replay small/shrunk.yaml").wait().exits(1);
    let lines = |file: &str| lab.desk.read(file).lines().count();
    assert!(lines("small/shrunk.yaml") < lines(&format!("out/{file}")));
    assert!(!lab.desk.path("small/1").exists());
}

#[test]
fn a_hub_that_crashes_on_an_input_fails_and_one_that_is_killed_was_not_tested() {
    let Some(lab) = Lab::new() else { return };
    lab.desk.write("suite.csv", "pulse\n75\nnan\n75\n75");
    // A hub that cannot be started again leaves nothing to shrink.
    let once = format!("mkdir once && BUG=crashes {} {FOLLOWING}", example("news2"));
    let run = format!("run --spec news2 --suite suite.csv {SIMULATED}");
    lab.starting(&once, &run).wait().exits(1).says("ended with exit status: 1");

    let hub = lab.running(&format!("{} {FOLLOWING}", example("news2")));
    let run = lab.adapta(&format!("run --spec news2 --duration 100h {SIMULATED} --out out"));
    lab.desk.wait_for_a_case("out");
    hub.signal(SIGKILL);
    run.wait().exits(3).says("the BSN vanished");
}

#[test]
fn a_clock_on_one_side_alone_gets_a_message_and_no_verdict() {
    let (hub, wall) = (example("news2"), "--target ros2 --namespace /bed3");
    for (hub, tester, message) in [
        (format!("{hub} --ros-args -r __ns:=/bed3"), SIMULATED, "does not follow /clock"),
        (format!("{hub} {FOLLOWING}"), wall, "add --use-sim-time"),
        (
            format!("{} {FOLLOWING}", restyled("news2", "wall-timer")),
            SIMULATED,
            "a timer in wall time",
        ),
    ] {
        let Some(lab) = Lab::new() else { return };
        let run = format!("run --spec news2 --duration 20 {tester}");
        lab.starting(&hub, &run).wait().exits(3).says(message);
    }
}

#[test]
fn a_silent_hub_with_a_timer_in_wall_time_gets_a_message_too() {
    let Some(lab) = Lab::new() else { return };
    let (hub, run) = timed(&lab, "limit-alarm", "wall-timer");
    lab.starting(&hub, &run).wait().exits(3).says("a timer in wall time");
}

#[test]
fn a_hub_that_runs_on_is_not_blamed_for_the_alarm_that_the_last_session_left() {
    for (bug, second) in [("", 0), ("never-falls", 1)] {
        let Some(lab) = Lab::new() else { return };
        let _hub = lab.running(&format!("BUG={bug} {} {FOLLOWING}", example("limit-alarm")));
        lab.desk.write("suite.csv", "spo2,hold\n98,10\n85,14");
        let run = format!("run --spec limit-alarm --suite suite.csv {SIMULATED}");
        lab.adapta(&run).wait().exits(0);
        lab.adapta(&run).wait().exits(second);
    }
}

#[test]
fn a_hub_that_runs_on_is_tested_twice_and_a_wait_in_vain_lists_its_topics() {
    let Some(lab) = Lab::new() else { return };
    let _hub = lab.running(&format!("{} {FOLLOWING}", example("news2")));
    for _ in 0..2 {
        lab.adapta(&format!("run --spec news2 --duration 20 {SIMULATED}")).wait().exits(0);
    }
    lab.adapta("run --spec news2 --target ros2 --namespace /bed4 --use-sim-time --wait 4")
        .wait()
        .exits(3)
        .says("in vain for a hub that subscribes to /bed4/vitals/resp_rate")
        .says("/bed3/vitals/resp_rate (std_msgs/msg/Float32, best effort), subscribed to by /bed3/news2");
}

#[test]
fn one_beds_readings_in_anothers_score_are_a_finding() {
    for (style, exit) in [("beds", 0), ("beds,shared", 1)] {
        let Some(lab) = Lab::new() else { return };
        let _hub =
            lab.running(&format!("{} --ros-args -p use_sim_time:=true", restyled("news2", style)));
        lab.desk.write("suite.csv", "pulse\n75\n135");
        lab.adapta("run --spec news2 --suite suite.csv --target ros2 --namespace /bed1,/bed2 --use-sim-time")
            .wait()
            .exits(exit);
    }
}

#[test]
fn fields_of_a_package_that_was_built_later_are_bound_with_scales_and_constants() {
    let Some(lab) = Lab::new() else { return };
    let _hub =
        lab.running(&format!("python3 {} {FOLLOWING}", source("tests/peers/gateway.py").display()));
    let spec = std::fs::read_to_string(source("tests/peers/gateway.yaml")).unwrap();
    lab.desk.write("suite.csv", "pulse,temperature\n120,38.5\n121,38.5\n121,38.6\n120,38.6");
    for (right, wrong, exit, message) in [
        ("", "", 0, "PASSED"),
        ("offset: 32", "offset: 31", 1, "temperature 38.6"),
        ("sample.value", "sample.level", 2, "has no field `sample.level`"),
        ("topic: alarm", "topic: alarm, type: std_msgs/Bool", 3, "ward_interfaces/msg/Alarm"),
    ] {
        lab.desk.write("spec.yaml", spec.replace(right, wrong));
        lab.adapta(&format!("run --spec spec.yaml --suite suite.csv {SIMULATED}"))
            .wait()
            .exits(exit)
            .says(message);
    }
}

#[test]
fn in_wall_time_a_hub_passes_and_is_not_blamed_for_the_testers_pause() {
    let Some(lab) = Lab::new() else { return };
    let _hub = lab.running(&example("risk-index"));
    lab.adapta("run --spec risk-index --target ros2 --duration 9").wait().exits(0);
    let run = lab.adapta("run --spec risk-index --target ros2 --duration 1h --out out");
    lab.desk.wait_for_a_case("out");
    run.signal(SIGSTOP);
    std::thread::sleep(std::time::Duration::from_secs(3));
    run.signal(SIGCONT);
    run.wait().exits(3).says("the tester itself was paused");
    assert_eq!(lab.desk.json("out/summary.json")["findings"], serde_json::json!([]));
}

#[test]
fn a_lost_answer_is_not_blamed_on_the_hub_and_hides_no_fault() {
    // The hub's scores from the fifth to the eleventh answer the pulse of 90.
    let sessions = [
        ("", "11..17", 3, "6 of the hub's messages were lost"),
        ("pulse-edge", "2..7", 1, "pulse 90"),
        ("pulse-edge", "4..13", 3, "9 of the hub's messages were lost"),
        ("", "30..31", 0, "PASSED"),
    ];
    let simulated = (&sessions[..], "--use-sim-time", "--ros-args -p use_sim_time:=true");
    for (sessions, tester, clock) in [simulated, (&sessions[..2], "", "")] {
        let runs = sessions.iter().map(|(bug, lost, ..)| {
            let lab = Lab::new()?;
            lab.desk.write("suite.csv", "pulse,hold\n75,4\n90,7\n75,3");
            let hub = format!("BUG={bug} LOST={lost} {} {clock}", restyled("news2", "lossy"));
            let run = format!(
                "run --spec news2 --suite suite.csv --target ros2 --no-shrink --out out {tester}"
            );
            Some((lab.starting(&hub, &run), lab))
        });
        for ((run, lab), &(.., exit, words)) in
            runs.flatten().collect::<Vec<_>>().into_iter().zip(sessions)
        {
            run.wait().exits(exit).says(words);
            let findings = lab.desk.json("out/summary.json")["findings"].as_array().unwrap().len();
            assert_eq!(findings, usize::from(exit == 1));
        }
    }
}

#[test]
fn the_four_nodes_play_a_spec_under_a_pushed_namespace_and_a_remapping() {
    let Some(lab) = Lab::new() else { return };
    let node = |name| {
        let arguments = "--ros-args -r __ns:=/ward -r risk:=/elsewhere -p spec:=risk-index \
                         -p use_sim_time:=true -p duration:=30";
        lab.start(Command::new(lab.programs.join(name)).args(arguments.split_whitespace()))
    };
    let [oracle, others @ ..] = ["oracle", "patient", "monitor", "bsn"].map(node);
    oracle.wait().exits(0).says("PASSED");
    others.into_iter().for_each(|it| drop(it.wait().exits(0)));
}

#[test]
fn a_hub_of_the_sa_bsns_kind_follows_the_clock_too() {
    for (fault, exit) in [("none", 0), ("stall", 1)] {
        let Some(lab) = Lab::new() else { return };
        let hub = source("tests/peers/hub.py");
        let _hub = lab.running(&format!(
            "python3 {} {fault} --ros-args -p use_sim_time:=true",
            hub.display()
        ));
        lab.desk.write("hasty.yaml", "test: {patience: 4s}");
        lab.adapta("run --target ros2 --use-sim-time --duration 30 --config hasty.yaml")
            .wait()
            .exits(exit);
    }
}

#[test]
fn init_writes_a_spec_that_its_hub_passes() {
    let Some(lab) = Lab::new() else { return };
    let _hub = lab.running(&format!("{} {FOLLOWING}", example("news2")));
    lab.adapta("init --namespace /bed3").wait().exits(0).says("5 vitals and 3 outputs");
    assert!(
        lab.desk.read("spec.yaml").contains(r#"topic: "vitals/spo2", type: std_msgs/msg/Float32"#)
    );
    lab.adapta(&format!("run --spec spec.yaml --duration 20 {SIMULATED}")).wait().exits(0);
    lab.adapta("init").wait().exits(2).says("spec.yaml exists");
}

#[test]
fn init_binds_sensor_msgs_and_asks_no_pace_of_a_latched_alarm() {
    let Some(lab) = Lab::new() else { return };
    let _hub =
        lab.running(&format!("python3 {} {FOLLOWING}", source("tests/peers/wrist.py").display()));
    lab.adapta("init --namespace /bed3").wait().exits(0).says("11 vitals and 1 output");
    let run = format!("run --spec spec.yaml --suite suite.csv {SIMULATED}");
    lab.desk.write("suite.csv", "skin,linear_acceleration_x\n39,60\n39.1,60\n39,60\n39,61");
    lab.adapta(&run).wait().exits(0);

    let draft = lab.desk.read("spec.yaml");
    for (limit, exit) in [(39.0, 0), (39.1, 1)] {
        let rule = format!("is: skin > {limit} || linear_acceleration_x > 60");
        lab.desk.write("spec.yaml", draft.replace("sent: on change", &rule));
        lab.adapta(&run).wait().exits(exit);
    }
}

#[test]
fn init_reads_a_bag_too() {
    let (desk, bag) = (Desk::new(), source("tests/data/bags/humble-news2"));
    desk.adapta(&format!("init {}", bag.display())).exits(0).says("5 vitals and 3 outputs");
    assert!(desk.read("spec.yaml").contains("patient: respiration"));
}
