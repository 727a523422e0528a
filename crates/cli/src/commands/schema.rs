//! `areanet schema`.

use areanet_experiment::Config;
use clap::Args;

use crate::console;
use crate::failure::Outcome;

#[derive(Args)]
pub struct Schema {
    /// Changes nothing: the schema is always JSON
    #[arg(long, hide = true)]
    json: bool,
}

impl Schema {
    pub fn execute(self) -> Outcome {
        console::print_json(Config::schema())
    }
}
