//! Tiles: an area's kernels in the layout that the fast path reads.

use areanet_graph::{Bank, Fields, Kernel};
use bytemuck::{cast_slice_mut, pod_read_unaligned};
use fearless_simd::prelude::*;

use crate::codes::{FULL_CODE, Precision};
use crate::floats::{Floats, Line, lines};
use crate::matching::{Match, Matching};
use crate::memory::prefetch;
use crate::simd::{Isa, LANES, dot, lanes_before, load, load_vector, narrow, total, vectors};

/// The largest kernel whose sum of byte products is sure to fit in 31 bits.
pub const MAX_BYTE_SLOTS: usize = 1 << 17;

/// The share of a tile's places that must be live. `benches/density.rs` finds tiles faster than
/// lists at every density, so a tile is dropped only when its holes would dwarf the graph itself.
const MIN_DENSITY: f64 = 1.0 / 32.0;

/// A cache of a [`Bank`]: its coded weights with 16 neurons to a vector, and each kernel's scale.
///
/// A *row* is one word of the source, so four neighbouring bytes or one float. Sources whose
/// connections are all cut have no row.
#[derive(Clone, Debug, PartialEq)]
pub struct Tile {
    pub(crate) precision: Precision,
    pub(crate) matching: Matching,
    /// Each row's number, and its distance in bytes from the kernel's first cell, ascending.
    pub(crate) rows: Box<[[u32; 2]]>,
    /// Each row's first slot and a mask of its bytes in use, if a row can be copied as one word.
    words: Box<[[u32; 2]]>,
    /// For each slot with a row, where its first neuron's code lies, counted in codes.
    places: Box<[u32]>,
    /// The neurons that have a column, ascending, if those with no connection left are gathered out.
    pub(crate) gathered: Option<Box<[u32]>>,
    /// For each 16 columns, a line for each row. Empty where the lists are walked.
    pub(crate) lines: Box<[Line]>,
    /// Each kernel's weight scale in `match`, in the units of its codes.
    pub(crate) scales: Floats,
    /// What each kernel's mean takes off `Σ a·w` for each unit of `Σ a`. Kept only for the centred match.
    pub(crate) means: Floats,
}

impl Tile {
    /// The cache of the bank that feeds `area`.
    pub fn new(
        isa: Isa,
        bank: &Bank,
        fields: &Fields,
        area: usize,
        matching: Matching,
        precision: Precision,
    ) -> Self {
        let min_density = if bank.is_full() { 0.0 } else { MIN_DENSITY };
        Self::with_min_density(isa, bank, (fields, area), matching, precision, min_density)
    }

    /// The same with no column for a neuron that has no connection, where that spares a vector.
    /// Only [`Up::best`](crate::Up::best) can read it.
    pub fn gathered(
        isa: Isa,
        bank: &Bank,
        field: (&Fields, usize),
        matching: Matching,
        precision: Precision,
    ) -> Self {
        let is_live = |&neuron: &u32| !bank.span(neuron as usize).is_empty();
        let live: Box<[u32]> = (0..bank.neurons() as u32).filter(is_live).collect();
        if live.len().div_ceil(LANES) == bank.neurons().div_ceil(LANES) {
            return Self::new(isa, bank, field.0, field.1, matching, precision);
        }
        Self::build(isa, (bank, Some(live)), field, matching, precision, MIN_DENSITY)
    }

    /// The same, with the density below which lists are walked given by the caller.
    pub fn with_min_density(
        isa: Isa,
        bank: &Bank,
        field: (&Fields, usize),
        matching: Matching,
        precision: Precision,
        min_density: f64,
    ) -> Self {
        Self::build(isa, (bank, None), field, matching, precision, min_density)
    }

