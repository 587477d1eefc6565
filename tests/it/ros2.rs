//! The real executables, as `colcon build` installed them in `ADAPTA_INSTALL`.

use std::{
    path::PathBuf,
    process::Command,
    sync::atomic::{AtomicU8, Ordering},
    thread,
    time::Duration,
};

use signal_hook::consts::{SIGINT, SIGKILL};

use crate::fixture::{Desk, Ended, Running, provided, source};

const NODES: [&str; 4] = ["patient", "monitor", "bsn", "oracle"];

/// A desk with a ROS domain of its own.
pub struct Lab {
    pub desk: Desk,
    pub programs: PathBuf,
    domain: u8,
}

impl Lab {
    pub fn new() -> Option<Self> {
        static DOMAINS: AtomicU8 = AtomicU8::new(30);
        let programs = provided("ADAPTA_INSTALL", "lib/adapta")?;
        Some(Self { desk: Desk::new(), programs, domain: DOMAINS.fetch_add(1, Ordering::Relaxed) })
    }

    pub fn start(&self, command: &mut Command) -> Running {
        command
            .env("ROS_DOMAIN_ID", self.domain.to_string())
            .env("ROS_LOG_DIR", self.desk.path("log"));
        self.desk.start(command.env("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST"))
    }

    pub fn node(&self, name: &str, parameters: &str) -> Running {
        let parameters = parameters.split_whitespace().flat_map(|parameter| ["-p", parameter]);
        self.start(Command::new(self.programs.join(name)).arg("--ros-args").args(parameters))
    }

    pub fn adapta(&self, arguments: &str) -> Running {
        self.start(Command::new(self.programs.join("adapta")).args(arguments.split_whitespace()))
    }

    fn hub(&self, fault: &str) -> Running {
        self.start(Command::new("python3").arg(source("tests/peers/hub.py")).arg(fault))
    }

    /// Starts the nodes one after another, and returns how the oracle ended.
    pub fn graph(&self, order: [&str; 4], parameters: &str) -> Ended {
        let nodes = order.map(|name| {
            thread::sleep(Duration::from_millis(300));
            (name, self.node(name, parameters))
        });
        let (oracle, others): (Vec<_>, _) =
            nodes.into_iter().partition(|(name, _)| *name == "oracle");
        let oracle = oracle.into_iter().next().unwrap().1.wait();
        others.into_iter().for_each(|(_, node): (_, Running)| drop(node.wait().exits(0)));
        oracle
    }
}

#[test]
fn four_processes_in_simulated_time_give_the_embedded_cases_in_any_order() {
    for (turn, (scenario, target, attach, exit)) in [
        ("s3", "sim:paper", "patient", 1),
        ("s1", "sim:upstream", "patient", 1),
        ("full", "sim:fixed", "patient", 0),
        ("s1", "sim:fixed", "sensors", 0),
        ("steered.yaml", "sim:paper", "patient", 1),
    ]
    .into_iter()
    .enumerate()
    {
        let Some(lab) = Lab::new() else { return };
        let mut order = NODES;
        // `full` probes, with faults, from its fiftieth minute.
        let duration = if scenario == "full" { 3601 } else { 601 };
        order.rotate_left(turn % NODES.len());
        lab.desk.write("steered.yaml", "rules: [{when: {at: 31}, do: [steer]}, {when: {high-risk-at-least: 4}, do: [stop-steering]}, {when: {at: 5m}, do: [steer]}]");
        let options = format!(
            "scenario={scenario} target={target} attach={attach} duration={duration} profile=medical-icu,obesity-3"
        );
        lab.graph(order, &format!("{} use_sim_time:=true out:=ros", options.replace('=', ":=")))
            .exits(exit);
        lab.desk
            .adapta(&format!("run --{} --out embedded", options.replace(' ', " --")))
            .exits(exit);
        for file in ["cases.csv", "adaptations.csv"] {
            assert!(
                lab.desk.read(&format!("ros/{file}")) == lab.desk.read(&format!("embedded/{file}")),
                "{options}: {file}"
            );
        }
        assert_eq!(lab.desk.json("ros/summary.json")["lost_messages"], 0);
    }
}

