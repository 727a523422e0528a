//! Finds rows that are equal but for a few cells, such as a timestamp or the name of their source.
//!
//! Those cells may differ by any amount, so no distance finds such rows. They are sorted by random
//! choices of columns instead, some of which miss the cells that differ.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::cells::Column;
use super::sets::Sets;

const SORTINGS: u64 = 12;
const MOST_KEY_COLUMNS: usize = 32;
/// A row is compared with so many others of its key.
const COMPARED: usize = 4;
/// So many cells may differ. More may, if half of the measurements agree.
const FEW_CELLS: usize = 2;

pub(super) struct Agreement {
    pub rows: Vec<usize>,
    /// The log of how many rows would agree with one of them by chance. Below 0.
    pub log_expected: f64,
}

struct Rows<'a, F> {
    count: usize,
    /// The columns that vary, each with its index and whether it is a measurement.
    columns: Vec<(usize, &'a Column, bool)>,
    measurements: usize,
    cell: F,
}

/// `cell` gives the value at a row below `count` and a column.
pub(super) fn find(
    count: usize,
    columns: &[Column],
    cell: impl Fn(usize, usize) -> f64 + Sync,
) -> Vec<Agreement> {
    let varied = columns.iter().enumerate().filter(|(_, column)| column.coincidence() < 1.0);
    let columns: Vec<_> = varied.map(|(at, it)| (at, it, it.is_measurement())).collect();
    let measurements = columns.iter().filter(|column| column.2).count();
    let rows = Rows { count, columns, measurements, cell };
    let pairs: Vec<_> = (0..SORTINGS).into_par_iter().map(|seed| rows.pairs(seed)).collect();
    let mut sets = Sets::new(count);
    for &[a, b] in pairs.iter().flatten() {
        sets.join(a as usize, b as usize);
    }
    // Dense data makes chains, whose ends have little in common. Copies all agree with one row.
    let agreement = |root: usize| {
        let size = (sets.root(root) == root).then(|| sets.size(root)).filter(|&size| size > 1)?;
        let log_expected = (sets.members(root, size).skip(1))
            .try_fold(f64::MIN, |most, row| Some(most.max(rows.log_expected(root, row)?)))?;
        Some(Agreement { rows: sets.members(root, size).collect(), log_expected })
    };
    (0..count).filter_map(agreement).collect()
}

impl<F: Fn(usize, usize) -> f64> Rows<'_, F> {
    /// Pairs that agree, among the rows that share one random key.
    fn pairs(&self, seed: u64) -> Vec<[u32; 2]> {
        let mut shuffled = self.columns.clone();
        shuffled.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
        // A key is as short as it can be while few rows share it by chance.
        let (mut key, mut sharing) = (Vec::new(), self.count as f64);
        for &(at, column, _) in &shuffled[..MOST_KEY_COLUMNS.min(shuffled.len() * 2 / 3)] {
            if sharing > 1.0 {
                key.push(at);
                sharing *= column.coincidence();
            }
        }
        if sharing > (4 * COMPARED) as f64 {
            return Vec::new();
        }
        let hash = |row| {
            let cells = key.iter().map(|&at| (self.cell)(row, at));
            cells.fold(0, |hash, cell| xxh3_64_with_seed(&cell.to_le_bytes(), hash))
        };
        let mut keyed: Vec<_> = (0..self.count).map(|row| (hash(row), row as u32)).collect();
        keyed.sort_unstable();
        let partner = |at: usize| {
            let (key, row) = keyed[at];
            let earlier = keyed[..at].iter().rev().take(COMPARED).take_while(|it| it.0 == key);
            let agrees = |&other: &u32| self.log_expected(other as usize, row as usize).is_some();
            earlier.map(|it| it.1).find(agrees).map(|other| [other, row])
        };
        (0..self.count).filter_map(partner).collect()
    }

    /// The log of how many rows would agree with `a` as well as `b` does by chance, if that is
    /// below one row and few cells differ.
    fn log_expected(&self, a: usize, b: usize) -> Option<f64> {
        let is_equal = |at| (self.cell)(a, at).to_bits() == (self.cell)(b, at).to_bits();
        let (mut differing, mut agreeing_measurements) = (0, self.measurements);
        for &(_, _, is_measurement) in self.columns.iter().filter(|it| !is_equal(it.0)) {
            differing += 1;
            agreeing_measurements -= usize::from(is_measurement);
            if differing > FEW_CELLS && agreeing_measurements < self.measurements.div_ceil(2).max(3)
            {
                return None;
            }
        }
        let width = self.columns.len();
        // Any choice of so many differing cells would have been noticed as well.
        let choices = (0..differing).map(|k| ((width - k) as f64 / (k + 1) as f64).ln());
        let agreeing = self.columns.iter().filter(|it| is_equal(it.0));
        let shares = agreeing.map(|it| f64::from(it.1.share_of((self.cell)(a, it.0))).ln());
        let log_expected = choices.chain(shares).sum::<f64>() + (self.count as f64).ln();
        (log_expected < 0.0 && width >= differing + 2).then_some(log_expected)
    }
}
