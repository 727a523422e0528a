//! Labelled rows of a table, and the statistics of their classes.

use std::ops::Range;

use super::matrix::{Matrix, dot, symmetric};

/// How many equal parts of a feature's scale the test of relevance counts in.
const BINS: usize = 6;

/// Rows in the order of their classes.
pub(super) struct Sample {
    /// For each feature, its value in each row, from about 0 to 1.
    pub features: Matrix,
    /// The rows of each class that has any.
    pub classes: Vec<Range<usize>>,
}

impl Sample {
    pub fn rows(&self) -> usize {
        self.classes.last().map_or(0, |rows| rows.end)
    }

    /// For each feature, the χ² of its bins against the classes. It is above zero if the feature
    /// varies at all, since one that is perfectly balanced may still tell together with others.
    pub fn relevance(&self) -> Vec<f32> {
        let counts = |values: &[f32]| {
            let mut counts = [0.0f32; BINS];
            values.iter().for_each(|it| counts[((it * BINS as f32) as usize).min(BINS - 1)] += 1.0);
            counts
        };
        let chi_squared = |values: &Vec<f32>| {
            let all = counts(values);
            let cells = self.classes.iter().flat_map(|rows| {
                let expected = all.map(|count| count * rows.len() as f32 / values.len() as f32);
                counts(&values[rows.clone()]).into_iter().zip(expected)
            });
            let cells = cells.filter(|&(_, expected)| expected > 0.0);
            let terms =
                cells.map(|(found, expected)| (found - expected) * (found - expected) / expected);
            let varies = all.iter().filter(|&&count| count > 0.0).count() > 1;
            terms.sum::<f32>().max(if varies { 1e-6 } else { 0.0 })
        };
        self.features.iter().map(chi_squared).collect()
    }

    /// A relevance that chance seldom gives: four standard deviations above the mean of such a χ².
    pub fn chance_relevance(&self) -> f32 {
        let freedom = ((BINS - 1) * self.classes.len().saturating_sub(1)) as f32;
        freedom + 4.0 * (2.0 * freedom).sqrt()
    }

    pub fn mean(&self, rows: &Range<usize>) -> Vec<f32> {
        self.features.iter().map(|values| mean(&values[rows.clone()])).collect()
    }

    /// The mean product of each two features over `rows`.
    pub fn moments(&self, rows: &Range<usize>) -> Matrix {
        let values = |feature: usize| &self.features[feature][rows.clone()];
        symmetric(self.features.len(), |a, b| dot(values(a), values(b)) / rows.len() as f32)
    }

    /// The moments of all rows, with more on the diagonal where there are few rows for a feature.
    pub fn steadied_moments(&self) -> Matrix {
        let crowding = self.features.len() as f32 / self.rows() as f32;
        let mut moments = self.moments(&(0..self.rows()));
        for (index, row) in moments.iter_mut().enumerate() {
            row[index] += crowding * (0.2 + 2.0 * crowding) + 1e-3;
        }
        moments
    }

    /// Takes from each row the mean of its class.
    pub fn centre_classes(&mut self) {
        for values in &mut self.features {
            for rows in &self.classes {
                let centre = mean(&values[rows.clone()]);
                values[rows.clone()].iter_mut().for_each(|value| *value -= centre);
            }
        }
    }
}

pub(super) fn mean(values: &[f32]) -> f32 {
    values.iter().sum::<f32>() / values.len() as f32
}

/// By how much the χ² of many categories against the classes passes its mean under chance, if it
/// does so by four standard deviations. `values` has each row's category below `count`, or NaN.
pub(super) fn category_relevance(
    values: &[f64],
    count: usize,
    classes: &[Range<usize>],
) -> Option<f32> {
    let known =
        |rows: Range<usize>| values[rows].iter().filter(|it| !it.is_nan()).map(|&it| it as usize);
    let mut totals = vec![0.0f64; count];
    known(0..values.len()).for_each(|category| totals[category] += 1.0);
    // χ² = n · (Σ found² / (category's total · class's total) − 1)
    let of_class = |rows: &Range<usize>| {
        let mut found: Vec<_> = known(rows.clone()).collect();
        found.sort_unstable();
        let cells =
            found.chunk_by(|a, b| a == b).map(|it| (it.len() * it.len()) as f64 / totals[it[0]]);
        cells.sum::<f64>() / found.len().max(1) as f64
    };
    let chi_squared =
        totals.iter().sum::<f64>() * (classes.iter().map(of_class).sum::<f64>() - 1.0);
    let seen = totals.iter().filter(|&&total| total > 0.0).count();
    let freedom = (seen.saturating_sub(1) * classes.len().saturating_sub(1)) as f64;
    Some((chi_squared - freedom) as f32)
        .filter(|&excess| f64::from(excess) > 4.0 * (2.0 * freedom).sqrt())
}
