//! Feature crosses: a channel for each cell of a grid over two attributes that tell only together.
//!
//! Only the grid is fitted here. What each of its cells means is left for the network to learn.

use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::scale::share_between;
use crate::picture::to_byte;

const MOST_CLASSES: usize = 128;
/// The most crosses of two attributes, and how many of those also get a smooth grid.
const MOST_PAIRS: usize = 8;
const SMOOTH_PAIRS: usize = 2;
/// The cells of all crosses together.
const MOST_CELLS: usize = 8192;
/// Every pair is tried on a grid of this side, and on its halvings.
const SCREEN_SIDE: usize = 16;
/// About how many steps trying them may take. It bounds how many attributes are paired.
const SCREEN_STEPS: usize = 400_000_000;
/// The log odds by which a cross must lead, beyond what the number of tries explains.
const LEAST_GAIN: f64 = 4.0;
/// A smooth grid has about this many rows to a knot, and at most this side.
const ROWS_PER_KNOT: usize = 10;
const MOST_KNOTS: usize = 24;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Cross {
    /// One or two attributes, each with the values that part its bins, ascending.
    axes: Vec<(usize, Vec<f64>)>,
    /// Whether those values are knots instead, among which a row is shared by nearness.
    is_smooth: bool,
}

impl Cross {
    pub fn is_sound(&self, attributes: usize) -> bool {
        let is_sound = |(attribute, cuts): &(usize, Vec<f64>)| {
            *attribute < attributes
                && cuts.len() > usize::from(self.is_smooth)
                && cuts.is_sorted_by(|a, b| a < b)
        };
        (1..=2).contains(&self.axes.len()) && self.axes.iter().all(is_sound)
    }

    pub fn attributes(&self) -> impl Iterator<Item = usize> {
        self.axes.iter().map(|&(attribute, _)| attribute)
    }

    pub fn cells(&self) -> usize {
        self.axes.iter().map(|(_, cuts)| self.side(cuts)).product()
    }

    fn side(&self, cuts: &[f64]) -> usize {
        cuts.len() + usize::from(!self.is_smooth)
    }

    /// Lights the cells of a row with these values of its attributes.
    pub fn light(&self, values: &[f64], channels: &mut [u8]) {
        if self.attributes().any(|attribute| values[attribute].is_nan()) {
            return;
        }
        let bins = |(attribute, cuts): &(usize, Vec<f64>)| {
            let (value, bin) = (values[*attribute], bin_of(cuts, values[*attribute]));
            if !self.is_smooth {
                return [(bin, 1.0), (bin, 0.0)];
            }
            let above = bin.clamp(1, cuts.len() - 1);
            let share = share_between(value, cuts[above - 1], cuts[above]).clamp(0.0, 1.0);
            [(above - 1, 1.0 - share), (above, share)]
        };
        let side = self.side(&self.axes[0].1);
        for (row, down) in self.axes.get(1).map_or([(0, 1.0), (0, 0.0)], bins) {
            for (column, across) in bins(&self.axes[0]).into_iter().filter(|it| it.1 * down > 0.0) {
                channels[row * side + column] = to_byte(255.0 * across * down);
            }
        }
    }
}

/// The crosses that tell of the classes, each with its gain in log likelihood. `values` has each
/// attribute's value in each row, and `classes` the rows of each class. Those that `are_numbers`
/// may also be cut up alone, if they are codes or their classes lie in stripes.
pub(super) fn find(
    values: &[Vec<f64>],
    are_numbers: &[bool],
    relevance: &[f32],
    classes: &[Range<usize>],
) -> Vec<(Cross, f64)> {
    if !(2..=MOST_CLASSES).contains(&classes.len()) {
        return Vec::new();
    }
    let evidence = Evidence::new(classes);
    let mut chosen: Vec<_> = (0..values.len()).filter(|&at| relevance[at] > 0.0).collect();
    chosen.sort_by(|&a, &b| relevance[b].total_cmp(&relevance[a]));
    let steps = evidence.rows() + 2 * SCREEN_SIDE * SCREEN_SIDE * classes.len();
    chosen.truncate((2 * SCREEN_STEPS / steps).isqrt());

    let numbers = chosen.par_iter().filter(|&&at| are_numbers[at]);
    let mut found: Vec<_> = numbers.filter_map(|&at| alone(at, &values[at], &evidence)).collect();
    for (rank, (pair, gain)) in pairs(values, &chosen, &evidence).into_iter().enumerate() {
        let cuts = fit_grid(pair.map(|at| &values[at][..]), &evidence);
        found.push((Cross { axes: pair.into_iter().zip(cuts).collect(), is_smooth: false }, gain));
        // A slanting or curved border is a staircase on a plain grid.
        let side = (evidence.rows() / ROWS_PER_KNOT).isqrt().clamp(3, MOST_KNOTS);
        let axes = pair.map(|at| (at, quantiles(&sorted(&values[at]), side - 1)));
        if rank < SMOOTH_PAIRS && axes.iter().all(|(at, _)| are_numbers[*at]) {
            found.push((Cross { axes: axes.into(), is_smooth: true }, gain));
        }
    }
    found.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut room = MOST_CELLS;
    found.retain(|(cross, _)| {
        let left = room.checked_sub(cross.cells()).filter(|_| cross.is_sound(values.len()));
        left.inspect(|&left| room = left).is_some()
    });
    found
}

