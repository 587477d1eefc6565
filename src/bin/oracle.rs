use adapta::cli::node::{self, Role};

fn main() -> std::process::ExitCode {
    node::main(Role::Oracle)
}
