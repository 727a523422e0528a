//! Marks on a plain ground. The network matches what is bright, so the marks must be, and the
//! ground must be black.

use serde::{Deserialize, Serialize};

use super::light::evened;
use crate::array::spread;
use crate::levels::{outliers, ranked};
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
    /// The same, and a grey ground under light marks becomes black too.
    Ground,
}

/// The dimmest paper is this bright.
const DIM: u8 = 16;
/// On paper this bright, any mark that is darker by `CONTRAST` is ink.
const LIGHT: u8 = 140;
const CONTRAST: u8 = 48;
/// So many pictures are tried in even light before all are.
const FEW: usize = 12;

impl Invert {
    /// What suits a sample of the training pictures.
    pub fn choose(sample: &[Picture]) -> Self {
        // Evening out is dear, and a few photographs show that it will find no paper.
        let few = spread(sample.len(), FEW).filter(|&at| lit_paper(&sample[at], true).is_some());
        let evens_light = few.count() * 2 >= sample.len().min(FEW);
        let (on_paper, others): (Vec<_>, Vec<_>) =
            sample.iter().partition(|picture| lit_paper(picture, evens_light).is_some());
        let on_dark = others.iter().filter(|picture| border(picture, 0)[1] < CONTRAST).count();
        let most = |count: usize| count * 5 >= sample.len() * 4;
        // Where both grounds are common, the ground may be what tells the classes apart.
        let strays = |count: usize| count * 50 <= sample.len();
        let may_be_scanned = strays(on_paper.len()) && sample[0].shape.channels == 1;
        let [ground] = ranked(sample.iter().map(|it| border(it, 0)[1]), [sample.len() / 2]);
        let is_apart = |it: &&Picture| border(it, 0)[1].abs_diff(ground) >= DIM;
        let has_light_marks = |it: &&Picture| ground < DIM || paper(&negative(it), true).is_some();
        if most(on_paper.len()) && strays(on_dark) {
            Self::Paper
        } else if may_be_scanned
            && strays(sample.iter().filter(is_apart).count())
            && most(sample.iter().filter(has_light_marks).count())
        {
            Self::Ground
        } else if may_be_scanned && most(on_dark) {
            Self::PaperIfMet
        } else {
            Self::Never
        }
    }

    /// Whether the training pictures showed marks on a plain ground.
    pub fn expects_ink(self) -> bool {
        matches!(self, Self::Paper | Self::PaperIfMet | Self::Ground)
    }

    /// Whether [`apply`](Self::apply) might change the picture whose bytes `value` gives. Cheap.
    pub fn may_change(self, shape: Shape, value: impl Fn(usize) -> u8) -> bool {
        self == Self::Always || self.expects_ink() && has_corners_of(DIM, shape, value)
    }

    /// With `evens_light`, a shadow on the paper is taken out first, and ink may be faint. Models
    /// of the first release do neither.
    pub fn apply(self, picture: &mut Picture, evens_light: bool) {
        let found = match self {
            Self::Never => None,
            Self::Always => Some((picture.clone(), vec![u8::MAX; picture.shape.channels])),
            Self::Paper | Self::PaperIfMet => lit_paper(picture, evens_light),
            Self::Ground => lit_paper(picture, evens_light).or_else(|| {
                // Light marks on grey are the negative of ink on paper.
                has_corners_of(DIM, picture.shape, |at| picture.pixels[at]).then_some(())?;
                lit_paper(&negative(picture), evens_light)
            }),
        };
        let Some((lit, paper)) = found else { return };
        *picture = lit;
        for (value, &paper) in picture.pixels.iter_mut().zip(paper.iter().cycle()) {
            *value = to_byte(f32::from(paper.saturating_sub(*value)) * 255.0 / f32::from(paper));
        }
    }
}

/// The picture, in even light if asked, and the colour of its paper, if it shows ink on paper.
fn lit_paper(picture: &Picture, evens_light: bool) -> Option<(Picture, Vec<u8>)> {
    has_corners_of(DIM, picture.shape, |at| picture.pixels[at]).then_some(())?;
    let lit = evens_light.then(|| evened(picture)).flatten().unwrap_or_else(|| picture.clone());
    paper(&lit, evens_light).map(|paper| (lit, paper))
}

fn negative(picture: &Picture) -> Picture {
    Picture { shape: picture.shape, pixels: picture.pixels.iter().map(|it| u8::MAX - it).collect() }
}

/// The colour of the picture's paper, if it shows ink on plain paper.
fn paper(picture: &Picture, may_be_faint: bool) -> Option<Vec<u8>> {
    let has_corners = |least| has_corners_of(least, picture.shape, |at| picture.pixels[at]);
    let edges: Vec<_> = (0..picture.shape.channels).map(|it| border(picture, it)).collect();
    let paper: Vec<_> = edges.iter().map(|&[_, median]| median).collect();
    let darkest = edges.iter().map(|&[low, _]| low).min()?;
    let grain = edges.iter().map(|&[low, median]| median - low).max()?;

    let pairs = || picture.pixels.iter().zip(paper.iter().cycle());
    let last = picture.pixels.len() - 1;
    let ranks = [last - outliers(last + 1), last];
    let [darker, deepest] = ranked(pairs().map(|(&it, paper)| paper.saturating_sub(it)), ranks);
    let [lighter, _] = ranked(pairs().map(|(it, &paper)| it.saturating_sub(paper)), ranks);
    let is_bold = has_corners(LIGHT) && darkest >= LIGHT && grain < CONTRAST && deepest > CONTRAST;
    // However faint the ink and however dim the paper, ink lies on its dark side alone.
    let is_one_sided = darkest >= DIM && darker / 2 > lighter && darker / 3 > grain;
    (is_bold || may_be_faint && is_one_sided).then_some(paper)
}

/// Whether three corners are at least this bright.
fn has_corners_of(least: u8, shape: Shape, value: impl Fn(usize) -> u8) -> bool {
    let (right, bottom) = (shape.width - 1, (shape.height - 1) * shape.width);
    let corners = [0, right, bottom, bottom + right].into_iter();
    corners.filter(|pixel| value(pixel * shape.channels) >= least).count() >= 3
}

/// The lower quartile and the median of one channel along the picture's edge.
fn border(picture: &Picture, channel: usize) -> [u8; 2] {
    let Shape { height, width, channels } = picture.shape;
    let rows = (0..width).flat_map(|x| [x, (height - 1) * width + x]);
    let columns = (0..height).flat_map(|y| [y * width, y * width + width - 1]);
    let edge = rows.chain(columns).map(|pixel| picture.pixels[pixel * channels + channel]);
    ranked(edge, [(width + height) / 2, width + height])
}
