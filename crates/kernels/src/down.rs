//! Drive from above: `down = match(a neuron's weights to its destinations, their activations)`.

use areanet_graph::{Bank, Fields};
use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use crate::codes::AreaCodes;
use crate::matching::{Match, Matching};
use crate::simd::{Isa, LANES, load, load_vector, store, vectors};

/// The slot of a move that misses the source area.
const NOWHERE: u32 = u32::MAX;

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
    /// For each neuron of the area in hand whose best move lies on the source area: its activation,
    /// its index, and its first slot there.
    landings: Vec<(f32, u32, u32)>,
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
        activations: AreaCodes,
        source_area: usize,
    ) {
        self.area_size = bank.neurons();
        self.landings.resize(bank.neurons(), (0.0, 0, 0));
        // The neurons share few moves, so each is looked up once, unless there are very many.
        let (mut looked_up, mut count) = ([(u32::MAX, NOWHERE); LANES], 0);
        for (neuron, &shift) in best_moves[..bank.neurons()].iter().enumerate() {
            let (activation, shift) = (activations.get(neuron), shift as u32);
            self.energy += activation * activation;
            let known = &mut looked_up[shift as usize % LANES];
            if known.0 != shift {
                let slots = fields.slots_on(area, shift as usize, source_area);
                *known = (shift, slots.map_or(NOWHERE, |slots| slots.start as u32));
            }
            // Whether a neuron lands cannot be predicted, so the list grows with no branch.
            self.landings[count] = (activation, neuron as u32, known.1);
            count += usize::from(known.1 != NOWHERE);
        }
        self.landings.truncate(count);
        dispatch!(isa, simd => match matching.form {
            Match::Sum | Match::Distance => self.add_landings::<_, false>(simd, bank),
            Match::Cosine | Match::Centred => self.add_landings::<_, true>(simd, bank),
        });
    }

    /// Sums the weights, or their `SQUARES`, beside the products.
    #[inline(always)]
    fn add_landings<S: Simd, const SQUARES: bool>(&mut self, simd: S, bank: &Bank) {
        let (size, mut done) = (self.products.len(), 0);
        macro_rules! for_each_width {
            ($($width:literal)*) => {$(
                while bank.is_full() && size - done >= $width * LANES {
                    self.add_vectors::<S, SQUARES, $width>(simd, bank, done);
                    done += $width * LANES;
                }
            )*};
        }
        for_each_width!(4 1);
        for &(activation, neuron, first) in self.landings.iter().filter(|_| done < size) {
            let (kernel, first) = (bank.kernel(neuron as usize), first as usize);
            for place in kernel.places(first + done..first + size) {
                let (source, weight) = (kernel.slot(place) - first, kernel.weights[place]);
                self.products[source] += activation * weight;
                self.weights[source] += if SQUARES { weight * weight } else { weight };
            }
        }
    }

    /// The same for `WIDTH` vectors of sources in a bank with no holes, with the sums in registers.
    #[inline(always)]
    fn add_vectors<S: Simd, const SQUARES: bool, const WIDTH: usize>(
        &mut self,
        simd: S,
        bank: &Bank,
        start: usize,
    ) {
        let mut sums = [[f32x16::splat(simd, 0.0); 2]; WIDTH];
        for (sums, start) in sums.iter_mut().zip((start..).step_by(LANES)) {
            *sums = [load(simd, &self.products, start), load(simd, &self.weights, start)];
        }
        let (all, slots) = (&bank.parts().weights[start..], bank.slots());
        for &(activation, neuron, first) in &self.landings {
            let weights =
                vectors(&all[neuron as usize * slots + first as usize..][..WIDTH * LANES]);
            for ([product, sum], weights) in sums.iter_mut().zip(weights) {
                let weights = load_vector(simd, weights);
                *product += weights * activation;
                *sum += if SQUARES { weights * weights } else { weights };
            }
        }
        for ([product, sum], start) in sums.into_iter().zip((start..).step_by(LANES)) {
            store(product, &mut self.products, start);
            store(sum, &mut self.weights, start);
        }
    }

    /// Adds `share · down` to each neuron's entry in `down`.
    pub fn finish(&self, isa: Isa, matching: Matching, share: f32, down: &mut [f32]) {
        let matching = matching.downward();
        let scale = share * matching.activation_scale(0.0, self.energy, 1.0, self.area_size as f32);
        // The form is settled first, so that each loop vectorises.
        dispatch!(isa, _simd => match matching.form {
            Match::Sum => self.add_scaled(Matching { form: Match::Sum, ..matching }, scale, down),
            _ => self.add_scaled(Matching { form: Match::Cosine, ..matching }, scale, down),
        });
    }

    #[inline(always)]
    fn add_scaled(&self, matching: Matching, scale: f32, down: &mut [f32]) {
        for ((down, product), &sum) in down.iter_mut().zip(&self.products).zip(&self.weights) {
            *down += product * matching.weight_scale(sum, sum, 1) * scale;
        }
    }
}
