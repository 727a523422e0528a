//! Counts that need no order, so that each thread can keep its own.

use areanet_graph::LayerId;

use crate::plan::{Plan, Role};

/// How many of a number of things were so.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Share {
    pub some: u64,
    pub all: u64,
}

impl Share {
    pub fn add(&mut self, some: u64, all: u64) {
        self.some += some;
        self.all += all;
    }

    /// Gives the share, and starts anew.
    pub fn take(&mut self) -> Option<f64> {
        let Self { some, all } = std::mem::take(self);
        (all > 0).then(|| some as f64 / all as f64)
    }
}

/// The wins are of all frames, and each share is of those since it was last measured.
#[derive(Clone, Debug)]
pub(crate) struct Counts {
    /// By hidden layer.
    pub layers: Vec<LayerCounts>,
    /// The frames that the label got right, and then each of the config's heads.
    pub answers: Vec<Share>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct LayerCounts {
    /// Each neuron's free wins.
    pub wins: Vec<u64>,
    /// The neurons that were active.
    pub active: Share,
    /// The frames that its probe got right.
    pub probe: Share,
}

impl Counts {
    pub fn new(plan: &Plan) -> Self {
        let layer = |id: LayerId| LayerCounts {
            wins: vec![0; plan.layers[id].grid.neurons()],
            ..Default::default()
        };
        let answers = vec![Share::default(); 1 + plan.config.heads.len()];
        Self { layers: plan.hidden().map(layer).collect(), answers }
    }

    /// The frames that a head got right.
    pub fn right(&mut self, role: Role) -> &mut Share {
        match role {
            Role::Label => &mut self.answers[0],
            Role::Extra(index) => &mut self.answers[1 + index],
            Role::Probe(layer) => &mut self.layers[layer.index() - 1].probe,
        }
    }

    /// Adds what another thread has counted.
    pub fn add(&mut self, other: &Self) {
        for (layer, other) in self.layers.iter_mut().zip(&other.layers) {
            layer.wins.iter_mut().zip(&other.wins).for_each(|(wins, more)| *wins += more);
            layer.active.add(other.active.some, other.active.all);
            layer.probe.add(other.probe.some, other.probe.all);
        }
        self.answers.iter_mut().zip(&other.answers).for_each(|(own, it)| own.add(it.some, it.all));
    }
}
