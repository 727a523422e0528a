//! The `areanet` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    areanet_cli::main(std::env::args_os()).into()
}