/// Bins for one attribute, if many tell much more than a few do.
fn alone(attribute: usize, values: &[f64], evidence: &Evidence) -> Option<(Cross, f64)> {
    let (sorted, whole) = (sorted(values), Bins::whole(values.len()));
    let each = cuts(&sorted, MOST_CELLS / 2);
    let repeats = each.len() * 3 < values.len() && each.len() + 1 < MOST_CELLS / 2;
    let fine = if repeats { each } else { cuts(&sorted, 4 * SCREEN_SIDE) };
    let of = |cuts: &[f64]| evidence.of_grid(&Bins::new(values, cuts), &whole);
    let gain = of(&fine) - of(&cuts(&sorted, 4)).max(0.0);
    let cuts = || if repeats { fine } else { best_cuts(values, &whole, evidence) };
    (gain > 2.0 * LEAST_GAIN)
        .then(|| (Cross { axes: vec![(attribute, cuts())], is_smooth: false }, gain))
}

/// The pairs that tell more together than their parts do apart, the best first.
fn pairs(values: &[Vec<f64>], chosen: &[usize], evidence: &Evidence) -> Vec<([usize; 2], f64)> {
    let whole = Bins::whole(evidence.rows());
    let screened = |&at: &usize| {
        let bins = Bins::screening(&values[at]);
        let alone = evidence.of_halvings(evidence.counts(&bins, &whole), [SCREEN_SIDE, 1]);
        (bins, alone.max(0.0))
    };
    let screened: Vec<_> = chosen.par_iter().map(screened).collect();
    let least = LEAST_GAIN + libm::log((chosen.len() * chosen.len()) as f64);
    let with_earlier = |a: usize| {
        let screened = &screened;
        (0..a).filter_map(move |b| {
            let ((first, first_alone), (second, second_alone)) = (&screened[a], &screened[b]);
            let together = evidence.of_halvings(evidence.counts(first, second), [SCREEN_SIDE; 2]);
            let gain = together - first_alone - second_alone;
            (gain > least).then_some(([chosen[b], chosen[a]], gain))
        })
    };
    let mut pairs: Vec<_> = (0..chosen.len()).into_par_iter().flat_map_iter(with_earlier).collect();
    pairs.sort_by(|a, b| b.1.total_cmp(&a.1));
    pairs.truncate(MOST_PAIRS);
    pairs
}

/// Cuts each side in turn, given the other. Few rows need a coarse start, and many squares a fine one.
fn fit_grid([first, second]: [&[f64]; 2], evidence: &Evidence) -> [Vec<f64>; 2] {
    let from = |side: usize| {
        let mut grid = [Vec::new(), cuts(&sorted(second), side)];
        for _ in 0..2 {
            grid[0] = best_cuts(first, &Bins::new(second, &grid[1]), evidence);
            grid[1] = best_cuts(second, &Bins::new(first, &grid[0]), evidence);
        }
        let found = evidence.of_grid(&Bins::new(first, &grid[0]), &Bins::new(second, &grid[1]));
        (grid, found)
    };
    let (coarse, fine) = rayon::join(|| from(4), || from(2 * SCREEN_SIDE));
    if fine.1 > coarse.1 { fine.0 } else { coarse.0 }
}

/// The cuts of `values` that give the most evidence across `other`, by dynamic programming.
fn best_cuts(values: &[f64], other: &Bins, evidence: &Evidence) -> Vec<f64> {
    let classes = evidence.classes.len();
    let places = cuts(&sorted(values), (1024 / classes).clamp(32, 256));
    let bins = Bins::new(values, &places);
    let (counts, stride) = (evidence.counts(&bins, other), other.count * classes);
    let price = libm::log(bins.count as f64) / 2.0;
    // For each end, the best evidence of the bins before it, and where their last run starts.
    let mut best = vec![(0.0, 0)];
    for end in 1..=bins.count {
        let (mut run, mut leader) = (vec![0; stride], (f64::MIN, 0));
        for start in (0..end).rev() {
            run.iter_mut().zip(&counts[start * stride..]).for_each(|(sum, count)| *sum += count);
            let found = best[start].0 + evidence.of_cells(&run) - price;
            if found > leader.0 {
                leader = (found, start);
            }
        }
        best.push(leader);
    }
    let starts = std::iter::successors(Some(best[bins.count].1), |&start| Some(best[start].1));
    let mut cuts: Vec<_> = starts.take_while(|&start| start > 0).map(|it| places[it - 1]).collect();
    cuts.reverse();
    cuts
}

/// Each row's bin along one attribute.
struct Bins {
    of_rows: Vec<u16>,
    count: usize,
}

