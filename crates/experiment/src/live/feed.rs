//! Reads a live stream's frames as they arrive, and encodes them.

use std::collections::HashSet;
use std::io::{self, BufRead, Chain, Cursor};

use areanet_data::{Dataset, Encoding, Input, Kind, Values, Y4mReader};

use super::line::{self, BadLine, Cells, Line};
use crate::error::{Error, Result};

/// How a Y4M video starts.
const VIDEO: &[u8] = b"YUV4MPEG2";
/// How many ignored keys are named. A stream may have a new one on every line.
const MOST_NAMED_KEYS: usize = 20;

/// An encoded frame of a live stream.
pub struct Arrival {
    /// What the learner sees.
    pub values: Values<'static>,
    /// How like the training data it is, from 0 to 1.
    pub familiarity: f32,
    /// The name of its class.
    pub label: Option<String>,
    /// Whether the state is cleared first, if the stream says.
    pub reset: Option<bool>,
}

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

/// The input, behind the first line that was read to tell its format.
type Rewound<R> = Chain<Cursor<Vec<u8>>, R>;

enum Format<R: BufRead> {
    Lines(Rewound<R>),
    Video(Box<Y4mReader<Rewound<R>>>),
}

/// The frames of JSON lines or of a Y4M video. It never waits for input beyond the frame that it
/// returns. A bad line is an [`Entry`]; an error means that nothing more can be read.
pub struct Feed<R: BufRead> {
    format: Format<R>,
    encoding: Encoding,
    origin: String,
    buffer: Vec<u8>,
    frames: u64,
    lines: u64,
    ignored_keys: HashSet<String>,
}

impl<R: BufRead> Feed<R> {
    /// Waits for the first line, which tells the format. `origin` names the input in messages.
    pub fn new(mut input: R, origin: &str, encoding: Encoding) -> Result<Self> {
        let mut first = Vec::new();
        if line::read(&mut input, &mut first).map_err(unreadable(origin))? {
            first.push(b'\n');
        }
        let is_video = first.starts_with(VIDEO);
        if !is_video && first.contains(&0) {
            return Err(Error::Input(format!(
                "{origin}: it is neither JSON lines in UTF-8 nor Y4M video; \
                 `ffmpeg -i VIDEO -pix_fmt yuv420p -f yuv4mpegpipe -` converts a video"
            )));
        }
        let input = io::Read::chain(Cursor::new(first), input);
        let format = match is_video {
            true => Format::Video(Box::new(Y4mReader::new(input, origin)?)),
            false => Format::Lines(input),
        };
        let (origin, buffer, ignored_keys) = (origin.to_owned(), Vec::new(), HashSet::new());
        Ok(Self { format, encoding, origin, buffer, frames: 0, lines: 0, ignored_keys })
    }

    fn read(&mut self) -> Result<Option<Entry>> {
        let mut notes = Vec::new();
        let (line, frame) = match &mut self.format {
            Format::Video(video) => {
                let Some(picture) = video.next().transpose()? else { return Ok(None) };
                let encoded = self.encoding.encode_live(Input::Picture(&picture));
                let (values, familiarity) =
                    encoded.map_err(|error| Error::from(error).within(&self.origin))?;
                (None, Ok(Arrival { values, familiarity, label: None, reset: None }))
            }
            Format::Lines(input) => loop {
                if !line::read(input, &mut self.buffer).map_err(unreadable(&self.origin))? {
                    return Ok(None);
                }
                self.lines += 1;
                if !self.buffer.trim_ascii().is_empty() {
                    break (Some(self.lines), self.parse(&mut notes));
                }
            },
        };
        self.frames += 1;
        Ok(Some(Entry { index: self.frames - 1, line, frame, notes }))
    }

    /// Parses and encodes the line in the buffer.
    fn parse(&mut self, notes: &mut Vec<String>) -> Result<Arrival, BadLine> {
        let line = Line::parse(&self.buffer, self.encoding.kind() == Kind::Table)?;
        // A misspelled `label` would otherwise teach nothing, and nobody would know.
        for key in line.other_keys.keys() {
            let key: String = key.chars().take(60).collect();
            if self.ignored_keys.len() < MOST_NAMED_KEYS && self.ignored_keys.insert(key.clone()) {
                notes.push(format!(
                    "{}: the key {key:?} is ignored; only \"frame\", \"label\" and \"reset\" are read",
                    self.origin
                ));
            }
        }
        let (values, familiarity) =
            encode(&line.frame, &self.encoding).map_err(|error| match error {
                areanet_data::Error::BadInput { problem, .. } => BadLine::Frame(problem),
                other => BadLine::Refused(other.to_string()),
            })?;
        Ok(Arrival { values, familiarity, label: line.label()?, reset: line.reset })
    }
}

impl<R: BufRead> Iterator for Feed<R> {
    type Item = Result<Entry>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}

/// The frame of `cells`, and its familiarity.
fn encode(cells: &Cells, encoding: &Encoding) -> areanet_data::Result<(Values<'static>, f32)> {
    if let Some(text) = cells.as_text() {
        return encoding.encode_live(Input::Cells(&text));
    }
    if encoding.kind() == Kind::Table {
        return encoding.encode_live(Input::Doubles(&cells.numbers));
    }
    let pixels: Vec<_> = cells.numbers.iter().map(|&number| number as f32).collect();
    if cells.dims.iter().filter(|&&side| side != 1).count() <= 1 {
        return encoding.encode_live(Input::Numbers(&pixels));
    }
    let (dims, values) = ([&[1], &cells.dims[..]].concat(), Values::Floats(pixels.into()));
    let picture = Dataset::from_array(&dims, values, Vec::new(), Vec::new())?;
    let frames = encoding.encode(&picture, &[])?;
    let familiarity = encoding.familiarity(&picture, &frames)?[0];
    Ok((frames.values.into_owned(), familiarity))
}

fn unreadable(origin: &str) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::Input(format!("{origin}: {cause}"))
}
