//! Items as short vectors, whose distances follow those of the items.

use std::ops::Range;

use rayon::prelude::*;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::agreeing::{self, Agreement};
use super::aligned::Aligner;
use super::cells::{Column, Table};
use crate::array::{Array, spread};
use crate::dataset::Content;
use crate::{Dataset, Encoding, Kind, Row, Shape};

/// A sketch's length is a multiple of this.
pub(super) const LANES: usize = 8;
/// A picture is averaged in this many cells each way, which also averages its noise away.
pub(super) const SIDE: usize = 8;
const LONGEST: usize = SIDE * SIDE;
/// The values that a row's words share. Rows that differ in any word lie far apart there.
const WORD_VALUES: usize = 4;

/// A data set as clips. A still is a clip of one, and a clip is known by its middle frame.
pub(super) struct Part<'a> {
    pub data: &'a Dataset<'a>,
    pub clips: Vec<Range<usize>>,
}

impl<'a> Part<'a> {
    pub fn of(data: &'a Dataset) -> Self {
        let starts = match data.clip_starts() {
            [] => (0..data.len()).collect(),
            starts => starts.to_vec(),
        };
        let ends = starts.iter().copied().skip(1).chain([data.len()]);
        Self { data, clips: starts.iter().zip(ends).map(|(&start, end)| start..end).collect() }
    }
}

/// A sketch of each clip of one or more data sets.
pub(super) struct Sketches {
    pub length: usize,
    values: Vec<f32>,
    /// The same for items that are equal.
    pub keys: Vec<u64>,
    /// Each one's class, numbered across the data sets.
    pub classes: Vec<Option<u32>>,
    /// None for pictures.
    pub table: Option<TableFacts>,
    /// For pictures, second sketches that shifts, mirroring and brightness leave alone.
    pub aligned: Option<Box<Sketches>>,
}

pub(super) struct TableFacts {
    /// How many columns are measurements. Each has a spread of about 1 in the sketch.
    pub measurements: usize,
    /// For each row, the log of the chance that a row drawn column by column equals it.
    pub log_chances: Vec<f32>,
    /// The sets of rows that are equal but for a few cells.
    pub agreements: Vec<Agreement>,
}

impl Sketches {
    /// None if the parts cannot be compared.
    pub fn new(parts: &[Part]) -> Option<Self> {
        let middles = parts.iter().enumerate().flat_map(|(part, Part { clips, .. })| {
            clips.iter().map(move |clip| (part, clip.start.midpoint(clip.end)))
        });
        let items: Vec<_> = middles.collect();
        items.first()?;
        let mut known = Vec::new();
        let places = parts.iter().map(|part| {
            let places;
            (known, places) = part.data.labels.merge_into(&known);
            places
        });
        let places: Vec<_> = places.collect();
        let class = |&(part, item): &(usize, usize)| {
            Some(places[part][parts[part].data.labels()[item]? as usize])
        };
        let classes = items.iter().map(class).collect();
        match parts.iter().map(|part| Pictures::of(part.data)).collect::<Option<Vec<_>>>() {
            Some(pictures) => Some(Self::of_pictures(&pictures, &items, classes)),
            None => Some(Self::of_rows(&Table::new(parts)?, &items, classes)),
        }
    }

    pub fn len(&self) -> usize {
        self.keys.len()
    }

    pub fn get(&self, index: usize) -> &[f32] {
        &self.values[index * self.length..][..self.length]
    }

    fn of_pictures(
        parts: &[Pictures],
        items: &[(usize, usize)],
        classes: Vec<Option<u32>>,
    ) -> Self {
        let channels = items.iter().map(|&(part, item)| parts[part].get(item).0.channels);
        let planes = channels.max().unwrap_or(1);
        let mut values = vec![0.0; items.len() * LONGEST];
        let sketches = values.par_chunks_mut(LONGEST).zip(items);
        let keys = sketches.map_init(Vec::new, |sums, (sketch, &(part, item))| {
            match parts[part].get(item) {
                (shape, Row::Bytes(pixels)) => average(pixels, shape, planes, sums, sketch),
                (shape, Row::Floats(pixels)) => average(pixels, shape, planes, sums, sketch),
            }
            xxh3_64(bytemuck::cast_slice(sketch))
        });
        let keys = keys.collect();
        let plain = Self { length: LONGEST, values, keys, classes, table: None, aligned: None };

        let mut values = vec![0.0; items.len() * LONGEST];
        let sketches = values.par_chunks_mut(LONGEST).zip(items);
        sketches.for_each_init(Aligner::default, |aligner, (sketch, &(part, item))| {
            match parts[part].get(item) {
                (shape, Row::Bytes(pixels)) => aligner.sketch(pixels, shape, sketch),
                (shape, Row::Floats(pixels)) => aligner.sketch(pixels, shape, sketch),
            }
        });
        let (keys, classes) = (plain.keys.clone(), plain.classes.clone());
        let aligned = Self { length: LONGEST, values, keys, classes, table: None, aligned: None };
        Self { aligned: Some(aligned.into()), ..plain }
    }

