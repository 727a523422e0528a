//! areanet's neurons, areas, connection lists and shared weights.
//!
//! A [`Graph`] is layers of [`Area`]s joined by [`Projection`]s. A projection's [`Fields`] say which
//! sources each area sees, and number them as *slots*. The connections from an area's slots to its
//! neurons lie in a [`Bank`], which holds each weight once and a list at either end. The neurons
//! of one area may also have [`Lateral`] links. In a sparse field, a [`Scatter`] gives each neuron
//! sources of its own.

#![forbid(unsafe_code)]

mod bank;
mod check;
mod field;
mod graph;
mod groups;
mod ids;
mod indices;
mod lateral;
mod ordering;
mod rewire;
mod scatter;

pub use bank::{Bank, BankParts, Kernel, LARGEST_WEIGHT, valid_weight};
pub use check::InvalidGraph;
pub use field::{Field, Fields, Grid, Window};
pub use graph::{Area, Graph, Layer, Projection};
pub use ids::{LayerId, NeuronId, ProjectionId, WeightId};
pub use indices::Indices;
pub use lateral::{Lateral, LateralParts};
pub use ordering::Pairs;
pub use scatter::Scatter;
