//! Runs an areanet network over frames, in random order and on threads.
//!
//! To follow one frame, read [`Engine::learn`], then `Network::settle` and `Network::teach`.

mod adapt;
#[macro_use]
mod arrays;
mod blocks;
mod config;
mod crew;
mod drive;
mod engine;
mod health;
mod imagine;
mod label;
mod layout;
mod limits;
mod measure;
mod network;
mod order;
mod plan;
mod probe;
mod pruning;
mod pupil;
mod settle;
mod solo;
mod state;
mod store;
mod store_extras;
mod tally;
mod teach;
mod train;

pub use areanet_graph as graph;
pub use areanet_rules::{Centroid, Isa, LearningRule};
pub use arrays::{Array, Arrays};
pub use config::*;
pub use engine::{Engine, Input, Values};
pub use health::LayerProfile;
pub use imagine::Imagined;
pub use measure::ProjectionProfile;
pub use order::{Unit, shuffled_units};
pub use pruning::return_freed_memory;
