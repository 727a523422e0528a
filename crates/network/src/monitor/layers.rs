//! Each hidden layer's health, and each head's accuracy.

use areanet_graph::LayerId;
use areanet_kernels::highest_cosines;
use serde::{Deserialize, Serialize};

use super::counts::Counts;
use crate::network::Network;
use crate::plan::{Plan, Role};

/// Likeness is sampled: in so many areas, so many kernels are each set against others that have
/// at most so many weights together.
const LIKENESS_AREAS: usize = 4;
const LIKENESS_KERNELS: usize = 16;
const LIKENESS_WEIGHTS: usize = 1 << 18;

/// One hidden layer, since it was last measured. A figure is missing where nothing was counted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LayerProfile {
    /// Such as `layer0`.
    pub name: String,
    /// The share of its neurons that won a frame.
    pub in_use: f64,
    /// The share of its kernels that won none. A tied kernel lives if it won in any area.
    pub dead: Option<f64>,
    /// `exp(entropy)` of an area's wins over the most that it could be, so 1 where all win alike.
    pub evenness: Option<f64>,
    /// The share of its neurons with an activation above zero.
    pub active: Option<f64>,
    /// The mean cosine between a kernel and the nearest other one in its area.
    pub likeness: Option<f64>,
    /// The accuracy of a head that reads this layer alone, each frame predicted before it is learned.
    pub accuracy: Option<f64>,
}

/// One of the config's `heads`, since it was last measured.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HeadProfile {
    /// Such as `head0`.
    pub name: String,
    /// Its accuracy, each frame predicted before it is learned.
    pub accuracy: Option<f64>,
}

/// What the last measurement found.
pub(crate) struct LayerMonitor {
    /// By hidden layer, each neuron's free wins.
    pub wins: Vec<Vec<u64>>,
    likeness: Vec<Option<f64>>,
    frames: Option<u64>,
}

impl LayerMonitor {
    pub fn new(plan: &Plan) -> Self {
        let wins: Vec<_> =
            plan.hidden().map(|it| vec![0; plan.layers[it].grid.neurons()]).collect();
        Self { likeness: vec![None; wins.len()], wins, frames: None }
    }

    /// Measures each hidden layer, and starts its counts anew.
    pub fn measure(&mut self, network: &Network, counts: &mut Counts) -> Vec<LayerProfile> {
        let (plan, since) = (&network.plan, self.frames.replace(network.frames));
        let accuracy = counts.right(Role::Label).take();
        let label_links = plan.links.iter().filter(|link| Some(link.destination) == plan.label);
        let layers =
            plan.hidden().zip(&mut counts.layers).enumerate().map(|(index, (id, counts))| {
                let layer = &plan.layers[id];
                let (mut by_kernel, mut in_use) = (vec![0; layer.owners() * layer.grid.size], 0);
                let neurons = counts.wins.iter().zip(&mut self.wins[index]);
                for ((&wins, measured), kernel) in neurons.zip((0..by_kernel.len()).cycle()) {
                    let fresh = wins - std::mem::replace(measured, wins);
                    by_kernel[kernel] += fresh;
                    in_use += usize::from(fresh > 0);
                }
                if plan.may_have_changed(id, since, network.frames) {
                    self.likeness[index] = likeness(network, id);
                }
                let is_read_alone = label_links.clone().all(|link| link.source == id);
                LayerProfile {
                    name: layer.name.clone(),
                    in_use: in_use as f64 / layer.grid.neurons() as f64,
                    dead: mean(by_kernel.iter().map(|&wins| f64::from(wins == 0))),
                    evenness: mean(by_kernel.chunks(layer.grid.size).filter_map(evenness)),
                    active: counts.active.take(),
                    likeness: self.likeness[index],
                    accuracy: if is_read_alone { accuracy } else { counts.probe.take() },
                }
            });
        layers.collect()
    }
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0), |(sum, count), value| (sum + value, count + 1));
    (count > 0).then(|| sum / f64::from(count))
}

/// `exp(entropy)` is how many neurons would give that entropy by winning alike. It can reach
/// neither more than there are, nor more than there were wins.
fn evenness(wins: &[u64]) -> Option<f64> {
    let total = wins.iter().sum::<u64>() as f64;
    let terms = wins.iter().filter(|&&wins| wins > 1).map(|&wins| wins as f64 * (wins as f64).ln());
    let most = total.min(wins.len() as f64);
    (total > 0.0).then(|| (total * (-terms.sum::<f64>() / total).exp() / most).min(1.0))
}

fn likeness(network: &Network, id: LayerId) -> Option<f64> {
    let (layer, form) = (&network.graph.layers[id], network.plan.layers[id].matching.form);
    // Kernels on different sources cannot be compared.
    if layer.incoming.iter().any(|&link| network.links[link].lists.is_some()) {
        return None;
    }
    let in_area = |(banks, wins): (&areanet_graph::Area, &[u32])| {
        let slots: usize = banks.iter().map(|bank| bank.slots()).sum();
        let learned = (0..wins.len()).filter(|&neuron| wins[neuron] > 0);
        let mut kernels = Vec::new();
        for neuron in learned.take((LIKENESS_WEIGHTS / slots).max(2)) {
            for bank in banks {
                let (start, kernel) = (kernels.len(), bank.kernel(neuron));
                kernels.resize(start + bank.slots(), 0.0);
                kernel.for_each_slot(|place, slot| kernels[start + slot] = kernel.weights[place]);
            }
        }
        highest_cosines(network.isa, &mut kernels, slots, form, LIKENESS_KERNELS)
    };
    // The areas in the middle of each stretch, as those in a corner see little.
    let step = layer.areas.len().div_ceil(LIKENESS_AREAS);
    let areas = layer.areas.iter().zip(network.layers[id].counters.wins.chunks(layer.grid.size));
    mean(areas.skip(step / 2).step_by(step).flat_map(in_area).map(f64::from))
}
