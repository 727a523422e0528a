//! Columns that are worked out from a table's own, by statistics of the training data's classes.
//!
//! Areas compare rows column by column, so a pattern that lies across many columns is hard for them
//! to see. Each derived column is such a pattern. All are fitted in closed form.

use serde::{Deserialize, Serialize};

use super::Derived;
use super::matrix::{Matrix, dot, leading, symmetric, times, transposed_times, whitener};
use super::sample::{Sample, mean};

/// With more classes than this, nothing is derived.
const MOST_CLASSES: usize = 128;
const MOST_AXES: usize = 16;
/// An axis is kept if it tells at least this share of what the best one does.
const WEAKEST_AXIS: f32 = 0.08;
/// An axis's scale spans this many standard deviations.
const AXIS_SPAN: f32 = 5.0;
/// The lead in log likelihood that lies halfway from the middle of a scale to its end.
const CLEAR_LEAD: f32 = 4.0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Derivation {
    /// The features that are used: each one's index, mean and reciprocal deviation.
    inputs: Vec<(usize, f32, f32)>,
    /// Directions among the inputs, each with its strength.
    axes: Vec<(Vec<f32>, f32)>,
    #[serde(rename = "bells")]
    gaussians: Vec<Gaussian>,
}

/// A class as a Gaussian: its log likelihood is `offset + slope·z − ½‖whitener·z‖²`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Gaussian {
    offset: f32,
    slope: Vec<f32>,
    /// Empty where all classes have the same, since it then changes no lead.
    whitener: Matrix,
}

impl Derivation {
    pub fn fit(kind: Derived, mut sample: Sample, relevance: &[f32]) -> Self {
        let classes = sample.classes.len();
        if !(2..=MOST_CLASSES).contains(&classes) {
            return Self::default();
        }
        // These bound the work of fitting, and the numbers that a model stores.
        let most = match kind {
            Derived::Linear => 256,
            _ => ((1 << 17) / classes).isqrt().min(96),
        };
        let mut chosen: Vec<_> = (0..relevance.len()).filter(|&at| relevance[at] > 0.0).collect();
        chosen.sort_by(|&a, &b| relevance[b].total_cmp(&relevance[a]));
        let standardise = |&index: &usize| {
            let centre = mean(&sample.features[index]);
            let values: Vec<_> = sample.features[index].iter().map(|it| it - centre).collect();
            let gain = 1.0 / (dot(&values, &values) / values.len() as f32).sqrt().max(1e-3);
            ((index, centre, gain), values.iter().map(|it| it * gain).collect::<Vec<_>>())
        };
        let (inputs, features): (Vec<_>, _) = chosen.iter().take(most).map(standardise).unzip();
        sample.features = features;
        match kind {
            _ if inputs.is_empty() => Self::default(),
            Derived::Axes => Self { inputs, axes: axes(&sample), gaussians: Vec::new() },
            _ => Self { inputs, axes: Vec::new(), gaussians: gaussians(sample, kind) },
        }
    }

    pub fn is_sound(&self, features: usize) -> bool {
        self.inputs.iter().all(|&(index, ..)| index < features) && self.gaussians.len() != 1
    }

    /// How many columns it adds. Of two classes, one's lead tells the other's.
    pub fn columns(&self) -> usize {
        self.axes.len() + if self.gaussians.len() == 2 { 1 } else { self.gaussians.len() }
    }

