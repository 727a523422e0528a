//! How the neurons of an area learn. A new rule is a file here, and a line in this list.

mod centroid;
mod neural_gas;
mod oja;
mod rival_penalised;

mod area;
mod rule;

pub use area::LearningArea;
pub(crate) use area::{Port, keep_valid, learning_rate};
pub use centroid::Centroid;
pub use rule::{LearningRule, NewRule};
