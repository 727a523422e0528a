//! The scale of a column of numbers, learned as its values come.

use serde::{Deserialize, Serialize};

/// A code is `½ + z / (16 + 2·|z|)`, for a value `z` standard deviations from the mean. It is held
/// this close to ½, which is some 40,000 deviations.
const WIDEST_CODE: f32 = 0.4999;
/// Squares of values up to this cannot overflow.
const LARGEST: f64 = 1e140;
/// The scale in use follows the estimate once they are this share of a deviation apart. Each change
/// recodes every prototype, so within a stretch a settled column waits for the second share.
const SLACK: f64 = 0.1;
const SLACK_IN_A_STRETCH: f64 = 0.4;
/// A value this many deviations out is left out, once so many values are known. It may be a code
/// for a missing one, such as −9999.
const OUTLIER: f64 = 6.0;
const SETTLED: f64 = 32.0;
/// So many outliers close together are a new range.
const OUTLIERS_IN_A_JUMP: u32 = 8;
/// A stretch of values that is this many times narrower than the scale is a new range too.
const STRETCH: usize = 32;
const NARROWER: f64 = 12.0;
/// So many of the ranges that a column has left are remembered.
const EARLIER_RANGES: usize = 6;
/// One value takes it back to a range that lies apart from the present one. To one that lies within,
/// it goes back after so many in a row, if that range is this many times narrower.
const VALUES_TO_RETURN: u32 = 4;
const FAR_NARROWER: f64 = 50.0;

/// Turns a column's values into codes in 0..1, with the mean at ½.
///
/// The estimate forgets nothing unless the column leaves its range, as a scale that wanders would
/// blur all that was learned under it. Each change is reported, so that stored codes can follow.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RunningScale {
    in_use: Scale,
    all: Moments,
    /// The values since the scale was last checked against them.
    stretch: Vec<f64>,
    outliers: u32,
    /// The latest comes last. A sensor may switch back and forth.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    earlier: Vec<EarlierRange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct EarlierRange {
    moments: Moments,
    /// How many of the latest values lay in it.
    values: u32,
}

