//! Imagining: drive flows down from a class to the input, and draws it.

use areanet_rules::{Above, Drives};

use crate::crew::Crew;
use crate::engine::{Engine, Values};
use crate::network::Network;
use crate::state::{Phase, Shared, State};

/// How often the picture is fed back, so that kernels find their moves.
const ROUNDS: usize = 16;
/// How far a round moves the picture towards what it drew. Whole steps would oscillate.
const RATE: f32 = 0.5;
/// The shares of a drawing's strongest value that become black and white.
const LEVELS: [f32; 2] = [0.1, 0.5];

/// An imagined frame.
#[derive(Clone, Debug, PartialEq)]
pub struct Imagined {
    /// The class that was drawn.
    pub class: u32,
    /// A frame's values, each in 0..=1.
    pub values: Vec<f32>,
}

impl Engine {
    /// Draws the values that `given` lacks, as `class` would have them. With no class, it is the
    /// one predicted from the given values alone. The engine's own state is left as it is.
    ///
    /// Panics if `given` or `class` does not fit the network.
    pub fn imagine(&self, given: &[Option<f32>], mut class: Option<u32>) -> Imagined {
        let network = &self.network;
        assert_eq!(given.len(), network.plan.frame.neurons(), "a whole frame");
        let mut state = State::new(network);
        let mut values: Vec<f32> = given.iter().map(|value| value.unwrap_or(0.0)).collect();
        for round in 0..ROUNDS {
            state.shared.tick = round as u64;
            let predicted = network.glance(&mut state, &values);
            let class = *class.get_or_insert(predicted);
            let drawing = network.draw(&state.shared, class, round == 0);
            let strongest = drawing.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
            let (rate, [black, white]) = (if round == 0 { 1.0 } else { RATE }, LEVELS);
            for ((value, drawn), given) in values.iter_mut().zip(drawing).zip(given) {
                let drawn = ((drawn / strongest - black) / (white - black)).clamp(0.0, 1.0);
                *value = given.unwrap_or(*value + rate * (drawn - *value));
            }
        }
        Imagined { class: class.expect("the first round chose one"), values }
    }
}

impl Network {
    /// Drives each layer once from below, keeping the best moves, and gives the predicted class.
    fn glance(&self, state: &mut State, values: &[f32]) -> u32 {
        self.sense(&mut state.shared, Values::Floats(values));
        state.shared.layers.iter_mut().for_each(|layer| layer.version += 1);
        for layer in 1..self.graph.layers.len() {
            self.look(&mut state.shared, layer);
            self.drive_rows(state, layer, true, &Crew::default());
            let (shared, scratch) = (&mut state.shared, &mut state.scratch[0]);
            let mut areas = std::mem::take(&mut shared.layers[layer].areas);
            for (index, area) in areas.iter_mut().enumerate() {
                self.drive_up(shared, layer, index, area, true, scratch);
                let drives =
                    Drives { up: &area.up, down: Above::Nothing, expectation: 0.0, held: &[] };
                self.compete(layer, index, Some(&drives), &mut area.free, &mut scratch.part);
            }
            shared.layers[layer].areas = areas;
        }
        state.shared.layers[self.plan.label()].activity(0, Phase::Free).winner.unwrap_or(0)
    }

    /// What `class` draws on the input. Each active neuron passes on the drive that reached it,
    /// through its kernel at its best move. With `wake`, so do all the neurons of silent areas.
    fn draw(&self, shared: &Shared, class: u32, wake: bool) -> Vec<f32> {
        let (layers, label) = (&self.graph.layers, self.plan.label());
        let mut drives: Vec<_> = layers.iter().map(|it| vec![0.0; it.grid.neurons()]).collect();
        // Only the differences between a `margin` label's weights mean anything.
        if self.plan.is_margin(label) {
            drives[label].fill(-1.0 / layers[label].grid.size as f32);
        }
        drives[label][class as usize] += 1.0;

        for (projection, link) in self.graph.projections.iter().enumerate().rev() {
            let (below, above) = drives.split_at_mut(link.destination);
            let (below, size) = (&mut below[link.source], layers[link.destination].grid.size);
            for (index, &drive) in above[0].iter().enumerate() {
                let (area, neuron) = (index / size, index % size);
                let state = &shared.layers[link.destination].areas[area];
                let shift = match state.free.winner {
                    _ if drive == 0.0 => continue,
                    _ if link.destination == label => 0,
                    None if wake => link.fields.home_move(),
                    _ if state.free.activations.get(neuron) == 0.0 => continue,
                    _ => state.best_moves[link.port][neuron] as usize,
                };
                let kernel = self.graph.bank(projection, area).kernel(neuron);
                kernel.for_each_slot(|place, slot| {
                    if let Some(source) = link.fields.source_neuron(area, shift, slot) {
                        below[source] += drive * kernel.weights[place];
                    }
                });
            }
        }
        let (drawing, size) = (drives.swap_remove(0), self.plan.frame.size);
        if self.retina.is_none() {
            return drawing;
        }
        let positions = drawing.chunks_exact(2 * size).map(|position| position.split_at(size));
        positions.flat_map(|(on, off)| on.iter().zip(off).map(|(on, off)| on - off)).collect()
    }
}
