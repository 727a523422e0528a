//! One column of numbers, watched as a series.

use std::collections::VecDeque;

use areanet_network::{Engine, Novelty};
use serde::{Deserialize, Serialize};

use super::lookout::{Layout, novelties};

/// What an area sees: so many means of so many rows each, and a clock of this radius.
struct View {
    lags: usize,
    rows: usize,
    clock: f32,
}

const fn view(lags: usize, rows: usize, clock: f32) -> View {
    View { lags, rows, clock }
}

const VIEWS: [View; 9] = [
    view(1, 1, 0.0),
    view(2, 1, 0.0),
    view(4, 1, 0.0),
    view(2, 4, 0.0),
    view(4, 4, 0.0),
    view(2, 8, 0.0),
    view(1, 32, 0.0),
    view(1, 8, 1.0),
    view(1, 4, 2.0),
];
const SLOTS: usize = 4;
const RECENT_ROWS: usize = 32;
/// The deviations that the range of an input spans.
const SPAN: f64 = 320.0;
pub(super) const LAYOUT: Layout =
    Layout { areas: VIEWS.len(), slots: SLOTS, neurons: 256, vigilance: 0.07 / SPAN as f32 };

/// A value counts as at most so many deviations out, or one wild value would dwarf all later ones.
const REACH: f64 = 60.0;
/// The scale remembers about so many rows, and the extremes up to twice as many.
const MEMORY: u64 = 20_000;
const SETTLED_ROWS: u64 = 50;
/// The scale in use follows the estimate once they are this share of a deviation apart.
const SLACK: f64 = 0.1;
/// An area with a clock counts once that has gone round, or after so many rows.
const FULL_TURN: f32 = 6.4;
const LONGEST_DAY: u64 = 1500;

impl View {
    /// What turns deviations into this area's input. Means of many rows vary less, so they are
    /// looked at more closely.
    fn gain(&self) -> f64 {
        let rows = if self.clock > 0.0 { 1.0 } else { self.rows as f64 };
        (rows.sqrt() / self.lags as f64).sqrt() / SPAN
    }
}

/// The mean, the variance and the extremes of a column.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Range {
    rows: u64,
    mean: f64,
    variance: f64,
    /// The least and the greatest value of the stretch of rows in hand, and of the one before.
    extremes: [(f64, f64); 2],
}

impl Range {
    /// Learns a value. Gives it as it was learned, and how far it lay outside the extremes, as a
    /// share of their distance.
    pub fn observe(&mut self, value: f64) -> (f64, f32) {
        if self.rows == 0 {
            self.extremes = [(value, value); 2];
        }
        let [(low, high), earlier] = self.extremes;
        let (least, greatest) = (low.min(earlier.0), high.max(earlier.1));
        let excess = (value - greatest).max(least - value);
        let excess = if excess > 0.0 { excess / (greatest - least) } else { 0.0 };

        let reach = REACH * self.variance.sqrt();
        let value = match reach > 0.0 && self.rows >= SETTLED_ROWS {
            true => value.min(greatest + reach).max(least - reach),
            false => value,
        };
        self.rows = self.rows.saturating_add(1);
        self.extremes[0] = (low.min(value), high.max(value));
        if self.rows.is_multiple_of(MEMORY) {
            self.extremes = [(value, value), self.extremes[0]];
        }
        let (difference, share) = (value - self.mean, 1.0 / self.rows.min(MEMORY) as f64);
        self.mean += share * difference;
        self.variance = (1.0 - share) * (self.variance + share * difference * difference);
        (value, if self.rows > SETTLED_ROWS { excess as f32 } else { 0.0 })
    }
}

/// What a column's areas see, and their novelty heads.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Views {
    /// The latest values, the last first.
    recent: VecDeque<f64>,
    /// The mean and the deviation that the prototypes are coded by.
    scale: (f64, f64),
    /// The latest time of day, and how far the clock's hand has gone in all.
    clock: Option<[f32; 2]>,
    turned: f32,
    heads: [Novelty; VIEWS.len()],
}

impl Views {
    /// The areas' novelty in all, in which each counts up to 1, and the greatest.
    /// Unless it `learns`, `engine` stays as it is.
    pub fn novelty(
        &mut self,
        engine: &mut Engine,
        (value, range): (f64, &Range),
        clock: Option<[f32; 2]>,
        learns: bool,
    ) -> (f32, f32) {
        self.recent.truncate(RECENT_ROWS - 1);
        self.recent.push_front(value);
        self.recent.resize(RECENT_ROWS, value);
        if let Some((from, to)) = self.clock.zip(clock) {
            let [across, up] = [0, 1].map(|at| to[at] - from[at]);
            self.turned = (self.turned + (across * across + up * up).sqrt()).min(FULL_TURN);
        }
        self.clock = clock.or(self.clock);
        if learns {
            self.follow(engine, (range.mean, range.variance.sqrt()));
        }
        let knows_the_day = [0.0, FULL_TURN].contains(&self.turned) || range.rows > LONGEST_DAY;
        let frame = self.frame();
        let trusts = |area: usize| knows_the_day || VIEWS[area].clock == 0.0;
        let each = novelties(engine, &mut self.heads, (&frame, learns), trusts);
        let (sum, most) =
            each.fold((0.0, 0.0), |(sum, most), it| (sum + it.min(1.0), it.max(most)));
        (0.9 * sum / VIEWS.len() as f32 + 0.1 * most.min(1.0), most)
    }

    fn frame(&mut self) -> [f32; VIEWS.len() * SLOTS] {
        let (mut frame, (centre, deviation)) = ([0.5; _], self.scale);
        let recent = self.recent.make_contiguous();
        for (view, inputs) in VIEWS.iter().zip(frame.as_chunks_mut::<SLOTS>().0) {
            let gain = if deviation > 0.0 { view.gain() / deviation } else { 0.0 };
            for (input, rows) in inputs[..view.lags].iter_mut().zip(recent.chunks(view.rows)) {
                let mean = rows.iter().sum::<f64>() / view.rows as f64;
                *input += (gain * (mean - centre)).clamp(-0.499, 0.499) as f32;
            }
            for (input, hand) in inputs[view.lags..].iter_mut().zip(self.clock.unwrap_or_default())
            {
                *input += view.clock * hand.clamp(-1.0, 1.0) / SPAN as f32;
            }
        }
        frame
    }

    /// Takes on a new scale once the old one is off, and recodes what was learned under that.
    fn follow(&mut self, engine: &mut Engine, (centre, deviation): (f64, f64)) {
        let (old_centre, old) = self.scale;
        let moved = (centre - old_centre).abs().max((deviation - old).abs());
        if deviation > 0.0 && moved > SLACK * old {
            engine.recode_areas(|area, slot, code| {
                let view = &VIEWS[area];
                let value = (f64::from(code) - 0.5) * old + view.gain() * (old_centre - centre);
                if slot < view.lags { (0.5 + value / deviation) as f32 } else { code }
            });
            self.heads.iter_mut().for_each(|head| head.rescale((old / deviation) as f32));
            self.scale = (centre, deviation);
        } else if old == 0.0 {
            self.scale.0 = centre;
        }
    }
}
