//! Rotates, zooms, stretches and shifts an image, with bilinear sampling.

use fearless_simd::{Level, dispatch};
use rand::{Rng, RngExt};

use super::Variations;
use crate::Shape;

/// Adding this, 1.5 · 2²³, leaves the nearest whole number in a float's low bits. Unlike a cast or
/// `round`, it vectorises on every instruction set.
const ROUNDER: f32 = 12_582_912.0;

/// Up to this many pixels, an `f32` places a point to a small share of a pixel.
pub(super) const LONGEST_SIDE: usize = 1 << 16;

/// A type that frames hold.
pub(super) trait Value: Copy + Default + Into<f32> + Send + Sync {
    /// The value that stands for 1.
    const WHITE: f32;

    /// The value from 0 to `WHITE` that is nearest to `level`.
    fn nearest(level: f32) -> Self;
}

impl Value for u8 {
    const WHITE: f32 = 255.0;

    fn nearest(level: f32) -> Self {
        (level.clamp(0.0, Self::WHITE) + ROUNDER).to_bits() as u8
    }
}

impl Value for f32 {
    const WHITE: f32 = 1.0;

    fn nearest(level: f32) -> Self {
        level.clamp(0.0, Self::WHITE)
    }
}

impl Variations {
    /// Whether the frames differ from the image at all.
    pub(super) fn moves(&self) -> bool {
        self.flip || [self.rotate, self.zoom, self.stretch, self.shift] != [0.0; 4]
    }
}

/// The path of one clip: a straight line between two random poses.
pub(super) struct Motion {
    limits: Variations,
    /// Turn, zoom, stretch, shift across and shift down, each from −1 to 1 of its limit.
    poses: [[f32; 5]; 2],
    mirrored: bool,
}

impl Motion {
    pub fn new(limits: Variations, rng: &mut impl Rng) -> Self {
        let poses = [(); 2].map(|()| [(); 5].map(|()| rng.random::<f32>() * 2.0 - 1.0));
        Self { limits, poses, mirrored: limits.flip && rng.random() }
    }

    /// For the image's x and then its y: where the frame's first pixel lies, how far a step to the
    /// right moves it, and how far a step down.
    fn sampling(&self, progress: f32, shape: Shape) -> [[f64; 3]; 2] {
        let Variations { rotate, zoom, stretch, shift, .. } = self.limits;
        let limits = [rotate.to_radians(), zoom, stretch, shift, shift];
        let [from, to] = self.poses;
        let [turn, zoom, stretch, across, down] = std::array::from_fn(|part| {
            f64::from((from[part] + (to[part] - from[part]) * progress) * limits[part])
        });
        let (sin, cos) = turn.sin_cos();
        let (width, height) = (shape.width as f64, shape.height as f64);
        let centre = [(width - 1.0) / 2.0, (height - 1.0) / 2.0];
        let shift = [across * width, down * height];
        let shift = if self.limits.whole_pixels { shift.map(f64::round) } else { shift };
        let moved = [centre[0] + shift[0], centre[1] + shift[1]];
        let aspect = (1.0 + stretch).sqrt();
        let scale_x = (1.0 + zoom) * if self.mirrored { -aspect } else { aspect };
        let scale_y = (1.0 + zoom) / aspect;
        [(centre[0], cos / scale_x, sin / scale_x), (centre[1], -sin / scale_y, cos / scale_y)]
            .map(|(centre, right, down)| [centre - right * moved[0] - down * moved[1], right, down])
    }
}

/// Where each pixel of the frame lies along one axis of the padded image.
#[derive(Default)]
struct Axis {
    /// The pixel before it.
    before: Vec<u32>,
    /// How far it is from there to the next, from 0 to 1.
    share: Vec<f32>,
}

