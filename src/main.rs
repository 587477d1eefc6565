fn main() -> std::process::ExitCode {
    adapta::cli::main()
}
