//! Reading the engine's network and the state of its latest frame, and clamping layers.
//! Layers count from the input, which is 0.

use areanet_graph::{Graph, LayerId, NeuronId, WeightId};
use areanet_kernels::{Floats, Isa, winner};

use super::Engine;
use crate::counters::Counters;
use crate::error::{Error, Result};
use crate::frame::Input;
use crate::plan::Role;
use crate::stages::{from_above, pass_down};
use crate::state::Phase;

/// What drove each neuron of a layer on the latest frame, area by area.
#[derive(Clone, Debug, PartialEq)]
pub struct Drives {
    /// From below.
    pub up: Vec<f32>,
    /// From above, before `expectation` weighs it. None is computed where that is 0.
    pub down: Option<Vec<f32>>,
}

/// An entry of a neuron's source list or destination list.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Connection {
    /// The layer of the other neuron and its index there. A source in the padding has none.
    pub neuron: Option<(usize, usize)>,
    /// Its weight.
    pub weight: f32,
}

impl Engine {
    /// The structure, and its weights.
    pub fn graph(&self) -> &Graph {
        &self.network.graph
    }

    /// What a layer's neurons remember of their wins.
    pub fn counters(&self, layer: impl Into<LayerId>) -> &Counters {
        &self.network.layers[layer.into()].counters
    }

    /// Whether the input layer holds a retina's ON and OFF channels, and not the frame itself.
    pub fn has_retina(&self) -> bool {
        self.network.retina.is_some()
    }

    /// The instruction set in use.
    pub fn isa(&self) -> Isa {
        self.network.isa
    }

    /// How many frames it has learned from.
    pub fn frames(&self) -> u64 {
        self.network.frames
    }

    /// How many classes there are.
    pub fn classes(&self) -> usize {
        self.network.plan.classes()
    }

    /// A layer's name: `input`, `layer0` and so on, or `label`.
    pub fn layer_name(&self, layer: impl Into<LayerId>) -> String {
        self.network.plan.layers[layer.into()].name.clone()
    }

    /// A projection's name: its two ends, and a number if they are joined more than once.
    pub fn projection_name(&self, projection: usize) -> String {
        self.network.plan.links[projection].name.clone()
    }

    /// The index of the layer with this name.
    pub fn layer_index(&self, name: &str) -> Result<usize> {
        find("layer", name, self.network.plan.layers.iter().map(|it| it.name.clone()).collect())
    }

    /// The index of the projection with this name.
    pub fn projection_index(&self, name: &str) -> Result<usize> {
        find("projection", name, self.network.plan.links.iter().map(|it| it.name.clone()).collect())
    }

    /// The source lists of the neuron at `index` in a layer, projection by projection, each in its
    /// present order. Panics if there is no such neuron.
    pub fn sources(&self, layer: usize, index: usize) -> Vec<Connection> {
        self.connections(self.graph().sources(self.neuron_id(layer, index)))
    }

    /// Likewise its destination lists, one for each area that it feeds.
    pub fn destinations(&self, layer: usize, index: usize) -> Vec<Connection> {
        self.connections(self.graph().destinations(self.neuron_id(layer, index)))
    }

    fn neuron_id(&self, layer: usize, index: usize) -> NeuronId {
        assert!(index < self.graph().layers[layer].grid.neurons(), "no such neuron");
        self.graph().neuron_id(layer, index)
    }

    fn connections(&self, list: impl Iterator<Item = (NeuronId, WeightId)>) -> Vec<Connection> {
        let graph = self.graph();
        let connection = |(other, weight)| {
            Some(Connection { neuron: graph.locate(other), weight: graph.weight(weight)? })
        };
        list.filter_map(connection).collect()
    }

    /// What drove a layer on the latest frame. The input has no drive. It changes no state.
    pub fn drives(&mut self, layer: usize) -> Drives {
        let (plan, state) = (&self.network.plan.layers[layer], self.states.latest_mut());
        let own = &state.layers[layer];
        let up = own.unpadded(&own.up).collect();
        let expects = plan.settings.expectation > 0.0 && !plan.outgoing.is_empty();
        Drives { up, down: expects.then(|| from_above(&self.network, state, layer.into())) }
    }

    /// Checks the graph's invariants, and that every tile and sparse list equals the graph.
    pub fn check(&self) -> Result<()> {
        let (graph, isa) = (self.graph(), self.isa());
        graph.check().map_err(|fault| Error::damaged("graph", format!("is wrong in {fault}")))?;
        for link in &self.network.links {
            if !link
                .tiles
                .iter()
                .zip(0..)
                .all(|(tile, owner)| *tile == link.fresh_tile(isa, graph, owner))
                || link.packs.as_ref().is_some_and(|packs| *packs != link.fresh_packs(isa, graph))
            {
                return Err(Error::damaged(
                    &link.plan.name,
                    "has a tile that differs from the graph",
                ));
            }
            if link.lists != link.fresh_lists(isa, graph) {
                return Err(Error::damaged(
                    &link.plan.name,
                    "has lists that differ from the graph",
                ));
            }
        }
        Ok(())
    }

