//! Numbers and names as a reader sees them.

/// What a number measures, which decides how it is written.
#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Plain,
    /// An error or the like, to four digits.
    Amount,
    Count,
    /// 0..=1, written in percent.
    Share,
    Bytes,
    Seconds,
}

impl Unit {
    /// As short as can be, for an axis.
    pub fn brief(self, value: f64) -> String {
        match self {
            Self::Plain | Self::Seconds => rounded(value, 6),
            Self::Amount => rounded(value, 4),
            Self::Count => prefixed(value, ["", "k", "M", "G"]),
            Self::Share => format!("{}%", rounded(value * 100.0, 5)),
            Self::Bytes => prefixed(value, [" B", " kB", " MB", " GB"]),
        }
    }

    /// For a table or a sentence.
    pub fn full(self, value: f64) -> String {
        match self {
            Self::Plain | Self::Amount | Self::Bytes => self.brief(value),
            Self::Count => count(value.round() as u64),
            Self::Share => format!("{:.2}%", value * 100.0),
            Self::Seconds => format!("{} s", rounded(value, 3)),
        }
    }
}

/// `1234567` as `1,234,567`.
pub fn count(value: u64) -> String {
    match value {
        0..1000 => value.to_string(),
        _ => format!("{},{:03}", count(value / 1000), value % 1000),
    }
}

/// `1 job`, `2 jobs`.
pub fn counted(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(number as u64), if number == 1 { "" } else { "s" })
}

/// At most `limit` characters, none of them one that XML forbids.
pub fn shorten(text: &str, limit: usize) -> String {
    let allowed =
        |c: char| if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') { ' ' } else { c };
    let characters = text.chars().map(allowed);
    match text.chars().nth(limit) {
        None => characters.collect(),
        Some(_) => characters.take(limit - 1).chain(['…']).collect(),
    }
}

fn rounded(value: f64, digits: usize) -> String {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value).to_string()
}

fn prefixed(value: f64, suffixes: [&str; 4]) -> String {
    let power = (value.abs().log10() / 3.0).clamp(0.0, 3.0) as usize;
    format!("{}{}", rounded(value / 1000_f64.powi(power as i32), 3), suffixes[power])
}
