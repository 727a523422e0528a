//! Numbers as spreadsheets and people write them.

use crate::cell::EXACT_BELOW;
use crate::error::quoted;

/// Numbers of up to this many characters, as most cells are, take a quicker way.
const SHORT_NUMBER: usize = 10;
const TENS: [f64; SHORT_NUMBER] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9];

/// How a table writes its numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Notation {
    pub decimal: char,
    /// Whether the other mark may group thousands. Not if the decimal mark is only assumed.
    grouped: bool,
}

/// The number that a cell spells in either notation.
pub(crate) fn any_number(cell: &str) -> Option<f64> {
    Notation::POINT.parse(cell).or_else(|| Notation::COMMA.parse(cell)).filter(|it| it.is_finite())
}

/// Whether the cell is a whole number written out, with more digits than an `f64` holds.
pub(super) fn is_long_code(number: f64, cell: &[u8]) -> bool {
    number.abs() >= EXACT_BELOW && cell.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'-'))
}

impl Notation {
    pub const POINT: Self = Self { decimal: '.', grouped: true };
    pub const COMMA: Self = Self { decimal: ',', grouped: true };

    pub fn given(decimal: char) -> Result<Self, String> {
        let known = [Self::POINT, Self::COMMA].into_iter().find(|it| it.decimal == decimal);
        known.ok_or(format!("`decimal` is {decimal:?}; expected \".\" or \",\""))
    }

    /// Whether the cell is a number in any notation.
    pub fn could_be_number(cell: &str) -> bool {
        Self::POINT.parse(cell).or_else(|| Self::COMMA.parse(cell)).is_some()
    }

    /// The notation that most cells need. Each cell comes with its line.
    ///
    /// `trained` is the decimal mark of a model's training file, if that had the same separator. A
    /// cell such as `1,234` is then read by it or refused, but never read by the other rows.
    pub fn detect<'a>(
        cells: impl Iterator<Item = (u64, &'a str)>,
        separator: u8,
        trained: Option<char>,
    ) -> Result<Self, String> {
        let (mut points, mut commas, mut ambiguous, mut twofold) = (0, 0, None, None);
        for (line, cell) in cells.filter(|(_, cell)| cell.contains(['.', ','])) {
            match (Self::POINT.parse(cell), Self::COMMA.parse(cell)) {
                (Some(_), None) => points += 1,
                (None, Some(_)) => commas += 1,
                // Semicolons are the sign of a locale where 1.234 may be a thousand.
                (Some(a), Some(b)) if a != b => {
                    let is_unusual = cell.contains(',') || separator == b';';
                    ambiguous = ambiguous.or(is_unusual.then_some((line, cell)));
                    twofold = twofold.or(Some((line, cell)));
                }
                _ => {}
            }
        }
        let shown = (points + commas > 0).then_some(if commas > points {
            Self::COMMA
        } else {
            Self::POINT
        });
        let (notation, unsettled) = match (shown, trained.map(Self::given).transpose()?) {
            (Some(shown), Some(trained)) => (shown, twofold.filter(|_| shown != trained)),
            (Some(notation), None) | (None, Some(notation)) => (notation, None),
            (None, None) => (Self { grouped: false, ..Self::POINT }, ambiguous),
        };
        match unsettled {
            Some((line, cell)) => Err(format!(
                "line {line}: {} may be a fraction or thousands; set `decimal` to \".\" or \",\"",
                quoted(cell)
            )),
            None => Ok(notation),
        }
    }

    /// The cell with a decimal point, if it is a bare number with a decimal comma.
    pub fn with_point(self, cell: &str) -> Option<String> {
        let plain = cell.replacen(',', ".", 1);
        (self.decimal == ',' && plain.parse::<f64>().is_ok()).then_some(plain)
    }

