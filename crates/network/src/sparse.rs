//! What a link holds in place of tiles and a view, where each neuron has its own few sources.

use areanet_graph::{Graph, ProjectionId};
use areanet_kernels::{ActiveSources, Bands, Destinations, Isa, memory};
use areanet_scheduler::Workers;

/// What a sparse link holds while a frame settles.
#[derive(Clone, Debug)]
pub(crate) struct Walk {
    pub source: ActiveSources,
    /// By destination, `Σ a·w` in codes.
    pub sums: Vec<u32>,
    /// Whether the source has changed since they were taken.
    pub is_due: bool,
}

impl Walk {
    pub fn new(sources: usize, neurons: usize) -> Self {
        Self {
            source: ActiveSources::new(sources),
            sums: memory::huge_zeros(neurons),
            is_due: true,
        }
    }

    /// Takes the sums if they are due, with the bands dealt out `share` to a thread.
    pub fn run(&mut self, lists: &Destinations, share: usize, workers: &Workers) {
        if std::mem::take(&mut self.is_due) {
            let shares = self.sums.chunks_mut(share * lists.band_size()).enumerate();
            workers.each(shares, |(number, sums)| lists.walk(number * share, &self.source, sums));
        }
    }
}

/// [`refresh`] on this thread alone.
pub(crate) fn refresh_alone(
    isa: Isa,
    lists: &mut Destinations,
    projection: (&Graph, ProjectionId),
    neurons: impl Iterator<Item = usize>,
) {
    let (neurons, all) = (Vec::from_iter(neurons.map(|it| it as u32)), lists.bands());
    refresh(isa, lists, projection, &neurons, (all, &Workers::default()));
}

/// Brings the lists of a projection up to date with the weights of `neurons`, which ascend.
pub(crate) fn refresh(
    isa: Isa,
    lists: &mut Destinations,
    (graph, id): (&Graph, ProjectionId),
    neurons: &[u32],
    (share, workers): (usize, &Workers),
) {
    let size = graph.layers[graph.projections[id].destination].grid.size;
    let kernel = |neuron: usize| graph.bank(id, neuron / size).kernel(neuron % size);
    workers.each(lists.shares(share), |mut bands| {
        let (own, mut codes) = (bands.neurons(), Vec::new());
        let rank = |bound| neurons.partition_point(|&it| (it as usize) < bound);
        let own = &neurons[rank(own.start)..rank(own.end)];
        let fetch = |bands: &Bands, at: usize| {
            bands.prefetch(own[at] as usize);
            memory::prefetch(kernel(own[at] as usize).weights);
        };
        memory::visit(&mut bands, (own.len(), true), fetch, |bands, at| {
            bands.refresh(isa, own[at] as usize, kernel(own[at] as usize), &mut codes);
        });
    });
}
