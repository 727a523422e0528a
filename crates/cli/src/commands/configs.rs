//! `areanet configs`.

use areanet_experiment::Config;
use clap::Args;
use serde_json::json;

use crate::console;
use crate::failure::Outcome;

#[derive(Args)]
pub struct Configs {
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
}

impl Configs {
    pub fn execute(self) -> Outcome {
        let width = Config::built_in_names().map(str::len).max().unwrap_or(0);
        let mut listed = Vec::new();
        for name in Config::built_in_names() {
            let description = Config::built_in(name)?.description;
            if self.json {
                listed.push(json!({"name": name, "description": description}));
            } else {
                console::print(format!("{name:width$}  {description}"))?;
            }
        }
        if self.json { console::print_json(&listed) } else { Ok(()) }
    }
}
