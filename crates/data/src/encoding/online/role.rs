//! Telling, as a column's numbers come, a measurement from a counter or a time.

use serde::{Deserialize, Serialize};

use crate::calendar::Stamp;
use crate::cell::folded;
use crate::counter::is_counter;
use crate::read::table::says_id;

/// A column is judged after so many numbers, and for good after the second count.
const JUDGED_AFTER: [usize; 2] = [12, 64];
/// A column that has come back so often among its first numbers is no counter after all. It may
/// be a cycle, such as the day of the year, or name things that recur.
const MOST_RETURNS: u32 = 4;
/// The last word of a heading over times.
const TIME_WORDS: [&str; 7] = ["time", "timestamp", "date", "datetime", "ts", "t", "at"];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Role {
    Measurement,
    /// It only tells the rows apart.
    Counter,
    /// Moments, written as numbers.
    Time(Stamp),
}

/// What a column's numbers have shown of its role.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RoleEvidence {
    pub role: Role,
    /// The first numbers. Once the role is settled, only a counter keeps them.
    numbers: Vec<f64>,
    is_settled: bool,
    returns: u32,
}

impl RoleEvidence {
    /// A heading such as `id` is believed until the numbers speak.
    pub fn new(heading: &str, first: f64, may_count: bool) -> Self {
        let is_id = may_count && heads_ids(heading) && first.fract() == 0.0;
        let role = if is_id { Role::Counter } else { Role::Measurement };
        Self { role, numbers: Vec::new(), is_settled: false, returns: 0 }
    }

    /// `may_count` is false for the only column that there is to learn from.
    pub fn observe(&mut self, heading: &str, number: f64, may_count: bool) {
        if self.is_settled {
            if let (Role::Counter, [first, .., last]) = (self.role, &self.numbers[..]) {
                let is_among = match self.numbers.is_sorted() {
                    true => (*first..*last).contains(&number),
                    false => self.numbers.contains(&number),
                };
                self.returns += u32::from(is_among);
                if self.returns >= MOST_RETURNS {
                    (self.role, self.numbers) = (Role::Measurement, Vec::new());
                }
            }
            return;
        }
        self.numbers.push(number);
        if JUDGED_AFTER.contains(&self.numbers.len()) {
            self.role = match judge(heading, &self.numbers) {
                Role::Counter if !may_count => Role::Measurement,
                role => role,
            };
        }
        if self.numbers.len() >= JUDGED_AFTER[1] {
            self.numbers.retain(|_| self.role == Role::Counter);
            self.is_settled = true;
        }
    }
}

fn judge(heading: &str, numbers: &[f64]) -> Role {
    let steps = || numbers.windows(2).map(|pair| pair[1] - pair[0]);
    let (rises, falls) =
        (steps().filter(|&it| it > 0.0).count(), steps().filter(|&it| it < 0.0).count());
    let is_unique = || (1..numbers.len()).all(|at| !numbers[..at].contains(&numbers[at]));
    let are_whole = numbers.iter().all(|number| number.fract() == 0.0);
    let is_timed = heads_times(heading);
    // Rows may come a little out of order.
    let is_in_order = falls * 4 < rises || is_timed && falls == 0;
    match Stamp::fitting(numbers.iter().copied()) {
        _ if heads_ids(heading) && are_whole && is_unique() => Role::Counter,
        Some(stamp) if is_in_order => Role::Time(stamp),
        _ if is_timed && falls == 0 && rises > 0 => Role::Counter,
        _ if is_counter(numbers.iter().copied()) => Role::Counter,
        _ => Role::Measurement,
    }
}

/// pandas and R write their row names under no heading.
pub(super) fn heads_ids(heading: &str) -> bool {
    says_id(heading) || ["column 1", "unnamed: 0"].contains(&folded(heading).as_str())
}

fn heads_times(heading: &str) -> bool {
    let heading = folded(heading);
    let last = heading.rsplit(['_', ' ', '-', '.']).next();
    // `created_at` is a time, and `at` alone may be anything.
    last.is_some_and(|word| TIME_WORDS.contains(&word)) && heading != "at"
}

/// Whether the heading says that its column names or dates the rows. That is reason enough to pass
/// its cells on to the answers, but only they decide whether the column is learned.
pub fn heads_row_names(heading: &str) -> bool {
    heads_ids(heading) || heads_times(heading) || ["index", "row"].contains(&&*folded(heading))
}
