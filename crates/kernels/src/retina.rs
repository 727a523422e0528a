//! The retina: whitens a picture, and splits it into ON and OFF channels.

use areanet_graph::Grid;

use crate::codes::{Codes, Precision};
use crate::floats::Floats;
use crate::normalise::within_unit;
use crate::product::Product;
use crate::simd::{Isa, LANES};
use crate::whitener::Whitener;

/// The activation of a channel at one standard deviation.
const DEVIATION: f32 = 0.25;

/// Whitens the square patch around each position, and keeps the patch's centre.
#[derive(Clone, Debug, PartialEq)]
pub struct Retina {
    /// Of patches, row by row with a position's channels side by side.
    pub whitener: Whitener,
    /// The frames that it has learned from.
    pub frames: u64,
    picture: Grid,
    side: usize,
    floor: f32,
    /// Where each value of the first patch lies in [`RetinaScratch::planes`].
    starts: Vec<usize>,
}

/// A picture on its way through a retina.
#[derive(Clone, Debug)]
pub struct RetinaScratch {
    /// The picture, which the caller sets.
    pub picture: Codes,
    /// Each channel apart, with the picture's edge repeated around it.
    planes: Floats,
    sums: Floats,
    channels: Vec<f32>,
}

impl Retina {
    /// One that has seen nothing. `side` is odd.
    pub fn new(picture: Grid, side: usize, floor: f32) -> Self {
        let (size, [height, width]) =
            (picture.size, [picture.height, picture.width].map(|it| it + side - 1));
        let start = |index: usize| {
            let (position, channel) = (index / size, index % size);
            (channel * height + position / side) * width + position % side
        };
        let centre = side * side / 2 * size;
        Self {
            whitener: Whitener::new(side * side * size, centre..centre + size, false),
            frames: 0,
            picture,
            side,
            floor,
            starts: (0..side * side * size).map(start).collect(),
        }
    }

    /// The shape of what it gives for such a picture: at each position, every ON channel and then every OFF one.
    pub fn output(picture: Grid) -> Grid {
        Grid { size: 2 * picture.size, ..picture }
    }

    /// The length of a row in a plane.
    fn row(&self) -> usize {
        self.picture.width + self.side - 1
    }

    /// How many sums a channel has. Those between two rows of the picture are thrown away.
    fn columns(&self) -> usize {
        (self.picture.height * self.row()).next_multiple_of(LANES)
    }

    /// Room for one picture.
    pub fn scratch(&self) -> RetinaScratch {
        RetinaScratch {
            picture: Codes::zeros(self.picture.neurons(), Precision::Float),
            planes: Floats::zeros(self.starts[self.starts.len() - 1] + self.columns()),
            sums: Floats::zeros(self.picture.size * self.columns()),
            channels: vec![0.0; Self::output(self.picture).neurons()],
        }
    }

    /// Writes `z / 4` to ON and `−z / 4` to OFF, each within 0..=1.
    pub fn apply(&self, isa: Isa, seen: &mut RetinaScratch, out: &mut Codes) {
        let (Grid { height, width, size }, reach) = (self.picture, self.side / 2);
        let (row, columns, picture) = (self.row(), self.columns(), seen.picture.floats());
        let lines =
            (0..size).flat_map(|channel| (0..height + 2 * reach).map(move |y| (channel, y)));
        for ((channel, y), line) in lines.zip(seen.planes.chunks_exact_mut(row)) {
            let source = &picture[y.saturating_sub(reach).min(height - 1) * width * size..];
            for (value, position) in
                line[reach..].iter_mut().zip(source.chunks_exact(size).take(width))
            {
                *value = position[channel];
            }
            let (first, last) = (line[reach], line[reach + width - 1]);
            line[..reach].fill(first);
            line[reach + width..].fill(last);
        }
        let (left, stride) = (&self.whitener.filter, self.starts.len().next_multiple_of(LANES));
        let product = Product { left, stride, right: &seen.planes, starts: &self.starts, columns };
        dispatch!(isa, simd => product.write(simd, &mut seen.sums));

        for (channel, (sums, offset)) in
            seen.sums.chunks_exact(columns).zip(&self.whitener.offsets).enumerate()
        {
            for (sums, line) in
                sums.chunks(row).zip(seen.channels.chunks_exact_mut(2 * size * width))
            {
                for (sum, position) in sums.iter().zip(line.chunks_exact_mut(2 * size)) {
                    let z = DEVIATION * (sum - offset);
                    (position[channel], position[size + channel]) =
                        (within_unit(z), within_unit(-z));
                }
            }
        }
        out.set_floats(isa, &seen.channels);
    }

    /// Learns from the picture that it was last applied to, unless that was all black.
    pub fn learn(&mut self, isa: Isa, seen: &RetinaScratch) {
        if seen.picture.floats().iter().all(|&value| value == 0.0) {
            return;
        }
        let (width, row) = (self.picture.width, self.row());
        self.whitener.learn(
            isa,
            (self.frames, self.picture.areas()),
            self.floor,
            |place, sample| {
                let patch = &seen.planes[place / width * row + place % width..];
                sample
                    .iter_mut()
                    .zip(&self.starts)
                    .for_each(|(value, &start)| *value = patch[start]);
            },
        );
        self.frames += 1;
    }
}
