//! The `mecs` command.

fn main() -> std::process::ExitCode {
    mecs_cli::cli::run()
}
