//! The areanet command line: arguments in, results out.

mod allocator;
mod commands;
mod console;
mod escape;
mod failure;
mod options;
mod signals;

use std::ffi::OsString;

use clap::{CommandFactory, Parser};

pub use allocator::Allocator;
pub use escape::printable;
use failure::Failure;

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
///
/// It takes over the process's signals. After Ctrl-C it saves its work, and then ends the process.
pub fn main(args: impl IntoIterator<Item = impl Into<OsString>>) -> u8 {
    allocator::refuse_from_now_on();
    let args: Vec<OsString> = args.into_iter().map(Into::into).collect();
    let outcome = match Cli::try_parse_from(&args) {
        Ok(cli) => cli.command.execute(Cli::command),
        Err(usage) => return show_usage(&usage, &args),
    };
    let status = outcome.err().and_then(Failure::into_error).map_or(0, |(status, message)| {
        console::say(&format!("error: {message}"));
        status
    });
    signals::pass_on_interrupt();
    status
}

fn show_usage(usage: &clap::Error, args: &[OsString]) -> u8 {
    // clap repeats a wrong argument among its own colours, and a wildcard may have brought any name.
    let mut args = args.iter().map(|arg| arg.to_string_lossy());
    if usage.use_stderr() && args.any(|arg| printable(&arg) != arg) {
        console::say(usage.to_string().trim_end());
    } else {
        usage.print().ok();
    }
    if usage.use_stderr() { 2 } else { 0 }
}
