use adapta::{cli, link::process};

fn main() -> std::process::ExitCode {
    process::take_role().unwrap_or_else(cli::main)
}
