//! The random order of a sweep, and its waves.

use areanet_graph::Graph;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::config::Order;

/// What is updated at a time: an area, or under [`Order::Neuron`] a neuron.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unit {
    /// Its layer; the input is layer 0.
    pub layer: u32,
    /// Its index among that layer's areas or neurons.
    pub index: u32,
}

/// Fills `units` with one sweep's order. It depends on nothing but the arguments, so frames can
/// settle in any order and a resumed run needs no generator state. `tick` is the frame's number
/// while learning, and its place in its clip while predicting.
pub fn shuffled_units(
    graph: &Graph,
    order: Order,
    seed: u64,
    tick: u64,
    sweep: usize,
    units: &mut Vec<Unit>,
) {
    units.clear();
    for (layer, grid) in graph.layers.iter().map(|layer| layer.grid).enumerate().skip(1) {
        let count = if order == Order::Neuron { grid.neurons() } else { grid.areas() };
        units.extend((0..count as u32).map(|index| Unit { layer: layer as u32, index }));
    }
    if order != Order::Layered {
        let stream = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ (tick << 10 | sweep as u64);
        units.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(stream));
    }
}

/// Units of one layer, which therefore do not touch each other.
#[derive(Clone, Debug, Default)]
pub(crate) struct Wave {
    pub layer: usize,
    pub units: Vec<u32>,
}

/// A sweep, split so that running each wave at once equals walking the units one by one.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sweep {
    pub units: Vec<Unit>,
    waves: Vec<Wave>,
    /// By layer, the wave that its next unit may join.
    open: Vec<Option<usize>>,
}

impl Sweep {
    /// A unit joins its layer's latest wave, unless a neighbouring layer was updated since.
    pub fn split(&mut self, graph: &Graph) -> &[Wave] {
        self.open.clear();
        self.open.resize(graph.layers.len(), None);
        let mut count = 0;
        for &Unit { layer, index } in &self.units {
            let layer = layer as usize;
            let wave = self.open[layer].unwrap_or_else(|| {
                for &projection in
                    graph.layers[layer].incoming.iter().chain(&graph.layers[layer].outgoing)
                {
                    let projection = &graph.projections[projection];
                    self.open[projection.source] = None;
                    self.open[projection.destination] = None;
                }
                if count == self.waves.len() {
                    self.waves.push(Wave::default());
                }
                self.waves[count].layer = layer;
                self.waves[count].units.clear();
                self.open[layer] = Some(count);
                count += 1;
                count - 1
            });
            self.waves[wave].units.push(index);
        }
        &self.waves[..count]
    }
}
