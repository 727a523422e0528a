//! `areanet preview`.

use std::path::PathBuf;

use areanet_data::replace::require_not_input;
use areanet_experiment::{DataConfig, Recipe};
use clap::Args;

use crate::console;
use crate::failure::Outcome;
use crate::options::{RecipeOptions, Threads, picture_path};

#[derive(Args)]
pub struct Preview {
    #[command(flatten)]
    recipe: RecipeOptions,
    /// Show the test's stream instead of the training's
    #[arg(long)]
    as_tested: bool,
    /// How many frames to show
    #[arg(long, value_name = "N", default_value_t = 64)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=10_000))]
    frames: u16,
    /// The GIF to write
    #[arg(long, value_name = "FILE", default_value = "stream.gif")]
    #[arg(value_parser = picture_path("gif"))]
    out: PathBuf,
    #[command(flatten)]
    threads: Threads,
}

impl Preview {
    pub fn execute(self) -> Outcome {
        let recipe = Recipe::from(self.recipe);
        let frames = console::watch(|control| {
            let config = recipe.to_config(self.threads.count(), control)?;
            let DataConfig { train, test, test_labels_file, read, .. } = &config.data;
            let labels = &read.labels_file;
            let inputs = [&recipe.config, &config.from, train, test, test_labels_file, labels];
            require_not_input(&self.out, inputs.into_iter().flatten())?;
            config.write_gif(&self.out, self.as_tested, self.frames.into(), control)
        })?;
        console::say(&format!("{frames} frames are in {}", self.out.display()));
        Ok(())
    }
}
