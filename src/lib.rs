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
//! | experiment on a trained model | [`Model::set`], [`Model::silence`], [`Model::cut`], [`Model::set_weights`] |
//! | add a rule, an activation or a head | [`register!`] a [`Named`] one |
//! | watch or stop long work | [`Control`] |
//! | fill a run's folder | [`Recipe`] and [`Run`] |

pub use areanet_backprop as backprop;
pub use areanet_data as data;
pub use areanet_data::{Dataset, Frame, Frames, Row, Shape, Values};
pub use areanet_experiment::*;
pub use areanet_network as network;
pub use areanet_network::{
    Centroid, Codes, Engine, Head, LearningArea, LearningRule, Levels, Named, Sample, graph,
    register,
};
pub use serde_json;
