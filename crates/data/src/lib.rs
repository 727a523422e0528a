//! areanet's data sets, file formats and streams.
//!
//! [`read`] or [`named::load`] gives a [`Dataset`]. An [`Encoding`] is fitted to it, and turns it
//! and any later data into the [`Frames`] that a learner takes.

mod array;
mod calendar;
mod cell;
mod class_index;
mod counter;
mod dataset;
mod encoding;
mod error;
mod frames;
mod hold_out;
mod labels;
mod layout;
mod levels;
pub mod limits;
mod measurement;
mod memory;
pub mod named;
mod picture;
mod progress;
mod read;
mod record;
pub mod replace;
pub mod room;
pub mod stream;
mod unlabelled;
mod video;

pub use class_index::ClassIndex;
pub use dataset::Dataset;
pub use encoding::online::{Recoding, heads_row_names, place_of};
pub use encoding::{Derived, Encoding, EncodingOptions, Input, Kind, Rescale, RunningScale};
pub use error::{Error, Result};
pub use frames::{Frame, Frames, Row, Shape, Values};
pub use labels::{class_name, class_named};
pub use memory::class_order;
pub use picture::{Picture, Size};
pub use progress::{Progress, Step};
pub use read::table::live::{CsvHeader, CsvOptions, CsvReader, CsvRow, label_among};
pub use read::{Column, ReadOptions, read, read_unlabelled};
pub use record::{Cell, Record};
pub use video::Y4mReader;
