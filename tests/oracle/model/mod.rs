//! The oracle: `docs/model.md` in `f64`, one unit at a time, with no cache and no shortcut.
//!
//! From the engine it takes only the grids, which source each slot reads, and a sweep's order.
//! A new option is a branch in `formulas.rs` or the step that it changes, and a draw in `cases.rs`.

mod doubt;
mod drive;
mod formulas;
mod learn;
mod margin;
mod memory;
mod prune;
mod settle;
mod signed;
mod whiten;
mod wiring;

use areanet_network::graph::Graph;
use areanet_network::{Input, NetworkConfig};

pub use doubt::{Decision, Doubt, Stage};
pub use formulas::{centred, dot, fit, theta};
pub use memory::{Difference, Memory};
pub use whiten::{LEVEL, eigen};
use wiring::Wiring;

/// By layer and area, a neuron or none.
type Winners = Vec<Vec<Option<usize>>>;

pub struct Oracle {
    pub memory: Memory,
    /// How close the decisions of the latest frame were.
    pub doubt: Doubt,
    wiring: Wiring,
    seed: u64,
    carries_label: bool,
    /// The last label given since the state was cleared.
    last_label: Option<u32>,
}

impl Oracle {
    /// Random kernels are the only weights that it copies from `graph`.
    pub fn new(config: &NetworkConfig, graph: &Graph, seed: u64) -> Self {
        let wiring = Wiring::new(config, graph);
        Self {
            memory: Memory::new(&wiring),
            doubt: Doubt::default(),
            wiring,
            seed,
            carries_label: config.label.carry,
            last_label: None,
        }
    }

    pub fn predict(&mut self, input: &Input) {
        self.last_label.take_if(|_| input.reset);
        self.settle(input, None);
        self.end_frame();
    }

    pub fn learn(&mut self, input: &Input) {
        self.last_label.take_if(|_| input.reset || !self.carries_label);
        self.last_label = input.label.or(self.last_label);
        let label = self.last_label.map(|label| label as usize);
        let frame = self.settle(input, Some(self.memory.frames));

        self.doubt.enter(Stage::Learning);
        let mut winners = self.teach(&frame, label);
        if let Some(label) = label.filter(|&label| self.is_lesson(label)) {
            self.teach_margin(label);
        }
        self.regrow(&frame, &winners, label);
        self.adapt(&frame.picture);
        if label.is_some() {
            self.memory.lessons += 1;
            self.average_margin();
        }

        self.doubt.enter(Stage::Pruning);
        winners[self.wiring.label()][0] = label;
        self.sort(&winners);
        self.memory.frames += 1;
        self.cut();
        self.end_frame();
    }

    /// The frame becomes the latest of those that each delayed link holds.
    fn end_frame(&mut self) {
        for (link, earlier) in self.wiring.links.iter().zip(&mut self.memory.earlier) {
            earlier.push_back(self.memory.activities[link.source].activations.clone());
            earlier.pop_front();
        }
    }

    /// Whether `other`'s weights round to the same 127ths as its own.
    pub fn rounds_like(&self, other: &Memory) -> bool {
        let codes = |memory: &Memory| -> Vec<f64> {
            let links = 0..self.wiring.links.len();
            let read = links.flat_map(|link| self.read_weights(memory, link));
            read.flatten().flat_map(|kernel| kernel.codes).collect()
        };
        !self.wiring.rounds() || codes(&self.memory) == codes(other)
    }
}
