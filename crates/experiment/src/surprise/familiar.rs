//! What a model finds familiar: its expectation head, and how surprising known items have been.

use std::collections::VecDeque;

use areanet_network::{Expectation, Signs, Store};
use serde::{Deserialize, Serialize};

use super::Unfamiliarity;
use crate::Result;
use crate::learner::{Arrays, Engine};
use crate::parts::{put_json, take_json};

/// How much each sign counts, in its own standard deviations.
const WEIGHTS: Signs = [1.0, 1.0, 0.5];
/// The share of known items that lie below the limit.
const KNOWN_SHARE: f32 = 0.975;
const FEWEST_ITEMS: usize = 8;
const MOST_ITEMS: usize = 1024;

/// The signs of the latest known items, and the scale of surprise that they give.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Yardstick {
    known: VecDeque<Signs>,
    /// How many of those came after the last fit.
    fresh: usize,
    /// Surprise is the logistic function of `gains · signs − limit`.
    scale: Option<(Signs, f32)>,
}

impl Yardstick {
    pub fn of(known: &[Signs]) -> Self {
        let mut yardstick =
            Self { known: known.iter().take(MOST_ITEMS).copied().collect(), ..Self::default() };
        yardstick.fit();
        yardstick
    }

    /// Takes in this `share` of the items of an `earlier` one, whose classes its own may lack.
    pub fn take_in(&mut self, earlier: &Self, share: f32) {
        let count = earlier.known.len().min((share * MOST_ITEMS as f32) as usize);
        self.known.truncate(MOST_ITEMS - count);
        self.known.extend(earlier.known.iter().rev().take(count));
        self.fit();
    }

    /// Takes the signs of an item that was not yet learned, and now and then fits the scale.
    pub fn add(&mut self, signs: Signs) {
        self.known.drain(..self.known.len().saturating_sub(MOST_ITEMS - 1));
        self.known.push_back(signs);
        self.fresh = self.fresh.saturating_add(1);
        if self.fresh > self.known.len() / 4 {
            self.fit();
        }
    }

    fn fit(&mut self) {
        self.fresh = 0;
        if self.known.len() < FEWEST_ITEMS {
            return;
        }
        let gains: Signs = std::array::from_fn(|at| {
            let deviation = deviation(self.known.iter().map(|signs| signs[at]));
            // A sign that never varied may still change, and then it counts.
            WEIGHTS[at] / deviation.max(1e-6)
        });
        let sums: Vec<_> = self.known.iter().map(|signs| dot(gains, *signs)).collect();
        let spread = deviation(sums.iter().copied()).max(0.5);
        let limit = limit_of(sums.iter().map(|sum| sum / spread).collect());
        self.scale = Some((gains.map(|gain| gain / spread), limit));
    }

    /// The mean signs of its items.
    pub fn mean(&self) -> Signs {
        let sum = |at: usize| self.known.iter().map(|signs| signs[at]).sum::<f32>();
        std::array::from_fn(|at| sum(at) / self.known.len().max(1) as f32)
    }

    /// Its own items were learned, and so may be too calm. This takes on those that another model
    /// `held_out`, each moved by as much as the learned items differ between the two models.
    pub fn widen_by(&mut self, held_out: &Self, learned: Signs) {
        let own = self.mean();
        let moved = |signs: &Signs| std::array::from_fn(|at| signs[at] + own[at] - learned[at]);
        let mut other =
            Self { known: held_out.known.iter().map(moved).collect(), ..Self::default() };
        other.fit();
        if let Some((gains, limit)) = &mut other.scale {
            let sums: Vec<_> = self.known.iter().map(|signs| dot(*gains, *signs)).collect();
            *limit = limit.max(limit_of(sums));
            *self = other;
        }
    }

    /// None until enough known items have been seen.
    pub fn judge(&self, signs: Signs, familiarity: f32) -> Option<Unfamiliarity> {
        let (gains, limit) = self.scale?;
        let calm = familiarity / (1.0 + libm::expf(dot(gains, signs) - limit));
        Some(Unfamiliarity { surprise: if calm >= 0.0 { 1.0 - calm } else { 1.0 } })
    }
}

/// What nearly all known items' `sums` lie below.
fn limit_of(mut sums: Vec<f32>) -> f32 {
    // One standard error more, as few items may by chance all be calm.
    let expected = KNOWN_SHARE * (sums.len() + 1) as f32;
    let rank = (expected + (expected * (1.0 - KNOWN_SHARE)).sqrt()).ceil() as usize;
    let Some(rank) = rank.min(sums.len()).checked_sub(1) else { return f32::MIN };
    // The margin keeps copies of the item at the limit on the known side.
    *sums.select_nth_unstable_by(rank, f32::total_cmp).1 + 0.01
}

fn dot(gains: Signs, signs: Signs) -> f32 {
    gains.iter().zip(signs).map(|(gain, sign)| gain * sign).sum()
}

fn deviation(values: impl ExactSizeIterator<Item = f32> + Clone) -> f32 {
    let (count, values) = (values.len() as f64, values.map(f64::from));
    let mean = values.clone().sum::<f64>() / count;
    (values.map(|value| (value - mean) * (value - mean)).sum::<f64>() / count).sqrt() as f32
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Familiar {
    pub head: Expectation,
    pub yardstick: Yardstick,
    /// How many frames the model had learned when a training last taught the head.
    pub taught_at: u64,
    /// The mean signs of the items that it was then taught with. They are not saved.
    pub learned: Signs,
}

impl Familiar {
    pub fn new(engine: Option<&Engine>) -> Self {
        Self { head: engine.map(Engine::new_expectation).unwrap_or_default(), ..Self::default() }
    }

    pub fn save(&self, arrays: &mut Arrays) {
        self.head.save("surprise", arrays);
        put_json(arrays, "surprise.scale", &(&self.yardstick, self.taught_at));
    }

    /// A model of the first release has none of the arrays.
    pub fn load(&mut self, arrays: &mut Arrays) -> Result<()> {
        if arrays.has("surprise", "scale") {
            self.head.load("surprise", arrays)?;
            (self.yardstick, self.taught_at) = take_json(arrays, "surprise.scale")?;
        }
        Ok(())
    }
}
