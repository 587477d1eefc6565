//! The command line.

mod accept;
mod check;

mod compare;
mod experiment;
mod generate;
mod init;
mod learn;
mod loop_test;
mod merge;
mod model;
mod mutants;
#[cfg(feature = "ros2")]
pub mod node;
mod oracle;
#[cfg(feature = "ros2")]
mod parameters;
mod progress;
mod replay;
mod run;
mod subject;
mod suite;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use crate::{console, exit::Exit, text};

/// Tests Body Sensor Networks with patients learned from ICU records.
#[derive(Parser)]
#[command(name = "adapta", version, after_help = EXIT_CODES)]
enum Command {
    Init(init::Init),
    Run(run::Run),
    Experiment(experiment::Experiment),
    Merge(merge::Merge),
    Check(check::Check),
    Compare(compare::Compare),
    Replay(replay::Replay),
    Accept(accept::Accept),
    Generate(generate::Generate),
    #[command(subcommand)]
    Suite(suite::Suite),
    Mutants(mutants::Mutants),
    #[command(subcommand)]
    Loop(loop_test::Loop),
    #[command(subcommand)]
    Oracle(oracle::Oracle),
    Learn(learn::Learn),
    #[command(subcommand)]
    Model(model::Exchange),
    /// Print completions for a shell
    #[command(
        after_help = "Example:\n  adapta completions bash > ~/.local/share/bash-completion/completions/adapta"
    )]
    Completions {
        shell: clap_complete::Shell,
    },
}

const EXIT_CODES: &str = "\
Exit codes:
  0  the BSN passed, or the command did its job
  1  the BSN failed
  2  bad usage or input
  3  could not test";

/// Every command and option.
pub fn definition() -> clap::Command {
    Command::command()
}

pub fn main() -> ExitCode {
    let command = Command::parse();
    conclude(|| match command {
        Command::Init(init) => init.execute(),
        Command::Run(run) => run.execute(),
        Command::Experiment(experiment) => experiment.execute(),
        Command::Merge(merge) => merge.execute(),
        Command::Check(check) => check.execute(),
        Command::Compare(compare) => compare.execute(),
        Command::Replay(replay) => replay.execute(),
        Command::Accept(accept) => accept.execute(),
        Command::Generate(generate) => generate.execute(),
        Command::Suite(suite) => suite.execute(),
        Command::Mutants(mutants) => mutants.execute(),
        Command::Loop(command) => command.execute(),
        Command::Oracle(oracle) => oracle.execute(),
        Command::Model(exchange) => exchange.execute(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut definition(), "adapta", &mut script);
            console::print(String::from_utf8(script)?);
            Ok(Exit::Success)
        }
        Command::Learn(learn) => learn.execute(),
    })
}

/// Runs a command with logging, and turns its result into a message and an exit code.
fn conclude(command: impl FnOnce() -> Result<Exit>) -> ExitCode {
    let log = tracing_subscriber::fmt().with_writer(std::io::stderr).log_internal_errors(false);
    log.without_time().with_target(false).init();
    let exit = command().unwrap_or_else(|error| {
        let causes = error.chain().map(|it| text::brief(&it.to_string()).into_owned());
        console::complain(causes.collect::<Vec<_>>().join(": "));
        Exit::from(&error)
    });
    let exit = console::conclude(exit);
    #[cfg(feature = "ros2")]
    crate::link::ros2::leave(exit);
    exit.into()
}
