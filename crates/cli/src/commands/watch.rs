//! `areanet watch`.

use areanet_watch::{Finished, Rate};
use clap::Args;

use crate::console::{self, print};
use crate::failure::Outcome;
use crate::options::{RecipeOptions, Threads};

#[derive(Args)]
#[command(mut_arg("config", |arg| arg.value_name("WHAT").help(WHAT)))]
#[command(mut_arg("value", |arg| arg.hide(true)))]
pub struct Watch {
    #[command(flatten)]
    recipe: RecipeOptions,
    /// The port on 127.0.0.1; 0 takes a free one
    #[arg(long, value_name = "N", default_value = "0")]
    port: u16,
    /// Frames a second at the start, or `full` [default: so that training takes two minutes]
    #[arg(long, value_name = "N")]
    pace: Option<Rate>,
    #[command(flatten)]
    threads: Threads,
}

const WHAT: &str =
    "Data, a config, a saved model, or the folder of a run [default: the built-in sample]";

impl Watch {
    pub fn execute(self) -> Outcome {
        let (recipe, threads) = (self.recipe.into(), self.threads.count());
        let watch = console::watch(|control| {
            areanet_watch::Watch::open(&recipe, self.port, threads, control)
        })?;
        print(watch.url())?;
        console::say("open that address in a browser; Ctrl-C ends, and keeps only what you saved");
        // The page goes on if nobody reads these lines.
        let on_finish = |Finished { frames, seconds, digest }| {
            print(format!("training     {frames} frames in {seconds:.3} s\ndigest       {digest}"))
                .ok();
        };
        Ok(watch.run(self.pace, &console::say, &on_finish)?)
    }
}