    pub fn describe(&self) -> &'static str {
        match self.gaussians.first() {
            None => "along which the classes differ most",
            Some(gaussian) if gaussian.whitener.is_empty() => "from linear discriminants",
            Some(_) => "from quadratic discriminants",
        }
    }

    /// The place in 0..1 and the strength of each derived column of a row.
    pub fn apply(&self, features: &[f32]) -> Vec<(f32, f32)> {
        let standard =
            |&(index, centre, gain): &(usize, f32, f32)| (features[index] - centre) * gain;
        let z: Vec<_> = self.inputs.iter().map(standard).collect();
        let likelihood = |gaussian: &Gaussian| {
            let distances = gaussian.whitener.iter().map(|row| dot(row, &z));
            gaussian.offset + dot(&gaussian.slope, &z)
                - 0.5 * distances.map(|it| it * it).sum::<f32>()
        };
        let scores: Vec<_> = self.gaussians.iter().map(likelihood).collect();
        let [best, second] = scores.iter().fold([f32::MIN; 2], |[best, second], &score| {
            [best.max(score), second.max(best.min(score))]
        });
        let leads = scores.iter().map(|&score| score - if score == best { second } else { best });
        let leads = leads.map(|lead| (0.5 + 0.5 * lead / (lead.abs() + CLEAR_LEAD), 1.0));
        let axes = self.axes.iter().map(|(axis, strength)| (0.5 + dot(axis, &z), *strength));
        axes.chain(leads).take(self.columns()).collect()
    }
}

/// The leading eigenvectors of `Σ share · (m·mᵀ + trust · (S − S̄)²)` over the classes, where `m` is
/// a class's mean and `S` its second moments, after whitening.
fn axes(sample: &Sample) -> Vec<(Vec<f32>, f32)> {
    let (side, rows) = (sample.features.len(), sample.rows() as f32);
    let (white, all) = (whitener(&sample.steadied_moments()), sample.moments(&(0..sample.rows())));
    // Second moments differ between classes by about this much by chance alone.
    let chance = (sample.classes.len() - 1) as f32 * side as f32 / rows;
    let trust = 0.5 / (1.0 + 5.0 * chance);
    let mut sum = vec![vec![0.0; side]; side];
    for class in &sample.classes {
        let (centre, moments) = (times(&white, &sample.mean(class)), sample.moments(class));
        let excess = symmetric(side, |a, b| moments[a][b] - all[a][b]);
        let half: Matrix = white.iter().map(|row| times(&excess, row)).collect();
        let excess = symmetric(side, |a, b| dot(&half[a], &white[b]));
        sum = symmetric(side, |a, b| {
            let differs = centre[a] * centre[b] + trust * dot(&excess[a], &excess[b]);
            sum[a][b] + differs * class.len() as f32 / rows
        });
    }
    let pairs = leading(&sum, MOST_AXES);
    let tells = |value: f32| (value - 0.5 * chance * trust).max(1e-6);
    let best = pairs.iter().map(|&(value, _)| tells(value)).fold(0.0, f32::max);
    let kept = pairs.iter().filter(|&&(value, _)| tells(value) > WEAKEST_AXIS * best);
    let axis = |(value, vector): &(f32, Vec<f32>)| {
        let axis = transposed_times(&white, vector);
        let span = AXIS_SPAN * dot(&axis, &times(&all, &axis)).max(1e-6).sqrt();
        (axis.iter().map(|it| it / span).collect(), (tells(*value) / best).sqrt().sqrt())
    };
    kept.map(axis).collect()
}

/// A Gaussian for each class. Its own covariance counts by its rows, and the shared one as a row
/// for each feature.
fn gaussians(mut sample: Sample, kind: Derived) -> Vec<Gaussian> {
    let centres: Matrix = sample.classes.iter().map(|class| sample.mean(class)).collect();
    sample.centre_classes();
    let (side, shared) = (sample.features.len(), sample.steadied_moments());
    let shared_white = whitener(&shared);
    let gaussian = |(class, centre): (&std::ops::Range<usize>, &Vec<f32>)| {
        let mut own = Matrix::new();
        if kind == Derived::Quadratic {
            let (moments, trust) =
                (sample.moments(class), class.len() as f32 / (class.len() + side) as f32);
            own = whitener(&symmetric(side, |a, b| {
                trust * moments[a][b] + (1.0 - trust) * shared[a][b]
            }));
        }
        let white = if own.is_empty() { &shared_white } else { &own };
        let centre = times(white, centre);
        let density: f32 = own.iter().enumerate().map(|(at, row)| libm::logf(row[at])).sum();
        let offset = libm::logf(class.len() as f32) + density - 0.5 * dot(&centre, &centre);
        Gaussian { offset, slope: transposed_times(white, &centre), whitener: own }
    };
    sample.classes.iter().zip(&centres).map(gaussian).collect()
}
