//! What neurons remember of their wins.

use areanet_kernels::{Isa, fairness};
use areanet_scheduler::Strided;

use crate::config::Fairness;

/// A layer's counters, area by area. A tied layer has those of one area.
#[derive(Clone, Debug, PartialEq)]
pub struct Counters {
    /// How often each neuron has learned. Saturates.
    pub wins: Vec<u32>,
    /// The running mean of whether it learned.
    pub win_rates: Vec<f32>,
    /// Frames since it last learned. Empty unless the layer has a timer.
    pub idle: Vec<u32>,
    /// The bubble passes it has had, or [`Counters::ESTABLISHED`].
    pub passes: Vec<u16>,
    size: usize,
}

impl Counters {
    /// In `passes`, marks a neuron whose lists have settled and may be pruned.
    pub const ESTABLISHED: u16 = u16::MAX;

    pub(crate) fn new(areas: usize, size: usize, has_timer: bool) -> Self {
        let neurons = areas * size;
        Self {
            wins: vec![0; neurons],
            win_rates: vec![1.0 / size as f32; neurons],
            idle: vec![0; if has_timer { neurons } else { 0 }],
            passes: vec![0; neurons],
            size,
        }
    }

    /// Whether a neuron of an area is established.
    pub fn is_established(&self, area: usize, neuron: usize) -> bool {
        self.passes[area * self.size + neuron] == Self::ESTABLISHED
    }

    /// Adds neurons that never won to a layer of one area, up to `size` in all.
    pub(crate) fn grow(&mut self, size: usize) {
        self.wins.resize(size, 0);
        self.win_rates.resize(size, 1.0 / size as f32);
        self.passes.resize(size, 0);
        self.size = size;
    }

    /// Writes what fairness adds to each score of an area.
    pub(crate) fn bias(&self, isa: Isa, fairness: Fairness, area: usize, bias: &mut [f32]) {
        let own = area * self.size..(area + 1) * self.size;
        let (rates, wins) = (&self.win_rates[own.clone()], &self.wins[own.clone()]);
        let idle = self.idle.get(own).unwrap_or_default();
        fairness::bias(isa, fairness.strengths(), (rates, wins, idle), bias);
    }

    /// The counters that learning writes.
    pub(crate) fn by_area(&mut self) -> AreaCounters<'_> {
        AreaCounters {
            wins: Strided::new(&mut self.wins, self.size),
            win_rates: Strided::new(&mut self.win_rates, self.size),
            idle: Strided::new(&mut self.idle, self.size),
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        4 * (self.wins.len() + self.win_rates.len() + self.idle.len()) + 2 * self.passes.len()
    }
}

/// Those of a run of areas.
pub(crate) struct AreaCounters<'a> {
    pub wins: Strided<'a, u32>,
    pub win_rates: Strided<'a, f32>,
    pub idle: Strided<'a, u32>,
}

impl AreaCounters<'_> {
    /// Splits off the first `areas`.
    pub fn take(&mut self, areas: usize) -> Self {
        let Self { wins, win_rates, idle } = self;
        Self { wins: wins.take(areas), win_rates: win_rates.take(areas), idle: idle.take(areas) }
    }
}
