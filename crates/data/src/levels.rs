//! The numbers that stand for black and white in a picture.
//!
//! The training data fixes a [`Scale`]. Each later picture is judged by that scale and its own
//! values alone, so it gives the same frame in any file, in any company, and live.

use serde::{Deserialize, Serialize};

use crate::picture::to_byte;
use crate::{Picture, Row, Shape};

/// The levels of a picture of bytes.
pub(crate) const BYTES: [f32; 2] = [0.0, 255.0];
/// The levels of a picture of fractions.
pub(crate) const UNIT: [f32; 2] = [0.0, 1.0];
const WORD: f32 = 65535.0;
/// The usual numbers for white.
const WHITES: [f32; 3] = [1.0, 255.0, WORD];
/// Noise and resampling take a picture's peak up to this multiple of its white.
const OVERSHOOT: f32 = 1.5;
/// A picture whose peak is below this share of white would lose its shades as bytes.
const DIM: f32 = 1.0 / 16.0;
/// Below this share of 255, a picture is rather one of fractions.
const DIMMEST: f32 = 1.0 / 128.0;
/// A value this many spans away from all others is a code for "no data", such as -9999.
const SENTINEL_GAP: f32 = 200.0;

/// How many of a picture's values may be outliers, at each end.
pub(crate) fn outliers(values: usize) -> usize {
    values.div_ceil(128).min(values / 32)
}

/// Where one picture's values lie, without its sentinels.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    pub least: f32,
    pub greatest: f32,
    /// The least and the greatest value but for outliers.
    floor: f32,
    peak: f32,
    /// The lower quartile.
    quartile: f32,
    is_whole: bool,
    /// Whether its negative values are scattered as noise is, and do not form areas.
    has_noise_below_zero: bool,
}

impl Extent {
    pub fn of(row: Row) -> Self {
        match row {
            Row::Bytes(bytes) => Self::of_bytes(bytes, BYTES),
            Row::Floats(floats) => Self::of_floats(floats.to_vec()),
        }
    }

    /// `range` has the numbers that the bytes 0 and 255 stand for.
    pub fn of_bytes(bytes: &[u8], range: [f32; 2]) -> Self {
        if range != BYTES {
            return Self::of_floats(bytes.iter().map(|&byte| number(byte, range)).collect());
        }
        let (last, few) = (bytes.len() - 1, outliers(bytes.len()));
        let ranks = [0, few, last / 4, last - few, last];
        let [least, floor, quartile, peak, greatest] =
            ranked(bytes.iter().copied(), ranks).map(f32::from);
        let peak = if peak > floor { peak } else { greatest };
        Self { least, greatest, floor, peak, quartile, is_whole: true, has_noise_below_zero: false }
    }

    pub fn of_floats(mut values: Vec<f32>) -> Self {
        drop_sentinels(&mut values);
        let [least, greatest] = bounds(values.iter().copied());
        let negative = values.iter().filter(|&&value| value < 0.0).count();
        // A step of three meets the same channel of a colour picture, and a near pixel of a grey one.
        let pairs = values.iter().zip(values.iter().skip(3));
        let in_areas = pairs.filter(|&(&a, &b)| (a < 0.0) & (b < 0.0)).count();
        let is_whole = values.iter().all(|value| value.fract() == 0.0);

        let (last, few) = (values.len() - 1, outliers(values.len()));
        let mut rank = |rank| *values.select_nth_unstable_by(rank, f32::total_cmp).1;
        let (floor, quartile, peak) = (rank(few), rank(last / 4), rank(last - few));
        // A lone dot is no outlier: it is all that the picture shows.
        let peak = if peak > floor { peak } else { greatest };
        let has_noise_below_zero = in_areas * 10 <= negative * 6 && -floor < 0.6 * peak;
        Self { least, greatest, floor, peak, quartile, is_whole, has_noise_below_zero }
    }

    /// The level of a background below zero, or else zero. A plain background is both the quartile
    /// and the floor. One of Gaussian noise has them 0.67 and 2.4 deviations below its level.
    fn ground(self) -> f32 {
        (self.quartile + 0.4 * (self.quartile - self.floor)).min(0.0)
    }

    /// Whether it reaches far below zero, with no background there to show what black is.
    fn is_signed(self) -> bool {
        self.floor < -0.5 * self.peak.abs() && self.ground() > 0.75 * self.floor
    }
}

/// What the training pictures showed of their scale.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Scale {
    pub black: f32,
    pub white: f32,
    /// A picture is on this scale if its peak is at least this share of the way to white.
    dimmest: f32,
    /// Whether all values were whole numbers.
    is_whole: bool,
}

impl Scale {
    /// Takes 0..1, 0..255 and 0..65535 as they are.
    pub const USUAL: Self = Self { black: 0.0, white: 255.0, dimmest: DIMMEST, is_whole: true };

    /// The scale of a model that stores no more than a range of its own, if it has one.
    pub fn of_range(range: Option<[f32; 2]>) -> Self {
        range.map_or(Self::USUAL, |[black, white]| {
            let dimmest = if white > 4.0 { 1.01 / white } else { 0.0 };
            Self { black, white, dimmest, is_whole: false }
        })
    }

