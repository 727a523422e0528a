//! Each hidden layer's health, and what to change when its activity vanishes or concentrates.

use areanet_graph::{Area, Layer};
use areanet_rules::{Isa, Match, highest_cosines};
use serde::{Deserialize, Serialize};

use crate::config::{Normalise, Precision};
use crate::engine::Engine;
use crate::plan::LayerPlan;
use crate::solo::Judge;
use crate::tally::Counts;

/// Likeness is sampled: in so many areas, so many kernels are each set against others that have
/// at most so many weights together.
const LIKENESS_AREAS: usize = 4;
const LIKENESS_KERNELS: usize = 16;
const LIKENESS_WEIGHTS: usize = 1 << 18;

/// Activity has vanished if an area has fewer active neurons than this, on average.
const VANISHED: f64 = 0.05;
/// It has concentrated below this evenness, or where kernels are more alike than this.
const CONCENTRATED: f64 = 0.2;
const ALIKE: f64 = 0.999;
/// Unless the layer is this accurate all the same, as on data with few distinct items.
const ACCURATE: f64 = 0.9;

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
    /// The accuracy of a label that reads this layer alone, each frame predicted before it is learned.
    pub accuracy: Option<f64>,
}

impl Engine {
    /// Measures each hidden layer, and starts its counts anew.
    pub fn measure_layers(&mut self) -> Vec<LayerProfile> {
        let (network, since) = (&self.network, self.tally.measured_at[0].replace(self.frames));
        let Counts { wins, active, right } = &mut self.tally.counts;
        let accuracy = right.take();
        let layers = self.tally.layers.iter_mut().zip(1..).map(|(tally, number)| {
            let (layer, plan) = (&network.graph.layers[number], &network.plan.layers[number]);
            let (mut by_kernel, mut in_use) = (vec![0; layer.areas.len() * layer.grid.size], 0);
            let neurons = wins[number - 1].iter().zip(&mut tally.measured);
            for ((&wins, measured), kernel) in neurons.zip((0..by_kernel.len()).cycle()) {
                let fresh = wins - std::mem::replace(measured, wins);
                by_kernel[kernel] += fresh;
                in_use += usize::from(fresh > 0);
            }
            if network.may_have_changed(number, since, self.frames) {
                tally.likeness = likeness(network.isa, layer, plan.matching.form);
            }
            LayerProfile {
                name: network.plan.name(number),
                in_use: in_use as f64 / layer.grid.neurons() as f64,
                dead: mean(by_kernel.iter().map(|&wins| f64::from(wins == 0))),
                evenness: mean(by_kernel.chunks(layer.grid.size).filter_map(evenness)),
                active: active[number - 1].take(),
                likeness: tally.likeness,
                accuracy: if matches!(tally.judge, Judge::Label) {
                    accuracy
                } else {
                    tally.right.take()
                },
            }
        });
        layers.collect()
    }

    /// What ails the lowest ailing layer of `profiles`, and the settings to change. The layers above
    /// it mostly suffer from it.
    pub fn diagnose(&self, profiles: &[LayerProfile]) -> Option<String> {
        let plan = &self.network.plan;
        profiles.iter().zip(plan.hidden_layers()).find_map(|(profile, number)| {
            let (layer, key) = (&plan.layers[number], format!("layers.{}", number - 1));
            let areas = &self.graph().layers[number].areas;
            let has_kernels =
                areas.iter().flat_map(|area| &area.counters.wins).any(|&wins| wins > 0);
            // Many kernels of few weights cannot help being alike.
            let has_room = areas[0].banks[0].slots() >= layer.grid.size;
            let (symptom, cure) = if profile.active? * (layer.grid.size as f64) < VANISHED {
                let symptom = "its activity has vanished".to_owned();
                (symptom, cure_for_silence(layer, &key, has_kernels, plan.precision, self.frames))
            } else if profile.accuracy.is_some_and(|accuracy| accuracy >= ACCURATE) {
                return None;
            } else if profile.evenness? < CONCENTRATED {
                let share = 100.0 * profile.evenness?;
                let symptom = format!("its wins have concentrated on {share:.0}% of its neurons");
                (symptom, cure_for_monopoly(layer, &key, self.frames))
            } else if profile.likeness? > ALIKE && has_room {
                (
                    "its kernels have concentrated on one pattern".into(),
                    cure_for_copies(layer, &key),
                )
            } else {
                return None;
            };
            Some(format!("{}: {symptom}; {cure}", profile.name))
        })
    }
}

fn cure_for_silence(
    layer: &LayerPlan,
    key: &str,
    has_kernels: bool,
    precision: Precision,
    frames: u64,
) -> String {
    match precision {
        _ if layer.grid.size == 1 => {
            format!("one neuron has nobody to beat, so raise {key}.area_size")
        }
        _ if !has_kernels && layer.learning.is_empty() => {
            format!("it never learns, so raise {key}.learn_frames or set {key}.random_kernels")
        }
        _ if !has_kernels && layer.learning.start >= frames => {
            format!("the stream ended before it began to learn, so lower {key}.learn_from")
        }
        _ if !has_kernels => format!(
            "it saw nothing to learn from, so raise {key}.learn_frames, or {key}.learn_from if its \
             source starts later"
        ),
        Precision::Byte => format!(
            "its scores are too weak or too level to pass on, so lower {key}.threshold or \
             {key}.epsilon, or {}",
            cure_for_copies(layer, key)
        ),
        Precision::Float => format!("its scores are level, so {}", cure_for_copies(layer, key)),
    }
}

fn cure_for_monopoly(layer: &LayerPlan, key: &str, frames: u64) -> String {
    if layer.settings.fairness.counter < 0.02 {
        format!("raise {key}.fairness.counter to 0.02")
    } else if layer.learning.end < frames {
        format!("raise {key}.learn_frames, or lower {key}.area_size")
    } else {
        format!("raise {key}.fairness.counter, or {}", cure_for_copies(layer, key))
    }
}

/// Kernels end up alike when what all inputs share outweighs what tells them apart.
fn cure_for_copies(layer: &LayerPlan, key: &str) -> String {
    match (layer.matching.form, layer.inputs[0].normalise) {
        (_, Normalise::Whiten) => format!("lower {key}.field.floor"),
        (Match::Centred, _) => format!("set {key}.field.normalise to `whiten`"),
        _ => format!("set {key}.match to `centred`"),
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

fn likeness(isa: Isa, layer: &Layer, form: Match) -> Option<f64> {
    let in_area = |area: &Area| {
        let slots: usize = area.banks.iter().map(|bank| bank.slots()).sum();
        let learned = (0..layer.grid.size).filter(|&neuron| area.counters.wins[neuron] > 0);
        let mut kernels = Vec::new();
        for neuron in learned.take((LIKENESS_WEIGHTS / slots).max(2)) {
            for bank in &area.banks {
                let (start, kernel) = (kernels.len(), bank.kernel(neuron));
                kernels.resize(start + bank.slots(), 0.0);
                kernel.for_each_slot(|place, slot| kernels[start + slot] = kernel.weights[place]);
            }
        }
        highest_cosines(isa, &mut kernels, slots, form, LIKENESS_KERNELS)
    };
    // The areas in the middle of each stretch, as those in a corner see little.
    let step = layer.areas.len().div_ceil(LIKENESS_AREAS);
    mean(layer.areas.iter().skip(step / 2).step_by(step).flat_map(in_area).map(f64::from))
}
