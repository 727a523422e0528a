//! The scale on which a numeric column's values are placed.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// How much of a number's place comes from its rank; the rest comes from its value.
const RANK_SHARE: f32 = 0.5;
/// The share of numbers at each end that count as outliers, and share the end's place.
const OUTLIERS: f32 = 0.005;
/// The steps of one scale, and of all of a table's together: a model's header must hold them.
const MOST_STEPS: usize = 16;
const STEPS_IN_ALL: usize = 150_000;
/// A gap of this many times the span of the middle values parts strays from the rest.
const STRAY_GAP: f64 = 8.0;
/// The share of the scale that lies between common strays and the rest.
const STRAY_ROOM: f32 = 0.2;
/// A scale gains room once values are learned so many spans outside it, and then at least the second.
const CLEARLY_OUTSIDE: f64 = 0.1;
const LEAST_ROOM: f64 = 0.5;
/// The most of that room which goes to an empty stretch before them.
const MOST_GAP: f64 = 0.3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub(super) struct Scale {
    /// Pairs of a value and its place in 0..1, ascending. Places between them are interpolated.
    knots: Vec<[f64; 2]>,
    /// The least and the greatest value in training, without strays.
    extent: Option<[f64; 2]>,
    /// The same of strays that are common, such as −9999 for "not measured", below or above.
    strays: Vec<[f64; 2]>,
    later: Option<Later>,
}

/// What was learned outside a scale's extent, after it was fitted.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Later {
    /// The least and the greatest value.
    extent: [f64; 2],
    /// What the scale has gained below and above. Each is set once, as what is learned there relies on it.
    room: [Option<Room>; 2],
}

/// The values that room was made for lie from `near` to `far` spans outside a scale.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Room {
    near: f64,
    far: f64,
}

impl Room {
    /// The same values, seen from so many spans further in.
    fn after(self, spans: f64) -> Self {
        Self { near: if self.near > 0.0 { self.near + spans } else { 0.0 }, far: self.far + spans }
    }

    /// The share of it that lies before a value so many spans outside. A gap takes little of it.
    fn share(self, excess: f64) -> f64 {
        let gap = (self.near / self.far).min(MOST_GAP);
        match excess < self.near {
            true => gap * excess / self.near,
            false => gap + (1.0 - gap) * (excess - self.near) / (self.far - self.near),
        }
    }
}

/// A very wide table has room in a model's header for the knots alone.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Stored {
    Knots(Vec<[f64; 2]>),
    Whole {
        knots: Vec<[f64; 2]>,
        extent: [f64; 2],
        strays: Vec<[f64; 2]>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        later: Option<Later>,
    },
}

impl From<Stored> for Scale {
    fn from(stored: Stored) -> Self {
        match stored {
            Stored::Knots(knots) => Self { knots, extent: None, strays: Vec::new(), later: None },
            Stored::Whole { knots, extent, strays, later } => {
                Self { knots, extent: Some(extent), strays, later }
            }
        }
    }
}

impl From<Scale> for Stored {
    fn from(Scale { knots, extent, strays, later }: Scale) -> Self {
        match extent {
            Some(extent) => Self::Whole { knots, extent, strays, later },
            None => Self::Knots(knots),
        }
    }
}

impl Scale {
    /// The scale of `cells`, of which there are some, in a table of so many `columns`.
    pub fn fit(mut cells: Vec<f64>, columns: usize) -> Self {
        let steps = (STEPS_IN_ALL / columns).clamp(2, MOST_STEPS);
        cells.sort_unstable_by(f64::total_cmp);
        if steps < MOST_STEPS {
            return Stored::Knots(knots(&cells, steps)).into();
        }
        let core = without_strays(&cells);
        let ends = |cells: &[f64]| [cells[0], cells[cells.len() - 1]];
        let strays = [&cells[..core.start], &cells[core.end..]].map(|strays| {
            (strays.len() as f32 > OUTLIERS * cells.len() as f32).then(|| ends(strays))
        });
        let [below, above] = strays.map(|it| if it.is_some() { STRAY_ROOM } else { 0.0 });
        let mut knots = knots(&cells[core.clone()], steps);
        for [_, place] in &mut knots {
            *place = (below + (1.0 - below - above) * *place as f32).into();
        }
        Self {
            knots,
            extent: Some(ends(&cells[core])),
            strays: strays.into_iter().flatten().collect(),
            later: None,
        }
    }

