//! Measures a network for its profile. Nothing here changes what it learns.

mod counts;
mod layers;
mod projections;

pub(crate) use counts::{Counts, Share};
pub(crate) use layers::LayerMonitor;
pub use layers::{HeadProfile, LayerProfile};
pub(crate) use projections::ProjectionMonitor;
pub use projections::ProjectionProfile;
