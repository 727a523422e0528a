//! The `areanet` command.

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: areanet_cli::Allocator = areanet_cli::Allocator;

fn main() -> ExitCode {
    areanet_cli::main(std::env::args_os()).into()
}
