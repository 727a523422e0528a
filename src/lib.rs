//! A neural network that learns from a stream, one frame at a time, with no backpropagation.
//!
//! A [`Model`] learns a [`Dataset`] as a [`Config`] says, predicts, and is saved as one file:
//!
//! ```
//! use areanet::data::named::{self, Split};
//! use areanet::{Config, Control, Model};
//!
//! let train = named::load("sample", Split::Train, &|_| {})?;
//! let test = named::load("sample", Split::Test, &|_| {})?;
//! let (mut model, _) = Model::fit(&Config::load("sample")?, &train, 2, Control::default())?;
//! assert!(model.evaluate(&test, Control::default())?.score.accuracy > 0.9);
//! # Ok::<(), areanet::Error>(())
//! ```
//!
//! | To | Use |
//! | --- | --- |
//! | get data | [`data::read`], [`data::named::load`] or [`Dataset::from_array`] |
//! | get a config | [`Config::choose`] or [`Config::load`], then [`Config::with`] |
//! | train and predict | [`Model::fit`], [`Model::learn_part`], [`Model::predict`] |
//! | feed one frame | [`Model::encode`], then [`Model::step`] |
//! | read or clamp a layer | [`Model::engine`] and [`Model::engine_mut`] give the [`Engine`] |
//! | change how winners learn | a [`LearningRule`], given to [`Engine::set_rule`] |
//! | watch or stop long work | [`Control`] |
//! | fill a run's folder | [`Recipe`] and [`Run`] |

pub use areanet_data::{Dataset, Frame, Frames, Row, Shape, Values};
pub use areanet_experiment::{
    Config, Control, Error, Evaluation, Event, History, Model, Prediction, Recipe, Result, Run,
    Score, Setting, Stage, Summary, available_threads,
};
pub use areanet_scheduler::{Centroid, Engine, LearningRule};

/// Reading files and the named data sets.
pub mod data {
    pub use areanet_data::{Encoding, Error, ReadOptions, named, read};
}

/// Neurons and their connections, as [`Engine::graph`] gives them.
pub mod graph {
    pub use areanet_scheduler::graph::{Graph, Grid, Layer, NeuronId, Projection, WeightId};
}
