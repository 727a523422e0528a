//! Dark ink on light paper. The network matches what is bright, so the ink must be.

use serde::{Deserialize, Serialize};

use crate::picture::to_byte;
use crate::{Picture, Shape};

/// Which pictures are inverted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Invert {
    Never,
    Always,
    /// Those on light paper, as the training data was. Each one's own paper becomes black.
    Paper,
    /// The same, for a model trained on a dark ground that meets a scan.
    PaperIfMet,
}

/// Paper is at least this bright.
const LIGHT: u8 = 140;
/// Ink is at least this much darker than its paper, and the paper itself varies by less.
const CONTRAST: u8 = 48;

impl Invert {
    /// What suits a sample of the training pictures.
    pub fn choose(sample: &[Picture]) -> Self {
        let is_on_dark = |picture: &&Picture| border(picture, 0)[1] < CONTRAST;
        let on_paper = sample.iter().filter(|picture| paper(picture).is_some()).count();
        let on_dark = sample.iter().filter(is_on_dark).count();
        let most = |count: usize| count * 5 >= sample.len() * 4;
        if most(on_paper) && on_dark == 0 {
            Self::Paper
        } else if most(on_dark) && on_paper == 0 && sample[0].shape.channels == 1 {
            Self::PaperIfMet
        } else {
            Self::Never
        }
    }

    /// Whether [`apply`](Self::apply) might change the picture whose bytes `value` gives. Cheap.
    pub fn may_change(self, shape: Shape, value: impl Fn(usize) -> u8) -> bool {
        match self {
            Self::Never => false,
            Self::Always => true,
            Self::Paper | Self::PaperIfMet => has_light_corners(shape, value),
        }
    }

    pub fn apply(self, picture: &mut Picture) {
        let paper = match self {
            Self::Never => None,
            Self::Always => Some(vec![u8::MAX; picture.shape.channels]),
            Self::Paper | Self::PaperIfMet => paper(picture),
        };
        for (value, &paper) in picture.pixels.iter_mut().zip(paper.iter().flatten().cycle()) {
            *value = to_byte(f32::from(paper.saturating_sub(*value)) * 255.0 / f32::from(paper));
        }
    }
}

/// The colour of the picture's paper, if it shows ink on plain, light paper.
fn paper(picture: &Picture) -> Option<Vec<u8>> {
    if !has_light_corners(picture.shape, |index| picture.pixels[index]) {
        return None;
    }
    let level = |channel| {
        let [low, median] = border(picture, channel);
        (low >= LIGHT && median - low < CONTRAST).then_some(median)
    };
    let paper: Vec<u8> = (0..picture.shape.channels).map(level).collect::<Option<_>>()?;
    let mut pairs = picture.pixels.iter().zip(paper.iter().cycle());
    pairs.any(|(&value, &paper)| value < paper - CONTRAST).then_some(paper)
}

fn has_light_corners(shape: Shape, value: impl Fn(usize) -> u8) -> bool {
    let (right, bottom) = (shape.width - 1, (shape.height - 1) * shape.width);
    let corners = [0, right, bottom, bottom + right].into_iter();
    corners.filter(|pixel| value(pixel * shape.channels) >= LIGHT).count() >= 3
}

/// The lower quartile and the median of one channel along the picture's edge.
fn border(picture: &Picture, channel: usize) -> [u8; 2] {
    let Shape { height, width, channels } = picture.shape;
    let rows = (0..width).flat_map(|x| [x, (height - 1) * width + x]);
    let columns = (0..height).flat_map(|y| [y * width, y * width + width - 1]);
    let mut edge: Vec<_> =
        rows.chain(columns).map(|pixel| picture.pixels[pixel * channels + channel]).collect();
    edge.sort_unstable();
    [edge[edge.len() / 4], edge[edge.len() / 2]]
}
