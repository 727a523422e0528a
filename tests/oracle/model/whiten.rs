//! The retina and the normalisers: running moments, and filters by Jacobi's eigenvalue method.

use std::ops::Range;

use areanet_network::graph::Grid;
use areanet_network::{Array, Arrays, Normalise};

use super::Oracle;
use super::formulas::{dot, mean};

/// What a normaliser gives for a source at its mean, and pads with.
pub const LEVEL: f64 = 64.0 / 127.0;

/// The whiteners of the retina or of one projection. It has none where there is nothing to whiten.
#[derive(Clone, Default)]
pub struct Whitening {
    pub whiteners: Vec<Whitener>,
    pub frames: u64,
}

#[derive(Clone)]
pub struct Whitener {
    pub means: Vec<f64>,
    /// All zero off the diagonal, if it only standardises.
    pub covariance: Vec<Vec<f64>>,
    /// By output, as of the last fit.
    pub filter: Vec<Vec<f64>>,
    pub offsets: Vec<f64>,
    outputs: Range<usize>,
    is_diagonal: bool,
}

impl Whitening {
    pub(super) fn new(count: usize, size: usize, outputs: Range<usize>, form: Normalise) -> Self {
        let whitener = Whitener {
            means: vec![0.0; size],
            covariance: vec![vec![0.0; size]; size],
            filter: vec![vec![0.0; size]; outputs.len()],
            offsets: vec![0.0; outputs.len()],
            outputs,
            is_diagonal: form == Normalise::Standardise,
        };
        Self {
            whiteners: vec![whitener; if form == Normalise::None { 0 } else { count }],
            frames: 0,
        }
    }

    /// Takes the values that an engine saved under `name`.
    pub(super) fn read(&mut self, saved: &Arrays, name: &str) {
        let Some(Array::U64(frames)) = saved.get(&format!("{name}.whitener.frames")) else {
            return;
        };
        self.frames = frames[0];
        let count = self.whiteners.len();
        for (index, whitener) in self.whiteners.iter_mut().enumerate() {
            let part = |part: &str| -> Vec<f64> {
                let Array::F32(all) = &saved[&format!("{name}.whitener.{part}")] else {
                    panic!("whiteners are saved as floats");
                };
                all.chunks(all.len() / count)
                    .nth(index)
                    .unwrap()
                    .iter()
                    .map(|&it| it.into())
                    .collect()
            };
            let (size, is_diagonal) = (whitener.means.len(), whitener.is_diagonal);
            let matrix = |values: Vec<f64>| -> Vec<Vec<f64>> {
                if is_diagonal {
                    return (0..size).map(|row| unit(size, row, values[row])).collect();
                }
                values.chunks(size.next_multiple_of(16)).map(|row| row[..size].to_vec()).collect()
            };
            (whitener.means, whitener.offsets) = (part("means"), part("offsets"));
            (whitener.covariance, whitener.filter) =
                (matrix(part("covariance")), matrix(part("filter")));
        }
    }

    pub(super) fn is_unfitted(&self) -> bool {
        !self.whiteners.is_empty() && self.frames < 8
    }

    /// Takes in a frame that has these vectors, an equal run of them for each whitener.
    fn learn(&mut self, vectors: &[Vec<f64>], floor: f32) {
        let places = vectors.len() / self.whiteners.len();
        let (count, frame) = (places.min(8), self.frames as usize);
        self.frames += 1;
        for (whitener, vectors) in self.whiteners.iter_mut().zip(vectors.chunks(places)) {
            for sample in frame * count..(frame + 1) * count {
                let rate = 1.0 / (sample + 1).min(1 << 16) as f64;
                whitener.observe(&vectors[sample * 2_654_435_761 % places], rate);
            }
            if self.frames >= 8
                && (self.frames.is_power_of_two() || self.frames.is_multiple_of(2048))
            {
                whitener.fit(floor.into());
            }
        }
    }
}

impl Whitener {
    fn observe(&mut self, vector: &[f64], rate: f64) {
        let gaps: Vec<f64> = vector.iter().zip(&self.means).map(|(x, mean)| x - mean).collect();
        for (row, gap) in gaps.iter().enumerate() {
            self.means[row] += rate * gap;
            for column in (0..gaps.len()).filter(|&column| column == row || !self.is_diagonal) {
                let entry = &mut self.covariance[row][column];
                *entry = (1.0 - rate) * (*entry + rate * gap * gaps[column]);
            }
        }
    }

    fn fit(&mut self, floor: f64) {
        let (variances, axes) = eigen(self.covariance.clone());
        let (size, lambda) = (variances.len(), floor * mean(&variances) + 1e-6);
        let entry = |row: usize, column: usize| -> f64 {
            let along = |axis: usize| {
                axes[row][axis] * axes[column][axis] / (variances[axis] + lambda).sqrt()
            };
            (0..size).map(along).sum()
        };
        self.filter = self
            .outputs
            .clone()
            .map(|row| (0..size).map(|column| entry(row, column)).collect())
            .collect();
        let variance = |row: &Vec<f64>| dot(row, &times(&self.covariance, row));
        let variance = mean(&self.filter.iter().map(variance).collect::<Vec<_>>());
        let gain = if variance > 1e-3 { 1.0 / variance.sqrt() } else { 0.0 };
        self.filter.iter_mut().flatten().for_each(|weight| *weight *= gain);
        self.offsets = times(&self.filter, &self.means);
    }

    fn whiten(&self, vector: &[f64]) -> Vec<f64> {
        times(&self.filter, vector)
            .iter()
            .zip(&self.offsets)
            .map(|(sum, offset)| sum - offset)
            .collect()
    }

