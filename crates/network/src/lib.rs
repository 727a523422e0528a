//! An areanet network, and the [`Engine`] that runs it over a stream of frames.
//!
//! To follow a frame, read `step` in `step.rs`, and then the stage that interests you.

#![forbid(unsafe_code)]

mod activations;
mod arrays;
mod config;
mod counters;
mod engine;
mod error;
mod few;
mod frame;
mod heads;
mod imagine;
mod link;
mod monitor;
mod network;
mod plan;
mod registry;
mod rules;
mod sparse;
mod stages;
mod state;
mod step;
mod store;

pub use areanet_graph as graph;
pub use areanet_kernels as kernels;
pub use areanet_kernels::{Activation, Codes, Isa, Levels, Match, Precision, Readout};
pub use arrays::{Array, Arrays, Element, Store};
pub use config::*;
pub use counters::Counters;
pub use engine::{Connection, Cut, Drives, Engine, Preview};
pub use error::{Error, Result, within};
pub use frame::{Input, Values};
pub use heads::{ArrayNames, Head, HeadSetup, NewHead, Sample, Voters};
pub use heads::{Expectation, LeastSquares, Novelty, Outcome, Signs, Winners};
pub use imagine::Imagined;
pub use inventory::submit as register;
pub use monitor::{HeadProfile, LayerProfile, ProjectionProfile};
pub use registry::{Named, Settings};
pub use rules::{Centroid, LearningArea, LearningRule, NewRule};
