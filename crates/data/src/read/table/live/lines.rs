//! Cutting a live table into records, without reading past the one that is asked for.

use std::io::{self, BufRead};

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use crate::limits::MAX_LINE_BYTES;

/// A quote that is open for so many lines is taken for a slip, or it would swallow the stream.
const MOST_LINES: u64 = 100;

pub(super) struct Records<R> {
    input: R,
    parser: Reader,
    /// The cells of the latest record, end to end, with room to spare.
    bytes: Vec<u8>,
    ends: Vec<usize>,
    cells: usize,
    line_ends: u64,
}

impl<R: BufRead> Records<R> {
    pub fn new(input: R, separator: u8) -> Self {
        let parser = ReaderBuilder::new().delimiter(separator).build();
        Self { input, parser, bytes: vec![0; 256], ends: vec![0; 16], cells: 0, line_ends: 0 }
    }

    /// The cells of the latest record.
    pub fn cells(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        let start = |at: usize| at.checked_sub(1).map_or(0, |before| self.ends[before]);
        (0..self.cells).map(move |at| &self.bytes[start(at)..self.ends[at]])
    }

    /// Reads a record. Gives the line from 1 on which it starts, and what is wrong with it.
    pub fn advance(&mut self) -> io::Result<Option<(u64, Result<(), String>)>> {
        let (mut length, mut first) = (0, 0);
        self.cells = 0;
        loop {
            let is_begun = length + self.cells > 0;
            if !is_begun {
                first = self.line_ends + 1;
            }
            let buffer = self.input.fill_buf()?;
            let is_at_end = buffer.is_empty();
            let line = match buffer.iter().position(|&byte| byte == b'\n') {
                Some(end) => &buffer[..=end],
                None if is_at_end => b"\n",
                None => buffer,
            };
            let (bytes, ends) = (&mut self.bytes[length..], &mut self.ends[self.cells..]);
            let (outcome, read, written, ended) = self.parser.read_record(line, bytes, ends);
            let ends_line = line[..read].ends_with(b"\n");
            self.line_ends += u64::from(ends_line);
            self.input.consume(if is_at_end { 0 } else { read });
            (length, self.cells) = (length + written, self.cells + ended);
            let problem = match outcome {
                ReadRecordResult::Record => return Ok(Some((first, Ok(())))),
                _ if length + self.cells > MAX_LINE_BYTES => {
                    if !ends_line {
                        self.input.skip_until(b'\n')?;
                        self.line_ends += 1;
                    }
                    "it is longer than 16 MiB, the limit for a line".to_owned()
                }
                ReadRecordResult::OutputFull => {
                    self.bytes.resize((2 * length).min(MAX_LINE_BYTES + 1), 0);
                    continue;
                }
                ReadRecordResult::OutputEndsFull => {
                    self.ends.resize(2 * self.cells, 0);
                    continue;
                }
                _ if is_at_end && !is_begun => return Ok(None),
                _ if is_at_end => "it opens a quote that is never closed".to_owned(),
                _ if ends_line && self.line_ends + 1 - first >= MOST_LINES => format!(
                    "it opens a quote that is not closed within {MOST_LINES} lines, which are skipped"
                ),
                _ => continue,
            };
            self.parser.reset();
            return Ok(Some((first, Err(problem))));
        }
    }
}