/// A change of a [`RunningScale`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rescale {
    /// The earlier scale's centre and deviation, in the new one's deviations.
    shift: f32,
    gain: f32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Scale {
    centre: f64,
    deviation: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Moments {
    count: f64,
    mean: f64,
    variance: f64,
}

impl RunningScale {
    /// The code of a missing value, an average one, and a category that is absent.
    pub const NEUTRAL: f32 = 0.5;
    /// The code of a category that is present. It is as far out as 1.8 standard deviations.
    pub const CATEGORY: f32 = 0.593_75;

    /// The code of a value.
    pub fn encode(&self, value: f64) -> f32 {
        if value.is_finite() && self.all.count > 0.0 {
            self.in_use.encode(value.clamp(-LARGEST, LARGEST))
        } else {
            Self::NEUTRAL
        }
    }

    /// Learns from a value, and says how codes changed, if they did.
    pub fn observe(&mut self, value: f64) -> Option<Rescale> {
        if !value.is_finite() {
            return None;
        }
        let value = value.clamp(-LARGEST, LARGEST);
        let is_first = self.all.count == 0.0;
        self.return_to_earlier(value);
        self.add_to_all(value);
        self.add_to_stretch(value);
        let (from, to) =
            (self.in_use, Scale { centre: self.all.mean, deviation: self.all.variance.sqrt() });
        let moved = (to.centre - from.centre).abs().max((to.deviation - from.deviation).abs());
        let waits = self.all.count >= SETTLED && !self.stretch.is_empty();
        if moved <= if waits { SLACK_IN_A_STRETCH } else { SLACK } * from.deviation {
            return None;
        }
        self.in_use = to;
        (!is_first).then(|| Rescale::between(from, to))
    }

    /// Takes up an earlier range again, where a new one would need dozens of values.
    fn return_to_earlier(&mut self, value: f64) {
        // A flag or a count that rests for a while has kept its range.
        let (all, varies) = (self.all, self.stretch.last() != Some(&value));
        for EarlierRange { moments, values } in &mut self.earlier {
            *values = if varies && moments.reaches(value) { values.saturating_add(1) } else { 0 };
        }
        let is_back = |&EarlierRange { moments, values }: &EarlierRange| {
            let is_narrower = moments.variance * FAR_NARROWER * FAR_NARROWER < all.variance;
            (values > 0 && moments.lies_apart_from(all))
                || (values >= VALUES_TO_RETURN && is_narrower)
        };
        if let Some(index) = self.earlier.iter().rposition(is_back) {
            let found = self.earlier.remove(index).moments;
            self.leave_range();
            (self.all, self.outliers) = (found, 0);
            self.stretch.clear();
        }
    }

    fn leave_range(&mut self) {
        let Self { all, earlier, .. } = self;
        let is_like = |it: &EarlierRange| {
            it.moments.reaches(all.mean)
                && all.variance < NARROWER * NARROWER * it.moments.variance
                && it.moments.variance < NARROWER * NARROWER * all.variance
        };
        earlier.retain(|it| !is_like(it));
        earlier.push(EarlierRange { moments: *all, values: 0 });
        earlier.drain(..earlier.len().saturating_sub(EARLIER_RANGES));
    }

    fn add_to_all(&mut self, value: f64) {
        let is_outlier =
            self.all.count >= SETTLED && self.all.variance > 0.0 && !self.all.reaches(value);
        self.outliers =
            if is_outlier { self.outliers.saturating_add(1) } else { self.outliers / 2 };
        if is_outlier && self.outliers == OUTLIERS_IN_A_JUMP {
            self.leave_range();
        }
        let Self { all, outliers, .. } = self;
        if *outliers >= OUTLIERS_IN_A_JUMP {
            all.count = all.count.min(SETTLED);
            // Only what has come since the jump says how wide the new range is.
            self.stretch.drain(..self.stretch.len().saturating_sub(*outliers as usize));
        }
        if !is_outlier || *outliers >= OUTLIERS_IN_A_JUMP {
            all.add(value);
        }
    }

    fn add_to_stretch(&mut self, value: f64) {
        let values = &mut self.stretch;
        values.push(value);
        if values.len() < STRETCH {
            return;
        }
        // A flag or a count that rests for a while has kept its range.
        let varies = values.array_windows().filter(|[a, b]| a == b).count() < STRETCH / 4;
        let widest = self.all.variance / (NARROWER * NARROWER);
        let narrower = varies.then(|| usual_moments(values, widest)).flatten();
        values.clear();
        if let Some(usual) = narrower {
            self.leave_range();
            self.all = usual;
        }
    }
}

/// The moments of a stretch without its outliers, if their variance is below `widest`.
fn usual_moments(values: &mut [f64], widest: f64) -> Option<Moments> {
    values.sort_unstable_by(f64::total_cmp);
    let (low, high) = (values[STRETCH / 4], values[STRETCH * 3 / 4]);
    // The two quartiles alone give the stretch this much variance.
    if low == high || (high - low) * (high - low) / (2 * STRETCH) as f64 >= widest {
        return None;
    }
    let (reach, mut usual) = (4.0 * (high - low), Moments::default());
    let is_usual = |value: &&f64| (low - reach..=high + reach).contains(value);
    values.iter().filter(is_usual).for_each(|&value| usual.add(value));
    (usual.variance < widest).then_some(usual)
}

impl Rescale {
    fn between(from: Scale, to: Scale) -> Self {
        // The bound is far past the widest code, and keeps `apply` finite.
        let relative = |length: f64| match length / to.deviation {
            ratio if ratio.is_nan() => 0.0,
            ratio => ratio.clamp(-1e30, 1e30) as f32,
        };
        Self { shift: relative(from.centre - to.centre), gain: relative(from.deviation) }
    }

    /// The new code of the value that had this code.
    #[inline]
    pub fn apply(&self, code: f32) -> f32 {
        let code = (code - 0.5).clamp(-WIDEST_CODE, WIDEST_CODE);
        // The new `z` is this fraction, which leaves one division in all.
        let below = 1.0 - 2.0 * code.abs();
        let above = self.shift * below + 16.0 * self.gain * code;
        0.5 + (above / (16.0 * below + 2.0 * above.abs())).clamp(-WIDEST_CODE, WIDEST_CODE)
    }
}

impl Scale {
    fn encode(self, value: f64) -> f32 {
        let distance = value - self.centre;
        let code = distance / (16.0 * self.deviation + 2.0 * distance.abs());
        let widest = f64::from(WIDEST_CODE);
        if code.is_nan() { 0.5 } else { (0.5 + code.clamp(-widest, widest)) as f32 }
    }
}

impl Moments {
    /// Whether a value is no outlier.
    fn reaches(self, value: f64) -> bool {
        (value - self.mean) * (value - self.mean) <= OUTLIER * OUTLIER * self.variance
    }

    /// Whether no value can be in the reach of both.
    fn lies_apart_from(self, other: Self) -> bool {
        let (distance, wider) = (self.mean - other.mean, self.variance.max(other.variance));
        distance * distance > 4.0 * OUTLIER * OUTLIER * wider
    }

    fn add(&mut self, value: f64) {
        self.count += 1.0;
        let (difference, share) = (value - self.mean, 1.0 / self.count);
        self.mean += share * difference;
        self.variance = (1.0 - share) * (self.variance + share * difference * difference);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Evenly spread over 0..1, in no order.
    fn values(count: usize) -> impl Iterator<Item = f64> {
        (0..count).map(|index| (index as f64 * 0.618_034).fract())
    }

    fn width(scale: &RunningScale, low: f64, high: f64) -> f32 {
        scale.encode(high) - scale.encode(low)
    }

    #[test]
    fn a_stored_code_follows_every_change() {
        let mut scale = RunningScale::default();
        values(10).for_each(|value| _ = scale.observe(value));
        let (mut code, mut changes) = (scale.encode(0.9), 0);
        for change in values(500).filter_map(|value| scale.observe(3.0 * value + 1.0)) {
            (code, changes) = (change.apply(code), changes + 1);
        }
        assert!(changes > 3 && (code - scale.encode(0.9)).abs() < 1e-5);
    }

    #[test]
    fn a_new_range_is_soon_resolved_as_well_as_the_old() {
        for (gain, offset) in [(1.0, 1e4), (1e3, 0.0), (1e-3, 0.0)] {
            let mut scale = RunningScale::default();
            values(50_000).for_each(|value| _ = scale.observe(value));
            let before = width(&scale, 0.0, 1.0);
            values(200).for_each(|value| _ = scale.observe(gain * value + offset));
            let after = width(&scale, offset, gain + offset);
            assert!((after / before - 1.0).abs() < 0.25, "{before} then {after} at {gain}");
        }
    }

    #[test]
    fn an_earlier_range_is_back_at_once_with_its_stored_codes() {
        for (gain, offset, needed) in [(1.0, 100.0, 1), (1.0, -100.0, 1), (1e3, 0.0, 4)] {
            let mut scale = RunningScale::default();
            values(500).for_each(|value| _ = scale.observe(value));
            let (before, mut code) = (width(&scale, 0.0, 1.0), scale.encode(0.9));
            let away = values(300).map(|value| gain * value + offset);
            for change in away.chain(values(needed)).filter_map(|value| scale.observe(value)) {
                code = change.apply(code);
            }
            assert!((width(&scale, 0.0, 1.0) / before - 1.0).abs() < 0.15, "{gain}, {offset}");
            assert!((code - scale.encode(0.9)).abs() < 2e-3, "{code} at {gain}, {offset}");
        }
    }

    #[test]
    fn a_frequent_code_for_missing_values_is_no_part_of_the_scale() {
        let mut scale = RunningScale::default();
        values(500).for_each(|it| _ = scale.observe(if it < 0.15 { -9999.0 } else { it }));
        assert!(width(&scale, 0.15, 1.0) > 0.15);
    }

    #[test]
    fn a_wild_value_or_a_resting_flag_changes_little() {
        let (mut scale, mut flag) = (RunningScale::default(), RunningScale::default());
        for value in values(500) {
            _ = (scale.observe(value), flag.observe(value.round()));
        }
        let before = (width(&scale, 0.0, 1.0), width(&flag, 0.0, 1.0));
        [f64::MAX, f64::NAN, f64::NEG_INFINITY].into_iter().for_each(|it| _ = scale.observe(it));
        (0..500).for_each(|_| _ = flag.observe(0.0));
        assert!((width(&scale, 0.0, 1.0) / before.0 - 1.0).abs() < 0.15);
        assert!((width(&flag, 0.0, 1.0) / before.1 - 1.0).abs() < 0.15);
    }
}