    fn build(
        isa: Isa,
        (bank, mut gathered): (&Bank, Option<Box<[u32]>>),
        (fields, area): (&Fields, usize),
        matching: Matching,
        precision: Precision,
        min_density: f64,
    ) -> Self {
        let (size, width) = (fields.source().size, precision.width());
        let (mut rows, mut places) = (Vec::<u32>::new(), vec![0; bank.slots()]);
        let offsets = fields
            .cells(area)
            .iter()
            .flat_map(|&cell| cell as usize * size..(cell as usize + 1) * size);
        for (slot, offset) in offsets.enumerate().filter(|&(slot, _)| bank.fan_out(slot) > 0) {
            let offset = (offset * width) as u32;
            if rows.last().is_none_or(|&row| offset >= row + 4) {
                rows.push(offset);
            }
            let within = (offset - rows[rows.len() - 1]) as usize;
            places[slot] = (((rows.len() - 1) * size_of::<Line>() + within) / width) as u32;
        }
        let mut columns = gathered.as_ref().map_or(bank.neurons(), |live| live.len());
        let blocks = columns.div_ceil(LANES);
        if (bank.live() as f64)
            < min_density * (blocks * rows.len() * size_of::<Line>() / width) as f64
        {
            (rows, places, gathered) = Default::default();
            columns = bank.neurons();
        }
        let mut tile = Self {
            precision,
            matching,
            lines: lines(blocks * rows.len()),
            words: words(bank, precision, &places),
            rows: (0..).zip(rows).map(Into::into).collect(),
            places: places.into(),
            scales: Floats::zeros(columns),
            means: Floats::zeros(if matching.form == Match::Centred { columns } else { 0 }),
            gathered,
        };
        let mut codes = Vec::new();
        (0..bank.neurons()).for_each(|neuron| tile.refresh(isa, bank, neuron, &mut codes));
        tile
    }

    /// Rewrites a neuron's column after its weights changed. `codes` is scratch.
    #[inline]
    pub fn refresh(&mut self, isa: Isa, bank: &Bank, neuron: usize, codes: &mut Vec<f32>) {
        if self.words.is_empty() {
            self.refresh_codes(isa, bank, neuron, codes);
        } else {
            let weights = bank.kernel(neuron).weights;
            codes.resize(weights.len(), 0.0);
            dispatch!(isa, simd => self.refresh_words(simd, weights, neuron, cast_slice_mut(codes)));
        }
    }

    /// Keeps what `match` needs of a kernel whose codes have this `sum` and these `squares`.
    #[inline(always)]
    fn measure(&mut self, neuron: usize, slots: usize, (sum, squares): (f32, f32)) {
        self.scales[neuron] = self.matching.weight_scale(sum, squares, slots);
        if let Some(mean) = self.means.get_mut(neuron) {
            *mean = sum / slots as i32 as f32 / self.precision.unit();
        }
    }

    /// Rewrites a column a word at a time.
    #[inline(always)]
    fn refresh_words<S: Simd>(
        &mut self,
        simd: S,
        weights: &[f32],
        neuron: usize,
        bytes: &mut [u8],
    ) {
        // Where the kernel does not fill its last vector, that overlaps the one before.
        let (slots, last) = (weights.len(), load(simd, weights, weights.len() - LANES));
        let whole = vectors(&weights[..slots - 1]);
        let mut strongest = last;
        for weights in whole {
            strongest = strongest.max(load_vector(simd, weights));
        }
        let gain = code_gain(strongest.reduce_max());
        let codes = (last * gain + 0.5).floor();
        bytes[slots - LANES..slots].copy_from_slice(&narrow::<S>(codes.to_int()));
        let mut sum =
            lanes_before(simd, slots - LANES, whole.len() * LANES).select(codes * 0.0, codes);
        let mut squares = sum * sum;
        for (weights, bytes) in whole.iter().zip(bytes.as_chunks_mut().0) {
            let codes = (load_vector(simd, weights) * gain + 0.5).floor();
            *bytes = narrow::<S>(codes.to_int());
            sum += codes;
            squares += codes * codes;
        }
        self.measure(neuron, slots, (sum.reduce_sum(), squares.reduce_sum()));
        let (block, lane) = (&mut self.lines[neuron / LANES * self.words.len()..], neuron % LANES);
        for (line, &[first, mask]) in block.iter_mut().zip(&self.words) {
            line.0[lane] =
                pod_read_unaligned::<u32>(&bytes[first as usize..first as usize + 4]) & mask;
        }
    }