    pub fn is_sound(&self) -> bool {
        !self.knots.is_empty()
            && self.knots.is_sorted_by(|a, b| a[0] < b[0])
            && self.knots.as_flattened().iter().all(|&it| (it as f32).is_finite())
    }

    pub fn is_constant(&self) -> bool {
        self.knots.len() == 1
    }

    pub fn place(&self, value: f64) -> f32 {
        let knots = &self.knots;
        match knots.partition_point(|knot| knot[0] < value) {
            above if self.is_stray(value) => f32::from(above > 0),
            0 => knots[0][1] as f32,
            above if above == knots.len() => knots[above - 1][1] as f32,
            above => {
                let ([low, from], [high, to]) = (knots[above - 1], knots[above]);
                from as f32 + (to as f32 - from as f32) * share_between(value, low, high)
            }
        }
    }

    /// `x / ⁴√(1 + x⁴)`, for a value that lies a share `x` of the scale's room above it, and the like
    /// below it. It is zero where there is no room.
    pub fn overshoot(&self, value: f64) -> f32 {
        let Some(later) = self.later else { return 0.0 };
        // Outliers share the end's place, so the room starts at the end and not past them.
        let ends = self.ends();
        let side = usize::from(value > ends[1]);
        let Some(room) = later.room[side] else { return 0.0 };
        let [excess, outliers] = [value, self.extent()[side]].map(|it| self.beyond(ends, it));
        let share = room.after(outliers.abs()).share(excess.abs()).clamp(0.0, 1e6).copysign(excess);
        (share / (1.0 + (share * share) * (share * share)).sqrt().sqrt()) as f32
    }

    /// Takes note that `values` are about to be learned. Where they lie outside the scale, as the
    /// rows of a new class may, it gains room for them.
    pub fn admit(&mut self, mut values: Vec<f64>) {
        let Some(extent) = self.extent.filter(|_| values.iter().any(|&it| self.excess(it) != 0.0))
        else {
            return;
        };
        values.retain(|&value| !self.is_stray(value));
        values.sort_unstable_by(f64::total_cmp);
        let mut later = self.later.unwrap_or(Later { extent, room: [None; 2] });
        let (last, outliers) = (values.len() - 1, (OUTLIERS * values.len() as f32) as usize);
        later.extent = [later.extent[0].min(values[0]), later.extent[1].max(values[last])];
        for (room, side) in later.room.iter_mut().zip([-1.0, 1.0]) {
            let excesses =
                values[outliers..=last - outliers].iter().map(|&it| side * self.excess(it));
            let excesses = excesses.filter(|&excess| excess > CLEARLY_OUTSIDE);
            if let Some(far) = excesses.clone().reduce(f64::max).map(|far| far.max(LEAST_ROOM)) {
                room.get_or_insert(Room { near: excesses.fold(far - LEAST_ROOM, f64::min), far });
            }
        }
        self.later = Some(later);
    }

    /// By how many spans a value that is no stray lies above the extent, or below it if negative.
    fn excess(&self, value: f64) -> f64 {
        self.beyond(self.extent(), value)
    }

    /// The same from other `ends`.
    fn beyond(&self, ends: [f64; 2], value: f64) -> f64 {
        let [low, high] = self.extent();
        // Beside a constant, any other value is a span away.
        let span = if low < high { high - low } else { (value - low).abs() };
        let outside = value - value.max(ends[0]).min(ends[1]);
        if outside == 0.0 || self.is_stray(value) { 0.0 } else { (outside / span).clamp(-1e9, 1e9) }
    }

