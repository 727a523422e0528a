//! Heat maps of accuracy over two varied paths.

use super::results::Results;
use crate::chart::{Cell, HeatMap, extent};
use crate::page::Figure;
use crate::text::{Unit, shorten};

const MOST_MAPS: usize = 3;
const MOST_CELLS: usize = 1024;

pub fn figures(results: &Results) -> Vec<Figure> {
    let pairs =
        (0..results.varied.len()).flat_map(|across| (0..across).map(move |up| (up, across)));
    pairs.take(MOST_MAPS).filter_map(|(up, across)| figure(results, up, across)).collect()
}

fn figure(results: &Results, up: usize, across: usize) -> Option<Figure> {
    let (rows, columns) = (&results.varied[up], &results.varied[across]);
    let (row_count, column_count) = (rows.values.len(), columns.values.len());
    if row_count < 2 || column_count < 2 || row_count * column_count > MOST_CELLS {
        return None;
    }
    let score = results.score();
    let groups = results.jobs_by(|choice| (choice[up], choice[across]));
    let mean = |(place, jobs): (_, Vec<usize>)| Some((place, results.spread(&jobs, score)?.mean));
    let means: Vec<_> = groups.into_iter().filter_map(mean).collect();
    let (low, high) = extent(means.iter().map(|&(_, mean)| mean))?;
    let cells = means.iter().map(|&((row, column), mean)| Cell {
        column,
        row: row_count - 1 - row,
        strength: if low < high { (mean - low) / (high - low) } else { 1.0 },
        colour: 0,
        text: if score.is_error() {
            Unit::Amount.full(mean)
        } else {
            format!("{:.2}", 100.0 * mean)
        },
    });
    let map = HeatMap {
        x_title: shorten(&columns.path, 48),
        y_title: shorten(&rows.path, 32),
        columns: columns.values.clone(),
        rows: rows.values.iter().rev().cloned().collect(),
        cells: cells.collect(),
        height: 194.0,
        key: Some((score.unit().full(low), score.unit().full(high))),
    };
    let others = if results.varied.len() > 2 { " and the other paths" } else { "" };
    let start = if score.is_error() { "The" } else { "In percent: the" };
    let note = format!("{start} mean over seeds{others}. A blank cell has no finished job.");
    let name = format!("heat-map-{}-{}", rows.path, columns.path);
    Some(Figure::new(&name, score.title(), &note, map.draw()))
}