#[test]
fn the_loop_of_a_live_bsn_is_judged_by_its_messages() {
    for (target, exit) in [("sim:paper", 1), ("sim:fixed", 0)] {
        let Some(lab) = Lab::new() else { return };
        let parameters = format!("target:={target} scenario:=loop use_sim_time:=true out:=out");
        let ended = lab.graph(NODES, &parameters).exits(exit).says("Margins");
        assert_eq!(ended.output.contains("[restless, R-Distribution]"), exit == 1);
    }
}

#[test]
fn the_oracle_node_judges_by_a_learned_oracle_as_an_embedded_session_does() {
    let Some(lab) = Lab::new() else { return };
    lab.desk.adapta("oracle train --sessions 20 --duration 10m --out v1.json").exits(0);
    lab.desk.write("hungry.yaml", "bsn: {drain: 0.1}");
    let options = "target=sim:fixed oracle=v1.json config=hungry.yaml attach=patient duration=600";
    lab.graph(NODES, &format!("{} use_sim_time:=true out:=ros", options.replace('=', ":=")))
        .exits(1)
        .says("[cost]");
    lab.desk.adapta(&format!("run --{} --out embedded", options.replace(' ', " --"))).exits(1);
    assert_eq!(lab.desk.read("ros/windows.csv"), lab.desk.read("embedded/windows.csv"));
}

#[test]
fn a_bsn_that_floods_a_topic_cannot_be_tested() {
    let Some(lab) = Lab::new() else { return };
    lab.desk.write("calm.yaml", "link: {max_rate: 200}");
    let _hub = lab.hub("flood");
    lab.adapta("run --target ros2 --config calm.yaml")
        .wait()
        .exits(3)
        .says("more than `link.max_rate`");
}

#[test]
fn a_search_is_guided_by_what_a_live_bsn_shows() {
    let Some(lab) = Lab::new() else { return };
    lab.desk.write("brisk.yaml", "{suite: {hold: 0.5}, bsn: {sensor_rate: 20, hub_rate: 20}}");
    let _bsn = lab.node("bsn", "target:=sim:fixed config:=brisk.yaml");
    let search =
        "generate all-star --target ros2 --config brisk.yaml --population 4 --iterations 2";
    lab.adapta(&format!("{search} --out found.csv")).wait().exits(0);
    assert!((3..=9).contains(&lab.desk.read("found.csv").lines().count()));
}

#[test]
fn the_fixed_bsn_passes_in_wall_time_while_its_sensors_come_and_go() {
    for attach in ["sensors", "patient"] {
        let Some(lab) = Lab::new() else { return };
        lab.desk.write(
            "brisk.yaml",
            "bsn: {sensor_rate: 40, hub_rate: 30}\nvitals: {heart-rate: {step: 0.1}}",
        );
        let parameters = format!(
            "target:=sim:fixed scenario:=s1 config:=brisk.yaml attach:={attach} duration:=6 out:=out"
        );
        lab.graph(NODES, &parameters).exits(0);
        assert!(lab.desk.read("out/adaptations.csv").contains("heart-rate switched off"));
    }
}

#[test]
fn one_process_tests_the_same_bsn_twice() {
    let Some(lab) = Lab::new() else { return };
    let _bsn = lab.node("bsn", "target:=sim:fixed");
    for _ in 0..2 {
        lab.adapta("run --target ros2 --duration 3").wait().exits(0).says("the hub's log");
    }
}