    /// A layer's free scores, area by area. The input has none.
    pub fn scores(&self, layer: usize) -> Vec<f32> {
        let layer = &self.states.latest().layers[layer];
        layer.unpadded(&layer.free.scores).collect()
    }

    /// A layer's free activations, area by area.
    pub fn activations(&self, layer: usize) -> Vec<f32> {
        self.states.latest().layers[layer].activations().iter().collect()
    }

    /// Each area's free winner; a silent area has none.
    pub fn winners(&self, layer: usize) -> Vec<Option<u32>> {
        self.states.latest().layers[layer].free.winners.clone()
    }

    /// The scores that one of the config's `heads`, such as `head0`, gave the latest frame.
    pub fn answer(&self, name: &str) -> Result<&[f32]> {
        let heads = self.network.heads.iter().zip(&self.states.latest().answers);
        let answers: Vec<_> = heads.filter(|it| matches!(it.0.role, Role::Extra(_))).collect();
        let names = (0..answers.len()).map(|index| format!("head{index}"));
        find("head", name, names.collect()).map(|index| &answers[index].1[..])
    }

    /// Holds a hidden layer or the label at `activations`, area by area, until it is released.
    /// A clamped hidden layer does not learn. Clamps are not saved.
    pub fn clamp(&mut self, layer: usize, activations: &[f32]) -> Result<()> {
        let neurons = self.graph().layers[layer].grid.neurons();
        if layer == 0 {
            return Err(Error::ClampedInput);
        }
        if activations.len() != neurons || !activations.iter().all(|it| (0.0..=1.0).contains(it)) {
            return Err(Error::Clamp { layer: self.layer_name(layer), neurons });
        }
        let (isa, state) = (self.isa(), self.states.latest_mut());
        let own = &mut state.layers[layer];
        own.set(isa, activations, activations);
        let mut padded = Floats::zeros(own.size);
        for (won, scores) in own.free.winners.iter_mut().zip(activations.chunks(own.size)) {
            padded[..own.size].copy_from_slice(scores);
            *won = winner(isa, &padded, None, own.size);
        }
        own.is_clamped = true;
        pass_down(&self.network, state, Phase::Free);
        Ok(())
    }

    /// Lets a clamped layer settle again.
    pub fn release(&mut self, layer: usize) {
        self.states.latest_mut().layers[layer].is_clamped = false;
    }

    /// Settles each frame without learning, and writes a row of the activations of `layers`.
    pub fn transform(&mut self, inputs: &[Input], layers: &[usize], activations: &mut [f32]) {
        let width = layers.iter().map(|&layer| self.graph().layers[layer].grid.neurons()).sum();
        self.run(inputs, false, (activations, width), &|state, mut row| {
            for codes in layers.iter().map(|&layer| state.layers[layer].activations()) {
                let values = row.split_off_mut(..codes.len()).unwrap_or_default();
                values.iter_mut().zip(codes.iter()).for_each(|(value, code)| *value = code);
            }
        });
    }

    /// Settles each frame without learning, and gives the neuron of a layer's first area that matches
    /// it best, with its `up`. What was expected plays no part.
    pub fn best_matches(&mut self, inputs: &[Input], layer: LayerId) -> Vec<Option<(usize, f32)>> {
        let (isa, mut rows) = (self.isa(), vec![0.0; 2 * inputs.len()]);
        self.run(inputs, false, (&mut rows, 2), &|state, row| {
            let own = &state.layers[layer];
            if let Some(best) = winner(isa, own.part(&own.up, 0), None, own.size) {
                row.copy_from_slice(&[best as f32, own.up[best as usize]]);
            }
        });
        let rows = rows.as_chunks().0.iter();
        rows.map(|&[neuron, up]| (up > 0.0).then_some((neuron as usize, up))).collect()
    }

    /// Settles each frame without learning, and gives its winners: each hidden layer's areas in
    /// turn, then the label.
    pub fn winners_of(&mut self, inputs: &[Input]) -> Vec<Vec<Option<u32>>> {
        let width = self.graph().layers[1..].iter().map(|layer| layer.grid.areas()).sum();
        let mut rows = vec![0.0; inputs.len() * width];
        self.run(inputs, false, (&mut rows, width), &|state, row| {
            let winners = state.layers.iter().flat_map(|layer| &layer.free.winners);
            row.iter_mut()
                .zip(winners)
                .for_each(|(cell, it)| *cell = it.map_or(-1.0, |it| it as f32));
        });
        let winner = |&cell: &f32| (cell >= 0.0).then_some(cell as u32);
        rows.chunks(width).map(|row| row.iter().map(winner).collect()).collect()
    }
}

fn find(kind: &'static str, name: &str, known: Vec<String>) -> Result<usize> {
    known.iter().position(|it| it == name).ok_or_else(|| Error::Unknown {
        kind,
        name: name.into(),
        known,
    })
}
