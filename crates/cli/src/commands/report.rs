//! `areanet report`.

use std::path::PathBuf;

use clap::Args;

use crate::console;
use crate::failure::Outcome;

#[derive(Args)]
pub struct Report {
    /// The folder of a run or of a sweep
    dir: PathBuf,
}

impl Report {
    pub fn execute(self) -> Outcome {
        console::print(areanet_report::write(&self.dir)?.to_string_lossy())
    }
}
