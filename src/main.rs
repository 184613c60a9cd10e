//! The `skillwell` program.

fn main() -> std::process::ExitCode {
    skillwell::cli::main()
}
