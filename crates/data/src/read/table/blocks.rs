//! Cutting a table's body into runs of whole rows, for threads to share.

use std::ops::Range;

use super::dialect::line_at;

const BLOCK_BYTES: usize = 1 << 18;

/// Cuts at line ends outside quoted cells. Fails on a quote that is never closed, which the
/// parser would let swallow the rest of the file.
pub(super) fn split(text: &str, body: usize, separator: u8) -> Result<Vec<Range<usize>>, String> {
    let bytes = text.as_bytes();
    let is_line_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
    let mut starts = vec![body];
    let mut cut_within = |unquoted: Range<usize>| {
        while let from = unquoted.start.max(starts[starts.len() - 1] + BLOCK_BYTES)
            && let Some(rest) = bytes.get(from..unquoted.end)
            && let Some(line_end) = rest.iter().position(is_line_end)
        {
            starts.push(from + line_end);
        }
    };

    let mut quotes = text[body..].match_indices('"').map(|(at, _)| body + at);
    let mut unquoted_from = body;
    while let Some(quote) = quotes.next() {
        // A quote opens at a cell's start, or doubles the one before. Elsewhere it is a character.
        if quote == unquoted_from || bytes[quote - 1] == separator || is_line_end(&bytes[quote - 1])
        {
            cut_within(unquoted_from..quote);
            let never_closed = || format!("line {}: a quote is never closed", line_at(text, quote));
            unquoted_from = quotes.next().ok_or_else(never_closed)? + 1;
        }
    }
    cut_within(unquoted_from..text.len());
    starts.push(text.len());
    Ok(starts.windows(2).map(|pair| pair[0]..pair[1]).collect())
}
