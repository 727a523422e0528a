//! Imagining: drive flows down from a class to the input, and draws it.

use areanet_graph::LayerId;
use areanet_scheduler::Workers;

use crate::frame::{Input, Values};
use crate::network::Network;
use crate::stages::{sense, settle_upwards};
use crate::state::{Phase, State};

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

/// See [`Engine::imagine`](crate::Engine::imagine).
pub(crate) fn imagine(
    network: &Network,
    given: &[Option<f32>],
    mut class: Option<u32>,
) -> Imagined {
    assert_eq!(given.len(), network.plan.frame.neurons(), "a whole frame");
    let label = network.plan.label.expect("a network with classes");
    let mut state = State::new(network);
    let mut values: Vec<f32> = given.iter().map(|value| value.unwrap_or(0.0)).collect();
    for round in 0..ROUNDS {
        let input = Input { values: Values::Floats(&values), label: None, reset: true };
        sense(network, &mut state, input, Some(round as u64));
        settle_upwards(network, &mut state, |_| true, &Workers::default());
        let class = *class.get_or_insert(state.layers[label].free.winners[0].unwrap_or(0));
        let drawing = draw(network, &state, (label, class), round == 0);
        let strongest = drawing.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
        let (rate, [black, white]) = (if round == 0 { 1.0 } else { RATE }, LEVELS);
        for ((value, drawn), given) in values.iter_mut().zip(drawing).zip(given) {
            let drawn = ((drawn / strongest - black) / (white - black)).clamp(0.0, 1.0);
            *value = given.unwrap_or(*value + rate * (drawn - *value));
        }
    }
    Imagined { class: class.expect("the first round chose one"), values }
}

/// What `class` draws on the input. Each active neuron passes on the drive that reached it,
/// through its kernel at its best move. With `wake`, so do all the neurons of silent areas.
fn draw(network: &Network, state: &State, (label, class): (LayerId, u32), wake: bool) -> Vec<f32> {
    let (graph, plan) = (&network.graph, &network.plan);
    let mut drives: Vec<_> = graph.layers.iter().map(|it| vec![0.0; it.grid.neurons()]).collect();
    // Only the differences between a head's weights mean anything.
    if plan.layers[label].has_head {
        drives[label].fill(-1.0 / plan.classes() as f32);
    }
    drives[label][class as usize] += 1.0;

    for id in graph.projection_ids().rev().filter(|&id| plan.links[id].delay == 0) {
        let link = &graph.projections[id];
        let (below, above) = drives.split_at_mut(link.destination.index());
        let (below, own) = (&mut below[link.source.index()], &state.layers[link.destination]);
        for (index, &drive) in above[0].iter().enumerate() {
            let (area, neuron) = (index / own.size, index % own.size);
            let shift = match own.free.winners[area] {
                _ if drive == 0.0 => continue,
                _ if link.destination == label => 0,
                None if wake => link.fields.home_move(),
                _ if own.area_activations(area, Phase::Free).get(neuron) == 0.0 => continue,
                _ => own.area_moves(area, link.port)[neuron] as usize,
            };
            let kernel = graph.bank(id, area).kernel(neuron);
            kernel.for_each_slot(|place, slot| {
                if let Some(source) = link.fields.source_of((area, neuron), shift, slot) {
                    below[source] += drive * kernel.weights[place];
                }
            });
        }
    }
    let (drawing, size) = (drives.swap_remove(0), plan.frame.size);
    if network.retina.is_none() {
        return drawing;
    }
    let positions = drawing.chunks_exact(2 * size).map(|position| position.split_at(size));
    positions.flat_map(|(on, off)| on.iter().zip(off).map(|(on, off)| on - off)).collect()
}
