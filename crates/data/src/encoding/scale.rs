//! The scale on which a numeric column's values are placed.

/// How much of a number's place comes from its rank; the rest comes from its value.
const RANK_SHARE: f32 = 0.5;
/// The share of numbers at each end that count as outliers, and share the end's place.
const OUTLIERS: f32 = 0.005;
/// The steps of one scale, and of all of a table's together: a model's header must hold them.
const MOST_STEPS: usize = 16;
const STEPS_IN_ALL: usize = 150_000;

/// The column's quantiles, each with a place that blends its rank and its value. Rank evens out a
/// skewed column, and value keeps the gaps between its clusters.
pub(super) fn knots(mut cells: Vec<f32>, columns: usize) -> Vec<[f32; 2]> {
    let steps = (STEPS_IN_ALL / columns).clamp(2, MOST_STEPS);
    cells.sort_unstable_by(f32::total_cmp);
    let quantiles = |outliers: f32| {
        let share = |step: usize| outliers + (1.0 - 2.0 * outliers) * step as f32 / steps as f32;
        let index = |step| (share(step) * (cells.len() - 1) as f32).round() as usize;
        let mut values: Vec<_> = (0..=steps).map(|step| cells[index(step)]).collect();
        values.dedup();
        values
    };
    // In a column that is nearly constant, the outliers are all there is to learn from.
    let values =
        Some(quantiles(OUTLIERS)).filter(|it| it.len() > 1).unwrap_or_else(|| quantiles(0.0));
    let (low, high) = (values[0], values[values.len() - 1]);
    if low == high {
        return vec![[low, 0.5]];
    }
    let rank = |value: f32| {
        (cells.partition_point(|&it| it < value) + cells.partition_point(|&it| it <= value)) as f32
    };
    let place = |value: f32| {
        RANK_SHARE * share_between(rank(value), rank(low), rank(high))
            + (1.0 - RANK_SHARE) * share_between(value, low, high)
    };
    values.iter().map(|&value| [value, place(value)]).collect()
}

pub(super) fn place(knots: &[[f32; 2]], value: f32) -> f32 {
    match knots.partition_point(|knot| knot[0] < value) {
        0 => knots[0][1],
        above if above == knots.len() => knots[above - 1][1],
        above => {
            let ([low, from], [high, to]) = (knots[above - 1], knots[above]);
            from + (to - from) * share_between(value, low, high)
        }
    }
}

/// Like [`place`], but linear in the value unless the column is skewed, since sums of columns and
/// Gaussians fit raw values best. It reaches a little past 0..1.
pub(super) fn plain_place(knots: &[[f32; 2]], value: f32) -> f32 {
    let [low, middle, high] = [0, knots.len() / 2, knots.len() - 1].map(|at| knots[at][0]);
    if (0.3..0.7).contains(&share_between(middle, low, high)) {
        share_between(value, low, high).clamp(-0.25, 1.25)
    } else {
        place(knots, value)
    }
}

/// In `f64`, since the distance between two `f32` can overflow.
fn share_between(value: f32, low: f32, high: f32) -> f32 {
    ((f64::from(value) - f64::from(low)) / (f64::from(high) - f64::from(low))) as f32
}
