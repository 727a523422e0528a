//! Telling a counter or a serial number from a measurement.
//!
//! In a file that is sorted by class, a counter gives the class away and teaches nothing.

use crate::calendar::{Stamp, are_moments};

/// A column that goes up by one for no longer than the ten digits do may hold those.
const FEWEST_ROWS: usize = 11;
/// So many first cells rule most columns out.
const FIRST_CELLS: usize = 64;
/// A counter that starts again, as in joined files, gets further than minutes do.
const LONGEST_CYCLE: usize = 60;
/// So many first cells show whether a column rises slowly.
const FIRST_CELLS_OF_RUNS: usize = 1024;
/// Fewer values that each fill as many rows may be the levels of an experiment.
const FEWEST_EVEN_RUNS: usize = 20;
/// Fewer values in runs of any length may be sorted ages or percentages.
const FEWEST_RUNS: usize = 120;
/// How far a fractional step may be from the usual one, as a share of it. Its cells are rounded.
const STEP_TOLERANCE: f64 = 0.05;

/// Whether numbers go in even steps, perhaps with several rows to each, or are whole and lie so
/// close with none repeated that they must have been handed out. NaN is an empty cell. Times at
/// even steps are no counter.
pub(crate) fn is_counter(cells: impl Iterator<Item = f64> + Clone) -> bool {
    let cells = cells.filter(|cell| !cell.is_nan());
    let first: Vec<_> = cells.clone().take(FIRST_CELLS).collect();
    if first.len() < FEWEST_ROWS {
        return false;
    }
    let may_be_serial =
        gaps(first.clone()).len() * 4 >= first.len() && cells.clone().all(|it| it.fract() == 0.0);
    let start = || cells.clone().take(FIRST_CELLS_OF_RUNS);
    let changes = || start().zip(start().skip(1)).filter(|(a, b)| a != b);
    // One step back is allowed, where two files were joined.
    let is_steady =
        |backwards: fn(&(f64, f64)) -> bool| changes().filter(backwards).nth(1).is_none();
    let may_be_even = (is_steady(|(a, b)| b < a) || is_steady(|(a, b)| b > a))
        && changes().nth(FEWEST_ROWS - 2).is_some();
    if !may_be_serial && !may_be_even || Stamp::of(cells.clone()).is_some() {
        return false;
    }
    let cells: Vec<_> = cells.collect();
    may_be_even && has_even_steps(&cells) || may_be_serial && is_serial(cells)
}

/// The same for `cells` that index `words`, such as `S001` or a number too long for an `f64`.
pub(crate) fn counts_in_words(cells: impl Iterator<Item = f64> + Clone, words: &[String]) -> bool {
    serial_numbers(words).is_some_and(|numbers| {
        is_counter(cells.filter(|cell| !cell.is_nan()).map(|cell| numbers[cell as usize]))
    })
}

/// The number in each of `words`, if they differ in nothing else, counted from the first.
fn serial_numbers(words: &[String]) -> Option<Vec<f64>> {
    fn parts(word: &str) -> Option<((&str, &str), i128)> {
        let end = word.rfind(|it: char| it.is_ascii_digit())? + 1;
        let prefix = word[..end].trim_end_matches(|it: char| it.is_ascii_digit());
        Some(((prefix, &word[end..]), word[prefix.len()..end].parse().ok()?))
    }
    let (frame, first) = parts(words.first()?)?;
    let number = |word: &String| Some(parts(word).filter(|it| it.0 == frame)?.1);
    let numbers: Vec<_> = words.iter().map(number).collect::<Option<_>>()?;
    let is_stamp = frame == ("", "") && Stamp::of(numbers.iter().map(|&it| it as f64)).is_some();
    (!is_stamp && !are_moments(words))
        .then(|| numbers.iter().map(|it| (it - first) as f64).collect())
}

/// Whether a counter with a fractional step, or with several rows to a value, gave these cells.
fn has_even_steps(cells: &[f64]) -> bool {
    let runs: Vec<_> = cells.chunk_by(|a, b| a == b).collect();
    let steps = runs.windows(2).map(|pair| pair[1][0] - pair[0][0]);
    let even = share_near_median(steps.collect(), STEP_TOLERANCE);
    if runs.len() == cells.len() {
        return even >= 0.9 && cells.iter().any(|cell| cell.fract() != 0.0);
    }
    let alike = share_near_median(runs.iter().map(|run| run.len() as f64).collect(), 0.0);
    // A coordinate of a square grid has as many rows to a value as it has values.
    runs.len().pow(2) >= 2 * cells.len()
        && (even >= 0.9 && alike >= 0.8 && runs.len() >= FEWEST_EVEN_RUNS
            || even >= 0.98 && runs.len() >= FEWEST_RUNS)
}

/// The share of `values` that differ from their median by at most that share of it.
fn share_near_median(mut values: Vec<f64>, tolerance: f64) -> f64 {
    let middle = values.len() / 2;
    let median = *values.select_nth_unstable_by(middle, f64::total_cmp).1;
    let near = values.iter().filter(|&it| (it - median).abs() <= tolerance * median.abs());
    near.count() as f64 / values.len() as f64
}

/// Whether whole numbers with a row each were handed out, in any order.
fn is_serial(cells: Vec<f64>) -> bool {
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
