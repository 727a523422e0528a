//! Reads a live stream's frames as they arrive.

use std::io::{self, BufRead, Chain, Cursor, Read};
use std::sync::Arc;

use areanet_data::{CsvHeader, CsvOptions, CsvReader, Encoding, Kind, Y4mReader, heads_row_names};

use super::arrival::{Arrival, Content, Entry};
use super::json_lines::JsonLines;
use super::line::{self, BadLine, MAX_LABEL_BYTES, MAX_LINE_BYTES};
use crate::error::{Error, Result};

/// How a Y4M video starts.
const VIDEO: &[u8] = b"YUV4MPEG2";
/// So many lines are read, at most, to tell the format.
const MOST_FIRST_LINES: usize = 256;

/// How a live stream is read.
#[derive(Clone, Debug, Default)]
pub struct FeedOptions {
    /// The column of labels. Left out, it is the model's, or one with a usual heading.
    pub label: Option<String>,
    /// Whether that column holds numbers to predict.
    pub has_values: bool,
    /// Whether a CSV header may lack that column.
    pub may_lack_label: bool,
    /// The decimal mark of CSV. Left out, the cells tell.
    pub decimal: Option<char>,
    /// The encoding of the model that the stream begins with.
    pub model: Option<Encoding>,
    /// Whether that model learns, and so may take columns that are new.
    pub learn: bool,
}

impl FeedOptions {
    /// The model, if its columns are named and stay as they are.
    fn fixed_columns(&self) -> Option<&Encoding> {
        let is_named = |it: &&Encoding| it.kind() == Kind::Table && !it.headings().is_empty();
        self.model.as_ref().filter(is_named).filter(|it| !(self.learn && it.is_online()))
    }

    pub(super) fn ignores(&self, heading: &str) -> bool {
        self.fixed_columns().is_some_and(|model| {
            !model.has_column(heading)
                && !heads_row_names(heading)
                && !model.row_names().any(|name| name == heading)
        })
    }
}

/// The input, behind the first lines that were read to tell its format.
type Rewound<R> = Chain<Cursor<Vec<u8>>, R>;

enum Format<R: BufRead> {
    Json { input: Rewound<R>, keys: JsonLines, buffer: Vec<u8>, lines: u64 },
    Csv { rows: Box<CsvReader<Rewound<R>>>, headings: Arc<[String]>, label: Option<Arc<str>> },
    Video(Box<Y4mReader<Rewound<R>>>),
}

/// The frames of CSV with a header, of JSON lines or of a Y4M video. It never waits for input
/// beyond the frame that it returns. A bad line is an [`Entry`]; an error means that nothing more
/// can be read.
pub struct Feed<R: BufRead> {
    format: Format<R>,
    options: FeedOptions,
    origin: String,
    frames: u64,
    /// For the first entry.
    notes: Vec<String>,
}

/// What the first lines have shown.
enum Start {
    Json,
    Csv(CsvHeader),
    Video,
}

impl<R: BufRead> Feed<R> {
    /// Waits for the first frame, which tells the format. `origin` names the input in messages.
    pub fn new(mut input: R, origin: &str, options: FeedOptions) -> Result<Self> {
        let (mut first, mut notes) = (Vec::new(), Vec::new());
        let start = read_start(&mut input, &mut first, options.label.as_deref(), origin)?;
        let input = Read::chain(Cursor::new(first), input);
        let format = match start {
            Start::Video => Format::Video(Box::new(Y4mReader::new(input, origin)?)),
            Start::Json => {
                Format::Json { input, keys: JsonLines::new(&options), buffer: Vec::new(), lines: 0 }
            }
            Start::Csv(header) => csv(input, header, &options, origin, &mut notes)?,
        };
        Ok(Self { format, options, origin: origin.to_owned(), frames: 0, notes })
    }

