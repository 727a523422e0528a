//! Drive through a sparse field: each active source walks its destination list.

use std::ops::Range;

use areanet_graph::{Grid, Kernel, Scatter};
use fearless_simd::prelude::*;
use fearless_simd::u8x64;

use crate::codes::{Codes, Precision};
use crate::matching::Matching;
use crate::memory::{huge_zeros, prefetch};
use crate::simd::{Isa, dot, total};
use crate::tile::encode;

/// An entry has its destination's place in its band above the byte of its weight's code.
const CODE_BITS: u32 = 8;
const LARGEST_BAND: usize = 1 << (32 - CODE_BITS);
/// A band is as small as these two allow, so that its sums stay in a near cache. Shorter lists
/// would cost more to find than to walk.
const SMALLEST_BAND: usize = 4096;
const SHORTEST_MEAN_LIST: usize = 48;
/// How many active sources ahead a list is fetched.
const AHEAD: usize = 12;

/// The source of a sparse field in one frame.
#[derive(Clone, Debug)]
pub struct ActiveSources {
    codes: Codes,
    /// Those above zero, ascending.
    active: Vec<u32>,
    /// The activations' scale in `match`.
    scale: f32,
}

impl ActiveSources {
    /// A silent source of so many neurons.
    pub fn new(neurons: usize) -> Self {
        Self { codes: Codes::zeros(neurons, Precision::Byte), active: Vec::new(), scale: 0.0 }
    }

    /// Takes the activations of a layer with areas of `size`, of which each neuron reads `slots`.
    pub fn set(&mut self, isa: Isa, layer: &Codes, size: usize, slots: usize, matching: Matching) {
        self.codes.set_codes(layer);
        self.active.clear();
        let (runs, rest) = layer.bytes()[..layer.len()].as_chunks::<64>();
        dispatch!(isa, simd => for (start, run) in (0..).step_by(64).zip(runs) {
            let mut lanes = u8x64::load_array_ref(simd, run).simd_gt(0).to_bitmask();
            while lanes != 0 {
                self.active.push(start + lanes.trailing_zeros());
                lanes &= lanes - 1;
            }
        });
        let rest = (64 * runs.len() as u32..).zip(rest);
        self.active.extend(rest.filter(|it| *it.1 > 0).map(|it| it.0));
        let codes = self.active.iter().map(|&it| u64::from(layer.bytes()[it as usize]));
        let squares: u64 = codes.map(|code| code * code).sum();
        // A neuron's own `Σ a²` would double the sums to be kept, so all take the expected one.
        let unit = Precision::Byte.unit();
        let expected = squares as f32 * unit * unit * slots as f32 / layer.len() as f32;
        self.scale = unit * matching.activation_scale(0.0, expected, slots as f32, size as f32);
    }

    /// Whether any source of a neuron is active.
    #[inline]
    pub fn reach(&self, scatter: &Scatter, neuron: usize) -> bool {
        let codes = self.codes.bytes();
        scatter.sources(neuron).any(|source| codes[source] > 0)
    }

    /// Writes what a neuron would learn in each slot, unless all its sources are silent.
    pub fn pattern(
        &self,
        isa: Isa,
        (scatter, neuron): (&Scatter, usize),
        matching: Matching,
        out: &mut Vec<f32>,
    ) -> bool {
        out.resize(scatter.slots(), 0.0);
        dispatch!(isa, simd => {
            // Drawing the sources vectorises only apart from reading them.
            let words: &mut [u32] = bytemuck::cast_slice_mut(out);
            for (word, source) in words.iter_mut().zip(scatter.sources(neuron)) {
                *word = source as u32;
            }
            let (codes, unit) = (self.codes.bytes(), Precision::Byte.unit());
            for value in out.iter_mut() {
                *value = f32::from(codes[value.to_bits() as usize]) * unit;
            }
            let energy = dot(simd, out, out);
            let scale = if energy > 0.0 { matching.pattern_scale(energy) } else { 0.0 };
            out.iter_mut().for_each(|value| *value *= scale);
            energy > 0.0
        })
    }
}

/// The cache of a sparse field: each source's destinations, with their weights as 7-bit codes.
///
/// The destination layer is cut into *bands* of whole areas, and a source has one list for each.
/// Threads take whole bands, and the sums are integers, so no order changes a bit.
#[derive(Clone, Debug, PartialEq)]
pub struct Destinations {
    slots: usize,
    sources: usize,
    /// The neurons in each band but the last.
    band: usize,
    matching: Matching,
    /// Band by band, where each source's list starts in the band's entries, and where the last ends.
    starts: Vec<u32>,
    entries: Vec<u32>,
    /// By neuron and slot, the connection's place in its band's entries.
    places: Vec<u32>,
    /// By neuron, its weights' scale in `match`.
    scales: Vec<f32>,
}