    /// The finite number at the start of `bytes` and its length, if it is written as programs do.
    #[inline(always)]
    pub fn parse_start(self, bytes: &[u8]) -> Option<(f64, usize)> {
        // A branch on the sign would be mispredicted half of the time.
        let start = usize::from(bytes.first() == Some(&b'-'));
        let mut digits = 0i64;
        let mut take_digits = |mut at: usize| {
            while at < SHORT_NUMBER
                && let Some(digit @ b'0'..=b'9') = bytes.get(at)
            {
                digits = digits * 10 + i64::from(digit - b'0');
                at += 1;
            }
            at
        };
        let point = take_digits(start);
        let has_point = bytes.get(point) == Some(&b'.') && self.decimal == '.';
        let end = if has_point { take_digits(point + 1) } else { point };
        if point == start || matches!(bytes.get(end), Some(b'0'..=b'9' | b'.' | b'e' | b'E')) {
            return self.parse_long_start(bytes);
        }
        // Both operands are exact, so the quotient is the nearest `f64`.
        let size = if has_point { digits as f64 / TENS[end - point - 1] } else { digits as f64 };
        Some((size * [1.0, -1.0][start], end))
    }

    fn parse_long_start(self, bytes: &[u8]) -> Option<(f64, usize)> {
        let (number, length) = fast_float2::parse_partial::<f64, _>(bytes).ok()?;
        let is_plain = (number as f32).is_finite() && !is_long_code(number, &bytes[..length]);
        (self.decimal == '.' && is_plain).then_some((number, length))
    }

    /// The number in a trimmed cell. It may be infinite, but is never NaN.
    pub fn parse(self, cell: &str) -> Option<f64> {
        if self.decimal == '.'
            && let Ok(number) = cell.parse::<f64>()
        {
            return Some(number).filter(|number| !number.is_nan());
        }
        self.parse_formatted(cell)
    }

    /// With a currency, a per cent sign, a sign in any usual place, or groups of thousands.
    fn parse_formatted(self, cell: &str) -> Option<f64> {
        let bare =
            |text| str::trim_matches(text, |it: char| "$€£¥".contains(it) || it.is_whitespace());
        let cell = bare(cell);
        let negated = (cell.strip_prefix(['-', '−', '–']).or_else(|| cell.strip_suffix('-')))
            .or_else(|| cell.strip_prefix('(')?.strip_suffix(')'));
        let (cell, sign) =
            negated.map_or((cell.trim_start_matches('+'), 1.0), |it| (bare(it), -1.0));
        let (cell, unit) = cell.strip_suffix('%').map_or((cell, 1.0), |it| (bare(it), 100.0));
        if cell.eq_ignore_ascii_case("inf") || cell.eq_ignore_ascii_case("infinity") {
            return Some(f64::INFINITY);
        }

        let (whole, fraction) = cell.split_once(self.decimal).unwrap_or((cell, ""));
        let is_gap =
            |it: char| it.is_whitespace() || "'’".contains(it) || self.grouped && ".,".contains(it);
        let mut groups = whole.split(is_gap);
        let mut plain = groups.next()?.to_owned();
        let may_group = (1..=3).contains(&plain.len()) && !plain.starts_with('0');
        for group in groups {
            (may_group && group.len() == 3).then(|| plain.push_str(group))?;
        }
        if !fraction.is_empty() {
            plain.extend([".", fraction]);
        }
        let starts_right = plain.starts_with(|it: char| it.is_ascii_digit() || it == '.');
        Some(sign * plain.parse::<f64>().ok().filter(|_| starts_right)? / unit)
    }
}

#[cfg(test)]
mod tests {
    use super::Notation;

    #[test]
    fn the_quick_way_rounds_as_the_standard_library_does() {
        let numbers = (0..20_000u64).map(|step| {
            let digits = step.wrapping_mul(0x9e37_79b9_7f4a_7c15) % 10u64.pow(step as u32 % 13);
            let (sign, places) = (["", "-"][step as usize % 2], step as usize % 11);
            format!("{sign}{:.places$}", digits as f64 / 10f64.powi(places as i32))
        });
        for text in numbers.chain(["5.", ".5", "-.5", "1e3", "-1.5E-3", "007"].map(String::from)) {
            let expected = (text.parse::<f64>().unwrap(), text.len());
            assert_eq!(Notation::POINT.parse_start(format!("{text},1").as_bytes()), Some(expected));
        }
        assert_eq!(Notation::POINT.parse_start(b"-"), None);
        assert_eq!(Notation::COMMA.parse_start(b"1.234"), None);
    }
}
