//! One column of numbers, watched as a series.

use areanet_network::{Engine, Novelty};
use serde::{Deserialize, Serialize};

use super::lookout::{Layout, novelties};
use super::watcher::WARM_UP;

const AREAS: usize = 8;
/// The last so many see the time of day too.
const CLOCKED_AREAS: usize = 2;
const SLOTS: usize = 4;
/// The deviations that the range of an input spans.
const SPAN: f32 = 64.0;
pub(super) const LAYOUT: Layout =
    Layout { areas: AREAS, slots: SLOTS, neurons: 256, vigilance: 0.07 / SPAN };
/// The rows that each running mean spans.
const MEAN_ROWS: [f32; 4] = [8.0, 16.0, 32.0, 128.0];
const ROUGHNESS_ROWS: f32 = 32.0;
/// The clock's radius, in deviations.
const CLOCK: f32 = 2.0;
/// Values are squashed by `asinh` from about the inverse of so many deviations on.
const SQUASH: f64 = 1.5;

/// A value counts as at most so many deviations out, or one wild value would dwarf all later ones.
const REACH: f64 = 60.0;
/// The scale remembers about so many rows, and the extremes up to twice as many.
const MEMORY: u64 = 20_000;
const SETTLED_ROWS: u64 = 50;
/// Among the rows before that, so many at either end may be wild.
const MOST_WILD: usize = 2;
/// An area with a clock counts once that has gone round, or after so many rows.
const FULL_TURN: f32 = 6.4;
const LONGEST_DAY: u64 = 1500;

/// The mean, the variance and the extremes of a column.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Range {
    rows: u64,
    mean: f64,
    variance: f64,
    /// The least and the greatest value of the stretch of rows in hand, and of the one before.
    extremes: [(f64, f64); 2],
    /// The values so far, until it has settled.
    first: Vec<f64>,
}

impl Range {
    /// Learns a value. Gives it as it was learned, and how far it lay outside the extremes, as a
    /// share of their distance.
    pub fn observe(&mut self, value: f64) -> (f64, f32) {
        if self.rows < SETTLED_ROWS {
            self.first.push(value);
            self.add(value);
            return (value, 0.0);
        }
        if self.first.len() as u64 == SETTLED_ROWS {
            self.settle();
        }
        let (least, greatest) = self.limits();
        let excess = (value - greatest).max(least - value);
        let (value, excess) = match excess > 0.0 {
            true => (self.tamed(value), excess / (greatest - least)),
            false => (value, 0.0),
        };
        self.add(value);
        (value, if self.rows > WARM_UP { excess as f32 } else { 0.0 })
    }

    /// Learns its first values again, now that it can tell which of them were wild.
    fn settle(&mut self) {
        let (mut first, mut usual) = (std::mem::take(self).first, Self::default());
        first.sort_unstable_by(f64::total_cmp);
        first[MOST_WILD..first.len() - MOST_WILD].iter().for_each(|&value| usual.add(value));
        first.into_iter().for_each(|value| self.add(usual.tamed(value)));
    }

    fn limits(&self) -> (f64, f64) {
        let [(low, high), earlier] = self.extremes;
        (low.min(earlier.0), high.max(earlier.1))
    }

    fn tamed(&self, value: f64) -> f64 {
        let ((least, greatest), reach) = (self.limits(), REACH * self.variance.sqrt());
        if reach > 0.0 { value.min(greatest + reach).max(least - reach) } else { value }
    }

    fn add(&mut self, value: f64) {
        if self.rows == 0 {
            self.extremes = [(value, value); 2];
        }
        let (low, high) = self.extremes[0];
        self.rows = self.rows.saturating_add(1);
        self.extremes[0] = (low.min(value), high.max(value));
        if self.rows.is_multiple_of(MEMORY) {
            self.extremes = [(value, value), self.extremes[0]];
        }
        let (difference, share) = (value - self.mean, 1.0 / self.rows.min(MEMORY) as f64);
        self.mean += share * difference;
        self.variance = (1.0 - share) * (self.variance + share * difference * difference);
    }
}