impl Destinations {
    /// The lists to a layer of this shape, with every weight zero. O(connections).
    pub fn new(scatter: &Scatter, layer: Grid, matching: Matching) -> Self {
        let (slots, sources, neurons) =
            (scatter.slots(), scatter.source_neurons(), layer.neurons());
        let least = SMALLEST_BAND.max(SHORTEST_MEAN_LIST * sources / slots);
        let areas = layer.areas().div_ceil((neurons / least).max(1));
        let band = areas.min(LARGEST_BAND / layer.size) * layer.size;
        let mut starts = huge_zeros(neurons.div_ceil(band) * (sources + 1));
        let (mut entries, mut places) = (huge_zeros(neurons * slots), huge_zeros(neurons * slots));
        let bands = entries.chunks_mut(band * slots).zip(places.chunks_mut(band * slots));
        for (number, ((entries, places), starts)) in
            bands.zip(starts.chunks_mut(sources + 1)).enumerate()
        {
            // A counting sort, from the back so that each list ascends.
            for (neuron, places) in (number * band..).zip(places.chunks_mut(slots)) {
                places.iter_mut().zip(scatter.sources(neuron)).for_each(|it| *it.0 = it.1 as u32);
                places.iter().for_each(|&source| starts[source as usize] += 1);
            }
            (0..sources).for_each(|source| starts[source + 1] += starts[source]);
            for (neuron, places) in places.chunks_mut(slots).enumerate().rev() {
                for place in places {
                    let start = &mut starts[*place as usize];
                    *start -= 1;
                    (*place, entries[*start as usize]) = (*start, (neuron as u32) << CODE_BITS);
                }
            }
        }
        Self { slots, sources, band, matching, starts, entries, places, scales: vec![0.0; neurons] }
    }

    /// How many neurons a band has. The last may have fewer.
    pub fn band_size(&self) -> usize {
        self.band
    }

    /// How many bands there are.
    pub fn bands(&self) -> usize {
        self.scales.len().div_ceil(self.band)
    }

    /// Writes `Σ a·w` in codes for each neuron of the bands from `first` on that `sums` covers.
    pub fn walk(&self, first: usize, source: &ActiveSources, sums: &mut [u32]) {
        let (active, codes) = (&source.active[..], source.codes.bytes());
        for (band, sums) in (first..).zip(sums.chunks_mut(self.band)) {
            let starts = &self.starts[band * (self.sources + 1)..][..=self.sources];
            let entries = &self.entries[band * self.band * self.slots..];
            let list =
                |it: u32| &entries[starts[it as usize] as usize..starts[it as usize + 1] as usize];
            sums.fill(0);
            for (rank, &own) in active.iter().enumerate() {
                if let Some(&later) = active.get(rank + 2 * AHEAD) {
                    prefetch(&starts[later as usize..][..1]);
                }
                if let Some(next) = active.get(rank + AHEAD).map(|&it| list(it)) {
                    prefetch(next);
                    prefetch(&next[next.len().saturating_sub(1)..]);
                }
                let activation = u32::from(codes[own as usize]);
                for &entry in list(own) {
                    sums[(entry >> CODE_BITS) as usize] += activation * u32::from(entry as u8);
                }
            }
        }
    }

    /// Turns the `sums` of the neurons from `first` on into their `up`, and pads that with zeros.
    #[inline]
    pub fn up(
        &self,
        isa: Isa,
        source: &ActiveSources,
        first: usize,
        sums: &[u32],
        out: &mut [f32],
    ) {
        let (own, padding) = out.split_at_mut(sums.len());
        let sums = sums.iter().zip(&self.scales[first..]);
        dispatch!(isa, _simd => for (up, (&sum, scale)) in own.iter_mut().zip(sums) {
            *up = sum as i32 as f32 * scale * source.scale;
        });
        padding.fill(0.0);
    }

    /// Divides it into runs of so many bands, to be rewritten side by side.
    pub fn shares(&mut self, bands: usize) -> impl Iterator<Item = Bands<'_>> {
        let (neurons, slots, band, matching) =
            (bands * self.band, self.slots, self.band, self.matching);
        let lists =
            self.entries.chunks_mut(neurons * slots).zip(self.places.chunks(neurons * slots));
        lists.zip(self.scales.chunks_mut(neurons)).enumerate().map(
            move |(share, ((entries, places), scales))| Bands {
                first: share * neurons,
                slots,
                band,
                matching,
                entries,
                places,
                scales,
            },
        )
    }

    /// The memory it holds.
    pub fn bytes(&self) -> usize {
        4 * (self.starts.len() + self.entries.len() + self.places.len() + self.scales.len())
    }
}

/// A run of the bands of [`Destinations`], which one thread writes.
pub struct Bands<'a> {
    first: usize,
    slots: usize,
    band: usize,
    matching: Matching,
    entries: &'a mut [u32],
    places: &'a [u32],
    scales: &'a mut [f32],
}

impl Bands<'_> {
    /// Their neurons, by index in the layer.
    pub fn neurons(&self) -> Range<usize> {
        self.first..self.first + self.scales.len()
    }

    /// Starts to load what [`Bands::refresh`] reads for a neuron.
    #[inline]
    pub fn prefetch(&self, neuron: usize) {
        prefetch(&self.places[(neuron - self.first) * self.slots..][..self.slots]);
    }

    /// Rewrites a neuron's entries after its weights changed. `codes` is scratch.
    pub fn refresh(&mut self, isa: Isa, neuron: usize, kernel: Kernel, codes: &mut Vec<f32>) {
        let (neuron, slots) = (neuron - self.first, self.slots);
        let (sum, squares) = dispatch!(isa, simd => {
            encode(simd, kernel, Precision::Byte, codes);
            (total(simd, codes), dot(simd, codes, codes))
        });
        self.scales[neuron] = self.matching.weight_scale(sum, squares, slots);
        let place_in_band = neuron % self.band;
        let entries = &mut self.entries[(neuron - place_in_band) * slots..];
        for (&place, &code) in self.places[neuron * slots..][..slots].iter().zip(&*codes) {
            entries[place as usize] = (place_in_band as u32) << CODE_BITS | code as u32;
        }
    }
}
