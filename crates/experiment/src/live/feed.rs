//! Reads a live stream's frames as they arrive, and encodes them.

use std::io::{self, BufRead, Chain, Cursor};

use areanet_data::{Dataset, Encoding, Input, Kind, Values, Y4mReader};

use super::line::{self, Cells, Line};
use crate::{Error, Result};

/// How a Y4M video starts.
const VIDEO: &[u8] = b"YUV4MPEG2";

/// An encoded frame of a live stream.
pub struct Arrival {
    /// What the learner sees.
    pub values: Values<'static>,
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
    pub frame: Result<Arrival, String>,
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
        let (origin, buffer) = (origin.to_owned(), Vec::new());
        Ok(Self { format, encoding, origin, buffer, frames: 0, lines: 0 })
    }

    fn read(&mut self) -> Result<Option<Entry>> {
        let (line, frame) = match &mut self.format {
            Format::Video(video) => {
                let Some(picture) = video.next().transpose()? else { return Ok(None) };
                let values = self.encoding.encode_row(Input::Picture(&picture));
                let values = values.map_err(|error| Error::from(error).within(&self.origin))?;
                (None, Ok(Arrival { values, label: None, reset: None }))
            }
            Format::Lines(input) => loop {
                if !line::read(input, &mut self.buffer).map_err(unreadable(&self.origin))? {
                    return Ok(None);
                }
                self.lines += 1;
                if !self.buffer.trim_ascii().is_empty() {
                    break (Some(self.lines), arrival(&self.buffer, &self.encoding));
                }
            },
        };
        self.frames += 1;
        Ok(Some(Entry { index: self.frames - 1, line, frame }))
    }
}

impl<R: BufRead> Iterator for Feed<R> {
    type Item = Result<Entry>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}

fn arrival(line: &[u8], encoding: &Encoding) -> Result<Arrival, String> {
    let line = Line::parse(line)?;
    let values = encode(&line.frame, encoding).map_err(|error| match error {
        areanet_data::Error::BadInput { problem, .. } => format!("its frame: {problem}"),
        other => other.to_string(),
    })?;
    Ok(Arrival { values, label: line.label()?, reset: line.reset })
}

fn encode(cells: &Cells, encoding: &Encoding) -> areanet_data::Result<Values<'static>> {
    if let Some(text) = cells.as_text() {
        return encoding.encode_row(Input::Cells(&text));
    }
    let sides = cells.dims.iter().filter(|&&side| side != 1).count();
    if sides <= 1 || encoding.kind() == Kind::Table {
        return encoding.encode_row(Input::Numbers(&cells.numbers));
    }
    let (dims, values) = ([&[1], &cells.dims[..]].concat(), cells.numbers.clone().into());
    let picture = Dataset::from_array(&dims, Values::Floats(values), Vec::new(), Vec::new())?;
    Ok(encoding.encode(&picture, &[])?.values.into_owned())
}

fn unreadable(origin: &str) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::Input(format!("{origin}: {cause}"))
}
