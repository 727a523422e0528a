//! areanet's data sets, file formats and streams.

mod frames;
pub mod stream;

pub use frames::{Frame, Frames, Row, Shape, Values};
