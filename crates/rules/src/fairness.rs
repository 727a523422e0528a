//! The two pressures that keep every neuron in use.

use areanet_graph::Counters;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::activation::Contest;
use crate::simd::{Isa, vectors};

/// What fairness changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FairnessTarget {
    /// Only who learns, so it does not blur what is passed on.
    #[default]
    Learning,
    /// The scores before the activation, and so who learns too.
    Activation,
}

/// Keeps every neuron of an area in use.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Fairness {
    /// A neuron with win rate `f` in an area of `K` loses `counter · (K·f − 1)`.
    pub counter: f32,
    /// A neuron gains `timer · (frames since it last won) / K`. Keep it weak: forced winners learn noise.
    pub timer: f32,
    /// What the two change.
    pub acts_on: FairnessTarget,
}

impl Default for Fairness {
    fn default() -> Self {
        Self { counter: 0.02, timer: 0.0, acts_on: FairnessTarget::Learning }
    }
}

/// A win rate is a running mean with rate `RATE_OF_RATES / K`.
const RATE_OF_RATES: f32 = 0.05;

impl Fairness {
    /// `bias = − counter · (K·f − 1) + timer · idle / K`.
    pub fn bias(self, isa: Isa, counters: &Counters, bias: &mut [f32]) {
        let size = counters.wins.len() as f32;
        dispatch!(isa, _simd => {
            for (bias, rate) in bias.iter_mut().zip(&counters.win_rates) {
                *bias = -self.counter * (size * rate - 1.0);
            }
            for (bias, &idle) in bias.iter_mut().zip(&counters.idle) {
                *bias += self.timer / size * idle as f32;
            }
        });
    }

    /// The neuron with the highest `score + bias`, unless no score is above zero.
    pub fn choose(isa: Isa, scores: &[f32], bias: Option<&[f32]>, size: usize) -> Option<u32> {
        dispatch!(isa, simd => {
            let contest = Contest::new(simd, vectors(scores), bias, size);
            (!contest.is_silent).then(#[inline(always)] || contest.winner())
        })
    }

    /// Counts a frame that `winner` learned from.
    pub fn count_win(isa: Isa, counters: &mut Counters, winner: usize) {
        let rate = RATE_OF_RATES / counters.wins.len() as f32;
        dispatch!(isa, _simd => {
            // The floor keeps a neuron that never wins out of the slow subnormal range.
            counters.win_rates.iter_mut().for_each(|own| *own = (*own - *own * rate).max(1e-20));
            counters.idle.iter_mut().for_each(|idle| *idle = idle.saturating_add(1));
        });
        counters.win_rates[winner] = (counters.win_rates[winner] + rate).min(1.0);
        counters.wins[winner] = counters.wins[winner].saturating_add(1);
        if let Some(idle) = counters.idle.get_mut(winner) {
            *idle = 0;
        }
    }
}
