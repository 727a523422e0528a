//! Which of a series' earlier values say something of a later one.

use areanet_network::Isa;
use areanet_network::kernels::vectors::dot;
use serde::{Deserialize, Serialize};

/// The recent rows that a series is always seen through, beside the latest.
const RECENT: [usize; 11] = [1, 2, 3, 4, 5, 6, 7, 12, 16, 24, 32];
pub(super) const LONGEST_PERIOD: usize = 2048;
const MOST_PERIODS: usize = 8;
/// An autocorrelation counts from this size on, and from so many standard errors.
const LEAST_CORRELATION: f32 = 0.1;
const ERRORS: f32 = 4.0;

/// The coordinates that a series' past gives. Each is a difference of two earlier values, so they
/// mean the same at any level.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Lags {
    /// How many rows after the latest value the answer lies.
    horizon: usize,
    /// The best first.
    pub periods: Vec<usize>,
    /// The mean of the series.
    centre: f64,
}

impl Lags {
    /// The lags for `levels`, unless those are unrelated to each other and it `may_do_without`.
    ///
    /// Periods are the peaks in the autocorrelation of the change over `horizon` rows. A trend hides
    /// none of them there, and their multiples and their coincidences are peaks too.
    pub fn find(isa: Isa, levels: &[f64], horizon: usize, may_do_without: bool) -> Option<Self> {
        let changes: Vec<_> =
            levels.iter().skip(horizon).zip(levels).map(|(to, from)| to - from).collect();
        let longest = LONGEST_PERIOD.min(changes.len() / 3);
        let of_changes = autocorrelation(isa, &changes, longest + 1);
        let least = LEAST_CORRELATION.max(ERRORS / (changes.len() as f32).sqrt());
        let is_peak = |&lag: &usize| {
            let [before, own, after] = [lag - 1, lag, lag + 1].map(|it| of_changes[it]);
            own > least && own > before && own >= after
        };
        let mut periods: Vec<_> = (horizon + 1..=longest).filter(is_peak).collect();
        // Of two that are about as good, the shorter has drifted less.
        let worth = |lag: usize| of_changes[lag] * (1.0 - lag as f32 / 15_000.0);
        periods.sort_by(|&one, &other| worth(other).total_cmp(&worth(one)));
        periods.truncate(MOST_PERIODS);
        let is_smooth = autocorrelation(isa, levels, 4).iter().skip(1).any(|it| it.abs() > least);
        let centre = levels.iter().sum::<f64>() / levels.len().max(1) as f64;
        (is_smooth || !periods.is_empty() || !may_do_without).then_some(Self {
            horizon,
            periods,
            centre,
        })
    }

    /// The furthest row back that it looks at.
    pub fn reach(&self) -> usize {
        self.periods.iter().max().map_or(0, |period| period.saturating_add(1))
    }

    /// How many of its first coordinates are of the recent rows.
    pub const PLAIN: usize = 1 + RECENT.len();

    pub fn width(&self) -> usize {
        Self::PLAIN + 5 * self.periods.len()
    }

    /// `back(n)` is the value `n` rows before the latest. For each period, the coordinates are how
    /// the series went on a period ago, and how far it now lies from where it then was.
    pub fn coordinates(&self, back: impl Fn(usize) -> f64 + Copy) -> impl Iterator<Item = f32> {
        let recent = RECENT.iter().map(move |&lag| back(lag) - back(0));
        let seasonal = self.periods.iter().flat_map(move |&period| {
            let (then, later) = (back(period), period.saturating_sub(self.horizon));
            let around =
                [later, later.saturating_sub(1), later.saturating_add(1), period.saturating_add(1)];
            around.map(|lag| back(lag) - then).into_iter().chain([then - back(0)])
        });
        let all = [back(0) - self.centre].into_iter().chain(recent).chain(seasonal);
        all.map(|difference| difference.clamp(-1e37, 1e37) as f32)
    }
}

/// By lag, up to `longest`. Wild values are held back first, or each pair would make a period.
fn autocorrelation(isa: Isa, values: &[f64], longest: usize) -> Vec<f32> {
    let Some((low, high)) = usual_range(values.to_vec()) else { return vec![0.0; longest + 1] };
    let held = || values.iter().map(|value| (value.clamp(low, high) - low) / (high - low));
    let mean = held().sum::<f64>() / values.len() as f64;
    let values: Vec<_> = held().map(|value| (value - mean) as f32).collect();
    let covariance = |lag: usize| match values.len().checked_sub(lag) {
        Some(pairs @ 1..) => dot(isa, &values[lag..], &values[..pairs]) / pairs as f32,
        _ => 0.0,
    };
    let variance = covariance(0).max(1e-20);
    (0..=longest).map(|lag| covariance(lag) / variance).collect()
}

/// The range of all but the outer half percent at each end, widened by its own length on both sides.
/// Where that is one value, it is the whole range; where that is too, there is none.
pub(super) fn usual_range(mut values: Vec<f64>) -> Option<(f64, f64)> {
    let (cut, last) = ((values.len() + 150) / 200, values.len().checked_sub(1)?);
    let low = *values.select_nth_unstable_by(cut, f64::total_cmp).1;
    let high = *values.select_nth_unstable_by(last - cut, f64::total_cmp).1;
    let whole = values.iter().fold((low, high), |(low, high), &it| (low.min(it), high.max(it)));
    [(2.0 * low - high, 2.0 * high - low), whole].into_iter().find(|(low, high)| low < high)
}
