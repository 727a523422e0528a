//! areanet's tiles, SIMD kernels and whitening, as functions on slices.
//!
//! Every sum here is taken in 16 lanes and in a fixed order, with no fused multiply-add, so each
//! instruction set gives the same bits.

#[macro_use]
mod simd;

mod activation;
mod active;
mod codes;
pub mod distance;
mod down;
pub mod fairness;
mod floats;
pub mod gradient;
mod likeness;
pub mod margin;
mod matching;
mod mean;
pub mod memory;
mod normalise;
mod packs;
mod pool;
mod product;
mod push;
mod readout;
mod retina;
mod runs;
mod score;
mod sparse;
mod standardise;
mod tile;
mod tiled;
mod triangle;
mod up;
pub mod vectors;
mod view;
mod whitener;

pub use activation::{Activation, Competition, Contestants, Levels, MAX_ACTIVATION, winner};
pub use codes::{AreaCodes, AreaCodesMut, Codes, Precision};
pub use down::{Down, Reader};
pub use floats::Floats;
pub use likeness::highest_cosines;
pub use matching::{Match, Matching};
pub use mean::{Mean, Row, Rows, Term};
pub use normalise::{Normalised, Normaliser, Scope};
pub use packs::{PackCounters, PackLesson, PackRun, Packs};
pub use readout::Readout;
pub use retina::{Retina, RetinaScratch};
pub use score::{Above, Drives};
pub use simd::{Isa, LANES};
pub use sparse::{ActiveSources, Bands, Destinations};
pub use standardise::Moments;
pub use tile::{MAX_BYTE_SLOTS, Tile};
pub use tiled::Tiled;
pub use triangle::Triangle;
pub use up::{Up, UpScratch};
pub use view::View;
pub use whitener::{MAX_WHITENED, Whitener};
