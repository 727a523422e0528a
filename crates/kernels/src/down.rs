//! Drive from above: `down = match(a neuron's weights to its destinations, their activations)`.

use areanet_graph::{Bank, Fields};
use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use crate::codes::AreaCodes;
use crate::matching::{Match, Matching};
use crate::simd::{Isa, LANES, load_vector, vectors, vectors_mut};

/// A destination area, whose neurons each reach down through their best move.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    /// Its connections.
    pub bank: &'a Bank,
    /// Each neuron's best move, padded to whole vectors.
    pub best_moves: &'a [f32],
    /// Its activations.
    pub activations: AreaCodes<'a>,
}

/// The sums behind `down` for the neurons of one source area, over one projection.
#[derive(Clone, Debug, Default)]
pub struct Down {
    /// `Σ a·w`.
    products: Vec<f32>,
    /// `Σ w²`, or `Σ w` under the `sum` match.
    weights: Vec<f32>,
    landings: Vec<Landing>,
    /// The moves of the reader in hand that lie on the source area, each with its first slot there.
    moves: Vec<(f32, usize)>,
}

/// Among 64 neurons of a reader, those whose best move is one that lies on the source area.
#[derive(Clone, Copy, Debug)]
struct Landing {
    area: usize,
    /// The first of the 64, a bit for each that lands, and one for each of those that is active.
    start: usize,
    neurons: u64,
    active: u64,
    /// Their first slot on the source area.
    first: usize,
}

impl Down {
    /// Adds `share · down` to each neuron's entry in `down`. `reader` gives each area that sees the
    /// source area.
    #[inline]
    pub fn add<'a>(
        &mut self,
        isa: Isa,
        matching: Matching,
        (fields, source_area): (&Fields, usize),
        reader: impl Fn(usize) -> Reader<'a>,
        (share, down): (f32, &mut [f32]),
    ) {
        let (mut energy, mut area_size) = (0.0, 0);
        self.landings.clear();
        for area in fields.readers(source_area) {
            let reader = reader(area);
            energy += self.find_landings(isa, fields, [area, source_area], &reader);
            area_size = reader.bank.neurons();
        }
        // Most of the work is in the weights of neurons at rest, which only scale the products.
        if self.landings.iter().all(|landing| landing.active == 0) {
            return;
        }
        let (Self { products, weights, landings, .. }, matching) = (self, matching.downward());
        for sums in [&mut *products, &mut *weights] {
            sums.clear();
            sums.resize(fields.source().size, 0.0);
        }
        for landings in landings.chunk_by(|one, next| one.area == next.area) {
            add_landings(
                isa,
                &reader(landings[0].area),
                landings,
                matching.form,
                [products, weights],
            );
        }
        let scale = share * matching.activation_scale(0.0, energy, 1.0, area_size as f32);
        // The form is settled first, so that each loop vectorises.
        dispatch!(isa, _simd => match matching.form {
            Match::Sum => add_scaled(Matching { form: Match::Sum, ..matching }, scale, [products, weights], down),
            _ => add_scaled(Matching { form: Match::Cosine, ..matching }, scale, [products, weights], down),
        });
    }

    /// Lists the landings of one reader, and gives its `Σ a²`.
    fn find_landings(
        &mut self,
        isa: Isa,
        fields: &Fields,
        [area, source_area]: [usize; 2],
        reader: &Reader,
    ) -> f32 {
        let size = reader.bank.neurons();
        self.moves.clear();
        fields.for_each_landing(area, source_area, |shift, first| {
            self.moves.push((shift as i32 as f32, first))
        });
        dispatch!(isa, simd => {
            let mut squares = f32x16::splat(simd, 0.0);
            for (chunk, best_moves) in vectors(reader.best_moves).chunks(4).enumerate() {
                let (start, mut active) = (64 * chunk, 0);
                for part in 0..best_moves.len() {
                    let [codes] = reader.activations.load_codes(simd, start + part * LANES);
                    squares += codes * codes;
                    active |= codes.simd_gt(0.0).to_bitmask() << (part * LANES);
                }
                for &(shift, first) in &self.moves {
                    let mut neurons = 0;
                    for (part, moves) in best_moves.iter().enumerate() {
                        neurons |= load_vector(simd, moves).simd_eq(shift).to_bitmask() << (part * LANES);
                    }
                    neurons &= u64::MAX >> (start + 64).saturating_sub(size);
                    self.landings.push(Landing { area, start, neurons, active: neurons & active, first });
                }
            }
            squares.reduce_sum() * reader.activations.precision().unit().powi(2)
        })
    }
}

