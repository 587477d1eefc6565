//! The ROS 1 link, against Debian's rosmaster and nodes in rospy.

mod clock;

use std::{fs, net::TcpStream, path::PathBuf, process::Command, time::Duration};

use signal_hook::consts::{SIGKILL, SIGSTOP};

use crate::{
    fixture::{Desk, Running, free_port, program, source, wait_until},
    ros2::Lab,
};

/// A port for a ROS master, and the Python that has rospy.
pub struct Ros1 {
    python: PathBuf,
    port: u16,
}

impl Ros1 {
    pub fn new() -> Option<Self> {
        Some(Self { python: program("ADAPTA_ROS1_PYTHON")?, port: free_port() })
    }

    pub fn uri(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn python(&self, desk: &Desk) -> Command {
        let mut python = Command::new(&self.python);
        python
            .env_clear()
            .env("ROS_MASTER_URI", self.uri())
            .env("ROS_IP", "127.0.0.1")
            .env("ROS_HOME", desk.path("ros"));
        python
    }

    pub fn master(&self, desk: &Desk) -> Running {
        let code = "import rosmaster; rosmaster.rosmaster_main()";
        let master = desk.start(self.python(desk).args([
            "-c",
            code,
            "--core",
            "-p",
            &self.port.to_string(),
        ]));
        wait_until("the master listens", || TcpStream::connect(("127.0.0.1", self.port)).is_ok());
        master
    }

    pub fn bsn(&self, desk: &Desk, parts: &str) -> Running {
        desk.start(
            self.python(desk).arg(source("tests/peers/ros1_bsn.py")).args(parts.split_whitespace()),
        )
    }

    pub fn run(&self, desk: &Desk, options: &str) -> Running {
        let arguments = format!("run --target ros1 --out out {options}");
        desk.start(
            Command::new(env!("CARGO_BIN_EXE_adapta"))
                .env("ROS_MASTER_URI", self.uri())
                // No call may take this way, on which nothing listens.
                .env("ALL_PROXY", format!("http://127.0.0.1:{}", free_port()))
                .env_remove("NO_PROXY")
                .env_remove("no_proxy")
                .args(arguments.split_whitespace()),
        )
    }
}

#[test]
fn each_way_of_attaching_judges_a_bsn_that_starts_late_and_its_recording_agrees() {
    for (attach, parts) in
        [("sensors", ""), ("patient", "sensors"), ("listen", "sensors own-patient")]
    {
        let (Some(ros), desk) = (Ros1::new(), Desk::new()) else { return };
        let run = ros.run(&desk, &format!("--attach {attach} --scenario s1 --duration 3"));
        let _running = (ros.master(&desk), ros.bsn(&desk, parts));
        run.wait().exits(0).says("the hub's message");
        desk.adapta("check out/recording.mcap --scenario s1 --out again").exits(0);
        assert_eq!(desk.read("out/cases.csv"), desk.read("again/cases.csv"));
    }
}

#[test]
fn each_fault_of_the_bsn_is_named() {
    for (parts, options, exit, message) in [
        ("nan", "", 1, "off-scale"),
        ("stall", "", 1, "The hub stopped answering"),
        ("other-outcome", "", 3, "/bsn publishes messages/TargetSystemData with md5"),
        ("other-reading", "", 3, "/bsn expects messages/SensorData with md5"),
        ("sensors own-patient", "", 3, "/bsn also publishes on"),
        ("", "--attach listen --wait 4", 3, "in vain for the hub's first outcome"),
    ] {
        let (Some(ros), desk) = (Ros1::new(), Desk::new()) else { return };
        desk.write("hasty.yaml", "test: {patience: 4s}");
        let (_master, bsn) = (ros.master(&desk), ros.bsn(&desk, parts));
        wait_until("the hub is up", || bsn.output().contains("the hub is up"));
        ros.run(&desk, &format!("--duration 5 --config hasty.yaml {options}"))
            .wait()
            .exits(exit)
            .says(message);
    }
}

#[test]
fn rosnode_describes_the_tester_and_can_stop_it() {
    let (Some(ros), desk) = (Ros1::new(), Desk::new()) else { return };
    let (_running, run) = ((ros.master(&desk), ros.bsn(&desk, "")), ros.run(&desk, ""));
    desk.wait_for_a_case("out");
    let code = "import rosnode; [name] = [n for n in rosnode.get_node_names() if 'adapta' in n]; \
                rosnode.rosnode_info(name); rosnode.kill_nodes([name])";
    let info = desk.start(ros.python(&desk).args(["-c", code])).wait().exits(0);
    info.says("/ecg_data\n    * to: /bsn").says("/TargetSystemData\n    * to: /bsn");
    run.wait().exits(3).says("shut the tester's node down");
}

#[test]
fn a_tester_that_was_paused_does_not_blame_the_hub() {
    let (Some(ros), desk) = (Ros1::new(), Desk::new()) else { return };
    let (_running, run) = ((ros.master(&desk), ros.bsn(&desk, "")), ros.run(&desk, ""));
    desk.wait_for_a_case("out");
    run.pause(Duration::from_secs(3));
    run.wait().exits(3).says("the tester itself was paused");
}

#[test]
fn a_hub_or_a_master_that_goes_away_ends_the_session_with_the_results_so_far() {
    for (victim, message) in [(0, "the ROS master at http://127.0.0.1"), (1, "the BSN vanished")] {
        let (Some(ros), desk) = (Ros1::new(), Desk::new()) else { return };
        let (running, run) = ([ros.master(&desk), ros.bsn(&desk, "")], ros.run(&desk, ""));
        desk.wait_for_a_case("out");
        running[victim].signal(SIGKILL);
        run.wait().exits(3).says(message);
        assert!(desk.json("out/summary.json")["cases"].as_u64().unwrap() > 0);
    }
}

#[test]
fn a_hub_that_is_replaced_is_noticed() {
    let (Some(ros), desk) = (Ros1::new(), Desk::new()) else { return };
    let (_master, first, run) = (ros.master(&desk), ros.bsn(&desk, ""), ros.run(&desk, ""));
    desk.wait_for_a_case("out");
    // Stopped, it keeps its port, so the tester never sees the topic without a publisher.
    first.signal(SIGSTOP);
    let _second = ros.bsn(&desk, "");
    run.wait().exits(3).says("the BSN restarted");
}

#[test]
fn a_missing_master_is_named() {
    let (Some(ros), desk) = (Ros1::new(), Desk::new()) else { return };
    ros.run(&desk, "--wait 1").wait().exits(3).says(&format!("a ROS master at {}", ros.uri()));
}

#[test]
fn the_tester_listens_on_loopback_only_and_its_recording_survives_a_kill() {
    let (Some(ros), desk) = (Ros1::new(), Desk::new()) else { return };
    let (_running, run) =
        ((ros.master(&desk), ros.bsn(&desk, "")), ros.run(&desk, "--scenario s1"));
    desk.wait_for_a_case("out");
    run.assert_only_on_loopback("tcp");
    drop(run);
    assert!(!desk.path("out/summary.json").exists());
    desk.adapta("check out/recording.mcap --scenario s1 --out again").exits(0).says("is cut off");
    assert!(desk.read("again/cases.csv").starts_with(&desk.read("out/cases.csv")));
}

#[test]
fn all_that_a_start_command_started_is_stopped() {
    let (Some(ros), desk) = (Ros1::new(), Desk::new()) else { return };
    let start = |command: &str, out: &str| {
        let mut adapta = Command::new(env!("CARGO_BIN_EXE_adapta"));
        desk.start(adapta.args([
            "run",
            "--target",
            "ros1",
            "--wait",
            "2",
            "--master",
            &ros.uri(),
            "--out",
            out,
            "--start",
            command,
        ]))
        .wait()
    };
    start("setsid sh -c 'trap \"\" INT TERM; echo $$ > daemon; sleep 100' &", "stubborn").exits(3);
    assert!(!fs::exists(format!("/proc/{}", desk.read("daemon").trim())).unwrap());
    start("echo broken; exit 7", "failing").exits(3).says("exit status: 7; see bsn.log");
    assert_eq!(desk.read("failing/bsn.log"), "broken\n");
}

#[test]
fn the_ros_2_nodes_test_a_ros_1_bsn_through_the_bsn_node() {
    for (attach, parts) in
        [("sensors", ""), ("patient", "sensors"), ("listen", "sensors own-patient")]
    {
        let (Some(ros), Some(lab)) = (Ros1::new(), Lab::new()) else { return };
        let _running = (ros.master(&lab.desk), ros.bsn(&lab.desk, parts));
        let parameters =
            format!("target:=ros1 master:={} attach:={attach} scenario:=s1 duration:=6", ros.uri());
        lab.graph(["bsn", "patient", "monitor", "oracle"], &parameters).exits(0).says("s1 on ros1");
    }
}
