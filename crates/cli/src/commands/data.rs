//! `areanet data`.

use areanet_data::named::{self, Listing};
use clap::Subcommand;

use crate::console::{self, print};
use crate::failure::Outcome;

#[derive(Subcommand)]
pub enum Data {
    /// Show the named data sets, and which of them are here
    List {
        /// Print JSON instead of text
        #[arg(long)]
        json: bool,
    },
    /// Download a named data set into AREANET_DATA, or the user's cache folder
    Fetch {
        /// As `areanet data list` shows it
        name: String,
        /// Print JSON instead of text
        #[arg(long)]
        json: bool,
    },
}

impl Data {
    pub fn execute(self) -> Outcome {
        match self {
            Self::List { json: true } => console::print_json(&named::list()),
            Self::List { json: false } => named::list().iter().try_for_each(describe),
            Self::Fetch { name, json } => {
                let set = console::watch(|control| named::fetch(&name, &control.steps()))?;
                if json { console::print_json(&set) } else { describe(&set) }
            }
        }
    }
}

fn describe(set: &Listing) -> Outcome {
    let place = match &set.folder {
        None => "built in".into(),
        Some(folder) if set.present => format!("in {}", folder.display()),
        Some(folder) => format!("not here yet; belongs in {}", folder.display()),
    };
    print(format!("{}: {}\n    {}\n    {place}", set.name, set.description, set.credit))
}
