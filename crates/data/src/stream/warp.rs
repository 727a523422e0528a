//! Rotates, zooms, stretches and shifts an image, with bilinear sampling.

use rand::{Rng, RngExt};

use super::Variations;
use crate::Shape;

/// Positions are fixed-point numbers with this many binary places, so whole pixels stay exact.
const PLACES: u32 = 16;
const ONE: i64 = 1 << PLACES;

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
        // Adding 2²³ leaves the rounded number in the low bits. Unlike a cast, this vectorises.
        (level.clamp(0.0, Self::WHITE) + 8_388_608.0).to_bits() as u8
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
        let moved = [centre[0] + across * width, centre[1] + down * height];
        let aspect = (1.0 + stretch).sqrt();
        let scale_x = (1.0 + zoom) * if self.mirrored { -aspect } else { aspect };
        let scale_y = (1.0 + zoom) / aspect;
        [(centre[0], cos / scale_x, sin / scale_x), (centre[1], -sin / scale_y, cos / scale_y)]
            .map(|(centre, right, down)| [centre - right * moved[0] - down * moved[1], right, down])
    }
}

/// Scratch space for warping images of one shape.
pub(super) struct Warper {
    shape: Shape,
    /// The image in a black border, one pixel wide before it and two after, so that sampling needs
    /// no test for the edge.
    padded: Vec<f32>,
}

impl Warper {
    pub fn new(shape: Shape) -> Self {
        Self { shape, padded: Vec::new() }
    }

    /// Draws `image` as it stands at `progress`, from 0 to 1, along `motion`.
    pub fn warp<T: Value>(&mut self, image: &[T], motion: &Motion, progress: f32, frame: &mut [T]) {
        let Shape { height, width, channels } = self.shape;
        let stride = (width + 3) * channels;
        self.padded.resize((height + 3) * stride, 0.0);
        let rows = self.padded.chunks_exact_mut(stride).skip(1);
        for (padded, row) in rows.zip(image.chunks_exact(width * channels)) {
            padded[channels..].iter_mut().zip(row).for_each(|(to, &from)| *to = from.into());
        }
        // A constant number of channels lets the compiler unroll the innermost loop.
        match channels {
            1 => self.sample(1, motion, progress, frame),
            3 => self.sample(3, motion, progress, frame),
            _ => self.sample(channels, motion, progress, frame),
        }
    }

    #[inline(always)]
    fn sample<T: Value>(&self, channels: usize, motion: &Motion, progress: f32, frame: &mut [T]) {
        let Shape { height, width, .. } = self.shape;
        let stride = (width + 3) * channels;
        let [[first_x, right_x, down_x], [first_y, right_y, down_y]] = motion
            .sampling(progress, self.shape)
            .map(|axis| axis.map(|pixels| (pixels * ONE as f64).round() as i64));
        let low = if motion.limits.extend_edges { ONE } else { 0 };
        let [high_x, high_y] = [width, height].map(|side| (side as i64 + 1) * ONE - low);
        let split = |at: i64| ((at >> PLACES) as usize, f32::from(at as u16) / ONE as f32);
        let blend = |from: f32, to: f32, share: f32| from + (to - from) * share;
        for (line, row) in (0..).zip(frame.chunks_exact_mut(width * channels)) {
            let (mut x, mut y) = (ONE + first_x + line * down_x, ONE + first_y + line * down_y);
            for pixel in row.chunks_exact_mut(channels) {
                let (left, across) = split(x.max(low).min(high_x));
                let (top, down) = split(y.max(low).min(high_y));
                let corner = top * stride + left * channels;
                let upper = &self.padded[corner..corner + 2 * channels];
                let lower = &self.padded[corner + stride..corner + stride + 2 * channels];
                for (channel, value) in pixel.iter_mut().enumerate() {
                    let upper = blend(upper[channel], upper[channels + channel], across);
                    let lower = blend(lower[channel], lower[channels + channel], across);
                    *value = T::nearest(blend(upper, lower, down));
                }
                (x, y) = (x + right_x, y + right_y);
            }
        }
    }
}
