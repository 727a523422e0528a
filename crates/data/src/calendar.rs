//! Dates and times, as people and programs write them.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::Offset;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::array::spread;
use crate::cell::is_missing;
use crate::error::quoted;

pub(crate) const DAY: f64 = 86_400.0;

/// Spellings that leave no doubt of the order. Full stops are used only with the day first.
const PLAIN: [&str; 21] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y:%m:%d",
    "%Y年%m月%d日",
    "%d.%m.%Y",
    "%d.%m.%y",
    "%d. %m. %Y",
    "%d %B %Y",
    "%d %b %Y",
    "%d-%b-%Y",
    "%d-%b-%y",
    "%d/%b/%Y",
    "%d %b %y",
    "%B %d, %Y",
    "%b %d, %Y",
    "%B %d %Y",
    "%b %d %Y",
    "%a, %d %b %Y",
    "%A, %B %d, %Y",
    "%A, %d %B %Y",
];
const DAY_FIRST: [&str; 4] = ["%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y", "%d-%m-%y"];
const MONTH_FIRST: [&str; 4] = ["%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y", "%m-%d-%y"];
const MONTHS: [&str; 5] = ["%Y-%m", "%m/%Y", "%B %Y", "%b %Y", "%b-%Y"];
/// Spellings whose clock does not simply follow the date.
const WHOLE: [&str; 6] = [
    "%Y%m%dT%H%M%S",
    "%Y%m%d-%H%M%S",
    "%Y-%m-%d_%H%M%S",
    "%Y%m%d_%H%M%S",
    "%Y%m%d %H:%M:%S",
    "%a %b %e %H:%M:%S %Y",
];
const CLOCKS: [&str; 4] = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];
/// Clocks as file names have them. Without a date before them, they are codes.
const FILE_CLOCKS: [&str; 4] = ["%H-%M-%S%.f", "%H_%M_%S", "%H.%M.%S", "%H-%M"];
const OFFSETS: [&str; 3] = ["%:z", "%z", "%:::z"];

/// A date, a time of day or both.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Moment {
    /// Seconds since 1970 on the clock of the place where it was written.
    pub local: f64,
    /// Seconds by which that clock is ahead of UTC.
    pub offset: f64,
}

/// Whether a column with these distinct words holds dates or times.
pub(crate) fn are_moments(words: &[String]) -> bool {
    let sample = spread(words.len(), 200).map(|at| words[at].trim()).filter(|it| !is_missing(it));
    let dated = sample.clone().filter(|word| !is_undated(word));
    let read = dated.clone().filter(|word| readings(word) != [None; 2]).count();
    read * 2 > sample.count() && read * 10 >= dated.count() * 8
}

/// The moment of each word, and whether days come before months, if that is given or the words
/// show it. A word with no figures, such as `never`, has no moment.
pub(crate) fn moments(
    words: &[String],
    day_first: Option<bool>,
) -> Result<(Vec<Option<Moment>>, Option<bool>), String> {
    let all: Vec<_> = words.par_iter().with_min_len(1024).map(|it| readings(it.trim())).collect();
    let telling = all.iter().find(|[day, month]| day.is_some() != month.is_some());
    let day_first = day_first.or(telling.map(|[day, _]| day.is_some()));
    let choose = |(word, &[day, month]): (&String, &[Option<Moment>; 2])| {
        let problem = match (day, month, day_first) {
            (None, None, _) if is_undated(word) => return Ok(None),
            (None, None, _) => {
                "stands among dates; correct or empty it, or list the column in `text_columns`"
            }
            (Some(_), _, Some(true)) => return Ok(day),
            (_, Some(_), Some(false)) => return Ok(month),
            (_, _, None) if day == month => return Ok(day),
            (_, _, None) => {
                "may have its day or its month first; set `day_first`, or write dates as 2024-12-31"
            }
            (_, _, Some(true)) => {
                "has its month first, where days come first; correct it, or set `day_first`"
            }
            (_, _, Some(false)) => {
                "has its day first, where months come first; correct it, or set `day_first`"
            }
        };
        Err(format!("{} {problem}", quoted(word)))
    };
    Ok((words.iter().zip(&all).map(choose).collect::<Result<_, _>>()?, day_first))
}

/// Databases write `0000-00-00` for no date.
fn is_undated(word: &str) -> bool {
    !word.contains(|it| matches!(it, '1'..='9'))
}

