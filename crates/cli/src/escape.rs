//! Keeps the text of users' files from acting on a terminal.

use std::borrow::Cow;
use std::fmt::Write as _;
use std::io::{self, Write};

/// Whether a terminal would obey `letter` instead of showing it.
fn is_command(letter: char) -> bool {
    let reorders = matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    reorders || letter.is_control() && !matches!(letter, '\n' | '\t')
}

/// `text` with its control characters spelled out, as in `\u001b`. JSON stays the same JSON.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_command) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::new();
    for letter in text.chars() {
        if is_command(letter) {
            write!(shown, "\\u{:04x}", u32::from(letter)).expect("a string takes any text");
        } else {
            shown.push(letter);
        }
    }
    Cow::Owned(shown)
}

/// Passes whole lines on as [`printable`] text, so that no character is cut in two.
pub struct Escaping<W: Write> {
    inner: W,
    line: Vec<u8>,
}

impl<W: Write> Escaping<W> {
    pub fn new(inner: W) -> Self {
        Self { inner, line: Vec::new() }
    }

    fn pass_on(&mut self) -> io::Result<()> {
        let line = std::mem::take(&mut self.line);
        self.inner.write_all(printable(&String::from_utf8_lossy(&line)).as_bytes())
    }
}

impl<W: Write> Write for Escaping<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let lines_end = bytes.iter().rposition(|&byte| byte == b'\n').map(|last| last + 1);
        let taken = lines_end.unwrap_or(bytes.len());
        self.line.extend_from_slice(&bytes[..taken]);
        if lines_end.is_some() {
            self.pass_on()?;
        }
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.pass_on()?;
        self.inner.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NAME: &str = "grün\u{1b}]0;x\u{7}\u{9b}2J\r\u{202e}";

    #[test]
    fn commands_are_spelled_out_wherever_a_write_ends() {
        let text = format!("{NAME}\tä\n{NAME}");
        let spelled = r"grün\u001b]0;x\u0007\u009b2J\u000d\u202e";
        for step in 1..=text.len() {
            let mut out = Escaping::new(Vec::new());
            text.as_bytes().chunks(step).for_each(|piece| out.write_all(piece).unwrap());
            out.flush().unwrap();
            assert_eq!(out.inner, format!("{spelled}\tä\n{spelled}").as_bytes());
        }
    }

    #[test]
    fn json_keeps_its_meaning() {
        let json = serde_json::to_string(NAME).unwrap();
        assert_eq!(serde_json::from_str::<String>(&printable(&json)).unwrap(), NAME);
    }
}