impl Axis {
    #[inline(always)]
    fn place(&mut self, sampling: [f64; 3], side: usize, extend_edges: bool, grid: &[Vec<f32>; 2]) {
        let [first, right, down] = sampling.map(|pixels| pixels as f32);
        let low = f32::from(extend_edges);
        let high = side as f32 + 1.0 - low;
        self.before.resize(grid[0].len(), 0);
        self.share.resize(grid[0].len(), 0.0);
        let places = self.before.iter_mut().zip(&mut self.share);
        for ((before, share), (x, y)) in places.zip(grid[0].iter().zip(&grid[1])) {
            let at = (1.0 + first + right * x + down * y).max(low).min(high);
            let rounded = at - 0.5 + ROUNDER;
            *before = rounded.to_bits().wrapping_sub(ROUNDER.to_bits());
            *share = at - (rounded - ROUNDER);
        }
    }
}

/// Scratch space for warping images of one shape.
///
/// Each stage is a loop of its own, so that all but the look-up of the corners vectorise.
pub(super) struct Warper {
    shape: Shape,
    /// The x and the y of each pixel.
    grid: [Vec<f32>; 2],
    across: Axis,
    down: Axis,
    /// One channel in a black border, one pixel wide before it and two after, so that no look-up
    /// needs a test for the edge.
    padded: Vec<f32>,
    /// For each pixel, the two values above its place and the two below.
    corners: [Vec<[f32; 2]>; 2],
}

impl Warper {
    pub fn new(shape: Shape) -> Self {
        let Shape { height, width, .. } = shape;
        let pixels = (0..height * width).map(|at| ((at % width) as f32, (at / width) as f32));
        Self {
            shape,
            grid: pixels.unzip().into(),
            across: Axis::default(),
            down: Axis::default(),
            padded: vec![0.0; (height + 3) * (width + 3)],
            corners: [(); 2].map(|()| vec![[0.0; 2]; height * width]),
        }
    }

    /// Draws `image` as it stands at `progress`, from 0 to 1, along `motion`.
    pub fn warp<T: Value>(&mut self, image: &[T], motion: &Motion, progress: f32, frame: &mut [T]) {
        let shape = self.shape;
        let [across, down] = motion.sampling(progress, shape);
        let extend_edges = motion.limits.extend_edges;
        dispatch!(Level::new(), _ => {
            self.across.place(across, shape.width, extend_edges, &self.grid);
            self.down.place(down, shape.height, extend_edges, &self.grid);
            // A constant number of channels lets the loops over them vectorise too.
            match shape.channels {
                1 => self.sample(Shape { channels: 1, ..shape }, image, frame),
                3 => self.sample(Shape { channels: 3, ..shape }, image, frame),
                _ => self.sample(shape, image, frame),
            }
        });
    }

    #[inline(always)]
    fn sample<T: Value>(&mut self, shape: Shape, image: &[T], frame: &mut [T]) {
        let Shape { width, channels, .. } = shape;
        let stride = width + 3;
        let blend = |[from, to]: [f32; 2], share: f32| from + (to - from) * share;
        for channel in 0..channels {
            let rows = self.padded.chunks_exact_mut(stride).skip(1);
            for (padded, row) in rows.zip(image.chunks_exact(width * channels)) {
                for (to, pixel) in padded[1..].iter_mut().zip(row.chunks_exact(channels)) {
                    *to = pixel[channel].into();
                }
            }
            let [uppers, lowers] = &mut self.corners;
            let places = self.across.before.iter().zip(&self.down.before);
            for ((upper, lower), (&left, &top)) in uppers.iter_mut().zip(&mut *lowers).zip(places) {
                let around = &self.padded[top as usize * stride + left as usize..][..stride + 2];
                upper.copy_from_slice(&around[..2]);
                lower.copy_from_slice(&around[stride..]);
            }
            let corners = uppers.iter().zip(&*lowers);
            let shares = self.across.share.iter().zip(&self.down.share);
            for (pixel, ((&upper, &lower), (&across, &down))) in
                frame.chunks_exact_mut(channels).zip(corners.zip(shares))
            {
                pixel[channel] =
                    T::nearest(blend([blend(upper, across), blend(lower, across)], down));
            }
        }
    }
}
