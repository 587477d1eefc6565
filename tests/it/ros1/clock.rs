//! Simulated time on ROS 1.

use std::{process::Command, time::Duration};

use adapta::core::Time;
use signal_hook::consts::SIGKILL;

use super::Ros1;
use crate::fixture::{Desk, source};

/// The rate of the hub in ros1_bsn.py.
const SETTINGS: &str = "bsn: {hub_rate: 10}\ntest: {patience: 3s}";
const SIMULATED: &str = "--use-sim-time --config hub.yaml --scenario s1";

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("hub.yaml", SETTINGS);
    desk
}

#[test]
fn a_seed_gives_the_same_cases_however_hub_and_tester_are_held_up() {
    for hub in ["sim-time", "sim-time reactive"] {
        let cases = [false, true].map(|held_up| {
            let (ros, desk) = (Ros1::new()?, desk());
            let (_master, bsn) = (ros.master(&desk), ros.bsn(&desk, hub));
            let run = ros.run(&desk, &format!("{SIMULATED} --duration 45"));
            // Both stand still for much of the time, as on a machine that is overloaded.
            while held_up && !desk.path("out/summary.json").exists() {
                bsn.pause(Duration::from_millis(60));
                std::thread::sleep(Duration::from_millis(30));
                run.pause(Duration::from_millis(10));
            }
            Some((run.wait().code, desk.read("out/cases.csv")))
        });
        let [Some(calm), Some(held_up)] = cases else { return };
        assert!(calm.0 < Some(2) && calm.1.lines().count() > 100, "{hub}: {calm:?}");
        assert_eq!(calm, held_up, "{hub}");
    }
}

#[test]
fn the_sensors_of_a_bsn_follow_the_clock_too() {
    let (Some(ros), desk) = (Ros1::new(), desk()) else { return };
    let _running = (ros.master(&desk), ros.bsn(&desk, "sim-time sensors"));
    ros.run(&desk, &format!("{SIMULATED} --attach patient --duration 4")).wait().exits(0);
    // One for each tick of the hub, of which the last may fall on the end.
    let cases = desk.json("out/summary.json")["cases"].as_u64().unwrap();
    assert!((39..=40).contains(&cases), "{cases} cases");
}

#[test]
fn a_stall_is_a_finding_and_a_clock_that_only_one_side_follows_is_none() {
    for (hub, options, exit, message) in [
        ("sim-time stall", SIMULATED, 1, "stopped answering"),
        ("sim-time endless", SIMULATED, 1, "stopped answering"),
        ("", SIMULATED, 3, "/bsn ignores /clock"),
        ("sim-time wall-timer", SIMULATED, 3, "while /clock stood still"),
        (
            "sim-time sensors __name:=data_access",
            "--use-sim-time --scenario loop --attach patient",
            3,
            "test the loop without --use-sim-time",
        ),
        ("sim-time", "", 3, "/bsn runs in simulated time, and the tester does not"),
    ] {
        let (Some(ros), desk) = (Ros1::new(), desk()) else { return };
        let _running = (ros.master(&desk), ros.bsn(&desk, hub));
        ros.run(&desk, options).wait().exits(exit).says(message);
    }
}

#[test]
fn a_hub_that_is_killed_has_not_stalled() {
    let (Some(ros), desk) = (Ros1::new(), desk()) else { return };
    let (_master, bsn) = (ros.master(&desk), ros.bsn(&desk, "sim-time"));
    let run = ros.run(&desk, &format!("{SIMULATED} --duration 100h"));
    desk.wait_for_a_case("out");
    bsn.signal(SIGKILL);
    run.wait().exits(3).says("the BSN vanished");
}

/// Writes the script `bsn`, which starts a master and a hub with the faults that it is given.
fn write_script(ros: &Ros1, desk: &Desk) {
    let python = format!(
        "env -i ROS_MASTER_URI=$ROS_MASTER_URI ROS_IP=127.0.0.1 ROS_HOME=ros {}",
        ros.python.display()
    );
    desk.write(
        "bsn",
        format!(
            "{python} -c 'import rosmaster; rosmaster.rosmaster_main()' --core -p ${{ROS_MASTER_URI##*:}} &
            until {python} -c 'import rosgraph; exit(not rosgraph.is_master_online())'; do sleep 0.1; done
            exec {python} {} sim-time $1",
            source("tests/peers/ros1_bsn.py").display()
        ),
    );
}

#[test]
fn a_finding_is_shrunk_against_the_same_hub_and_replays_there() {
    let (Some(ros), desk) = (Ros1::new(), desk()) else { return };
    write_script(&ros, &desk);
    desk.write("rows.csv", "oxygen,glucose\n98,90\n97,80\n60,75\n99,85\n");
    let adapta = |arguments: &str, hub: &str| {
        let mut adapta = Command::new(env!("CARGO_BIN_EXE_adapta"));
        adapta.env("ROS_MASTER_URI", ros.uri()).args(arguments.split(' '));
        desk.start(adapta.args(["--start", &format!("echo >> starts; sh bsn {hub}")])).wait()
    };
    let run = "run --target ros1 --use-sim-time --config hub.yaml --scenario s1 --suite rows.csv";
    adapta(&format!("{run} --no-shrink --out whole"), "nan-when-sick").exits(1);
    assert_eq!(desk.read("starts").len(), 1);
    adapta(&format!("{run} --out out"), "nan-when-sick").exits(1).says("[level]");
    let [shrunk, whole] = ["out", "whole"].map(|folder| {
        let file = desk.read(&format!("{folder}/findings/level.yaml"));
        let scene: serde_json::Value = adapta::text::yaml(&file).unwrap();
        scene["duration"].as_str().unwrap().parse::<Time>().unwrap()
    });
    assert!(shrunk <= Time::from_secs(20) && whole > Time::from_secs(60), "{shrunk}, {whole}");
    adapta("replay out/findings/level.yaml --duration 20 --out same", "nan-when-sick").exits(1);
    adapta("replay out/findings/level.yaml --duration 20 --out mended", "").exits(0);
}

#[test]
fn a_study_gives_each_session_a_master_and_does_not_depend_on_its_jobs() {
    let (Some(ros), desk) = (Ros1::new(), desk()) else { return };
    write_script(&ros, &desk);
    let sessions = ["1", "3"].map(|jobs| {
        let study = "experiment --target ros1 --use-sim-time --config hub.yaml --runs 1 \
                     --duration 20 --shard 1/52";
        let mut adapta = Command::new(env!("CARGO_BIN_EXE_adapta"));
        adapta.args(study.split(' ')).args(["--start", "sh bsn", "--jobs", jobs, "--out", jobs]);
        desk.start(&mut adapta).wait().exits(0);
        desk.read(&format!("{jobs}/sessions.csv"))
    });
    assert!(sessions[0].matches("ros1").count() > 1, "{}", sessions[0]);
    assert_eq!(sessions[0], sessions[1]);
}
