//! Small areas that share a vector, so that a whole layer of them is driven, competes and learns in one call each.
//!
//! A *pack* is the areas of one vector. Each area first gathers its sources into a *patch*.

#[macro_use]
mod lanes;
mod compete;
mod learn;

use std::ops::Range;

use areanet_graph::{Bank, Field, Fields, Grid};
use bytemuck::{cast, cast_slice, cast_slice_mut};
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, u32x16};

use self::lanes::spread;
pub use self::learn::{PackCounters, PackLesson};
use crate::codes::Precision;
use crate::floats::{Line, lines};
use crate::matching::{Match, Matching};
use crate::simd::{Isa, LANES, dot_words, vectors_mut, word_sums};
use crate::tile::encode;
use crate::view::View;

const UNIT: f32 = Precision::Byte.unit();

/// The cache of a projection in bytes with no moves, into a layer that [fits](Packs::fit).
#[derive(Clone, Debug, PartialEq)]
pub struct Packs {
    shape: Shape,
    /// By area and slot, where its source lies in the view. Empty where every area sees all of it.
    sources: Box<[u32]>,
    /// By pack: a line for each row, and then one of its kernels' scales and one of their means.
    lines: Box<[Line]>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Shape {
    size: usize,
    slots: usize,
    /// The words of a kernel, in whole vectors of bytes.
    rows: usize,
    matching: Matching,
}

/// Neighbouring packs, which one thread writes.
pub struct PackRun<'a> {
    shape: Shape,
    lines: &'a mut [Line],
}

impl Packs {
    /// Whether a layer fills whole vectors, and its kernels are small enough for exact sums.
    pub fn fit(layer: Grid, slots: usize) -> bool {
        matches!(layer.size, 4 | 8 | 16) && layer.neurons().is_multiple_of(LANES) && slots <= 1024
    }

    /// The floats of room that an area's patch takes: its words, and then its `Σ a²`.
    pub fn patch_room(slots: usize) -> usize {
        slots.next_multiple_of(LANES) / 4 + 1
    }

    /// The cache of these `banks`, one for each area.
    pub fn new<'a>(
        isa: Isa,
        fields: &Fields,
        banks: impl Iterator<Item = &'a Bank>,
        (size, matching): (usize, Matching),
    ) -> Self {
        let (slots, channels) = (fields.slots(), fields.source().size);
        let shape = Shape { size, slots, rows: Self::patch_room(slots) - 1, matching };
        let sources = |area| {
            let cells =
                fields.cells(area).iter().map(move |&cell| fields.origin(area) + cell as usize);
            cells.flat_map(|cell| (cell * channels..(cell + 1) * channels).map(|it| it as u32))
        };
        let gathering = if fields.field() == Field::All { 0 } else { fields.areas() };
        let lines = lines(fields.areas() * size / LANES * (shape.rows + 2));
        let mut packs = Self { shape, sources: (0..gathering).flat_map(sources).collect(), lines };
        banks.enumerate().for_each(|(area, bank)| packs.refresh(isa, bank, area, 0..size));
        packs
    }

    /// Rewrites these `neurons` of an area after their weights changed.
    pub fn refresh(&mut self, isa: Isa, bank: &Bank, area: usize, neurons: Range<usize>) {
        let (shape, first, mut codes) = (self.shape, area * self.shape.size, Vec::new());
        let pack = &mut self.lines[first / LANES * (shape.rows + 2)..][..shape.rows + 2];
        dispatch!(isa, simd => {
            for neuron in neurons {
                let (kernel, lane) = (bank.kernel(neuron), (first + neuron) % LANES);
                encode(simd, kernel, Precision::Byte, &mut codes);
                pack.iter_mut().for_each(|line| line.0[lane] = 0);
                kernel.for_each_slot(|place, slot| {
                    cast_slice_mut(&mut pack[slot / 4].0)[4 * lane + slot % 4] = codes[place] as u8;
                });
            }
            shape.measure(simd, pack);
        });
    }

    /// Writes the `patches` and the `up` of neighbouring areas, from `first` on.
    pub fn drive(&self, isa: Isa, view: &View, first: usize, patches: &mut [f32], up: &mut [f32]) {
        let (shape @ Shape { slots, rows, .. }, source) = (self.shape, view.codes.bytes());
        for (area, patch) in
            (first..).zip(patches.chunks_exact_mut(rows + 1).take(up.len() / shape.size))
        {
            let patch: &mut [u8] = &mut cast_slice_mut(patch)[..slots];
            match self.sources.get(area * slots..(area + 1) * slots) {
                Some(sources) => gather(source, sources, patch),
                None => patch.copy_from_slice(&source[..slots]),
            }
        }
        let packs = self.lines[first * shape.size / LANES * (rows + 2)..].chunks_exact(rows + 2);
        dispatch_size!(isa, shape.size, simd, SIZE => {
            let patches = patches.chunks_exact_mut(LANES / SIZE * (rows + 1));
            for ((pack, patches), up) in packs.zip(patches).zip(vectors_mut(up)) {
                shape.drive::<_, SIZE>(simd, pack, patches).store_array(up);
            }
        });
    }

    /// Divides it into runs of so many `areas`, which must be whole packs.
    pub fn runs(&mut self, areas: usize) -> impl Iterator<Item = PackRun<'_>> {
        let shape = self.shape;
        let runs = self.lines.chunks_mut(areas * shape.size / LANES * (shape.rows + 2));
        runs.map(move |lines| PackRun { shape, lines })
    }

    /// The memory it holds.
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(&*self.sources) + size_of_val(&*self.lines)
    }
}

