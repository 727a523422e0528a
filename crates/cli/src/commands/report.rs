//! `areanet report`.

use std::io::Write;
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
        let page = areanet_report::write(&self.dir)?;
        let mut out = console::data_output();
        writeln!(out, "{}", page.display())?;
        Ok(out.flush()?)
    }
}
