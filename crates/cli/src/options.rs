//! Options that several commands share.

use std::path::PathBuf;

use areanet_experiment::{Error, Recipe, Result, Setting, available_threads};
use clap::Args;

/// Which config to use, and what to change in it.
#[derive(Args)]
#[group(id = "recipe")]
pub(crate) struct RecipeOptions {
    /// Data to learn, as with --train; or a config file, or the name of a built-in config (`areanet
    /// configs` lists them)
    #[arg(value_name = "DATA|CONFIG")]
    config: Option<PathBuf>,
    /// Your own training data: a file, or a folder with a subfolder for each class
    #[arg(long, value_name = "PATH")]
    train: Option<PathBuf>,
    /// Stills, clips, video or rows with no labels, to learn from first or alone
    #[arg(long, alias = "unlabeled", value_name = "PATH")]
    unlabelled: Option<PathBuf>,
    /// Test data [default: a share held out of --train]
    #[arg(long, value_name = "PATH")]
    test: Option<PathBuf>,
    /// The column of a table that holds the classes [default: found from the table]
    #[arg(long, value_name = "COLUMN", conflicts_with = "value")]
    label: Option<String>,
    /// The column of a table that holds numbers to predict, in place of classes
    #[arg(long, value_name = "COLUMN", conflicts_with_all = ["from", "unlabelled"])]
    value: Option<String>,
    /// Teach this saved model more, new classes included
    #[arg(long, value_name = "MODEL", conflicts_with = "config")]
    from: Option<PathBuf>,
    /// Change the config at a dotted path, as in layers.0.area_size=32; repeatable
    #[arg(long = "set", value_name = "PATH=VALUE")]
    settings: Vec<Setting>,
    /// Seeds everything; short for --set seed=N
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

impl From<RecipeOptions> for Recipe {
    fn from(options: RecipeOptions) -> Self {
        let RecipeOptions {
            config,
            train,
            unlabelled,
            test,
            label,
            value,
            from,
            mut settings,
            seed,
        } = options;
        settings.splice(..0, value.as_deref().map(crate::commands::numbers::value_setting));
        settings.splice(..0, label.map(|it| Setting::new("data.read.label_column", it)));
        settings.extend(seed.map(|seed| Setting::new("seed", seed)));
        Self { config, train, unlabelled, test, from, settings }
    }
}

#[derive(Args)]
pub struct Threads {
    /// How many threads to use; results do not depend on it [default: the available cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl Threads {
    pub fn count(&self) -> usize {
        self.for_each_of(1)
    }

    /// The threads of each of `jobs` that run side by side. Reading and encoding data is held to
    /// their total too.
    pub fn for_each_of(&self, jobs: usize) -> usize {
        let Some(each) = self.threads.map(usize::from) else {
            return (available_threads() / jobs).max(1);
        };
        // This fails only if the pool has started, as in a second command of one process.
        let total = available_threads().min(each * jobs);
        rayon::ThreadPoolBuilder::new().num_threads(total).build_global().ok();
        each
    }
}

/// Parses the path of a picture to write. Asking for its extension keeps a slip of the keyboard
/// from replacing a model or a config.
pub fn picture_path(extension: &'static str) -> impl Fn(&str) -> Result<PathBuf> + Clone {
    move |text| {
        let path = PathBuf::from(text);
        let fits = path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension));
        if fits {
            Ok(path)
        } else {
            Err(Error::Input(format!("the name must end in .{extension}")))
        }
    }
}

/// The section of a config that says how a file is read.
pub const READING: &str = "data.read";

/// Parses a `--set` of a command that heeds only the config paths in `sections`.
pub fn setting_in(sections: &'static [&'static str]) -> impl Fn(&str) -> Result<Setting> + Clone {
    move |text| {
        let setting = text.parse::<Setting>()?;
        if setting.is_under(sections) {
            return Ok(setting);
        }
        Err(Error::Input(format!(
            "a saved model stays as it was trained; here only paths in {} can be set",
            sections.join(", ")
        )))
    }
}
