//! The `typecast` command.

fn main() -> std::process::ExitCode {
    typecast_cli::run(None)
}
