//! Telling a counter or a serial number from a measurement.
//!
//! In a file that is sorted by class, a counter gives the class away and teaches nothing.

use crate::calendar::Stamp;

/// A column that goes up by one for no longer than the ten digits do may hold those.
const FEWEST_ROWS: usize = 11;
/// So many first cells rule most columns out.
const FIRST_CELLS: usize = 64;
/// A counter that starts again, as in joined files, gets further than minutes do.
const LONGEST_CYCLE: usize = 60;

/// Whether whole numbers go in even steps, or lie so close with none repeated that they must have
/// been handed out. NaN is an empty cell. Times at even steps are no counter.
pub(crate) fn is_counter(cells: impl Iterator<Item = f64> + Clone) -> bool {
    let cells = cells.filter(|cell| !cell.is_nan());
    let first: Vec<_> = cells.clone().take(FIRST_CELLS).collect();
    if first.len() < FEWEST_ROWS
        || gaps(first.clone()).len() * 4 < first.len()
        || cells.clone().any(|cell| cell.fract() != 0.0)
        || Stamp::of(cells.clone()).is_some()
    {
        return false;
    }
    let cells: Vec<_> = cells.collect();
    let mut steps: Vec<_> = cells.windows(2).map(|pair| pair[1] - pair[0]).collect();
    steps.sort_unstable_by(f64::total_cmp);
    let usual = steps[steps.len() / 2];
    let is_even = steps.iter().filter(|&&step| step == usual).count() * 10 >= steps.len() * 9;
    let is_ordered = steps[0] * steps[steps.len() - 1] > 0.0;

    let gaps = gaps(cells);
    let repeats = steps.len() - gaps.len();
    let restarts = gaps.len() >= LONGEST_CYCLE && gaps.len() * 4 >= steps.len();
    if is_even && usual != 0.0 && (repeats == 0 || restarts) {
        return true;
    }
    if is_ordered && are_regular(&gaps) {
        return true;
    }
    // The birthday problem: n measurements that lie g apart repeat about n / 2g times.
    let unit = gaps.iter().copied().reduce(common_divisor).unwrap_or(1.0);
    let near = &gaps[..gaps.len() - gaps.len() / 10];
    let expected = gaps.len() as f64 * unit * near.len() as f64 / (2.0 * near.iter().sum::<f64>());
    expected >= 10.0 * repeats as f64 + if is_ordered { 7.0 } else { 14.0 }
}

/// Whether gaps vary less than those between sorted measurements can. These are exponential at
/// best, so their squared coefficient of variation is 1 or more, with a standard error of 2/√n.
fn are_regular(gaps: &[f64]) -> bool {
    let count = gaps.len() as f64;
    let mean = gaps.iter().sum::<f64>() / count;
    let variance = gaps.iter().map(|gap| (gap - mean) * (gap - mean)).sum::<f64>() / count;
    variance < mean * mean * (1.0 - 7.0 / count.sqrt()).min(0.6)
}

/// The distances between neighbours among the distinct values, ascending.
fn gaps(mut values: Vec<f64>) -> Vec<f64> {
    values.sort_unstable_by(f64::total_cmp);
    values.dedup();
    let mut gaps: Vec<_> = values.windows(2).map(|pair| pair[1] - pair[0]).collect();
    gaps.sort_unstable_by(f64::total_cmp);
    gaps
}

fn common_divisor(a: f64, b: f64) -> f64 {
    if b == 0.0 { a } else { common_divisor(b, a % b) }
}