/// What a column's areas see, and their novelty heads.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Views {
    past: Past,
    heads: [Novelty; AREAS],
}

/// A series' latest rows, squashed.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Past {
    /// The last comes first.
    values: [f32; SLOTS],
    means: [f32; MEAN_ROWS.len()],
    /// The running mean of the root of each step's size.
    roughness: f32,
    /// The latest time of day, and how far the clock's hand has gone in all.
    clock: Option<[f32; 2]>,
    turned: f32,
}

impl Views {
    /// The areas' mean novelty, in which each counts up to 2, and the greatest.
    /// Unless it `learns`, nothing changes.
    pub fn novelty(
        &mut self,
        engine: &mut Engine,
        (value, range): (f64, &Range),
        clock: Option<[f32; 2]>,
        learns: bool,
    ) -> (f32, f32) {
        let past = self.past.followed_by(value, range, clock);
        if learns {
            self.past = past;
        }
        let knows_the_day = [0.0, FULL_TURN].contains(&past.turned) || range.rows > LONGEST_DAY;
        let trusts = |area: usize| knows_the_day || area < AREAS - CLOCKED_AREAS;
        let frame = past.frame();
        let each = novelties(engine, &mut self.heads, (frame.as_flattened(), learns), trusts);
        let (sum, most) =
            each.fold((0.0, 0.0), |(sum, most), it| (sum + it.min(2.0), it.max(most)));
        (sum / AREAS as f32, most)
    }
}

impl Past {
    fn followed_by(mut self, value: f64, range: &Range, clock: Option<[f32; 2]>) -> Self {
        let deviations = (value - range.mean) / range.variance.sqrt();
        let value = if deviations.is_finite() { libm::asinh(SQUASH * deviations) } else { 0.0 };
        let value = (value / SQUASH) as f32;
        let follow = |mean: &mut f32, rows: f32, value: f32| {
            *mean += (2.0 / (rows + 1.0)).max(1.0 / range.rows as f32) * (value - *mean);
            // A long rest must not leave it in the slow subnormal range.
            *mean = if mean.abs() > 1e-12 { *mean } else { 0.0 };
        };
        follow(&mut self.roughness, ROUGHNESS_ROWS, (value - self.values[0]).abs().sqrt());
        self.means.iter_mut().zip(MEAN_ROWS).for_each(|(mean, rows)| follow(mean, rows, value));
        self.values.rotate_right(1);
        self.values[0] = value;
        if let Some((from, to)) = self.clock.zip(clock) {
            let [across, up] = [0, 1].map(|at| to[at] - from[at]);
            self.turned = (self.turned + (across * across + up * up).sqrt()).min(FULL_TURN);
        }
        self.clock = clock.or(self.clock);
        self
    }

    /// The inputs of each area.
    fn frame(&self) -> [[f32; SLOTS]; AREAS] {
        // Means of many rows vary less, so they are looked at more closely.
        let view = |rows: f32, values: &[f32]| {
            let gain = (rows.sqrt() / values.len() as f32).sqrt();
            std::array::from_fn(|slot| values.get(slot).map_or(0.0, |value| gain * value))
        };
        let [across, up] = self.clock.unwrap_or_default().map(|hand| CLOCK * hand);
        let ([of_8, of_16, of_32, of_128], values) = (self.means, self.values);
        let areas = [
            view(1.0, &values[..1]),
            view(1.0, &values[..2]),
            view(1.0, &values),
            view(8.0, &[of_8, of_32]),
            view(128.0, &[of_128]),
            view(ROUGHNESS_ROWS, &[self.roughness]),
            [values[0], across, up, 0.0],
            [of_16, across, up, 0.0],
        ];
        areas.map(|area| area.map(|input| 0.5 + (input / SPAN).clamp(-0.499, 0.499)))
    }
}