    /// How much it magnifies rounding.
    fn gain(&self) -> f64 {
        self.filter.iter().map(|row| row.iter().map(|it| it.abs()).sum()).fold(1.0, f64::max) / 8.0
    }
}

impl Oracle {
    /// The patch around each position of a picture, whose edge is repeated.
    fn patches(&self, picture: &[f64], side: usize) -> Vec<Vec<f64>> {
        let Grid { height, width, size } = self.wiring.graph.layers[0].grid;
        let near = |centre: usize, offset: usize, end: usize| {
            (centre + offset).saturating_sub(side / 2).min(end - 1)
        };
        let patch = |at: usize| {
            let cells = (0..side * side).map(move |cell| {
                near(at / width, cell / side, height) * width + near(at % width, cell % side, width)
            });
            cells.flat_map(|cell| &picture[cell * size / 2..][..size / 2]).copied().collect()
        };
        (0..height * width).map(patch).collect()
    }

    /// The input layer's activations for a frame.
    pub(super) fn sense(&self, picture: &[f64]) -> Vec<f64> {
        let Some(retina) = self.wiring.config.retina else {
            return self.rounded(picture.to_vec(), 0.01);
        };
        let whitener = &self.memory.retina.whiteners[0];
        let channels = self.patches(picture, retina.size as usize).into_iter().flat_map(|patch| {
            let z = whitener.whiten(&patch);
            [4.0, -4.0]
                .into_iter()
                .flat_map(move |full| z.clone().into_iter().map(move |z| z / full))
        });
        self.rounded(channels.map(|value| value.clamp(0.0, 1.0)).collect(), whitener.gain())
    }

    pub(super) fn is_normalised(&self, link: usize) -> bool {
        !self.memory.normalisers[link].whiteners.is_empty()
    }

    /// A source layer as a projection reads it.
    pub(super) fn source(&self, link: usize) -> Vec<f64> {
        let (layer, whiteners) =
            (self.wiring.links[link].source, &self.memory.normalisers[link].whiteners);
        let activations =
            self.memory.earlier[link].front().unwrap_or(&self.memory.activities[layer].activations);
        if whiteners.is_empty() {
            return activations.clone();
        }
        let areas = activations.chunks(self.wiring.size(layer)).zip(whiteners.iter().cycle());
        let levels = areas.flat_map(|(area, whitener)| {
            let levels =
                whitener.whiten(area).into_iter().map(|z| (LEVEL + z / 8.0).clamp(0.0, 1.0));
            self.rounded(levels.collect(), whitener.gain())
        });
        levels.collect()
    }

    /// Whether a layer's winners learn from the frame in hand.
    pub(super) fn learns(&self, layer: usize) -> bool {
        self.wiring.learns(layer, self.memory.frames) && self.is_fitted(layer)
    }

    pub(super) fn is_fitted(&self, layer: usize) -> bool {
        !self.wiring.incoming(layer).iter().any(|&link| self.memory.normalisers[link].is_unfitted())
    }

    /// Lets the normalisers and the retina learn from the settled frame.
    pub(super) fn adapt(&mut self, picture: &[f64]) {
        let (frame, is_silent) =
            (self.memory.frames, |values: &[f64]| values.iter().all(|&it| it == 0.0));
        let links = self.wiring.links.iter().zip(&self.memory.earlier);
        for ((link, earlier), normaliser) in links.zip(&mut self.memory.normalisers) {
            let source =
                earlier.front().unwrap_or(&self.memory.activities[link.source].activations);
            let has_begun = frame >= self.wiring.settings[link.destination].learn_from;
            let learns = self.wiring.learns(link.destination, frame)
                || (has_begun && normaliser.frames < 256);
            if learns && !normaliser.whiteners.is_empty() && !is_silent(source) {
                let areas: Vec<_> =
                    source.chunks(self.wiring.size(link.source)).map(<[f64]>::to_vec).collect();
                normaliser.learn(&areas, link.floor);
            }
        }
        if let Some(retina) = self.wiring.config.retina
            && self.memory.retina.frames < retina.learn_frames
            && !is_silent(picture)
        {
            let patches = self.patches(picture, retina.size as usize);
            self.memory.retina.learn(&patches, retina.floor);
        }
    }
}

fn times(matrix: &[Vec<f64>], vector: &[f64]) -> Vec<f64> {
    matrix.iter().map(|row| dot(row, vector)).collect()
}

/// Zeros, but for `value` at `index`.
fn unit(size: usize, index: usize, value: f64) -> Vec<f64> {
    (0..size).map(|at| if at == index { value } else { 0.0 }).collect()
}

/// A symmetric matrix's eigenvalues, and its eigenvectors as columns.
pub fn eigen(mut matrix: Vec<Vec<f64>>) -> (Vec<f64>, Vec<Vec<f64>>) {
    let size = matrix.len();
    let mut axes: Vec<_> = (0..size).map(|row| unit(size, row, 1.0)).collect();
    for (p, q) in (0..12).flat_map(|_| 0..size).flat_map(|q| (0..q).map(move |p| (p, q))) {
        if matrix[p][q].abs() < 1e-18 {
            continue;
        }
        let (sin, cos) =
            ((2.0 * matrix[p][q] / (matrix[q][q] - matrix[p][p])).atan() / 2.0).sin_cos();
        let turned = |a: f64, b: f64| (cos * a - sin * b, sin * a + cos * b);
        for row in matrix.iter_mut().chain(&mut axes) {
            (row[p], row[q]) = turned(row[p], row[q]);
        }
        let [upper, lower] = matrix.get_disjoint_mut([p, q]).unwrap();
        upper.iter_mut().zip(lower).for_each(|(a, b)| (*a, *b) = turned(*a, *b));
    }
    ((0..size).map(|at| matrix[at][at]).collect(), axes)
}
