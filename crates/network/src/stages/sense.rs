//! Sensing: a frame becomes the input layer, and delayed links move on by one frame.

use areanet_graph::LayerId;
use areanet_kernels::Codes;

use crate::frame::{Input, Values};
use crate::network::Network;
use crate::state::State;

/// Starts a frame. `number` is its number in the training stream, if it is learned.
pub(crate) fn sense(network: &Network, state: &mut State, input: Input, number: Option<u64>) {
    state.age = if input.reset { 0 } else { state.age + 1 };
    state.tick = number.unwrap_or(state.age);
    state.scratch[0].kept.clear();
    for layer in &mut state.layers {
        layer.version += 1;
        layer.is_guided = false;
    }

    let layer = &mut state.layers[LayerId::INPUT].free.activations;
    let first = state.retina.as_mut().map_or(&mut *layer, |retina| &mut retina.picture);
    match input.values {
        Values::Bytes(bytes) => first.set_bytes(network.isa, bytes),
        Values::Floats(floats) => first.set_floats(network.isa, floats),
    }
    if let Some((retina, scratch)) = network.retina.as_ref().zip(state.retina.as_mut()) {
        retina.apply(network.isa, scratch, layer);
    }

    for link in network.links.iter().filter(|link| link.plan.delay > 0) {
        if input.reset {
            state.links[link.id].earlier.iter_mut().for_each(Codes::clear);
        }
        // Now, since this frame will take the earliest one's place once it has settled.
        refresh_view(network, state, link.id.index());
    }
}

/// Hands the settled frame to the delayed links.
pub(super) fn remember(network: &Network, state: &mut State) {
    for (link, own) in network.links.iter().zip(&mut state.links) {
        if let Some(mut codes) = own.earlier.pop_front() {
            codes.set_codes(state.layers[link.plan.source].activations());
            own.earlier.push_back(codes);
        }
    }
}

/// Brings a link's view of its source up to date.
pub(super) fn refresh_view(network: &Network, state: &mut State, link: usize) {
    let (fields, own) = (&network.graph.projections[link].fields, &mut state.links[link]);
    let link = &network.links[link];
    let source =
        (state.layers[link.plan.source].activations(), state.layers[link.plan.clock()].version);
    link.refresh_view(network.isa, fields, source, own);
}
