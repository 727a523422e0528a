//! The areanet command line: arguments in, results out.

mod commands;
mod console;
mod failure;
mod options;

use std::ffi::OsString;

use clap::Parser;

/// A neural network that learns from a stream, one frame at a time, with no backpropagation.
#[derive(Parser)]
#[command(name = "areanet", bin_name = "areanet", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

const EXAMPLES: &str = "\
Examples:
  areanet run                      learn the built-in sample, offline
  areanet run mnist                learn MNIST with a built-in config
  areanet run --train pictures/    learn your own data
  areanet predict runs/pictures/model.safetensors new/
  areanet sweep mnist --vary layers.0.area_size=16,32,64";

/// Runs the command line `args`, which start with the program's name, and gives the exit status:
/// 0 when done, 2 for bad arguments, config or input, and 1 for anything else.
pub fn main(args: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> u8 {
    match Cli::try_parse_from(args) {
        Ok(cli) => cli.command.execute().map_or_else(failure::Failure::report, |()| 0),
        Err(usage) => {
            usage.print().ok();
            if usage.use_stderr() { 2 } else { 0 }
        }
    }
}
