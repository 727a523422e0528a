//! Telling the frames of a clip from pictures that only share a folder.

use crate::array::spread;
use crate::{Picture, Size};

/// Pictures are compared at no more than this side.
const SIDE: usize = 32;
/// How many pairs of neighbours are compared.
const PAIRS: usize = 12;
/// A frame that is shifted to fit the next correlates with it at least this well.
const SAME_SCENE: f32 = 0.93;
/// In a clip, neighbours differ by less than this share of what distant frames do.
const STEP: f32 = 0.6;
/// Among fewer pictures, such an order may be chance.
const LEAST_FOR_ORDER: usize = 6;

/// Whether the pictures have one size, and each either shows what the last did, perhaps moved, or
/// is far more like it than distant ones are. One pair in four may be a cut.
pub(super) fn is_clip(frames: &[&Picture]) -> bool {
    let count = frames.len();
    if count < 2 || frames.iter().any(|it| Size::of(it.shape) != Size::of(frames[0].shape)) {
        return false;
    }
    let pairs = |gap: usize| -> Vec<_> {
        let pair = |at: usize| (Thumbnail::of(frames[at]), Thumbnail::of(frames[at + gap]));
        spread(count - gap, PAIRS).map(pair).collect()
    };
    let neighbours = pairs(1);
    let most = |holds: &dyn Fn(&Thumbnail, &Thumbnail) -> bool| {
        neighbours.iter().filter(|(a, b)| !holds(a, b)).nth(neighbours.len() / 4).is_none()
    };
    let is_in_order = || {
        let mut distant: Vec<_> = [count / 2, count / 3]
            .into_iter()
            .flat_map(pairs)
            .map(|(a, b)| a.distance(&b))
            .collect();
        distant.sort_by(f32::total_cmp);
        most(&|a, b| a.distance(b) < STEP * distant[distant.len() / 2])
    };
    count >= LEAST_FOR_ORDER && is_in_order() || most(&Thumbnail::shows_the_same)
}

/// A small grey picture.
struct Thumbnail {
    size: Size,
    pixels: Vec<f32>,
}

impl Thumbnail {
    fn of(picture: &Picture) -> Self {
        let size = Size::of(picture.shape).within(SIDE);
        let grey = picture.clone().with_channels(1).resized(size);
        Self { size, pixels: grey.pixels.into_iter().map(f32::from).collect() }
    }

    /// The sum of squared differences.
    fn distance(&self, other: &Self) -> f32 {
        self.pixels.iter().zip(&other.pixels).map(|(a, b)| (a - b) * (a - b)).sum()
    }

    /// Whether it fits `other` when shifted by up to a third of its side.
    fn shows_the_same(&self, other: &Self) -> bool {
        // Small shifts are the likeliest, and come first.
        let shifts = |side: usize| (0..=side as isize / 3).flat_map(|it| [it, -it]).skip(1);
        let Size { height, width } = self.size;
        let (own, others) = (self.variation(), other.variation());
        own + others == 0.0
            || shifts(height).any(|down| {
                shifts(width).any(|across| {
                    let (correlation, variation) = self.fit(other, down, across);
                    // An overlap of mere background shows nothing.
                    correlation >= SAME_SCENE && variation >= 0.25 * (own + others)
                })
            })
    }

    /// The sum of squared differences from the mean.
    fn variation(&self) -> f32 {
        self.fit(self, 0, 0).1 / 2.0
    }

    /// The correlation with `other` where the two overlap, and the variation of both there.
    fn fit(&self, other: &Self, down: isize, across: isize) -> (f32, f32) {
        let Size { height, width } = self.size;
        let (rows, columns) = (height - down.unsigned_abs(), width - across.unsigned_abs());
        let start =
            |down: isize, across: isize| (down.max(0) as usize) * width + across.max(0) as usize;
        let own = self.pixels[start(down, across)..].chunks(width);
        let others = other.pixels[start(-down, -across)..].chunks(width);
        let mut sums = [0.0; 5];
        for (own, others) in own.zip(others).take(rows) {
            for (&a, &b) in own.iter().zip(others).take(columns) {
                let (a, b) = (f64::from(a), f64::from(b));
                sums.iter_mut().zip([a, b, a * a, b * b, a * b]).for_each(|(sum, it)| *sum += it);
            }
        }
        let ([a, b, aa, bb, ab], count) = (sums, (rows * columns) as f64);
        let (aa, bb, ab) = (aa - a * a / count, bb - b * b / count, ab - a * b / count);
        ((ab / (aa * bb).sqrt()) as f32, (aa + bb) as f32)
    }
}
