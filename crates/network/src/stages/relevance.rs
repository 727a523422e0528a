//! How much each source counts in the distance match: generalised relevance LVQ.

use areanet_graph::LayerId;
use areanet_kernels::distance::nearest_of;

use crate::heads::scatter;
use crate::network::Network;
use crate::state::State;

/// No source is ever ignored, so that one can come to matter again.
const LEAST_RELEVANCE: f32 = 1e-3;
/// After so many frames they change slowly, and learn from a quarter of the frames in double steps.
/// Those are scattered, as any period could keep step with classes that take turns.
const YOUNG: u64 = 1000;

/// Raises the relevance of the sources in which frame `number` is nearer to the best neuron of its
/// own class than to the best of any other, and lowers the rest.
pub(super) fn learn_relevances(
    network: &mut Network,
    state: &State,
    layer: LayerId,
    (number, label): (u64, u32),
) {
    let boost = match number {
        ..YOUNG => 1.0,
        _ if scatter(number) >> 62 == 0 => 2.0,
        _ => return,
    };
    let (plan, own) = (&network.plan.layers[layer], &state.layers[layer]);
    let links = &mut network.links[plan.incoming.clone()];
    let Some(voters) = plan.label_port.and_then(|port| network.heads.first()?.head.voters(port))
    else {
        return;
    };
    // What tells the classes of the moment apart may say nothing of those that rest.
    if voters.resting.contains(&true) {
        return;
    }
    let step = boost * (0.002 + 1.0 / (number as f32 + 10.0).sqrt());
    let memory = (number + 1).min(100) as f32;
    for link in links.iter_mut().filter(|link| link.plan.learns_relevance) {
        let source = state.layers[link.plan.source].activations().floats();
        let areas = link.relevances.chunks_mut(source.len());
        for (area, (relevances, squares)) in
            areas.zip(link.relevance_squares.chunks_mut(source.len())).enumerate()
        {
            let (scores, classes) =
                (own.part(&own.up, area), &voters.classes[area * own.size..][..own.size]);
            let nearest = |is_own| {
                let won = own.free.winners[area].map(|winner| winner as usize);
                won.filter(|&winner| (classes[winner] == label) == is_own)
                    .or_else(|| nearest_of(network.isa, scores, classes, (label, is_own)))
            };
            let Some((hit, miss)) = nearest(true).zip(nearest(false)) else { continue };
            let bank = network.graph.bank(link.id, area);
            let [to_hit, to_miss] = [hit, miss].map(|it| plan.settings.epsilon / scores[it]);
            let scale = 2.0 / (to_hit + to_miss);
            let (to_hit, to_miss) = (to_hit / (to_hit + to_miss), to_miss / (to_hit + to_miss));
            let pairs = bank.kernel(hit).weights.iter().zip(bank.kernel(miss).weights);
            let mut largest = 0.0_f32;
            for ((relevance, square), (value, (hit, miss))) in
                relevances.iter_mut().zip(squares).zip(source.iter().zip(pairs))
            {
                let gain = to_hit * (value - miss).powi(2) - to_miss * (value - hit).powi(2);
                let gradient = scale * gain * *relevance;
                *square = (*square + (gradient * gradient - *square) / memory).max(1e-18);
                let change = step * (gradient / square.sqrt()).clamp(-3.0, 3.0);
                *relevance = (*relevance * (1.0 + change)).max(LEAST_RELEVANCE);
                largest = largest.max(*relevance);
            }
            relevances.iter_mut().for_each(|relevance| *relevance /= largest);
        }
    }
}
