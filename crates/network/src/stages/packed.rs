//! Learning in a packed layer, a run of areas at a time.

use std::any::Any;

use areanet_graph::LayerId;
use areanet_kernels::{PackCounters, PackLesson};
use areanet_scheduler::Workers;

use crate::network::{Layer, Network};
use crate::rules::{Centroid, LearningRule, learning_rate};
use crate::state::{Phase, State};

/// Lets the areas learn that have only to pick a learner and take a k-means step, and lists the
/// others in each thread's `left`. It says whether it did, which it cannot under every setting.
pub(super) fn learn_packs(
    network: &mut Network,
    state: &mut State,
    layer: LayerId,
    winners: &mut [Option<u32>],
    workers: &Workers,
) -> bool {
    let size = network.share_size(layer, winners.len(), workers);
    let (plan, own, isa) = (&network.plan.layers[layer], &state.layers[layer], network.isa);
    let Layer { counters, rule, silenced, .. } = &mut network.layers[layer];
    let Some(packs) = &mut network.links[plan.incoming.start].packs else { return false };
    let (fairness, min_rate) = (plan.settings.fairness, plan.settings.min_rate);
    let is_plain = fairness.tally == 0.0 && counters.idle.is_empty() && silenced.is_empty();
    if !is_plain || !(&**rule as &dyn Any).is::<Centroid>() || own.is_clamped {
        return false;
    }
    let neurons = size * own.size;
    let lessons = own
        .patches
        .chunks(size * own.patch_room)
        .zip(own.activity(Phase::Guided).scores.chunks(neurons));
    let counters = counters.wins.chunks_mut(neurons).zip(counters.win_rates.chunks_mut(neurons));
    let learned =
        packs.runs(size).zip(network.graph.layers[layer].areas.chunks_mut(size)).zip(counters);
    state.scratch.iter_mut().for_each(|scratch| scratch.left.clear());
    let shares = learned.zip(lessons).zip(winners.chunks_mut(size).zip(&mut state.scratch));
    workers.each(
        shares,
        |((((mut packs, areas), (wins, win_rates)), (patches, scores)), (winners, scratch))| {
            packs.learn(
                isa,
                PackLesson { patches, scores, counter: fairness.counter },
                (areas, PackCounters { wins, win_rates }),
                (winners, &mut scratch.left),
                #[inline(always)]
                |weights, pattern, wins| {
                    Centroid.learn(weights, pattern, learning_rate(wins, min_rate))
                },
            );
        },
    );
    true
}
