//! The engine's measurements. Each starts its counts anew.

use super::Engine;
use crate::monitor::{Counts, HeadProfile, LayerProfile, ProjectionProfile};
use crate::plan::Role;

impl Engine {
    /// Measures each hidden layer.
    pub fn measure_layers(&mut self) -> Vec<LayerProfile> {
        self.gather_counts();
        self.layer_monitor.measure(&self.network, &mut self.states.latest_mut().counts)
    }

    /// Measures each of the config's `heads`.
    pub fn measure_heads(&mut self) -> Vec<HeadProfile> {
        self.gather_counts();
        let counts = &mut self.states.latest_mut().counts;
        let head = |index| HeadProfile {
            name: format!("head{index}"),
            accuracy: counts.right(Role::Extra(index)).take(),
        };
        (0..self.network.plan.config.heads.len()).map(head).collect()
    }

    /// Measures each projection.
    pub fn measure_projections(&mut self) -> Vec<ProjectionProfile> {
        self.projection_monitor.measure(&mut self.network)
    }

    /// How often each neuron of each hidden layer has won a training frame with the label free.
    pub fn wins(&self) -> impl Iterator<Item = Vec<u64>> + use<> {
        self.counts().layers.into_iter().map(|layer| layer.wins)
    }

    /// The memory of the graph, its counters, its caches and its whiteners.
    pub fn graph_bytes(&self) -> u64 {
        let network = &self.network;
        let links = network.graph.projection_ids().map(|id| network.projection_bytes(id));
        let counters = network.layers.iter().map(|layer| layer.counters.bytes());
        let retina = network.retina.iter().map(|retina| retina.whitener.bytes());
        let laterals = network.graph.laterals().map(|(_, lateral)| lateral.bytes());
        links.chain(counters).chain(retina).chain(laterals).sum::<usize>() as u64
    }

    /// Moves every thread's counts to the latest state.
    fn gather_counts(&mut self) {
        if self.states.all().len() > 1 {
            let (counts, plan) = (self.counts(), &self.network.plan);
            self.states.all_mut().iter_mut().for_each(|state| state.counts = Counts::new(plan));
            self.states.latest_mut().counts = counts;
        }
    }
}