    /// The scale that holds a sample of pictures, but for a few stray values and pictures.
    pub fn fit(sample: &[Extent]) -> Self {
        let quantile = |of: fn(&Extent) -> f32, from_end: usize| {
            let mut values: Vec<_> = sample.iter().map(of).collect();
            *values.select_nth_unstable_by(from_end, |a, b| b.total_cmp(a)).1
        };
        let few = (sample.len() / 50).max(usize::from(sample.len() >= 10));
        let (low, high) = (-quantile(|it| -it.least, few), quantile(|it| it.greatest, few));
        // A rare class may be far brighter than the rest, but not by as much as another scale.
        let peaks = || sample.iter().map(|it| it.peak);
        let is_near = |peak: &f32| peak - low <= 32.0 * (high - low) || high == low;
        let high = peaks().filter(is_near).fold(high, f32::max);

        let noisy = sample.iter().filter(|it| it.least >= 0.0 || it.has_noise_below_zero).count();
        let starts_at_zero = low >= -0.25 * high || noisy * 5 >= sample.len() * 4;
        let is_whole = sample.iter().all(|it| it.is_whole);
        let is_bytes = is_whole && low >= 0.0 && high <= 255.0;
        // Noise reaches as far above white as below black.
        let holds = |white: &f32| high > white / 4.0 && high + low.min(0.0) <= 1.25 * white;
        let [black, white] = if !is_bytes && low < high && high - low < DIM * high {
            [low, high]
        } else if starts_at_zero && high > 0.0 {
            [0.0, WHITES.into_iter().find(holds).unwrap_or(high)]
        } else if low < high {
            [low, high]
        } else {
            BYTES
        };
        let shares = peaks().map(|peak| (peak - black) / (white - black) / 2.0);
        let dimmest = shares.filter(|&share| share > 0.0).fold(DIM, f32::min);
        Self { black, white, dimmest, is_whole }
    }

    pub fn is_valid(self) -> bool {
        self.black < self.white
            && (self.white - self.black).is_finite()
            && (0.0..=1.0).contains(&self.dimmest)
    }

    /// Whether it is 0..1, 0..255 or 0..65535.
    pub fn is_usual(self) -> bool {
        self.black == 0.0 && WHITES.contains(&self.white)
    }

    /// The levels of a picture, and whether they are a guess since it has signed values.
    pub fn levels(self, row: Row) -> ([f32; 2], bool) {
        let plain = [BYTES, UNIT, [0.0, self.white]].into_iter().find(|&it| self.is_on(row, it));
        plain.map_or_else(|| self.levels_of(Extent::of(row)), |levels| (levels, false))
    }

    /// Whether the picture plainly has these levels. It spares nearly all pictures their [`Extent`].
    pub fn is_on(self, row: Row, [_, white]: [f32; 2]) -> bool {
        // Where the scales' bands overlap, the extent decides.
        if self.black != 0.0 || white != self.white && (!self.is_usual() || self.white == WORD) {
            return false;
        }
        let least = (self.dimmest.max(DIM) * white).max(if white > 4.0 { 2.0 } else { 0.0 });
        match row {
            Row::Bytes(bytes) if white == 255.0 => {
                // The middle of a picture is bright soonest.
                let (top, bottom) = bytes.split_at(bytes.len() / 2);
                let (least, mut bright) = (least.ceil() as u8, 0);
                bottom.chunks(32).chain(top.rchunks(32)).any(|block| {
                    bright +=
                        usize::from(block.iter().map(|&it| u8::from(it >= least)).sum::<u8>());
                    bright > outliers(bytes.len())
                })
            }
            Row::Bytes(_) => false,
            Row::Floats(floats) => {
                let count = |(bright, outside): (u32, u32), &value: &f32| {
                    let is_outside = (value < 0.0) | (value > white);
                    (bright + u32::from(value >= least), outside + u32::from(is_outside))
                };
                // Whole numbers up to 1 may be a very dark picture of bytes.
                let is_clear =
                    white == self.white || white > 1.0 || self.dimmest * self.white > 1.0;
                let (bright, outside) = floats.iter().fold((0, 0), count);
                is_clear && outside == 0 && bright as usize > outliers(floats.len())
            }
        }
    }

    /// As [`levels`](Self::levels).
    pub fn levels_of(self, extent: Extent) -> ([f32; 2], bool) {
        let share = (extent.peak - self.black) / (self.white - self.black);
        if self.black != 0.0 && (-1.0..=2.0).contains(&share) {
            return ([self.black, self.white], false);
        }
        let ground = extent.ground();
        (
            [ground, ground + self.white_for(extent.peak - ground, extent.is_whole)],
            extent.is_signed(),
        )
    }