/// The moment if days come first, and if months do.
pub(crate) fn readings(text: &str) -> [Option<Moment>; 2] {
    let read = |formats: &[&str]| {
        formats.iter().find_map(|format| {
            let (parts, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
            let (written, rest) = text.split_at_checked(length)?;
            // `%Y` and `%y` also take years of fewer figures, as in the version 1.2.3.
            let has_year = parts.year()? >= 1000
                && (!format.ends_with('y') || written.as_bytes()[length - 2].is_ascii_digit());
            let date = Date::new(parts.year()?, parts.month()?, parts.day().unwrap_or(1));
            let date = date.ok().filter(|_| has_year)?;
            match rest {
                "" => Some(Moment { local: seconds(date.into()), offset: 0.0 }),
                _ => {
                    let clock = rest.strip_prefix(['T', ' ', ',', '_', ':', '-'])?.trim_start();
                    with_clock(date, clock, &CLOCKS)
                        .or_else(|| with_clock(date, clock, &FILE_CLOCKS))
                }
            }
        })
    };
    if text.len() > 64 {
        return [None; 2];
    }
    // A stream has a time in every row, and mostly in this form, which needs no search.
    if let [b'1'..=b'9', _, _, _, b'-', _, _, b'-', _, _, b' ' | b'T', _, _, b':', _, _, b':', _, _] =
        text.as_bytes()
        && let Ok(moment) = text.parse()
    {
        return [Some(Moment { local: seconds(moment), offset: 0.0 }); 2];
    }
    let whole = |format| {
        let moment = DateTime::strptime(format, text.trim_end_matches('Z')).ok()?;
        Some(Moment { local: seconds(moment), offset: 0.0 })
    };
    let plain = read(&PLAIN)
        .or_else(|| with_clock(EPOCH.date(), text, &CLOCKS))
        .or_else(|| WHOLE.iter().find_map(whole));
    match plain.map_or_else(|| [read(&DAY_FIRST), read(&MONTH_FIRST)], |it| [Some(it); 2]) {
        [None, None] => [read(&MONTHS); 2],
        found => found,
    }
}

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

fn with_clock(date: Date, text: &str, formats: &[&str]) -> Option<Moment> {
    let (time, rest): (Time, _) = formats.iter().find_map(|format| {
        let (parts, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
        Some((parts.to_time().ok()?, text.get(length..)?))
    })?;
    // A zone's name, such as CET, says too little to give an offset.
    let offset = match rest.trim_start().trim_start_matches(|it: char| it.is_ascii_uppercase()) {
        "" => 0,
        rest => {
            OFFSETS.iter().find_map(|it| BrokenDownTime::parse(it, rest).ok()?.offset())?.seconds()
        }
    };
    Some(Moment { local: seconds(date.to_datetime(time)), offset: offset.into() })
}

fn seconds(moment: DateTime) -> f64 {
    moment.duration_since(EPOCH).as_secs_f64()
}

/// The date of a moment's `local` seconds.
pub(crate) fn date_of(seconds: f64) -> Option<Date> {
    let moment = Timestamp::from_second(seconds.floor() as i64).ok().filter(|_| !seconds.is_nan());
    Some(Offset::UTC.to_datetime(moment?).date())
}

/// A way to write a moment as a number.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Stamp {
    /// Time since 1970, with this many units to the second.
    Unix(f64),
    /// As in 20241231, 202412312359 or 20241231235959.
    Figures,
}

impl Stamp {
    /// Unix times from 2000 to 2040. Other numbers of their length are more often codes.
    const LIKELY: std::ops::Range<f64> = 946_684_800.0..2_208_988_800.0;
    /// Fewer distinct numbers may look like moments by chance.
    const FEWEST: usize = 20;

    /// The way in which all these numbers could be moments, if there is one.
    pub fn fitting(numbers: impl Iterator<Item = f64> + Clone) -> Option<Self> {
        let fits = |stamp: &Self| {
            numbers.clone().all(|number| match stamp {
                Self::Unix(_) => Self::LIKELY.contains(&stamp.seconds(number)),
                Self::Figures => !stamp.seconds(number).is_nan(),
            })
        };
        let stamps = [1.0, 1e3, 1e6, 1e9].map(Self::Unix).into_iter().chain([Self::Figures]);
        { stamps }.find(fits)
    }

    /// The way in which all these numbers are moments that span some days, if there is one.
    pub fn of(numbers: impl Iterator<Item = f64> + Clone) -> Option<Self> {
        let numbers = numbers.filter(|number| !number.is_nan());
        let stamp = Self::fitting(numbers.clone())?;
        let mut all: Vec<_> = numbers.map(|number| stamp.seconds(number)).collect();
        all.sort_unstable_by(f64::total_cmp);
        all.dedup();
        (all.len() >= Self::FEWEST && all[all.len() - 1] - all[0] > 2.0 * DAY).then_some(stamp)
    }

    /// Seconds since 1970, or NaN if the number is no moment.
    pub fn seconds(self, number: f64) -> f64 {
        match self {
            Self::Unix(units) => number / units,
            Self::Figures if number.fract() == 0.0 && (19e6..22e6).contains(&number) => {
                let figures = number as i32;
                let date = Date::new(
                    (figures / 10_000) as i16,
                    (figures / 100 % 100) as i8,
                    (figures % 100) as i8,
                );
                date.map_or(f64::NAN, |date| seconds(date.into()))
            }
            Self::Figures if (19e10..22e10).contains(&number) => self.seconds(number * 100.0),
            Self::Figures if number.fract() == 0.0 && (19e12..22e12).contains(&number) => {
                let pair = |unit: i64| (number as i64 / unit % 100) as i8;
                let clock = Time::new(pair(10_000), pair(100), pair(1), 0);
                let clock = clock.map_or(f64::NAN, |it| seconds(EPOCH.date().to_datetime(it)));
                self.seconds((number / 1e6).floor()) + clock
            }
            Self::Figures => f64::NAN,
        }
    }
}
