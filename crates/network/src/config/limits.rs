//! The largest network. `docs/model.md` lists these.

use std::ops::RangeInclusive;

/// Ids are 32 bits wide, and a connection takes about ten bytes.
pub(crate) const MAX_CONNECTIONS: usize = 1 << 30;
pub(crate) const MAX_NEURONS: usize = 1 << 26;
/// Each thread holds at most this many values of padded sources, earlier frames and matches.
pub(crate) const MAX_WORKING_VALUES: usize = 1 << 28;
pub(crate) const MAX_DRAWS: usize = 1 << 28;
pub(crate) const MAX_AREAS: u32 = 1 << 20;
pub(crate) const MAX_LAYERS: usize = 64;
/// With the label and a probe for each layer, all heads fit in a mask of 128 bits.
pub(crate) const MAX_HEADS: usize = 63;
/// The widest kernel, move table or stride.
pub(crate) const MAX_SIDE: u32 = 4096;
pub(crate) const MAX_DELAY: u32 = 4096;
/// The most entries in all the covariances of a network.
pub(crate) const MAX_COVARIANCES: usize = 1 << 26;
/// Below this, rounding in a covariance could outweigh its floor.
pub(crate) const FLOORS: RangeInclusive<f32> = 1e-3..=100.0;

/// The most matches that a tied layer keeps, to pool them row by row.
pub(crate) const MAX_ROW_VALUES: usize = MAX_WORKING_VALUES / 16;
