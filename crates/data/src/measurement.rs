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
    /// Fails if the labels of a table's rows are measurements, such as prices. These are many
    /// numbers that seldom repeat, or whose neighbours the features cannot tell apart.
    pub fn require_classes(&self) -> Result<()> {
        let values: Option<Vec<_>> = self.classes().iter().map(|name| any_number(name)).collect();
        let (Content::Array(array @ Array { shape: None, .. }), Some(values)) =
            (&self.content, values)
        else {
            return Ok(());
        };
        if values.len() <= FEW {
            return Ok(());
        }
        let labelled =
            (0..self.len()).filter_map(|row| Some((values[self.labels()[row]? as usize], row)));
        let mut rows: Vec<_> = labelled.collect();
        rows.sort_by(|a, b| a.0.total_cmp(&b.0));
        let single = rows.chunk_by(|a, b| a.0 == b.0).filter(|class| class.len() == 1).count();
        let numeric = spread(array.width, COLUMNS).filter(|&at| array.words_of(at).is_none());
        let contrasts: Vec<_> = numeric
            .filter_map(|at| Contrast::of(array, at, &rows[..rows.len().min(ROWS)]))
            .collect();
        let parts_neighbours = contrasts.iter().any(|it| it.neighbours > 2.0 * it.within);
        let orders = contrasts.iter().any(|it| it.neighbours < 0.6 * it.all);
        let is_measured = single * 4 > values.len() * 3
            || !parts_neighbours && (single * 4 > values.len() || orders && values.len() > MANY);
        if !is_measured {
            return Ok(());
        }
        let place =
            self.label_column.as_ref().map(|it| format!("column {}: ", crate::error::quoted(it)));
        let (distinct, rows) = (values.len(), rows.len());
        let problem = format!(
            "{}with {distinct} numbers in {rows} rows, {MEASUREMENTS}",
            place.unwrap_or_default()
        );
        Err(Error::bad_input(&self.origin, problem))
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
