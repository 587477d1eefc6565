//! The launch files, under the `ros2` command that `ADAPTA_ROS2` names, and the nodes' parameters.

use std::{collections::BTreeSet, fs, process::Command};

use crate::{
    fixture::{Ended, program, source},
    ros2::Lab,
};

const QUICK: [&str; 3] = ["target:=sim:fixed", "duration:=60", "use_sim_time:=true"];

fn launch(lab: &Lab, arguments: &[&str]) -> Option<Ended> {
    let mut ros2 = Command::new(program("ADAPTA_ROS2")?);
    Some(lab.start(ros2.arg("launch").args(arguments)).wait())
}

#[test]
fn the_launch_files_take_every_option_of_the_nodes() {
    let Some(lab) = Lab::new() else { return };
    let help = lab.start(Command::new(lab.programs.join("oracle")).arg("-h")).wait().output;
    let options = help.lines().filter_map(|line| line.strip_prefix("      --")?.split(' ').next());
    let file = fs::read_to_string(source("launch/adapta.launch.py")).unwrap();
    let arguments =
        file.lines().filter_map(|line| Some(line.strip_prefix("    \"")?.split_once("\": ")?.0));
    assert_eq!(
        options.map(|option| option.replace('-', "_")).collect::<BTreeSet<_>>(),
        arguments.map(str::to_owned).collect(),
        "the options of the nodes are on the left, and ARGUMENTS in launch/ on the right"
    );
}

#[test]
fn a_node_takes_any_text_and_a_nested_file() {
    let Some(lab) = Lab::new() else { return };
    lab.desk.write("nested.yaml", "bed3: {oracle: {ros__parameters: {wait: 1}}}");
    let mut oracle = Command::new(lab.programs.join("oracle"));
    oracle.args(["--ros-args", "-p", "out:=my run: 1", "-r", "__ns:=/bed3"]);
    let ended = lab.start(oracle.args(["--params-file", "nested.yaml"])).wait();
    ended.exits(3).says("waited 1s in vain");
    assert!(lab.desk.path("my run: 1/summary.json").exists());
}

#[test]
fn a_rule_or_a_namespace_that_ros_refuses_is_bad_input() {
    let Some(lab) = Lab::new() else { return };
    let mut oracle = Command::new(lab.programs.join("oracle"));
    lab.start(oracle.args(["--ros-args", "-r", "foo"])).wait().exits(2).says("remap rule");
    lab.node("oracle", "spec:=news2 namespace:=3").wait().exits(2).says("start with a number");
}

#[test]
fn a_launch_succeeds_only_if_the_oracle_ran_and_the_bsn_passed() {
    let no_oracle = ["--launch-prefix", "/no/such/file", "--launch-prefix-filter", "oracle"];
    for (arguments, exit, message) in [
        (&["out:=my run: 1"][..], 0, "my run: 1/report.html"),
        (&["target:=sim:paper", "suite:=quick", "duration:=10m"], 1, "the BSN failed"),
        (&["spec:=risk-index", "target:=sim:spec", "namespace:=/a,/b"], 0, "PASSED"),
        (&no_oracle, 1, "the oracle node could not be started"),
        (&["scenari:=s1"], 1, "did you mean `scenario`?"),
        (&["start:=hub"], 1, "`start` is no launch argument"),
    ] {
        let Some(lab) = Lab::new() else { return };
        let arguments = [&["adapta", "adapta.launch.py"][..], &QUICK, arguments].concat();
        let Some(ended) = launch(&lab, &arguments) else { return };
        ended.exits(exit).says(message);
    }
}

#[test]
fn the_testers_file_lists_all_arguments() {
    let Some(lab) = Lab::new() else { return };
    let Some(ended) = launch(&lab, &["adapta", "tester.launch.py", "--show-args"]) else { return };
    ended.exits(0).says("'scenario':").says("(default: 'ros2')");
}

#[test]
fn a_parent_file_keeps_its_own_arguments_and_parameters() {
    let Some(lab) = Lab::new() else { return };
    lab.desk.write("ward.yaml", "bed3: {'*': {ros__parameters: {seed: 7, colour: red}}}");
    lab.desk.write(
        "parent.launch.xml",
        r#"<launch>
          <arg name="config" default="robot.yaml"/>
          <set_parameter name="robot" value="x"/>
          <set_parameters_from_file filename="ward.yaml"/>
          <push_ros_namespace namespace="bed3"/>
          <include file="$(find-pkg-share adapta)/launch/adapta.launch.py">
            <arg name="scenario" value="s1"/>
          </include>
          <arg name="profile" default="mine"/>
          <log message="still $(var profile)"/>
        </launch>"#,
    );
    let arguments = [&["parent.launch.xml", "config:=other.yaml"][..], &QUICK].concat();
    let Some(ended) = launch(&lab, &arguments) else { return };
    ended.exits(0).says("s1 on sim:fixed, as the sensors, seed 7").says("still mine");
}
