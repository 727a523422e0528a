//! Each projection's connections, order and weights.

use areanet_graph::{Graph, Lateral, Pairs, ProjectionId};
use serde::{Deserialize, Serialize};

use crate::network::{Linking, Network};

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

/// What the last measurement found.
#[derive(Default)]
pub(crate) struct ProjectionMonitor {
    histograms: Vec<Vec<u64>>,
    frames: Option<u64>,
}

impl ProjectionMonitor {
    /// Measures each projection, and starts its counts anew.
    pub fn measure(&mut self, network: &mut Network) -> Vec<ProjectionProfile> {
        let since = self.frames.replace(network.frames);
        self.histograms.resize(network.links.len(), Vec::new());
        let projections = network.graph.projection_ids().map(|id| {
            let (plan, graph) = (&network.plan, &network.graph);
            if plan.may_have_changed(plan.links[id].destination, since, network.frames) {
                self.histograms[id] = histogram(graph, id);
            }
            let lists =
                if plan.config.pruning.sorts() { list_pairs(network, id) } else { Vec::new() };
            let share = |all: bool| {
                let lists = lists.iter().filter(|list| all || list.0);
                lists.map(|list| list.1).sum::<Pairs>().ordered_share()
            };
            ProjectionProfile {
                name: plan.links[id].name.clone(),
                live: graph.banks(id).map(|bank| bank.live() as u64).sum(),
                sorted: share(true),
                sorted_established: share(false),
                bytes: network.projection_bytes(id) as u64,
                histogram: self.histograms[id].clone(),
                cut: std::mem::take(&mut network.links[id].cut),
                regrown: std::mem::take(&mut network.links[id].regrown),
            }
        });
        let mut profiles: Vec<_> = projections.collect();
        for (layer, lateral) in network.graph.laterals() {
            let name = format!("{}-lateral", network.plan.layers[layer].name);
            profiles.push(measure_lateral(name, lateral, &mut network.layers[layer].linking));
        }
        profiles
    }
}

/// Lateral links count as one more projection, and each new one as regrown.
fn measure_lateral(name: String, lateral: &Lateral, linking: &mut Linking) -> ProjectionProfile {
    let (neurons, mut histogram) = (0..lateral.neurons(), vec![0; HISTOGRAM_BINS]);
    let strongest = |neuron| lateral.partners(neuron).map(|it| it.1).fold(0.0, f32::max);
    for neuron in neurons.clone() {
        let scale = HISTOGRAM_BINS as f32 / strongest(neuron);
        for (_, weight) in lateral.partners(neuron).filter(|it| it.0 > neuron) {
            histogram[((weight * scale) as usize).min(HISTOGRAM_BINS - 1)] += 1;
        }
    }
    ProjectionProfile {
        name,
        live: lateral.weights().len() as u64,
        cut: std::mem::take(&mut linking.cut),
        regrown: std::mem::take(&mut linking.grown),
        sorted: neurons.map(|neuron| lateral.pairs(neuron)).sum::<Pairs>().ordered_share(),
        sorted_established: None,
        bytes: lateral.bytes() as u64,
        histogram,
    }
}

/// For each list of a projection that gets sorted, whether its neuron is established, and its
/// pairs. The input has no winners, so its destination lists stay as they are.
fn list_pairs(network: &Network, id: ProjectionId) -> Vec<(bool, Pairs)> {
    let (graph, projection) = (&network.graph, &network.graph.projections[id]);
    let (counters, mut lists) = (&network.layers[projection.destination].counters, Vec::new());
    for (owner, bank) in graph.banks(id).enumerate() {
        let list = |neuron| (counters.is_established(owner, neuron), bank.source_pairs(neuron));
        lists.extend((0..bank.neurons()).map(list));
    }
    let (layer, counters) =
        (&graph.layers[projection.source], &network.layers[projection.source].counters);
    for index in (0..layer.grid.neurons()).filter(|_| !layer.areas.is_empty()) {
        let fed = projection.fields.slots_fed_by(index);
        let pairs = fed.map(|(area, slot)| graph.bank(id, area).destination_pairs(slot)).sum();
        let (area, neuron) = (index / layer.grid.size, index % layer.grid.size);
        lists.push((counters.is_established(layer.owner(area), neuron), pairs));
    }
    lists
}

fn histogram(graph: &Graph, id: ProjectionId) -> Vec<u64> {
    // Four tallies, as neighbouring weights mostly fall in one bin and would wait on each other.
    let mut tallies = [[0; HISTOGRAM_BINS]; 4];
    for bank in graph.banks(id) {
        for kernel in (0..bank.neurons()).map(|neuron| bank.kernel(neuron)) {
            let scale = HISTOGRAM_BINS as f32 / kernel.strongest().max(1e-20);
            for (place, weight) in kernel.weights.iter().enumerate() {
                tallies[place % 4][((weight * scale) as u8 as usize).min(HISTOGRAM_BINS - 1)] += 1;
            }
        }
    }
    (0..HISTOGRAM_BINS).map(|bin| tallies.iter().map(|tally| tally[bin]).sum()).collect()
}