    fn read(&mut self) -> Result<Option<Entry>> {
        let unreadable = |cause: io::Error| Error::Input(format!("{}: {cause}", self.origin));
        let mut notes = std::mem::take(&mut self.notes);
        let (line, frame) = match &mut self.format {
            Format::Video(video) => {
                let Some(picture) = video.next().transpose()? else { return Ok(None) };
                (None, Ok(Arrival::of(Content::Picture(picture))))
            }
            Format::Json { input, keys, buffer, lines } => loop {
                if !line::read(input, buffer).map_err(unreadable)? {
                    return Ok(None);
                }
                *lines += 1;
                if !buffer.trim_ascii().is_empty() {
                    break (Some(*lines), keys.parse(buffer, &self.options, &mut notes));
                }
            },
            Format::Csv { rows, headings, label: column } => {
                let Some(row) = rows.next_row().map_err(unreadable)? else { return Ok(None) };
                notes.extend(row.notes);
                let arrival = row.content.map_err(BadLine::Syntax).map(|(cells, label)| {
                    let headings = Arc::clone(headings);
                    let content = Content::Cells { headings, cells, dims: Vec::new() };
                    Arrival { label, label_column: column.clone(), ..Arrival::of(content) }
                });
                (Some(row.line), arrival)
            }
        };
        let frame = frame.and_then(|arrival| match &arrival.label {
            Some(name) if name.len() > MAX_LABEL_BYTES => Err(BadLine::LongLabel),
            _ => Ok(arrival),
        });
        notes.iter_mut().for_each(|note| *note = format!("{}: {note}", self.origin));
        self.frames += 1;
        Ok(Some(Entry { index: self.frames - 1, line, frame, notes }))
    }
}

impl<R: BufRead> Iterator for Feed<R> {
    type Item = Result<Entry>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}

/// Reads lines into `start` until they show the format.
fn read_start(
    input: &mut impl BufRead,
    start: &mut Vec<u8>,
    label: Option<&str>,
    origin: &str,
) -> Result<Start> {
    let refuse = |problem: &str| Error::Input(format!("{origin}: {problem}"));
    for count in 1.. {
        let before = start.len();
        let mut limited = input.by_ref().take((MAX_LINE_BYTES + 1 - before) as u64);
        limited.read_until(b'\n', start).map_err(|cause| refuse(&cause.to_string()))?;
        let line = &start[before..];
        let is_last = !line.ends_with(b"\n") || count == MOST_FIRST_LINES;
        if start.starts_with(VIDEO) {
            return Ok(Start::Video);
        }
        if line.contains(&0) {
            return Err(refuse(
                "it is neither CSV or JSON lines in UTF-8 nor Y4M video; `iconv -f utf-16 \
                 -t utf-8` converts text, and `ffmpeg -i VIDEO -pix_fmt yuv420p -f yuv4mpegpipe -` \
                 a video",
            ));
        }
        let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
        // A heading may start with a bracket, as `[s]` does, but a list goes on otherwise.
        let is_list = text.starts_with(b"[") && !text.get(1).is_some_and(u8::is_ascii_alphabetic);
        if text.starts_with(b"{") || is_list || is_last && start.trim_ascii().is_empty() {
            break;
        }
        if let Some(header) = CsvHeader::of_lone_label(start, label) {
            return Ok(Start::Csv(header));
        }
        if let Some(header) = CsvHeader::find(start, is_last, origin)? {
            return Ok(Start::Csv(header));
        }
    }
    Ok(Start::Json)
}

fn csv<R: BufRead>(
    input: Rewound<R>,
    header: CsvHeader,
    options: &FeedOptions,
    origin: &str,
    notes: &mut Vec<String>,
) -> Result<Format<R>> {
    let (label, model) = (options.label.as_deref(), options.model.as_ref());
    let rows = CsvReader::new(
        input,
        header,
        CsvOptions {
            label,
            has_values: options.has_values,
            may_lack_label: options.may_lack_label,
            decimal: options.decimal,
            model,
        },
        origin,
    )?;
    let (headings, label) = (rows.headings(), rows.label_heading().map(Arc::from));
    if let Some(model) = options.fixed_columns() {
        model.require_columns(&headings, origin)?;
    }
    let ignored: Vec<_> = headings.iter().filter(|it| options.ignores(it)).take(8).collect();
    if !ignored.is_empty() {
        notes.push(format!("the model does not take columns such as {ignored:?}"));
    }
    if label.is_none() && options.learn {
        notes.push(
            "no column is headed label, target, class or y, so no class is learned; \
             --label names one, and --value a column of numbers"
                .into(),
        );
    }
    Ok(Format::Csv { rows: Box::new(rows), headings: headings.into(), label })
}
