//! The commands, one to a file.

mod compare;
mod completions;
mod configs;
mod data;
mod eval;
mod groups;
mod imagine;
mod init;
mod inspect;
pub(crate) mod numbers;
mod predict;
mod preview;
mod report;
mod run;
mod schema;
mod stream;
mod sweep;
mod watch;

use clap::Subcommand;

use crate::failure::Outcome;

#[derive(Subcommand)]
pub enum Command {
    /// Train, test and write a run folder
    Run(run::Run),
    /// Watch a network learn in the browser, and teach it by hand
    Watch(watch::Watch),
    /// Print a config to start from
    Init(init::Init),
    /// Score a saved model on labelled data
    Eval(eval::Eval),
    /// Print a saved model's predictions as CSV
    Predict(predict::Predict),
    /// Print which items belong together, and which are most worth labelling, as CSV
    Groups(groups::Groups),
    /// Describe a saved model, and export its weights, connections and winners
    Inspect(inspect::Inspect),
    /// Answer each frame of CSV, JSON lines or Y4M video as it arrives, and learn from it
    Stream(stream::Stream),
    /// Draw what a saved model expects of a class, or of half a picture
    Imagine(imagine::Imagine),
    /// Write the frames that a config shows its network as a GIF
    Preview(preview::Preview),
    /// Run a config with many settings, and write results.csv
    Sweep(sweep::Sweep),
    /// Set runs side by side: the settings that differ, the figures and the curves
    Compare(compare::Compare),
    /// Write report.html for a run, finished or not, or for a sweep
    Report(report::Report),
    /// Show and download the named data sets
    #[command(subcommand)]
    Data(data::Data),
    /// List the built-in configs
    Configs(configs::Configs),
    /// Print the config's JSON Schema
    Schema(schema::Schema),
    /// Print a completion script for a shell
    Completions(completions::Completions),
}

impl Command {
    /// `syntax` builds the description of the whole command line.
    pub fn execute(self, syntax: fn() -> clap::Command) -> Outcome {
        match self {
            Self::Run(command) => command.execute(),
            Self::Watch(command) => command.execute(),
            Self::Init(command) => command.execute(),
            Self::Eval(command) => command.execute(),
            Self::Predict(command) => command.execute(),
            Self::Groups(command) => command.execute(),
            Self::Inspect(command) => command.execute(),
            Self::Stream(command) => command.execute(),
            Self::Imagine(command) => command.execute(),
            Self::Preview(command) => command.execute(),
            Self::Sweep(command) => command.execute(),
            Self::Compare(command) => command.execute(),
            Self::Report(command) => command.execute(),
            Self::Data(command) => command.execute(),
            Self::Configs(command) => command.execute(),
            Self::Schema(command) => command.execute(),
            Self::Completions(command) => command.execute(syntax()),
        }
    }
}
