//! Telling labels that measure something, such as prices, from classes that go by number.

use crate::array::{Array, spread};
use crate::dataset::Content;
use crate::labels::MEASUREMENTS;
use crate::read::table::any_number;
use crate::{Dataset, Error, Result};

/// So many numbers are classes, whatever else holds: grades or ratings, for instance.
const FEW: usize = 20;
/// Up to so many, numbers that come often are classes even if the features order them.
const MANY: usize = 100;
/// How many columns and rows are looked at.
const COLUMNS: usize = 256;
const ROWS: usize = 50_000;

impl Dataset<'_> {
    /// Fails if the labels are measurements, such as prices. These are many amounts that seldom
    /// repeat, or whose neighbours the features of a table cannot tell apart.
    pub(crate) fn require_classes(&self) -> Result<()> {
        let amounts: Vec<_> = self.classes().iter().map(|name| amount(name)).collect();
        let distinct = amounts.iter().flatten().count();
        // Among prices there may be a few words, such as "on request".
        if distinct <= FEW || distinct * 10 < amounts.len() * 9 {
            return Ok(());
        }
        let labelled =
            (0..self.len()).filter_map(|row| Some((amounts[self.labels()[row]? as usize]?, row)));
        let mut rows: Vec<_> = labelled.collect();
        rows.sort_by(|a, b| a.0.total_cmp(&b.0));
        let single = rows.chunk_by(|a, b| a.0 == b.0).filter(|class| class.len() == 1).count();
        let mut is_measured = single * 4 > distinct * 3;
        if let Content::Array(array @ Array { shape: None, .. }) = &self.content {
            let numeric = spread(array.width, COLUMNS).filter(|&at| array.words_of(at).is_none());
            let contrasts: Vec<_> = numeric
                .filter_map(|at| Contrast::of(array, at, &rows[..rows.len().min(ROWS)]))
                .collect();
            let parts_neighbours = contrasts.iter().any(|it| it.neighbours > 2.0 * it.within);
            let orders = contrasts.iter().any(|it| it.neighbours < 0.6 * it.all);
            is_measured |=
                !parts_neighbours && (single * 4 > distinct || orders && distinct > MANY);
        }
        if !is_measured {
            return Ok(());
        }
        let place =
            self.label_column.as_ref().map(|it| format!("column {}: ", crate::error::quoted(it)));
        let rows = rows.len();
        let problem = format!(
            "{}with {distinct} numbers in {rows} rows, {MEASUREMENTS}",
            place.unwrap_or_default()
        );
        Err(Error::bad_input(&self.origin, problem))
    }

    /// Whether the classes are called 0, 1, 2 and so on, or the same from 1.
    pub(crate) fn has_numbered_classes(&self) -> bool {
        let counts_from =
            |first: usize| self.classes().iter().zip(first..).all(|(it, at)| it.parse() == Ok(at));
        counts_from(0) || counts_from(1)
    }
}

/// The number in a label such as `1200`, `$1,200`, `1200 kg` or `EUR 1200`.
fn amount(label: &str) -> Option<f64> {
    let is_currency =
        |code: &str| code.len() == 3 && code.bytes().all(|it| it.is_ascii_uppercase());
    match label.split_once(' ') {
        Some((code, number)) if is_currency(code) => any_number(number),
        _ => any_number(label.trim_end_matches(char::is_alphabetic)),
    }
}

/// The mean squared difference in one column between two rows.
struct Contrast {
    /// Of one class.
    within: f64,
    /// Of classes with neighbouring numbers.
    neighbours: f64,
    /// Of any classes.
    all: f64,
}

impl Contrast {
    /// `rows` are pairs of a label and an index, ascending. Ranks stand for the cells, so that
    /// outliers do not decide.
    fn of(array: &Array, column: usize, rows: &[(f64, usize)]) -> Option<Self> {
        let cells = rows.iter().map(|&(label, row)| (label, array.number(row, column)));
        let cells: Vec<_> = cells.filter(|(_, cell)| !cell.is_nan()).collect();
        let mut sorted: Vec<_> = cells.iter().map(|&(_, cell)| cell).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let rank = |cell| sorted.partition_point(|&it| it < cell) as f64;
        let ranks: Vec<_> = cells.iter().map(|&(_, cell)| rank(cell)).collect();
        let mean = |pairs: &mut dyn Iterator<Item = (usize, usize)>| {
            let squares = pairs.map(|(a, b)| (ranks[a] - ranks[b]) * (ranks[a] - ranks[b]));
            let (sum, count) = squares.fold((0.0, 0), |(sum, count), it| (sum + it, count + 1));
            (count >= FEW).then(|| sum / count as f64)
        };
        let steps = (1..cells.len()).map(|at| (at - 1, at));
        let is_within = |&(a, b): &(usize, usize)| cells[a].0 == cells[b].0;
        let centre = ranks.iter().sum::<f64>() / ranks.len() as f64;
        Some(Self {
            within: mean(&mut steps.clone().filter(is_within))?,
            neighbours: mean(&mut steps.filter(|step| !is_within(step)))?,
            all: 2.0 * ranks.iter().map(|it| (it - centre) * (it - centre)).sum::<f64>()
                / ranks.len() as f64,
        })
    }
}
