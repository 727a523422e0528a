//! A frame of a live stream as it was read, whatever the format.

use std::sync::Arc;

use areanet_data::{Cell, Dataset, Encoding, Input, Kind, Picture, Record, Values};

use super::line::BadLine;

/// One place in a live stream.
pub struct Entry {
    /// Counts frames from 0, bad ones too, so that answers stay in step with the input.
    pub index: u64,
    /// Counts lines from 1, blank ones too. A video has none.
    pub line: Option<u64>,
    /// The frame, or what is wrong with its line.
    pub frame: Result<Arrival, BadLine>,
    /// What the user should hear, such as a key that is ignored from here on.
    pub notes: Vec<String>,
}

/// A frame of a live stream, before it is encoded.
pub struct Arrival {
    /// What the learner is to see.
    pub content: Content,
    /// The name of its class.
    pub label: Option<String>,
    /// The heading of the column that holds the labels, if they are in one.
    pub label_column: Option<Arc<str>>,
    /// Whether the state is cleared first, if the stream says.
    pub reset: Option<bool>,
    /// An id or a time that came beside the frame, under its key.
    pub names: Vec<(String, Cell<'static>)>,
}

/// The values of an [`Arrival`].
pub enum Content {
    /// A table's row, or a picture's numbers.
    Cells {
        /// The name of each cell's column, or none.
        headings: Arc<[String]>,
        /// Nested lists are laid end to end.
        cells: Vec<Cell<'static>>,
        /// The length of those lists at each depth.
        dims: Vec<usize>,
    },
    /// A frame of a video.
    Picture(Picture),
}

impl Arrival {
    pub(super) fn of(content: Content) -> Self {
        Self { content, label: None, label_column: None, reset: None, names: Vec::new() }
    }
}

impl Content {
    pub(super) fn record(&self) -> Option<Record<'_>> {
        match self {
            Self::Cells { headings, cells, .. } => Some(Record { headings, cells }),
            Self::Picture(_) => None,
        }
    }

    /// The encoding for a stream that begins with it.
    pub(super) fn new_encoding(&self) -> areanet_data::Result<Encoding> {
        match (self, self.nested_picture()) {
            (_, Some(picture)) => Encoding::for_stream(&picture?),
            (Self::Cells { headings, cells, .. }, _) => {
                Encoding::for_stream_of(Record { headings, cells })
            }
            (Self::Picture(picture), _) => Encoding::for_picture_stream(picture.shape),
        }
    }

    /// Its frame, and how like the training data that is.
    pub(super) fn encode(
        &self,
        encoding: &Encoding,
    ) -> areanet_data::Result<(Values<'static>, f32)> {
        if encoding.kind() == Kind::Pictures
            && let Some(picture) = self.nested_picture()
        {
            let picture = picture?;
            let frames = encoding.encode(&picture, &[])?;
            let familiarity = encoding.familiarity(&picture, &frames)?[0];
            return Ok((frames.values.into_owned(), familiarity));
        }
        match self {
            Self::Cells { headings, cells, .. } => {
                encoding.encode_record(Record { headings, cells })
            }
            Self::Picture(picture) => encoding.encode_live(Input::Picture(picture)),
        }
    }

    /// The picture that it is, if it has rows of numbers.
    fn nested_picture(&self) -> Option<areanet_data::Result<Dataset<'static>>> {
        let Self::Cells { cells, dims, .. } = self else { return None };
        dims.iter().filter(|&&side| side != 1).nth(1)?;
        let pixel = |cell: &Cell| if let Cell::Number(it) = cell { Some(*it as f32) } else { None };
        let pixels: Vec<_> = cells.iter().map(pixel).collect::<Option<_>>()?;
        let (dims, values) = ([&[1], &dims[..]].concat(), Values::Floats(pixels.into()));
        Some(Dataset::from_array(&dims, values, Vec::new(), Vec::new()))
    }
}