#[test]
fn parameters_come_from_files_too_and_an_unknown_one_is_refused() {
    let Some(lab) = Lab::new() else { return };
    lab.desk.write(
        "lab.yaml",
        "/**:\n  ros__parameters:\n    baseline: true\n    profile: [adult, tall]",
    );
    let mut oracle = Command::new(lab.programs.join("oracle"));
    lab.start(oracle.args(["--ros-args", "--params-file", "lab.yaml"]))
        .wait()
        .exits(2)
        .says("unknown profile `tall`");
    lab.node("patient", "sede:=1").wait().exits(2).says("unknown parameter `sede`");
}

#[test]
fn nodes_that_disagree_do_not_start_a_session() {
    let Some(lab) = Lab::new() else { return };
    let _patient = lab.node("patient", "seed:=2");
    lab.node("oracle", "").wait().exits(2).says("the patient node plays another session");
}

#[test]
fn a_missing_bsn_is_named() {
    let Some(lab) = Lab::new() else { return };
    lab.adapta("run --target ros2 --wait 3")
        .wait()
        .exits(3)
        .says("a BSN that publishes on /TargetSystemData");
}

#[test]
fn a_second_session_in_the_domain_is_refused_and_ctrl_c_keeps_the_first() {
    let Some(lab) = Lab::new() else { return };
    let (_bsn, first) =
        (lab.node("bsn", "target:=sim:fixed"), lab.adapta("run --target ros2 --out first"));
    lab.desk.wait_for_a_case("first");
    lab.adapta("run --target ros2").wait().exits(3).says("its own ROS_DOMAIN_ID");
    first.signal(SIGINT);
    first.wait().exits(3).says("interrupted");
    assert_eq!(lab.desk.json("first/summary.json")["ptcr"], 100.0);
}

#[test]
fn a_node_that_is_killed_ends_the_session_with_the_results_so_far() {
    let Some(lab) = Lab::new() else { return };
    let [patient, monitor, bsn, oracle] =
        NODES.map(|name| lab.node(name, "target:=sim:fixed out:=out"));
    lab.desk.wait_for_a_case("out");
    bsn.signal(SIGKILL);
    oracle.wait().exits(3).says("the bsn node vanished");
    patient.wait().exits(0);
    monitor.wait().exits(0);
    assert!(lab.desk.json("out/summary.json")["cases"].as_u64().unwrap() > 0);
}

#[test]
fn every_socket_is_on_loopback_even_where_ros_is_set_to_reach_out() {
    let Some(lab) = Lab::new() else { return };
    let mut command = Command::new(lab.programs.join("adapta"));
    command
        .args(["run", "--target", "ros2", "--out", "out"])
        .env("ROS_DOMAIN_ID", lab.domain.to_string());
    let (_bsn, run) = (
        lab.node("bsn", ""),
        lab.desk.start(command.env("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET")),
    );
    lab.desk.wait_for_a_case("out");
    run.assert_only_on_loopback("udp");
}

#[test]
fn someone_elses_hub_is_judged_by_its_message_and_each_fault_is_named() {
    for (fault, exit, message) in [
        ("none", 0, "those in the hub's message"),
        ("nan", 1, "off-scale"),
        ("stall", 1, "The hub stopped answering"),
        ("lossy", 3, "messages were lost"),
        ("best-effort", 0, "those in the hub's message"),
        ("wrong-type", 3, "publishes adapta/msg/SensorData on /TargetSystemData"),
    ] {
        let Some(lab) = Lab::new() else { return };
        lab.desk.write("hasty.yaml", "test: {patience: 4s}");
        let _hub = lab.hub(fault);
        lab.adapta("run --target ros2 --duration 4 --config hasty.yaml")
            .wait()
            .exits(exit)
            .says(message);
    }
}