#[inline(always)]
fn gather(source: &[u8], places: &[u32], patch: &mut [u8]) {
    let ((words, rest), (fours, others)) = (patch.as_chunks_mut::<4>(), places.as_chunks());
    words.iter_mut().zip(fours).for_each(|(word, four)| *word = four.map(|it| source[it as usize]));
    rest.iter_mut().zip(others).for_each(|(code, &place)| *code = source[place as usize]);
}

impl Shape {
    /// The `up` of a pack. It also leaves each patch's `Σ a²` after it.
    #[inline(always)]
    fn drive<S: Simd, const SIZE: usize>(
        self,
        simd: S,
        pack: &[Line],
        patches: &mut [f32],
    ) -> f32x16<S> {
        let (rows, [scales, means]) = pack.split_last_chunk().expect("a pack ends in these");
        let mut words = [&[][..]; 4];
        for (area, words) in words.iter_mut().enumerate().take(LANES / SIZE) {
            *words = &cast_slice::<_, u32>(patches)[area * (rows.len() + 1)..][..rows.len()];
        }
        let (mut products, mut sums) = (u32x16::splat(simd, 0), Sums::new(simd));
        for (row, line) in rows.iter().enumerate() {
            let words = spread::<S, SIZE>(
                simd,
                #[inline(always)]
                |area| words[area][row],
            );
            products = dot_words::<S, true>(products, words, line.load(simd));
            sums.add(words);
        }
        let [totals, energies] = sums.floats();
        let (totals, energies) = (totals * UNIT, (energies * (UNIT * UNIT)).to_array());
        for area in 0..LANES / SIZE {
            patches[area * (rows.len() + 1) + rows.len()] = energies[area * SIZE];
        }
        let mut gains = [0.0; LANES];
        self.matching.activation_scales(
            &*totals,
            &energies,
            self.slots as i32 as f32,
            1.0,
            &mut gains,
        );
        let [scales, means]: [f32x16<S>; 2] =
            [scales.load(simd).bitcast(), means.load(simd).bitcast()];
        let fits =
            (word_sums::<S, true>(products) - means * totals) * f32x16::load_array(simd, gains);
        // Adding zero clears a −0, as in `Pooler::end`.
        fits.max(0.0) * (scales * UNIT) + 0.0
    }

    /// Works out a pack's scales and means from its rows.
    #[inline(always)]
    fn measure<S: Simd>(self, simd: S, pack: &mut [Line]) {
        let (rows, [scales, means]) = pack.split_last_chunk_mut().expect("a pack ends in these");
        let mut sums = Sums::new(simd);
        for line in &*rows {
            sums.add(line.load(simd));
        }
        let ([sums, squares], mut own) = (sums.floats(), [0.0; LANES]);
        // The form is settled first, so that each loop vectorises.
        if self.matching.form == Match::Centred {
            let matching = Matching { form: Match::Centred, ..self.matching };
            for (lane, scale) in own.iter_mut().enumerate() {
                *scale = matching.weight_scale(sums[lane], squares[lane], self.slots);
            }
            *means = cast((sums / self.slots as i32 as f32 / UNIT).to_array());
        } else {
            let matching = Matching { form: Match::Cosine, ..self.matching };
            for (lane, scale) in own.iter_mut().enumerate() {
                *scale = matching.weight_scale(sums[lane], squares[lane], self.slots);
            }
        }
        *scales = cast(own);
    }
}

/// By lane, the sum of some codes and that of their squares.
struct Sums<S: Simd>([u32x16<S>; 2]);

impl<S: Simd> Sums<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        Self([u32x16::splat(simd, 0); 2])
    }

    #[inline(always)]
    fn add(&mut self, words: u32x16<S>) {
        let ones = u32x16::splat(words.simd, 0x0101_0101);
        self.0 = [
            dot_words::<S, true>(self.0[0], words, ones),
            dot_words::<S, true>(self.0[1], words, words),
        ];
    }

    #[inline(always)]
    fn floats(&self) -> [f32x16<S>; 2] {
        [word_sums::<S, true>(self.0[0]), word_sums::<S, true>(self.0[1])]
    }
}