/// Adds the landings of one reader to the sums.
fn add_landings(
    isa: Isa,
    reader: &Reader,
    landings: &[Landing],
    form: Match,
    sums: [&mut Vec<f32>; 2],
) {
    let (bank, [products, weights]) = (reader.bank, sums);
    let (size, mut done) = (products.len(), 0);
    dispatch!(isa, simd => {
        macro_rules! for_each_width {
            ($($width:literal)*) => {$(
                while bank.is_full() && size - done >= $width * LANES {
                    let all = Landed::<_, $width> { simd, weights: &bank.parts().weights[done..], slots: bank.slots(), landings };
                    if form == Match::Sum {
                        all.add(&mut weights[done..], |it| it.neurons, #[inline(always)] |_, weights| weights);
                    } else {
                        all.add(&mut weights[done..], |it| it.neurons, #[inline(always)] |_, weights| weights * weights);
                    }
                    all.add(&mut products[done..], |it| it.active, #[inline(always)] |neuron, weights| weights * reader.activations.get(neuron));
                    done += $width * LANES;
                }
            )*};
        }
        for_each_width!(4 1);
    });
    for landing in landings.iter().take_while(|_| done < size) {
        for neuron in
            (0..64).filter(|bit| landing.neurons >> bit & 1 == 1).map(|bit| landing.start + bit)
        {
            let (kernel, activation) = (bank.kernel(neuron), reader.activations.get(neuron));
            for place in kernel.places(landing.first + done..landing.first + size) {
                let (source, weight) = (kernel.slot(place) - landing.first, kernel.weights[place]);
                products[source] += activation * weight;
                weights[source] += if form == Match::Sum { weight } else { weight * weight };
            }
        }
    }
}

/// `WIDTH` vectors of each landing neuron's weights, in a bank with no holes.
#[derive(Clone, Copy)]
struct Landed<'a, S, const WIDTH: usize> {
    simd: S,
    weights: &'a [f32],
    slots: usize,
    landings: &'a [Landing],
}

impl<S: Simd, const WIDTH: usize> Landed<'_, S, WIDTH> {
    /// Adds `term(neuron, weights)` for each of the `chosen` neurons, with the sums in registers.
    #[inline(always)]
    fn add(
        self,
        sums: &mut [f32],
        chosen: impl Fn(&Landing) -> u64,
        term: impl Fn(usize, f32x16<S>) -> f32x16<S>,
    ) {
        let stored = &mut vectors_mut(sums)[..WIDTH];
        let mut sums = [f32x16::splat(self.simd, 0.0); WIDTH];
        for landing in self.landings {
            let mut bits = chosen(landing);
            while bits != 0 {
                let neuron = landing.start + bits.trailing_zeros() as usize;
                let weights =
                    vectors(&self.weights[neuron * self.slots + landing.first..][..WIDTH * LANES]);
                for (sum, weights) in sums.iter_mut().zip(weights) {
                    *sum += term(neuron, load_vector(self.simd, weights));
                }
                bits &= bits - 1;
            }
        }
        for (sum, stored) in sums.into_iter().zip(stored) {
            (load_vector(self.simd, stored) + sum).store_array(stored);
        }
    }
}

#[inline(always)]
fn add_scaled(matching: Matching, scale: f32, [products, weights]: [&[f32]; 2], down: &mut [f32]) {
    for ((down, product), &sum) in down.iter_mut().zip(products).zip(weights) {
        *down += product * matching.weight_scale(sum, sum, 1) * scale;
    }
}