impl Bins {
    fn new(values: &[f64], cuts: &[f64]) -> Self {
        Self {
            of_rows: values.iter().map(|&it| bin_of(cuts, it) as u16).collect(),
            count: cuts.len() + 1,
        }
    }

    fn whole(rows: usize) -> Self {
        Self { of_rows: vec![0; rows], count: 1 }
    }

    /// A few values are spread over the side, so that halving it keeps them apart.
    fn screening(values: &[f64]) -> Self {
        let Self { of_rows, count } = Self::new(values, &cuts(&sorted(values), SCREEN_SIDE));
        let spread = |bin: &u16| (usize::from(*bin) * SCREEN_SIDE / count) as u16;
        Self { of_rows: of_rows.iter().map(spread).collect(), count: SCREEN_SIDE }
    }
}

fn bin_of(cuts: &[f64], value: f64) -> usize {
    cuts.partition_point(|&cut| cut < value)
}

fn sorted(values: &[f64]) -> Vec<f64> {
    let mut sorted: Vec<_> = values.iter().copied().filter(|it| !it.is_nan()).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    sorted
}

/// The distinct ones among the ends of so many equal `parts`.
fn quantiles(sorted: &[f64], parts: usize) -> Vec<f64> {
    let at = |part| sorted.get(part * sorted.len().saturating_sub(1) / parts).copied();
    let mut values: Vec<_> = (0..=parts).filter_map(at).collect();
    values.dedup();
    values
}

/// Cuts halfway between values, into at most `most` bins: one for each value, or equally full ones.
fn cuts(sorted: &[f64], most: usize) -> Vec<f64> {
    let mut lower = sorted.to_vec();
    lower.dedup();
    if lower.len() > most {
        lower = (1..most).map(|part| sorted[part * sorted.len() / most - 1]).collect();
        lower.dedup();
    }
    let next = |value: f64| sorted.get(sorted.partition_point(|&it| it <= value));
    lower.iter().filter_map(|&value| Some(value + (next(value)? - value) / 2.0)).collect()
}

/// The log odds that each cell of a grid has its own shares of the classes, against all having the
/// same. It is the Dirichlet-multinomial likelihood, which charges for cells that tell nothing.
struct Evidence<'a> {
    classes: &'a [Range<usize>],
    /// What each count of each class adds to a cell's log odds, and what each total takes away.
    of_counts: Vec<Vec<f64>>,
    of_totals: Vec<f64>,
}

impl<'a> Evidence<'a> {
    /// The prior counts as this many rows.
    const PRIOR: f64 = 2.0;

    fn new(classes: &'a [Range<usize>]) -> Self {
        let rows = classes[classes.len() - 1].end;
        let sums = |count: usize| {
            let share = count as f64 / rows as f64;
            let terms = (0..count).map(|seen| libm::log(Self::PRIOR + seen as f64 / share));
            let sums = terms.scan(0.0, |sum, term| {
                *sum += term;
                Some(*sum)
            });
            [0.0].into_iter().chain(sums).collect()
        };
        Self {
            classes,
            of_counts: classes.iter().map(|it| sums(it.len())).collect(),
            of_totals: sums(rows),
        }
    }

    fn rows(&self) -> usize {
        self.of_totals.len() - 1
    }

    /// The rows of each class in each cell, in the order of `first`, `second` and the class.
    fn counts(&self, first: &Bins, second: &Bins) -> Vec<u32> {
        let mut counts = vec![0; first.count * second.count * self.classes.len()];
        for (class, rows) in self.classes.iter().enumerate() {
            for (&a, &b) in first.of_rows[rows.clone()].iter().zip(&second.of_rows[rows.clone()]) {
                let cell = usize::from(a) * second.count + usize::from(b);
                counts[cell * self.classes.len() + class] += 1;
            }
        }
        counts
    }

    fn of_cells(&self, counts: &[u32]) -> f64 {
        let of_cell = |cell: &[u32]| {
            let terms =
                cell.iter().zip(&self.of_counts).map(|(&count, terms)| terms[count as usize]);
            terms.sum::<f64>() - self.of_totals[cell.iter().sum::<u32>() as usize]
        };
        counts.chunks(self.classes.len()).map(of_cell).sum()
    }

    fn of_grid(&self, first: &Bins, second: &Bins) -> f64 {
        self.of_cells(&self.counts(first, second))
    }

    /// The best among a grid of these sides and its halvings.
    fn of_halvings(&self, counts: Vec<u32>, [height, width]: [usize; 2]) -> f64 {
        let own = self.of_cells(&counts);
        if height <= 2 {
            return own;
        }
        let (classes, half) = (self.classes.len(), width.div_ceil(2));
        let mut halved = vec![0; height / 2 * half * classes];
        for (row, cells) in counts.chunks(width * classes).enumerate() {
            for (column, cell) in cells.chunks(classes).enumerate() {
                let sums = &mut halved[(row / 2 * half + column / 2) * classes..];
                sums.iter_mut().zip(cell).for_each(|(sum, count)| *sum += count);
            }
        }
        own.max(self.of_halvings(halved, [height / 2, half]))
    }
}
