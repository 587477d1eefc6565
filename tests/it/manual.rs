//! The manual and the help, held to the program.

use std::{env, fs, os::unix::fs::symlink, path::PathBuf, process::Command, time::Duration};

use crate::{
    fixture::{Desk, Ended, Running, provided, source},
    ros2::Lab,
};

/// For all the commands of a page.
const PATIENCE: Duration = Duration::from_secs(600);

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(source("docs")).unwrap().map(|it| it.unwrap().path());
    docs.filter(|it| it.extension().unwrap() == "md").chain([source("README.md")]).collect()
}

/// Each line of a shell block, with its comment.
fn commands(page: &str) -> Vec<(String, String)> {
    let blocks =
        page.split("```sh\n").skip(1).map(|it| it.split("```").next().unwrap().replace("\\\n", ""));
    let split = |line: &str| {
        line.split_once(" # ")
            .map_or((line.into(), String::new()), |(it, comment)| (it.into(), comment.into()))
    };
    blocks.flat_map(|block| block.lines().map(split).collect::<Vec<_>>()).collect()
}

#[track_caller]
fn assert_parses(line: &str) {
    // Text in quotes is one word, and a redirection is none.
    let line = line.split(" > ").next().unwrap();
    let parts = line.split(['"', '\'']).enumerate();
    let words =
        parts.flat_map(
            |(at, part)| if at % 2 == 1 { vec![part] } else { part.split_whitespace().collect() },
        );
    if let Err(error) = adapta::cli::definition().try_get_matches_from(words) {
        assert!(!error.use_stderr(), "{line}: {error}");
    }
}

#[test]
fn every_command_and_link_of_the_manual_exists() {
    for path in pages() {
        let page = fs::read_to_string(&path).unwrap();
        commands(&page)
            .iter()
            .map(|it| {
                it.0.split_once(' ').filter(|it| it.0.contains('=')).map_or(&*it.0, |it| it.1)
            })
            .filter(|it| it.starts_with("adapta "))
            .for_each(assert_parses);
        for link in page
            .split("](")
            .skip(1)
            .map(|it| it.split(')').next().unwrap())
            .filter(|it| !it.starts_with("http"))
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target =
                if file.is_empty() { path.clone() } else { path.with_file_name("").join(file) };
            assert!(target.exists(), "{}: {link}", path.display());
            let is_heading = |line: &str| line.starts_with('#') && adapta::text::same(line, anchor);
            assert!(
                anchor.is_empty() || fs::read_to_string(target).unwrap().lines().any(is_heading),
                "{}: {link}",
                path.display()
            );
        }
    }
}

/// Does as a reader would, in one shell: saves each YAML block that begins with a file's name, runs
/// the commands that are `chosen` by their comments, and looks for the output that the page shows.
fn follow(
    page: &str,
    desk: &Desk,
    start: impl Fn(&mut Command) -> Running,
    chosen: fn(&str) -> bool,
) {
    let (text, mut script, mut shown) =
        (fs::read_to_string(source(page)).unwrap(), String::new(), vec![]);
    for block in text.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("yaml", file) if let Some(named) = file.strip_prefix("# ") => {
                script += &format!("cat > {} <<'END'\n{file}END\n", named.lines().next().unwrap());
            }
            ("sh", _) => {
                for (line, comment) in
                    commands(&format!("```{block}")).iter().filter(|it| chosen(&it.1))
                {
                    let code = comment.strip_prefix("exits ").map_or("0", |it| &it[..1]);
                    script +=
                        &format!("{line}\n[ $? = {code} ] || {{ echo not {code}; exit 1; }}\n");
                }
            }
            ("", output) if chosen("") => shown.extend(output.lines()),
            _ => {}
        }
    }
    assert!(script.contains("adapta "), "{page}");
    symlink(source("examples"), desk.path("examples")).unwrap();
    let programs = PathBuf::from(env!("CARGO_BIN_EXE_adapta")).with_file_name("");
    let path = format!("{}:{}", programs.display(), env::var("PATH").unwrap());
    let mut shell = Command::new("sh");
    let ended = start(shell.env("PATH", path).args(["-c", &script])).wait_for(PATIENCE).exits(0);
    shown.into_iter().fold(ended, Ended::says);
}

#[test]
fn the_tutorial_goes_as_it_says() {
    let Some(lab) = Lab::new() else { return };
    follow("docs/tutorial.md", &lab.desk, |shell| lab.start(shell), |_| true);
}

#[test]
fn a_command_ends_with_the_exit_code_that_stands_beside_it() {
    for page in ["README.md", "docs/specs.md", "docs/sessions.md"] {
        let desk = Desk::new();
        follow(page, &desk, |shell| desk.start(shell), |comment| comment.starts_with("exits "));
    }
}

#[test]
fn every_command_has_an_example_and_completions() {
    let (desk, mut commands) = (Desk::new(), vec![adapta::cli::definition()]);
    let completions = desk.adapta("completions bash").exits(0).output;
    while let Some(command) = commands.pop() {
        commands.extend(command.get_subcommands().cloned());
        assert!(completions.contains(command.get_name()));
        if !command.has_subcommands() {
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            assert!(help.lines().count() > 1, "{}", command.get_name());
            help.lines().skip(1).for_each(assert_parses);
        }
    }
}

#[test]
fn colcon_test_picks_up_the_findings_of_a_users_package() {
    let (Some(_), desk) = (provided("ADAPTA_INSTALL", ""), Desk::new()) else { return };
    let manifest = fs::read_to_string(source("tests/peers/ward_interfaces/package.xml")).unwrap();
    desk.write("bsn/package.xml", manifest.replace("ward_interfaces", "bsn"));
    desk.write("bsn/CMakeLists.txt", "cmake_minimum_required(VERSION 3.19)\nproject(bsn NONE)\nfind_package(ament_cmake REQUIRED)\n\
        enable_language(C CXX)\nfind_package(adapta REQUIRED)\nadapta_add_test(paper COMMAND run --suite quick)\nament_package()\n");
    let colcon =
        |arguments: &str| desk.start(Command::new("colcon").args(arguments.split(' '))).wait();
    colcon("build").exits(0);
    for _again in 0..2 {
        colcon("test").exits(0);
        let results = colcon("test-result --verbose").exits(1).output;
        assert_eq!(results.matches("system: missed-alarm").count(), 1, "{results}");
    }
}