    /// Like [`place`](Self::place), but linear in the value unless the column is skewed, since sums
    /// of columns and Gaussians fit raw values best. It reaches a little past 0..1. NaN and strays
    /// count as the middle.
    pub fn plain_place(&self, value: f64) -> f32 {
        let count = self.knots.len();
        let [low, middle, high] = [0, count / 2, count - 1].map(|at| self.knots[at][0]);
        let value = if value.is_nan() || self.is_stray(value) { middle } else { value };
        if (0.3..0.7).contains(&share_between(middle, low, high)) {
            share_between(value, low, high).clamp(-0.25, 1.25)
        } else {
            self.place(value)
        }
    }

    /// How far `value` lies from all that was seen, in spans of the training data. A constant
    /// column has no span, and counts for nothing.
    pub fn distance(&self, value: f64) -> f32 {
        let extent @ [low, high] = self.extent();
        let least = (self.strays.iter().chain(self.later.iter().map(|it| &it.extent)))
            .fold(outside(value, extent), |least, &it| least.min(outside(value, it)));
        if low < high { (least / (high - low)) as f32 } else { 0.0 }
    }

    fn extent(&self) -> [f64; 2] {
        self.extent.unwrap_or(self.ends())
    }

    fn ends(&self) -> [f64; 2] {
        [self.knots[0][0], self.knots[self.knots.len() - 1][0]]
    }

    fn is_stray(&self, value: f64) -> bool {
        self.strays.iter().any(|&strays| outside(value, strays) < outside(value, self.extent()))
    }
}

/// The sorted cells that no wide gap parts from the middle ones. Each distinct value counts once,
/// so a sentinel is found however common it is.
fn without_strays(cells: &[f64]) -> Range<usize> {
    let mut values = cells.to_vec();
    values.dedup();
    if values.len() < 5 {
        return 0..cells.len();
    }
    let (mut low, mut high) = (values.len() / 5, values.len() - 1 - values.len() / 5);
    let widest = STRAY_GAP * (values[high] - values[low]);
    while low > 0 && values[low] - values[low - 1] <= widest {
        low -= 1;
    }
    while high + 1 < values.len() && values[high + 1] - values[high] <= widest {
        high += 1;
    }
    cells.partition_point(|&it| it < values[low])..cells.partition_point(|&it| it <= values[high])
}

/// The quantiles of sorted cells, each with a place that blends its rank and its value. Rank evens
/// out a skewed column, and value keeps the gaps between its clusters.
fn knots(cells: &[f64], steps: usize) -> Vec<[f64; 2]> {
    let quantiles = |outliers: f32| {
        let share = |step: usize| outliers + (1.0 - 2.0 * outliers) * step as f32 / steps as f32;
        let index = |step| (share(step) * (cells.len() - 1) as f32).round() as usize;
        let mut values: Vec<_> = (0..=steps).map(|step| cells[index(step)]).collect();
        values.dedup();
        values
    };
    // In a column that is nearly constant, the outliers are all there is to learn from.
    let values =
        Some(quantiles(OUTLIERS)).filter(|it| it.len() > 1).unwrap_or_else(|| quantiles(0.0));
    let (low, high) = (values[0], values[values.len() - 1]);
    if low == high {
        return vec![[low, 0.5]];
    }
    let rank = |value: f64| {
        (cells.partition_point(|&it| it < value) + cells.partition_point(|&it| it <= value)) as f64
    };
    let place = |value: f64| {
        RANK_SHARE * share_between(rank(value), rank(low), rank(high))
            + (1.0 - RANK_SHARE) * share_between(value, low, high)
    };
    values.iter().map(|&value| [value, place(value).into()]).collect()
}

pub(super) fn share_between(value: f64, low: f64, high: f64) -> f32 {
    ((value - low) / (high - low)) as f32
}

fn outside(value: f64, [low, high]: [f64; 2]) -> f64 {
    (low - value).max(value - high).max(0.0)
}