    fn of_rows(table: &Table, items: &[(usize, usize)], classes: Vec<Option<u32>>) -> Self {
        let width = table.parts[0].0.width;
        let sample: Vec<_> = spread(items.len(), ((1 << 21) / width).clamp(64, 4096)).collect();
        let columns = (0..width).into_par_iter().map(|column| {
            let cells = sample.iter().map(|&at| table.cell(items[at], column));
            Column::new(cells.collect(), table.parts[0].0.words_of(column).is_some())
        });
        let columns: Vec<_> = columns.collect();
        let length = (WORD_VALUES + width).next_multiple_of(LANES).min(LONGEST);
        let mut values = vec![0.0; items.len() * length];
        let rows = values.par_chunks_mut(length).zip(items).map(|(sketch, &item)| {
            let (of_words, of_numbers) = sketch.split_at_mut(WORD_VALUES);
            let (mut key, mut words, mut log_chance) = (0, 0, 0.0);
            for (index, column) in columns.iter().enumerate() {
                let cell = table.cell(item, index);
                key = xxh3_64_with_seed(&cell.to_le_bytes(), key);
                // Any lower chance says the same, and the search is the dear part.
                if log_chance > -60.0 {
                    log_chance += column.share_of(cell).ln();
                }
                if column.is_text {
                    words = xxh3_64_with_seed(&cell.to_le_bytes(), words);
                } else {
                    // Columns that share a value get random signs, as in a count sketch.
                    let sign = if xxh3_64(&index.to_le_bytes()) & 1 == 0 { 1.0 } else { -1.0 };
                    of_numbers[index % of_numbers.len()] += sign * column.standardised(cell);
                }
            }
            for (value, byte) in of_words.iter_mut().zip(words.to_le_bytes()) {
                *value = 4.0 * f32::from(byte);
            }
            (key, log_chance)
        });
        let (keys, log_chances) = rows.unzip();
        let measurements = columns.iter().filter(|column| column.is_measurement()).count();
        let agreements =
            agreeing::find(items.len(), &columns, |row, at| table.cell(items[row], at));
        Self {
            length,
            values,
            keys,
            classes,
            table: Some(TableFacts { measurements, log_chances, agreements }),
            aligned: None,
        }
    }
}

/// The squared distance between two sketches.
pub(super) fn distance(a: &[f32], b: &[f32]) -> f32 {
    sum_over(a, b, |a, b| (a - b) * (a - b))
}

/// Sums in lanes, so that it is vectorised and the same on every processor.
pub(super) fn sum_over(a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let mut sums = [0.0; LANES];
    for (a, b) in a.as_chunks::<LANES>().0.iter().zip(b.as_chunks::<LANES>().0) {
        (0..LANES).for_each(|lane| sums[lane] += term(a[lane], b[lane]));
    }
    ((sums[0] + sums[4]) + (sums[1] + sums[5])) + ((sums[2] + sums[6]) + (sums[3] + sums[7]))
}

enum Pictures<'a> {
    Files(&'a [crate::Picture]),
    Array(&'a Array<'a>, Shape),
}

impl<'a> Pictures<'a> {
    fn of(data: &'a Dataset) -> Option<Self> {
        let array = match &data.content {
            Content::Pictures(pictures) => return Some(Self::Files(pictures)),
            Content::Array(array) => array,
        };
        let flattened = || {
            let channels = [1, 3].into_iter().find(|channels| {
                let side = (array.width / channels).isqrt();
                side >= SIDE && side * side * channels == array.width
            })?;
            let sample = data.select(&spread(data.len(), 200).collect::<Vec<_>>());
            let kind = Encoding::fit(&sample, &Default::default()).ok()?.kind();
            // However the channels lie, the values in a cell are mostly neighbours.
            let width = (array.width / channels).isqrt();
            (kind == Kind::Pictures).then_some(Shape { height: width, width, channels })
        };
        Some(Self::Array(array, array.shape.or_else(flattened)?))
    }

    fn get(&self, item: usize) -> (Shape, Row<'_>) {
        match self {
            Self::Files(pictures) => (pictures[item].shape, Row::Bytes(&pictures[item].pixels)),
            Self::Array(array, shape) => (*shape, array.row(item)),
        }
    }
}

/// Adds the mean of each cell to `sketch`. Each plane starts at a place of its own, and a grey
/// picture among coloured ones has equal planes.
pub(super) fn average<T: Copy + Into<f32>>(
    pixels: &[T],
    Shape { height, width, channels }: Shape,
    planes: usize,
    sums: &mut Vec<f32>,
    sketch: &mut [f32],
) {
    let span = |cell: usize, side: usize| cell * side / SIDE..((cell + 1) * side).div_ceil(SIDE);
    let stride = width * channels;
    for down in 0..SIDE {
        let rows = span(down, height);
        sums.clear();
        sums.resize(stride, 0.0);
        for row in pixels[rows.start * stride..rows.end * stride].chunks_exact(stride) {
            sums.iter_mut().zip(row).for_each(|(sum, &value)| *sum += value.into());
        }
        for plane in 0..planes {
            let channel = plane % channels;
            for across in 0..SIDE {
                let columns = span(across, width);
                let count = (rows.len() * columns.len()) as f32;
                let sum: f32 = columns.map(|x| sums[x * channels + channel]).sum();
                sketch[(down * SIDE + across + 23 * plane) % LONGEST] += sum / count;
            }
        }
    }
}
