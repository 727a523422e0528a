//! Evening out the light on paper: a shadow to one side, or a lens's dark corners.
//!
//! The paper's shade is taken to be smooth. Its edges give a first guess, since marks may fill the
//! middle, and the pixels that lie near that guess then refine it.

use crate::levels::ranked;
use crate::picture::to_byte;
use crate::{Picture, Shape};

/// A smaller picture has too few pixels to tell a shadow from a mark.
const LEAST_SIDE: usize = 8;
/// The degree of the shade's polynomial, each way.
const DEGREE: usize = 4;
/// So many points of an edge are tried, three at a time.
const ANCHORS: usize = 7;
const REFINEMENTS: usize = 4;
/// Shades that differ by no more than this, and the paper's grain, are the same.
const ROUNDING: f32 = 2.0;

/// The picture as it would be if all its paper were as bright as the brightest part. None unless
/// a smooth shade explains more pixels than one flat shade does.
pub(super) fn evened(picture: &Picture) -> Option<Picture> {
    let Shape { height, width, channels } = picture.shape;
    if height.min(width) < LEAST_SIDE {
        return None;
    }
    let (mut pixels, mut smooth, mut flat) = (picture.pixels.clone(), 0, 0);
    for channel in 0..channels {
        let values = picture.pixels[channel..].iter().step_by(channels).map(|&it| f32::from(it));
        let plane = Plane::new(values.collect(), height, width);
        let (shade, level) = (plane.shade(), plane.level());
        flat += plane.explained_by(std::iter::repeat(level));
        smooth += plane.explained_by(shade.iter().copied());
        let brightest = shade.iter().copied().fold(0.0, f32::max).min(255.0);
        let lit =
            plane.values.iter().zip(&shade).map(|(it, shade)| it * brightest / shade.max(1.0));
        let places = pixels[channel..].iter_mut().step_by(channels);
        places.zip(lit).for_each(|(place, value)| *place = to_byte(value));
    }
    // The margin keeps evenly lit paper exactly as it is.
    (smooth > flat + pixels.len() / 16).then_some(Picture { shape: picture.shape, pixels })
}

/// One channel of a picture.
struct Plane {
    values: Vec<f32>,
    height: usize,
    width: usize,
    /// Top, bottom, left and right.
    edges: [Vec<f32>; 4],
    /// How far paper may lie from its shade.
    tolerance: f32,
}

impl Plane {
    fn new(values: Vec<f32>, height: usize, width: usize) -> Self {
        let row = |y: usize| values[y * width..][..width].to_vec();
        let column = |x: usize| values[x..].iter().step_by(width).copied().collect();
        let edges = [row(0), row(height - 1), column(0), column(width - 1)];
        // Second differences see noise and no slope. Their median is 1.65 standard deviations.
        let bends = edges.iter().flat_map(|edge| edge.windows(3));
        let bends = bends.map(|it| to_byte((it[0] - 2.0 * it[1] + it[2]).abs()));
        let [grain] = ranked(bends, [height + width - 4]);
        Self { values, height, width, edges, tolerance: ROUNDING + f32::from(grain) }
    }

    /// The shade of the paper, if it is lit evenly.
    fn level(&self) -> f32 {
        let edge = self.edges.iter().flatten().map(|&it| it as u8);
        ranked(edge, [self.height + self.width])[0].into()
    }

    fn explained_by(&self, shade: impl Iterator<Item = f32>) -> usize {
        let pairs = self.values.iter().zip(shade);
        pairs.filter(|&(value, shade)| (value - shade).abs() <= self.tolerance).count()
    }

    /// The paper's shade at each pixel.
    fn shade(&self) -> Vec<f32> {
        let level = self.level();
        if self.edges.iter().flatten().all(|&it| it == level) {
            return vec![level; self.values.len()];
        }
        let (across, down) = (polynomials(self.width), polynomials(self.height));
        let mut shade = self.between_edges();
        for round in 1..=REFINEMENTS {
            for (shade, value) in shade.iter_mut().zip(&self.values) {
                // What is far off may be paper that the guess has missed, so at first it still pulls.
                let off = value - *shade;
                let is_mark = round == REFINEMENTS && off.abs() > 2.0 * self.tolerance;
                *shade +=
                    if is_mark { 0.0 } else { off.clamp(-self.tolerance, 2.0 * self.tolerance) };
            }
            shade.chunks_mut(self.width).for_each(|row| smooth(row, 1, &across));
            (0..self.width).for_each(|x| smooth(&mut shade[x..], self.width, &down));
        }
        shade
    }

