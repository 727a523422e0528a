//! A comparison as text.

use super::{Comparison, Row, letter, tail};
use crate::chart::extent;
use crate::text::{Unit, shorten};

/// The widest cell of a table, and the size of the chart, in characters.
const CELL: usize = 24;
const COLUMNS: usize = 64;
const ROWS: usize = 12;
/// Where runs meet.
const SHARED: char = '*';

pub fn text(comparison: &Comparison) -> String {
    let runs = comparison.runs.iter().enumerate();
    let mut lines: Vec<_> = runs
        .map(|(index, run)| format!("{}  {}", letter(index), shorten(&run.name, 400)))
        .collect();
    let heading = |title: &str| -> Vec<Row> {
        let letters = (0..comparison.runs.len()).map(|index| letter(index).into());
        vec![Row::default(), (title.into(), letters.collect())]
    };
    let settings = match comparison.setting_rows() {
        rows if rows.is_empty() => vec![Row::default(), ("no setting differs".into(), Vec::new())],
        rows => [heading("settings that differ"), rows].concat(),
    };
    lines.extend(table(&[settings, heading("figures"), comparison.figure_rows()].concat()));
    let has_validation = comparison.runs.iter().all(|run| run.validation.len() > 1);
    let (title, curves): (_, Vec<_>) = match has_validation {
        true => {
            ("validation accuracy", comparison.runs.iter().map(|run| &run.validation[..]).collect())
        }
        false => (
            "accuracy in training, each frame predicted before it is learned",
            comparison.runs.iter().map(|run| &run.training[..]).collect(),
        ),
    };
    if let Some(chart) = chart(&curves) {
        lines.extend([String::new(), format!("{title} ({SHARED} where runs meet)")]);
        lines.extend(chart);
    }
    lines.join("\n")
}

fn table(rows: &[Row]) -> Vec<String> {
    let cells = |(name, cells): &Row| {
        Vec::from_iter([name.clone()].into_iter().chain(cells.iter().map(|cell| tail(cell, CELL))))
    };
    let rows: Vec<_> = rows.iter().map(cells).collect();
    let width = |column| {
        rows.iter().filter_map(|row| row.get(column)).map(|it: &String| it.chars().count()).max()
    };
    let widths: Vec<_> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        let padded = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:<width$}  "));
        padded.collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

/// Each curve in its run's letter, over frames.
fn chart(curves: &[&[(f64, f64)]]) -> Option<Vec<String>> {
    let points = || curves.iter().copied().flatten();
    let (frames, (low, high)) =
        (extent(points().map(|it| it.0))?.1, extent(points().map(|it| it.1))?);
    let mut grid = [[' '; COLUMNS]; ROWS];
    for (index, curve) in curves.iter().enumerate() {
        let column = |frame: f64| {
            ((frame / frames * (COLUMNS - 1) as f64).round() as usize).min(COLUMNS - 1)
        };
        // By column: the mean of the points there, or else the line between its neighbours.
        let mut sums = [(0.0, 0.0); COLUMNS];
        for &(frame, value) in *curve {
            let (sum, count) = &mut sums[column(frame)];
            (*sum, *count) = (*sum + value, *count + 1.0);
        }
        let known = sums.iter().enumerate().filter(|it| it.1.1 > 0.0);
        let known: Vec<_> = known.map(|(column, (sum, count))| (column, sum / count)).collect();
        for (place, &(start, from)) in known.iter().enumerate() {
            let (end, to) = known.get(place + 1).copied().unwrap_or((start + 1, from));
            for (step, column) in (start..end).enumerate() {
                let value = from + (to - from) * step as f64 / (end - start) as f64;
                let row = ((high - value) / (high - low) * (ROWS - 1) as f64).round() as usize;
                let cell = &mut grid[row.min(ROWS - 1)][column];
                *cell = if *cell == ' ' { letter(index) } else { SHARED };
            }
        }
    }
    let rows = grid.iter().enumerate().map(|(row, cells)| {
        let value = high - (high - low) * row as f64 / (ROWS - 1) as f64;
        let label = if row % 4 == 0 || row == ROWS - 1 {
            format!("{:.1}%", 100.0 * value)
        } else {
            String::new()
        };
        format!("{label:>6} |{}", String::from_iter(cells)).trim_end().to_owned()
    });
    let end = format!("{} frames", Unit::Count.full(frames));
    Some(
        rows.chain([
            format!("{:>8}{}", '+', "-".repeat(COLUMNS)),
            format!("{:>8}{end:>COLUMNS$}", 0),
        ])
        .collect(),
    )
}
