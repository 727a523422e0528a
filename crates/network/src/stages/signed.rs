//! Signed guidance under `max` pooling: a neuron's weights to the label shape its kernel.

use areanet_graph::{Bank, LayerId};
use areanet_kernels::margin::leads_by;
use areanet_kernels::{AreaCodes, vectors};

use crate::heads::best;
use crate::network::Network;
use crate::rules::{LearningArea, keep_valid};
use crate::state::State;

/// What one frame teaches a layer.
#[derive(Clone, Copy)]
pub(super) struct Signed {
    class: usize,
    rival: usize,
    rate: f32,
}

impl Signed {
    /// There is some in a frame of the layer's signed guidance whose class led by no more than 1.
    #[inline]
    pub fn due(
        network: &Network,
        state: &State,
        layer: LayerId,
        (number, label): (u64, Option<u32>),
    ) -> Option<Self> {
        let plan = &network.plan.layers[layer];
        if !plan.signing.contains(&number) || plan.descends() {
            return None;
        }
        let (scores, class) = (state.label_scores(network.plan.label), label? as usize);
        if leads_by(scores, class, 1.0) || !network.is_fitted(layer) {
            return None;
        }
        let rival = best(scores, (0..scores.len()).filter(|&other| other != class))?;
        Some(Self { class, rival, rate: plan.signed_rate(number) })
    }

    /// Each active neuron that has a kernel takes `w += rate · (its weight to the class − that to the rival) · pattern`,
    /// and is scaled to unit length. `label` holds those weights.
    pub fn guide(self, area: &mut LearningArea, activations: AreaCodes, label: &Bank) {
        let (isa, first) = (area.isa, area.index * activations.len());
        let (own, rival) = (label.kernel(self.class), label.kernel(self.rival));
        for neuron in (0..activations.len()).filter(|&neuron| activations.get(neuron) > 0.0) {
            let [own, rival] =
                [own, rival].map(|it| it.place(first + neuron).map_or(0.0, |at| it.weights[at]));
            let step = self.rate * (own - rival);
            area.update(
                neuron,
                #[inline(always)]
                |weights, pattern, _| {
                    if !weights.iter().any(|&weight| weight > 0.0) {
                        return;
                    }
                    weights.iter_mut().zip(pattern).for_each(|(weight, it)| *weight += step * it);
                    keep_valid(weights);
                    let scale = 1.0 / vectors::dot(isa, weights, weights).sqrt().max(1e-6);
                    weights.iter_mut().for_each(|weight| *weight *= scale);
                },
            );
        }
    }
}
