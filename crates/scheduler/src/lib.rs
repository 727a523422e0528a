//! Runs an areanet network over frames, in random order and on threads.
//!
//! To follow one frame, read [`Engine::learn`], then `Network::settle` and `Network::teach`.

mod blocks;
mod config;
mod crew;
mod drive;
mod engine;
mod label;
mod measure;
mod network;
mod order;
mod plan;
mod pruning;
mod settle;
mod state;
mod store;
mod teach;

pub use config::*;
pub use engine::{Engine, Input, Values};
pub use measure::{LayerMeasures, ProjectionMeasures};
pub use order::{Unit, shuffled_units};
pub use store::{Array, Arrays};
