//! areanet's formulas, tiles and SIMD kernels.
//!
//! Every sum here is taken in 16 lanes and in a fixed order, with no fused multiply-add, so each
//! instruction set gives the same bits.

#[macro_use]
mod simd;

mod activation;
mod buffers;
mod down;
mod fairness;
mod learning;
mod likeness;
pub mod margin;
mod matching;
mod mean;
mod normalise;
mod pool;
mod product;
mod push;
mod readout;
mod retina;
mod score;
mod standardise;
mod tile;
mod up;
mod view;
mod whitener;

pub use activation::{Activation, Competition};
pub use buffers::{Codes, Floats, Precision};
pub use down::Down;
pub use fairness::{Fairness, FairnessTarget};
pub use learning::{Centroid, LearningRule, rate};
pub use likeness::highest_cosines;
pub use matching::{Match, Matching};
pub use mean::{Mean, Row, Rows};
pub use normalise::{Normalise, Normalised, Normaliser};
pub use pool::Pooling;
pub use readout::Readout;
pub use retina::{Retina, Seen};
pub use score::{Above, Drives};
pub use simd::{Isa, LANES, prefetch};
pub use tile::{MAX_BYTE_SLOTS, Tile};
pub use up::{Up, UpScratch};
pub use view::View;
pub use whitener::{MAX_WHITENED, Whitener};
