//! Measures a network for its profile.

use areanet_graph::{Pairs, Projection};
use serde::{Deserialize, Serialize};

use crate::engine::Engine;
use crate::network::Network;
use crate::pruning::Changes;

const HISTOGRAM_BINS: usize = 20;

/// One projection, since it was last measured.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProjectionProfile {
    /// Its two ends, such as `input-layer0`.
    pub name: String,
    /// Connections now.
    pub live: u64,
    /// Connections cut.
    pub cut: u64,
    /// Connections regrown.
    pub regrown: u64,
    /// The share of neighbouring entries in order, in the lists that get sorted.
    pub sorted: Option<f64>,
    /// The same in the lists of established neurons.
    pub sorted_established: Option<f64>,
    /// Its memory, tiles included.
    pub bytes: u64,
    /// Live weights as a share of their neuron's strongest, in equal bins over 0..=1.
    pub histogram: Vec<u64>,
}

impl Engine {
    /// A layer's name: `input`, `layer0` and so on, or `label`.
    pub fn layer_name(&self, layer: usize) -> String {
        self.network.plan.name(layer)
    }

    /// A projection's name: its two ends, and a number if they are joined more than once.
    pub fn projection_name(&self, projection: usize) -> String {
        let links = &self.graph().projections;
        let ends = |link: &Projection| (link.source, link.destination);
        let (source, destination) = ends(&links[projection]);
        let name = format!("{}-{}", self.layer_name(source), self.layer_name(destination));
        match links[..projection].iter().filter(|link| ends(link) == (source, destination)).count()
        {
            0 => name,
            earlier => format!("{name}-{}", earlier + 1),
        }
    }

    /// The connections before pruning, and now. Tied kernels count once.
    pub fn connections(&self) -> (u64, u64) {
        self.network.connections()
    }

    /// The memory of the graph, its counters, its tiles and its whiteners.
    pub fn graph_bytes(&self) -> u64 {
        let caches = (0..self.graph().projections.len()).map(|link| self.network.cache_bytes(link));
        let whiteners = self.network.retina.iter().map(|retina| retina.whitener.bytes());
        (self.graph().bytes() + caches.chain(whiteners).sum::<usize>()) as u64
    }

    /// How often each neuron of each hidden layer has won a training frame with the label free.
    pub fn wins(&self) -> impl Iterator<Item = &[u64]> {
        self.tally.counts.wins.iter().map(Vec::as_slice)
    }

    /// Measures each projection, and starts its counts anew.
    pub fn measure_projections(&mut self) -> Vec<ProjectionProfile> {
        let since = self.tally.measured_at[1].replace(self.frames);
        (0..self.graph().projections.len())
            .map(|link| {
                let destination = self.graph().projections[link].destination;
                if self.network.may_have_changed(destination, since, self.frames) {
                    self.tally.histograms[link] = self.network.histogram(link);
                }
                let Changes { cut, regrown } = std::mem::take(&mut self.tally.changes[link]);
                let lists = if self.network.plan.sorts() {
                    self.network.list_pairs(link)
                } else {
                    Vec::new()
                };
                let share = |all: bool| {
                    lists
                        .iter()
                        .filter(|list| all || list.0)
                        .map(|list| list.1)
                        .sum::<Pairs>()
                        .ordered_share()
                };
                ProjectionProfile {
                    name: self.projection_name(link),
                    live: self.graph().banks(link).map(|bank| bank.live() as u64).sum(),
                    cut,
                    regrown,
                    sorted: share(true),
                    sorted_established: share(false),
                    bytes: (self.graph().projection_bytes(link) + self.network.cache_bytes(link))
                        as u64,
                    histogram: self.tally.histograms[link].clone(),
                }
            })
            .collect()
    }
}

impl Network {
    /// Whether a layer's incoming weights can have changed between two frames.
    pub fn may_have_changed(&self, layer: usize, since: Option<u64>, now: u64) -> bool {
        let learning = &self.plan.layers[layer].learning;
        let learned = |since| learning.start < now && since < learning.end;
        self.plan.pruning.enabled || since.is_none_or(learned)
    }

    /// For each list of a projection that gets sorted, whether its neuron is established, and its
    /// pairs. The input has no winners, so its destination lists stay as they are.
    fn list_pairs(&self, projection: usize) -> Vec<(bool, Pairs)> {
        let Projection { source, destination, port, .. } = self.graph.projections[projection];
        let mut lists = Vec::new();
        for area in &self.graph.layers[destination].areas {
            let bank = &area.banks[port];
            lists.extend(
                (0..bank.neurons()).map(|neuron| {
                    (area.counters.is_established(neuron), bank.source_pairs(neuron))
                }),
            );
        }
        let layer = &self.graph.layers[source];
        for index in (0..layer.grid.areas()).filter(|_| source > 0) {
            for neuron in 0..layer.grid.size {
                let fed = self.fed_slots(projection, index, neuron).into_iter();
                let pairs = fed
                    .map(|(area, slot)| self.graph.bank(projection, area).destination_pairs(slot));
                lists.push((
                    layer.areas[layer.owner(index)].counters.is_established(neuron),
                    pairs.sum(),
                ));
            }
        }
        lists
    }

    fn histogram(&self, projection: usize) -> Vec<u64> {
        // Four tallies, as neighbouring weights mostly fall in one bin and would wait on each other.
        let mut tallies = [[0; HISTOGRAM_BINS]; 4];
        for bank in self.graph.banks(projection) {
            for kernel in (0..bank.neurons()).map(|neuron| bank.kernel(neuron)) {
                let scale = HISTOGRAM_BINS as f32 / kernel.strongest().max(1e-20);
                for (place, weight) in kernel.weights.iter().enumerate() {
                    tallies[place % 4]
                        [((weight * scale) as u8 as usize).min(HISTOGRAM_BINS - 1)] += 1;
                }
            }
        }
        (0..HISTOGRAM_BINS).map(|bin| tallies.iter().map(|tally| tally[bin]).sum()).collect()
    }
}