    /// Each scale takes a band of peaks, the training data's first. Between two bands a picture's
    /// own peak is white, with a ramp at each end, so that a slight change has a slight effect.
    fn white_for(self, peak: f32, is_whole: bool) -> f32 {
        let is_fractions = self.is_whole && !is_whole && self.white > 4.0 && peak <= OVERSHOOT;
        let reach = if self.is_usual() { OVERSHOOT } else { 2.0 };
        let own = (self.black == 0.0 && !is_fractions).then_some([
            self.dimmest * self.white,
            reach * self.white,
            self.white,
        ]);
        let usual = WHITES.map(|white| {
            let dimmest = match white {
                // Cameras of 10 or 12 bits write files of 16.
                WORD if self != Self::USUAL => 1.0 / 8.0,
                _ => self.dimmest.clamp(DIMMEST, DIM),
            };
            [dimmest * white, OVERSHOOT * white, white]
        });
        let bands = || own.into_iter().chain(usual);
        if let Some([.., white]) = bands().find(|&[low, high, _]| (low..=high).contains(&peak)) {
            return white;
        }
        if peak <= 0.0 {
            return 1.0;
        }
        let ramp = |edge: f32, white: f32| white * (peak / edge).powi(3);
        let below = bands().filter(|it| it[1] < peak).max_by(|a, b| a[1].total_cmp(&b[1]));
        let above = bands().filter(|it| it[0] > peak).min_by(|a, b| a[0].total_cmp(&b[0]));
        let white = below.map_or(peak, |[_, high, white]| ramp(high, white).min(peak));
        above.map_or(white, |[low, _, next]| ramp(low, next).max(white))
    }
}

/// Takes out the least or the greatest value, however often it occurs, if it is far from all others.
fn drop_sentinels(values: &mut Vec<f32>) {
    let [least, greatest] = bounds(values.iter().copied());
    let without = |low: bool, high: bool| {
        let is_kept = |&value: &f32| !(low && value == least || high && value == greatest);
        bounds(values.iter().copied().filter(is_kept))
    };
    let is_far = |&(low, high): &(bool, bool)| {
        let [from, to] = without(low, high);
        let gap = SENTINEL_GAP * (to - from);
        // A value of 0 or 255 beside faint shades is ink, and one of 255 beside fractions is not.
        let is_code = |value: f32| !(0.0..=255.0).contains(&value) || to <= OVERSHOOT;
        from < to
            && (!low || from - least > gap && is_code(least))
            && (!high || greatest - to > gap && is_code(greatest))
    };
    if let Some((low, high)) = [(true, true), (true, false), (false, true)].into_iter().find(is_far)
    {
        values.retain(|&value| !(low && value == least || high && value == greatest));
    }
}

fn bounds(values: impl Iterator<Item = f32>) -> [f32; 2] {
    values.fold([f32::INFINITY, f32::NEG_INFINITY], |[low, high], it| [low.min(it), high.max(it)])
}

/// The bytes that would be at these ascending places if they were sorted.
pub(crate) fn ranked<const N: usize>(
    bytes: impl Iterator<Item = u8>,
    ranks: [usize; N],
) -> [u8; N] {
    let mut counts = [0; 256];
    bytes.for_each(|byte| counts[usize::from(byte)] += 1);
    let (mut byte, mut passed) = (0, counts[0]);
    ranks.map(|rank| {
        while passed <= rank {
            byte += 1;
            passed += counts[byte];
        }
        byte as u8
    })
}

/// The byte for `value`, given the numbers of black and white.
pub(crate) fn level(value: f32, [black, white]: [f32; 2]) -> u8 {
    to_byte((value - black) * (255.0 / (white - black)))
}

/// The number that [`level`] turns into `byte`.
pub(crate) fn number(byte: u8, [black, white]: [f32; 2]) -> f32 {
    black + f32::from(byte) * ((white - black) / 255.0)
}

/// Levels with which bytes keep the shades of a picture whose scale is not yet known.
pub(crate) fn keeping_shades(extent: Extent) -> [f32; 2] {
    let Extent { least, greatest, is_whole, .. } = extent;
    let fills = |white: &f32| least >= 0.0 && greatest <= *white && greatest - least > white / 4.0;
    match WHITES.into_iter().find(fills) {
        Some(white) => [0.0, white],
        None if is_whole && least >= 0.0 && greatest <= 255.0 => BYTES,
        None => {
            // A hot pixel must not leave the rest of the picture a few shades.
            let span = (greatest - least).min(4.0 * (extent.peak - least));
            let narrowest = if is_whole { 255.0 } else { least.abs() / 1024.0 + f32::MIN_POSITIVE };
            [least, least + span.max(narrowest)]
        }
    }
}

/// The item as a picture. `order` says where it has each value, if not in place.
pub(crate) fn to_picture(
    row: Row,
    shape: Shape,
    order: Option<&[usize]>,
    levels: [f32; 2],
) -> Picture {
    let pixels = match (order, row) {
        (Some(order), _) => order.iter().map(|&at| level(row.stored(at), levels)).collect(),
        (None, Row::Bytes(bytes)) if levels == BYTES => bytes.to_vec(),
        (None, Row::Bytes(bytes)) => bytes.iter().map(|&it| level(it.into(), levels)).collect(),
        (None, Row::Floats(floats)) => floats.iter().map(|&it| level(it, levels)).collect(),
    };
    Picture { shape, pixels }
}
