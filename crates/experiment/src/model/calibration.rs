//! Turns scores into probabilities that mean what they say.

/// How many of the latest predictions a temperature is fitted on.
pub(crate) const RECENT_FRAMES: usize = 2048;

/// The index of the highest score; ties go to the lowest.
pub(crate) fn winner(scores: &[f32]) -> u32 {
    let mut best = (0, scores[0]);
    for (index, &score) in (0..).zip(scores) {
        // Which class wins cannot be predicted, and this runs once a frame on the leading thread.
        best = std::hint::select_unpredictable(score > best.1, (index, score), best);
    }
    best.0
}

/// Replaces one frame's scores by `softmax(scores / temperature)`.
pub(crate) fn softmax(scores: &mut [f32], temperature: f32) {
    let top = scores[winner(scores) as usize];
    scores.iter_mut().for_each(|score| *score = ((*score - top) / temperature).exp());
    let sum: f32 = scores.iter().sum();
    if sum.is_finite() {
        scores.iter_mut().for_each(|score| *score /= sum);
    } else {
        scores.fill(1.0 / scores.len() as f32);
    }
}

/// A probability blended with chance: `familiarity · p + (1 − familiarity) / classes`.
pub(crate) fn flattened(probability: f32, familiarity: f32, classes: usize) -> f32 {
    familiarity * probability + (1.0 - familiarity) / classes as f32
}

/// Scores that were given before their labels were seen.
#[derive(Clone, Debug, Default)]
pub(crate) struct Evidence {
    /// A row for each label.
    pub scores: Vec<f32>,
    pub labels: Vec<u32>,
}

impl Evidence {
    pub fn add(&mut self, scores: &[f32], label: Option<u32>) {
        let known = label.filter(|&label| (label as usize) < scores.len());
        if let Some(label) = known.filter(|_| scores.iter().all(|score| score.is_finite())) {
            self.scores.extend_from_slice(scores);
            self.labels.push(label);
        }
    }

    /// Forgets all but the latest [`RECENT_FRAMES`] rows.
    pub fn keep_recent(&mut self, classes: usize) {
        let old = self.labels.len().saturating_sub(RECENT_FRAMES);
        self.labels.drain(..old);
        self.scores.drain(..old * classes);
    }

    /// The temperature under which the labels are likeliest, if the scores tell classes apart.
    ///
    /// The loss is convex in `1 / temperature`, so Newton's method finds it, kept inside a bracket.
    pub fn temperature(&self, classes: usize) -> Option<f32> {
        let rows = || self.scores.chunks_exact(classes);
        let mean = |row: &[f32]| row.iter().sum::<f32>() / classes as f32;
        let leads = rows().map(|row| f64::from(row[winner(row) as usize] - mean(row)));
        let lead = leads.sum::<f64>() / self.labels.len() as f64;
        if !lead.is_normal() || lead < 0.0 {
            return None;
        }
        // As if one more frame had a random label: a flawless record is no proof of certainty.
        let doubt = 1.0 / (self.labels.len() + 1) as f64;
        let targets = rows().zip(&self.labels).map(|(row, &label)| {
            (1.0 - doubt) * f64::from(row[label as usize]) + doubt * f64::from(mean(row))
        });
        let target: f64 = targets.sum();

        let (mut low, mut high) = (1e-2 / lead, 1e4 / lead);
        let mut sharpness = 6.0 / lead;
        for _ in 0..40 {
            let (expected, variance) = self.moments(classes, sharpness);
            *(if expected > target { &mut high } else { &mut low }) = sharpness;
            let newton = sharpness - (expected - target) / variance;
            let next = if (low..=high).contains(&newton) { newton } else { (low * high).sqrt() };
            let settled = (next / sharpness - 1.0).abs() < 1e-3;
            sharpness = next;
            if settled {
                break;
            }
        }
        Some((1.0 / sharpness) as f32).filter(|temperature| temperature.is_normal())
    }

    /// The mean and the variance of a score drawn by its probability, summed over the rows.
    fn moments(&self, classes: usize, sharpness: f64) -> (f64, f64) {
        let mut shares = vec![0.0; classes];
        self.scores.chunks_exact(classes).fold((0.0, 0.0), |(means, variances), row| {
            shares.copy_from_slice(row);
            softmax(&mut shares, (1.0 / sharpness) as f32);
            let pairs = || shares.iter().zip(row).map(|(&p, &z)| (f64::from(p), f64::from(z)));
            let mean: f64 = pairs().map(|(p, z)| p * z).sum();
            let variance: f64 = pairs().map(|(p, z)| p * (z - mean) * (z - mean)).sum();
            (means + mean, variances + variance)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn confidence(lead: f32, right_of_1000: usize) -> f32 {
        let mut evidence = Evidence::default();
        (0..1000).for_each(|n| evidence.add(&[lead, 0.0], Some(u32::from(n >= right_of_1000))));
        let mut scores = [lead, 0.0];
        softmax(&mut scores, evidence.temperature(2).unwrap());
        scores[0]
    }

    #[test]
    fn confidence_matches_accuracy_at_any_scale_of_scores() {
        for lead in [1e-4, 1.0, 3e3] {
            assert!((confidence(lead, 800) - 0.8).abs() < 0.005);
            assert!((0.999..1.0).contains(&confidence(lead, 1000)));
        }
    }

    #[test]
    fn scores_that_say_nothing_give_no_temperature() {
        let mut evidence = Evidence::default();
        assert_eq!(evidence.temperature(2), None);
        evidence.add(&[0.0, 0.0], Some(1));
        evidence.add(&[f32::NAN, 1.0], Some(1));
        assert_eq!(evidence.temperature(2), None);
    }
}
