//! areanet's neurons, areas, connection lists and shared weights.
//!
//! A [`Graph`] is layers of [`Area`]s joined by [`Projection`]s. A projection's [`Fields`] say which
//! sources each area sees, and number them as *slots*. The connections from an area's slots to its
//! neurons lie in a [`Bank`], which holds each weight once and a list at either end.

mod bank;
mod check;
mod field;
mod graph;
mod indices;
mod ordering;
mod rewire;

pub use bank::{Bank, BankParts, Kernel};
pub use field::{Field, Fields, Grid, Window};
pub use graph::{Area, Counters, Graph, Layer, Moments, NeuronId, Projection, WeightId};
pub use indices::Indices;
pub use ordering::Pairs;
