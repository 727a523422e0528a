//! Drive from above: `down = match(a neuron's weights to its destinations, their activations)`.

use areanet_graph::{Bank, Fields};

use crate::buffers::Codes;
use crate::matching::{Match, Matching};
use crate::simd::Isa;

/// The sums behind `down` for the neurons of one source area, over one projection.
#[derive(Clone, Debug, Default)]
pub struct Down {
    /// `Σ a·w`.
    products: Vec<f32>,
    /// `Σ w²`, or `Σ w` under the `sum` match.
    weights: Vec<f32>,
    /// `Σ a²` over every destination area that was added.
    energy: f32,
    area_size: usize,
}

impl Down {
    /// Starts on a source area of `size` neurons.
    pub fn begin(&mut self, size: usize) {
        for sums in [&mut self.products, &mut self.weights] {
            sums.clear();
            sums.resize(size, 0.0);
        }
        self.energy = 0.0;
    }

    /// Adds one destination area. Each of its neurons reaches down through its best move.
    #[allow(clippy::too_many_arguments)]
    pub fn add_area(
        &mut self,
        isa: Isa,
        matching: Matching,
        bank: &Bank,
        (fields, area): (&Fields, usize),
        best_moves: &[f32],
        activations: &Codes,
        source_area: usize,
    ) {
        self.area_size = bank.neurons();
        let mut looked_up = (f32::NAN, None);
        dispatch!(isa, _simd => for (neuron, &shift) in best_moves[..bank.neurons()].iter().enumerate() {
            let activation = activations.get(neuron);
            self.energy += activation * activation;
            if looked_up.0 != shift {
                looked_up = (shift, fields.slots_on(area, shift as usize, source_area));
            }
            let Some(slots) = looked_up.1.clone() else { continue };
            let kernel = bank.kernel(neuron);
            let places = kernel.places(slots.clone());
            let add = |product: &mut f32, sum: &mut f32, weight: f32| {
                *product += activation * weight;
                *sum += if matching.form == Match::Sum { weight } else { weight * weight };
            };
            if places.len() == slots.len() {
                let sums = self.products.iter_mut().zip(&mut self.weights);
                sums.zip(&kernel.weights[places]).for_each(|((product, sum), &weight)| add(product, sum, weight));
            } else {
                for place in places {
                    let source = kernel.slot(place) - slots.start;
                    add(&mut self.products[source], &mut self.weights[source], kernel.weights[place]);
                }
            }
        });
    }

    /// Adds `share · down` to each neuron's entry in `down`.
    pub fn finish(&self, isa: Isa, matching: Matching, share: f32, down: &mut [f32]) {
        let matching = matching.downward();
        let scale = share * matching.activation_scale(0.0, self.energy, 1.0, self.area_size as f32);
        dispatch!(isa, _simd => for ((down, product), &sum) in down.iter_mut().zip(&self.products).zip(&self.weights) {
            *down += product * matching.weight_scale(sum, sum, 1) * scale;
        });
    }
}
