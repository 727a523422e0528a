//! `areanet compare`.

use std::path::PathBuf;

use areanet_report::Comparison;
use clap::Args;

use crate::console;
use crate::failure::Outcome;

#[derive(Args)]
pub struct Compare {
    /// The folders of two to eight runs, finished or not
    #[arg(value_name = "DIR", required = true, num_args = 2..)]
    runs: Vec<PathBuf>,
    /// The page to write. Only an earlier page of areanet's is replaced
    #[arg(long, value_name = "FILE", default_value = "compare.html")]
    report: PathBuf,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
}

impl Compare {
    pub fn execute(self) -> Outcome {
        let comparison = Comparison::read(&self.runs)?;
        let printed = match self.json {
            true => console::print_json(&comparison.to_json()),
            false => console::print(comparison.to_text()),
        };
        comparison.warnings().iter().for_each(|it| console::say(&format!("warning: {it}")));
        comparison.write(&self.report)?;
        console::say(&format!("the comparison is in {}", self.report.display()));
        printed
    }
}