    /// The Coons patch between parabolas along the edges. It is exact for any quadratic shade.
    fn between_edges(&self) -> Vec<f32> {
        let [top, bottom, left, right] =
            self.edges.each_ref().map(|it| parabola(it, self.tolerance));
        let (last_x, last_y) = (self.width - 1, self.height - 1);
        let blend = |from: f32, to: f32, share: f32| from + (to - from) * share;
        let at = |index: usize| {
            let (x, y) = (index % self.width, index / self.width);
            let (u, v) = (x as f32 / last_x as f32, y as f32 / last_y as f32);
            let corners =
                blend(blend(top[0], top[last_x], u), blend(bottom[0], bottom[last_x], u), v);
            blend(top[x], bottom[x], v) + blend(left[y], right[y], u) - corners
        };
        (0..self.values.len()).map(at).collect()
    }
}

/// The parabola through three points of `edge` that fits it best, whatever ink touches it.
fn parabola(edge: &[f32], tolerance: f32) -> Vec<f32> {
    let through = |anchors: [usize; 3]| {
        let places = anchors.map(|anchor| anchor * (edge.len() - 1) / (ANCHORS - 1));
        let ([a, b, c], [at_a, at_b, at_c]) =
            (places.map(|it| it as f32), places.map(|it| edge[it]));
        let slope = (at_b - at_a) / (b - a);
        let bend = ((at_c - at_b) / (c - b) - slope) / (c - a);
        (0..edge.len()).map(move |x| at_a + (x as f32 - a) * (slope + bend * (x as f32 - b)))
    };
    // Ink explains a pixel that is too dark, but nothing explains one that is too bright.
    let cost = |anchors| -> f32 {
        let offs = edge.iter().zip(through(anchors)).map(|(value, shade)| value - shade);
        offs.map(|off| off.clamp(-2.0 * tolerance, 6.0 * tolerance).abs()).sum()
    };
    let triples =
        (0..ANCHORS).flat_map(|c| (0..c).flat_map(move |b| (0..b).map(move |a| [a, b, c])));
    let best = triples.map(|it| (cost(it), it)).min_by(|a, b| a.0.total_cmp(&b.0));
    through(best.expect("there are three anchors").1).collect()
}

/// For each of `count` places, the values there of the orthonormal polynomials up to [`DEGREE`].
fn polynomials(count: usize) -> Vec<[f32; DEGREE + 1]> {
    let n = count as f32;
    // The recurrence of Gram's polynomials.
    let weight = |k: f32| (k * k * (n * n - k * k) / (4.0 * (4.0 * k * k - 1.0))).sqrt();
    let at = |place: usize| {
        let (x, mut values) = (place as f32 - (n - 1.0) / 2.0, [n.sqrt().recip(); DEGREE + 1]);
        for k in 1..=DEGREE {
            let earlier = if k > 1 { weight(k as f32 - 1.0) * values[k - 2] } else { 0.0 };
            values[k] = (x * values[k - 1] - earlier) / weight(k as f32);
        }
        values
    };
    (0..count).map(at).collect()
}

/// Replaces every `step`th value by the polynomial that fits those best.
fn smooth(values: &mut [f32], step: usize, polynomials: &[[f32; DEGREE + 1]]) {
    let mut amounts = [0.0; DEGREE + 1];
    for (value, terms) in values.iter().step_by(step).zip(polynomials) {
        amounts.iter_mut().zip(terms).for_each(|(amount, term)| *amount += value * term);
    }
    for (value, terms) in values.iter_mut().step_by(step).zip(polynomials) {
        *value = amounts.iter().zip(terms).map(|(amount, term)| amount * term).sum();
    }
}