    /// Rewrites a column a code at a time.
    fn refresh_codes(&mut self, isa: Isa, bank: &Bank, neuron: usize, codes: &mut Vec<f32>) {
        let kernel = bank.kernel(neuron);
        let column =
            self.gathered.as_ref().map_or(Ok(neuron), |live| live.binary_search(&(neuron as u32)));
        let Ok(neuron) = column else { return };
        let sums = dispatch!(isa, simd => {
            encode(simd, kernel, self.precision, codes);
            (total(simd, codes), dot(simd, codes, codes))
        });
        self.measure(neuron, bank.slots(), sums);
        if self.lines.is_empty() {
            return;
        }
        let block = &mut self.lines[neuron / LANES * self.rows.len()..];
        let (lane, places) = (neuron % LANES, &self.places);
        match self.precision {
            Precision::Byte => {
                let column: &mut [u8] = &mut cast_slice_mut(block)[lane * 4..];
                // The code is whole, so adding 2²³ leaves it in the lowest bits.
                let byte = |code: f32| (code + 8_388_608.0).to_bits() as u8;
                kernel.for_each_slot(|place, slot| {
                    column[places[slot] as usize] = byte(codes[place])
                });
            }
            Precision::Float => {
                let column: &mut [f32] = &mut cast_slice_mut(block)[lane..];
                kernel.for_each_slot(|place, slot| column[places[slot] as usize] = codes[place]);
            }
        }
    }

    /// Starts to load the beginning of each part that drive reads.
    #[inline(never)]
    pub fn prefetch(&self) {
        prefetch(&self.lines[..self.lines.len().min(32)]);
        prefetch(&self.rows[..self.rows.len().min(32)]);
        prefetch(&self.scales[..self.scales.len().min(LANES)]);
        prefetch(&self.means[..self.means.len().min(LANES)]);
    }

    /// Whether drive comes from walking the lists.
    #[inline]
    pub fn walks_lists(&self) -> bool {
        self.lines.is_empty() && self.gathered.is_none()
    }

    /// Whether it has a column for every neuron, so that [`Tiled`](crate::Tiled) can read it.
    #[inline]
    pub fn is_whole(&self) -> bool {
        !self.lines.is_empty() && self.gathered.is_none()
    }

    /// The memory it holds.
    pub fn bytes(&self) -> usize {
        size_of::<Self>()
            + size_of_val(&*self.rows)
            + size_of_val(&*self.words)
            + self.gathered.as_deref().map_or(0, size_of_val)
            + size_of_val(&*self.places)
            + size_of_val(&*self.lines)
            + size_of_val(&*self.scales)
            + size_of_val(&*self.means)
    }
}

/// The [`Tile::words`] of a bank whose slots lie at these `places`. There are none unless each row
/// holds neighbouring slots.
fn words(bank: &Bank, precision: Precision, places: &[u32]) -> Box<[[u32; 2]]> {
    let runs = || places.chunk_by(|place, next| place + 1 == *next);
    let fits = precision == Precision::Byte && places.len() >= LANES;
    if !fits || !bank.is_full() || runs().any(|run| run[0] % 4 != 0) {
        return Box::default();
    }
    let word = |first: &mut u32, run: &[u32]| {
        let mask =
            u32::from_ne_bytes(std::array::from_fn(|at| if at < run.len() { 255 } else { 0 }));
        Some([std::mem::replace(first, *first + run.len() as u32), mask])
    };
    runs().scan(0, word).collect()
}

/// A kernel's codes: `round(127 · w / strongest)` for bytes, or else the weights themselves.
#[inline(always)]
pub(crate) fn encode<S: Simd>(_: S, kernel: Kernel, precision: Precision, codes: &mut Vec<f32>) {
    codes.resize(kernel.weights.len(), 0.0);
    match precision {
        Precision::Byte => {
            let gain = code_gain(kernel.strongest());
            let pairs = codes.iter_mut().zip(kernel.weights);
            pairs.for_each(|(code, weight)| *code = (weight * gain + 0.5).floor());
        }
        Precision::Float => codes.copy_from_slice(kernel.weights),
    }
}

/// What turns the strongest weight into the largest code.
#[inline(always)]
pub(crate) fn code_gain(strongest: f32) -> f32 {
    if strongest > 1e-15 { FULL_CODE / strongest } else { 0.0 }
}
