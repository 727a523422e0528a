//! `areanet init`.

use areanet_experiment::Recipe;
use clap::Args;

use crate::console;
use crate::failure::Outcome;
use crate::options::{RecipeOptions, Threads};

#[derive(Args)]
pub struct Init {
    #[command(flatten)]
    recipe: RecipeOptions,
    #[command(flatten)]
    threads: Threads,
    /// Print every key, and not only what matters
    #[arg(long)]
    full: bool,
    /// Changes nothing: a config is always JSON
    #[arg(long, hide = true)]
    json: bool,
}

impl Init {
    pub fn execute(self) -> Outcome {
        let recipe = Recipe::from(self.recipe);
        let config = console::watch(|control| recipe.to_config(self.threads.count(), control))?;
        console::print_json(&if self.full { config.to_value() } else { config.to_short_value() })
    }
}