#[test]
fn a_hub_with_its_own_types_and_sensors_is_started_tested_and_stopped() {
    for (fault, exit) in [("", 0), ("deaf", 1)] {
        let Some(lab) = Lab::new() else { return };
        let start = format!(
            "echo $$ > hub; exec python3 {} {fault}",
            source("tests/peers/ward.py").display()
        );
        let mut run = Command::new(lab.programs.join("adapta"));
        run.args([
            "run",
            "--target",
            "ros2",
            "--duration",
            "6",
            "--out",
            "out",
            "--start",
            &start,
            "--config",
        ]);
        lab.start(run.arg(source("tests/peers/ward.yaml")))
            .wait()
            .exits(exit)
            .says("the last readings sent");
        assert!(!std::fs::exists(format!("/proc/{}", lab.desk.read("hub").trim())).unwrap());
        lab.desk
            .adapta("check out/recording.mcap --config out/config.yaml --out again")
            .exits(exit);
        assert_eq!(lab.desk.read("out/cases.csv"), lab.desk.read("again/cases.csv"));
    }
}

/// A session of ward.py in simulated time, with more settings over those of ward.yaml.
fn on_the_ward(lab: &Lab, arguments: &str, edits: &[(&str, &str)]) -> Ended {
    let [hub, settings, model] =
        ["py", "yaml", "json"].map(|it| source(&format!("tests/peers/ward.{it}")));
    let [settings, model] = [settings, model].map(|it| std::fs::read_to_string(it).unwrap());
    lab.desk.write("ward.json", model);
    lab.desk.write("ward.yaml", edits.iter().fold(settings, |it, (old, new)| it.replace(old, new)));
    let start = format!("python3 {} {arguments} --ros-args -p use_sim_time:=true", hub.display());
    let run = "run --target ros2 --use-sim-time --duration 30 --config ward.yaml --no-shrink";
    lab.start(
        Command::new(lab.programs.join("adapta")).args(run.split(' ')).args(["--start", &start]),
    )
    .wait()
}

#[test]
fn an_outcome_may_cross_a_reading_on_its_way_but_may_not_lag_beyond_the_settling_time() {
    let Some(lab) = Lab::new() else { return };
    on_the_ward(&lab, "lag=0.8", &[]).exits(0);
    on_the_ward(&lab, "lag=1.3", &[]).exits(1).says("[hidden]");
}

#[test]
fn the_fields_of_a_reading_and_an_outcome_are_bindings() {
    let Some(lab) = Lab::new() else { return };
    let value = ("value: sample.value", "value: {field: sample.value, scale: 10}");
    let status = ("status: score", "status: {field: score, scale: 0.01}");
    on_the_ward(&lab, "scaled", &[value, status]).exits(0);
    on_the_ward(&lab, "scaled", &[value]).exits(1);
    on_the_ward(&lab, "scaled", &[status]).exits(1);
    on_the_ward(&lab, "", &[("type: kind", "type: sample.charge")])
        .exits(2)
        .says("no constant for `pulse`");
    on_the_ward(&lab, "", &[("status: score", "status: {field: score, scale: 0}")])
        .exits(2)
        .says("link.outcome.fields.status");
}

#[test]
fn a_whole_bsn_follows_the_clock_with_the_tester_as_its_patient() {
    let Some(lab) = Lab::new() else { return };
    let patient = [("profile:", "attach: patient\nprofile:")];
    on_the_ward(&lab, "whole", &patient).exits(0).says("as the patient");
    on_the_ward(&lab, "whole biased", &patient).exits(1).says("skin 35.49 is sent as 39.04");
}

#[test]
fn a_type_or_a_field_that_does_not_exist_is_bad_input() {
    let Some(lab) = Lab::new() else { return };
    for (yaml, message) in [
        (
            "link: {outcome: {type: ward/msg/Other}}",
            "no sourced workspace has the type ward/msg/Other",
        ),
        ("link: {outcome: {fields: {status: score}}}", "has no field `score`"),
    ] {
        lab.desk.write("mine.yaml", yaml);
        lab.adapta("run --target ros2 --config mine.yaml").wait().exits(2).says(message);
    }
}
