//! When the retina and the normalisers learn the statistics of what they see.

use areanet_rules::{Normaliser, Retina};

use crate::network::Network;
use crate::plan::Plan;
use crate::state::State;

/// A normaliser learns from at least this many frames, however soon its layer is fixed.
const LEAST_FRAMES: u64 = 256;

/// The retina that a plan asks for, before it has seen anything.
pub(crate) fn retina(plan: &Plan) -> Option<Retina> {
    plan.retina.map(|retina| Retina::new(plan.frame, retina.size as usize, retina.floor))
}

/// The same for each projection's normaliser.
pub(crate) fn normalisers(plan: &Plan) -> Vec<Option<Normaliser>> {
    let inputs = plan.layers.iter().flat_map(|layer| &layer.inputs);
    inputs
        .map(|input| {
            let source = plan.layers[input.source].grid;
            Normaliser::new(input.normalise, input.floor, source, plan.is_uniform(input.source))
        })
        .collect()
}

impl Network {
    fn retina_adapts(&self) -> bool {
        let retina = self.retina.as_ref().zip(self.plan.retina);
        retina.is_some_and(|(retina, config)| retina.frames < config.learn_frames)
    }

    /// The frames from `frame` on before a projection's normaliser learns, if it ever does again.
    fn frames_to_normalising(&self, projection: usize, frame: u64) -> Option<u64> {
        let seen = self.normalisers[projection].as_ref()?.frames;
        let learning = &self.plan.layers[self.graph.projections[projection].destination].learning;
        (frame < learning.end || seen < LEAST_FRAMES).then(|| learning.start.saturating_sub(frame))
    }

    /// The same for the retina and all normalisers.
    pub fn frames_to_adapting(&self, frame: u64) -> Option<u64> {
        let links = 0..self.normalisers.len();
        let normalisers = links.filter_map(|link| self.frames_to_normalising(link, frame));
        normalisers.chain(self.retina_adapts().then_some(0)).min()
    }

    /// Whether a layer waits for a normaliser's first fit. Until then it would learn flat kernels.
    pub fn is_blind(&self, layer: usize) -> bool {
        let incoming = self.graph.layers[layer].incoming.iter();
        incoming.filter_map(|&link| self.normalisers[link].as_ref()).any(|it| !it.is_fitted())
    }

    /// Lets each of them learn from the settled frame, if it still does.
    pub fn adapt(&mut self, state: &mut State, frame: u64) {
        for link in 0..self.normalisers.len() {
            if self.frames_to_normalising(link, frame) == Some(0) {
                self.look(&mut state.shared, self.graph.projections[link].destination);
                let pair =
                    self.normalisers[link].as_mut().zip(state.shared.normalised[link].as_ref());
                pair.into_iter()
                    .for_each(|(normaliser, source)| normaliser.learn(self.isa, source));
            }
        }
        if self.retina_adapts()
            && let Some((retina, seen)) = self.retina.as_mut().zip(state.shared.seen.as_ref())
        {
            retina.learn(self.isa, seen);
        }
    }
}
