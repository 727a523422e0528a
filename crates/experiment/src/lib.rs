//! areanet's configs, models, runs and sweeps. Nothing here prints.
//!
//! A [`Model`] learns from a data set and predicts. A [`Run`] does so in a folder, with checkpoints
//! and figures, and a [`sweep::Sweep`] makes many runs.

pub mod architecture;
mod auto;
mod cache;
mod config;
mod control;
mod dry_run;
mod error;
mod files;
mod health;
pub mod inspect;
pub mod learner;
mod learners;
mod library;
pub mod live;
mod migration;
mod model;
mod numbers;
mod parts;
mod reading;
mod recipe;
pub mod record;
mod run;
mod surprise;
pub mod sweep;
mod table;

pub use config::{ClassWeight, Config, DataConfig, RecordConfig, Setting, WeightRule};
pub use control::{Control, Event, Stage, available_threads};
pub use error::{Error, Result};
pub use files::{Outlast, replace_file};
pub use learners::kernel_picture;
pub use model::{
    Areas, ClassScore, Cutting, Drawing, Evaluation, FORMAT_VERSION, Glance, Groups, Half, History,
    Interval, Learned, Model, Onlooker, Prediction, RunningSurprise, Score,
};
pub use numbers::{AnyModel, Estimate, Forecast, MOST_AHEAD, Regressor, ValueScore};
pub use recipe::Recipe;
pub use run::{Change, Follower, OldClasses, Run, Summary, Training, Unfinished};
pub use surprise::{Surprise, Unfamiliarity};
pub use table::{Figures, Mean, plain, text_cell};
