//! `areanet groups`.

use std::io::Write;
use std::path::PathBuf;

use areanet_experiment::{Model, Setting};
use clap::Args;

use crate::console;
use crate::failure::Outcome;
use crate::options::{READING, Threads, setting_in};

#[derive(Args)]
pub struct Groups {
    /// A model that has learned from --unlabelled data, or the run folder that holds one
    model: PathBuf,
    /// The data to group; any labels that it has are not read
    path: PathBuf,
    /// Print only the N items most worth labelling, the most useful first
    #[arg(long, value_name = "N")]
    ask: Option<usize>,
    /// Change how the data is read, as in data.read.header=false; repeatable
    #[arg(long = "set", value_name = "PATH=VALUE")]
    #[arg(value_parser = setting_in(&[READING]))]
    settings: Vec<Setting>,
    #[command(flatten)]
    threads: Threads,
}

impl Groups {
    pub fn execute(self) -> Outcome {
        let mut model = Model::load(&self.model, self.threads.count())?;
        let (data, groups) = console::watch(|control| -> Outcome<_> {
            let data = model.read_unlabelled(&self.path, &self.settings, control)?;
            let groups = model.groups(&data, control)?;
            Ok((data, groups))
        })?;
        let csv = match self.ask {
            Some(count) => groups.csv(&data, groups.worth_labelling.iter().copied().take(count)),
            None => groups.csv(&data, 0..data.len()),
        };
        let mut out = console::data_output();
        Ok(out.write_all(&csv).and_then(|()| out.flush())?)
    }
}
