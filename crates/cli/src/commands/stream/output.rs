//! The lines that `stream` writes. They are held back only while more input is at hand.

use std::cell::RefCell;
use std::fmt::Write as _;
use std::io::{self, IsTerminal, Read, Write};

use areanet_data::Cell;
use areanet_experiment::live::{Answer, BadLine, Entry};
use indicatif::ProgressBar;
use serde_json::json;

use crate::escape::printable;

/// The keys of an answer, which an id or a time of the same name must not hide.
const OWN_KEYS: [&str; 12] = [
    "index",
    "label",
    "confidence",
    "drift",
    "line",
    "error",
    "value",
    "low",
    "high",
    "surprise",
    "alarm",
    "surprised",
];
const MOST_HELD_BYTES: usize = 1 << 16;

pub struct Output {
    held: String,
    /// Whether answers are numbers.
    has_values: bool,
    /// What is cleared before lines are written, where they share a terminal with it.
    status: Option<ProgressBar>,
    /// Why writing failed during a read, which can only report that it failed.
    failure: Option<io::Error>,
}

impl Output {
    pub fn new(status: &ProgressBar, has_values: bool) -> Self {
        let status = io::stdout().is_terminal().then(|| status.clone());
        Self { held: String::new(), has_values, status, failure: None }
    }

    pub fn add_answer(&mut self, index: u64, answer: &Answer) {
        let line = &mut self.held;
        _ = write!(line, "{{\"index\":{index}");
        match answer.label.zip(answer.confidence) {
            _ if self.has_values => {
                let (low, high) = answer.value.and_then(|it| it.interval).unzip();
                let [value, low, high] =
                    [answer.value.map(|it| it.value), low, high].map(|it| json!(it));
                _ = write!(line, ",\"value\":{value},\"low\":{low},\"high\":{high}");
            }
            Some((label, confidence)) => {
                line.push_str(",\"label\":");
                push_text(line, label);
                line.push_str(",\"confidence\":");
                push_share(line, confidence);
            }
            None => line.push_str(",\"label\":null,\"confidence\":null"),
        }
        line.push_str(",\"surprise\":");
        push_share(line, answer.surprise.level);
        match answer.surprise.is_alarm {
            true => {
                let sources = json!(answer.surprise.sources).to_string();
                line.extend([",\"alarm\":true,\"surprised\":", &printable(&sources)]);
            }
            false => line.push_str(",\"alarm\":false"),
        }
        if answer.is_drift {
            line.push_str(",\"drift\":true");
        }
        for &(heading, cell) in &answer.names {
            line.push(',');
            match OWN_KEYS.contains(&heading) {
                true => push_text(line, &format!("input_{heading}")),
                false => push_text(line, heading),
            }
            line.push(':');
            match cell {
                Cell::Text(text) => push_text(line, text),
                Cell::Number(number) if number.is_finite() => _ = write!(line, "{number}"),
                Cell::Number(_) => line.push_str("null"),
            }
        }
        line.push_str("}\n");
    }

    pub fn add_error(&mut self, entry: &Entry, problem: &BadLine) {
        let line = json!({"index": entry.index, "line": entry.line, "error": problem.to_string()});
        _ = writeln!(self.held, "{}", printable(&line.to_string()));
    }

    pub fn is_full(&self) -> bool {
        self.held.len() >= MOST_HELD_BYTES
    }

    pub fn flush(&mut self) -> io::Result<()> {
        if let Some(failure) = self.failure.take() {
            return Err(failure);
        }
        let write = || {
            let mut out = io::stdout().lock();
            out.write_all(self.held.as_bytes()).and_then(|()| out.flush())
        };
        let outcome = match &self.status {
            _ if self.held.is_empty() => Ok(()),
            Some(status) => status.suspend(write),
            None => write(),
        };
        self.held.clear();
        outcome
    }
}

/// Writes the held lines before each read, since that may wait for an answer to them.
pub struct FlushingReader<'a, R> {
    pub input: R,
    pub output: &'a RefCell<Output>,
}

impl<R: Read> Read for FlushingReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut output = self.output.borrow_mut();
        if let Err(failure) = output.flush() {
            let kind = failure.kind();
            output.failure = Some(failure);
            return Err(kind.into());
        }
        self.input.read(buffer)
    }
}

fn push_text(line: &mut String, text: &str) {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\\')) {
        line.extend(["\"", text, "\""]);
    } else {
        line.push_str(&printable(&json!(text).to_string()));
    }
}

/// To four places, as `serde_json` would write it, but several times as fast.
fn push_share(line: &mut String, share: f32) {
    let mut rest = (f64::from(share) * 1e4).round() as u32;
    for unit in [10_000, 1000, 100, 10, 1] {
        line.extend(char::from_digit(rest / unit, 10));
        rest %= unit;
        match unit {
            10_000 => line.push('.'),
            _ if rest == 0 => break,
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_share_is_written_as_json_would_be() {
        for step in 0..=10_000_u16 {
            let mut line = String::new();
            push_share(&mut line, f32::from(step) / 1e4);
            assert_eq!(line, json!(f64::from(step) / 1e4).to_string());
        }
    }
}
