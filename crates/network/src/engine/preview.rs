//! How a frame would settle, found on a copy of the state, so that looking changes nothing.

use areanet_graph::LayerId;
use areanet_scheduler::Workers;

use super::Engine;
use super::expecting::{nearness, top_of, winners_in};
use crate::frame::Input;
use crate::heads::Winners;
use crate::stages::{sense, settle};
use crate::state::State;

/// The state that a frame would leave. Layers count from the input, and their values go area by area.
pub struct Preview {
    state: State,
    label: Option<LayerId>,
    top: Option<(LayerId, bool)>,
    /// As [`Engine::nearness`] would give it.
    pub nearness: f32,
}

impl Engine {
    /// How many sweeps a frame gets.
    pub fn sweeps(&self) -> u32 {
        self.network.plan.sweeps() as u32
    }

    /// Settles `input` as if it came next, to be learned or only predicted, and stops after so many
    /// `sweeps`. The engine is left as it was. Panics if the frame's size does not fit the network.
    pub fn preview(&mut self, input: Input, is_learned: bool, sweeps: Option<u32>) -> Preview {
        let sweeps = sweeps.unwrap_or(u32::MAX).min(self.sweeps());
        let (network, mut state) = (&mut self.network, self.states.latest().clone());
        let number = is_learned.then_some(network.frames);
        // A sweep's order does not depend on how many follow it.
        let all = network.plan.config.schedule.sweeps.replace(sweeps);
        sense(network, &mut state, input, number);
        settle(network, &mut state, number, &Workers::default());
        network.plan.config.schedule.sweeps = all;
        let nearness = nearness(network, &state);
        Preview { state, label: network.plan.label, top: top_of(&network.plan), nearness }
    }
}

impl Preview {
    /// A layer's drive from below.
    pub fn up(&self, layer: usize) -> Vec<f32> {
        let layer = &self.state.layers[layer];
        layer.unpadded(&layer.up).collect()
    }

    /// A layer's scores, which also hold what was expected or held.
    pub fn scores(&self, layer: usize) -> Vec<f32> {
        let layer = &self.state.layers[layer];
        layer.unpadded(&layer.free.scores).collect()
    }

    /// A layer's activations.
    pub fn activations(&self, layer: usize) -> Vec<f32> {
        self.state.layers[layer].activations().iter().collect()
    }

    /// Each area's winner; a silent area has none.
    pub fn winners(&self, layer: usize) -> &[Option<u32>] {
        &self.state.layers[layer].free.winners
    }

    /// The score of each class.
    pub fn class_scores(&self) -> &[f32] {
        self.state.label_scores(self.label)
    }

    /// What the expectation head reads.
    pub fn top_winners(&self) -> Winners<'_> {
        winners_in(&self.state, self.top)
    }
}
