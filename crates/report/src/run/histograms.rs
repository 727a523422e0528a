//! How each projection's weights are spread, over time.

use std::collections::BTreeMap;

use crate::Error;
use crate::chart::{Cell, HeatMap, thin};
use crate::page::Figure;
use crate::table::Table;
use crate::text::{Unit, shorten};

const MOST_PROJECTIONS: usize = 6;
const MOST_INTERVALS: usize = 30;
const MOST_BINS: usize = 32;

/// The counts at each frame, from the weakest bin to the strongest.
type History = BTreeMap<u64, Vec<f64>>;

pub fn figures(table: &Table) -> Result<Vec<Figure>, Error> {
    if table.row_count() > 0 {
        ["frame", "projection", "count"].into_iter().try_for_each(|name| table.require(name))?;
    }
    let mut histories = BTreeMap::<&str, History>::new();
    let rows = table.numbers("frame")?.into_iter().zip(table.numbers("count")?);
    for (projection, (frame, count)) in table.texts("projection").into_iter().zip(rows) {
        if let Some(frame) = frame {
            let bins = histories.entry(projection).or_default().entry(frame as u64).or_default();
            bins.push(count.unwrap_or(0.0));
        }
    }
    let note = "Live weights as a share of their neuron's strongest, counted at each interval \
                and shaded on a logarithmic scale. Blank means none.";
    let figure = |(name, history): (&&str, &History)| {
        let title = format!("Weights of {}", shorten(name, 60));
        Figure::new(&format!("weights-{name}"), &title, note, heat_map(history).draw())
    };
    Ok(histories.iter().take(MOST_PROJECTIONS).map(figure).collect())
}

fn heat_map(history: &History) -> HeatMap {
    let intervals = thin(&history.iter().collect::<Vec<_>>(), MOST_INTERVALS);
    let bins = history.values().map(Vec::len).max().unwrap_or(1);
    let merged = bins.div_ceil(MOST_BINS);
    let rows = bins.div_ceil(merged);
    let counts = intervals.iter().enumerate().flat_map(|(column, (_, counts))| {
        let sums = counts.chunks(merged).map(|chunk| chunk.iter().sum::<f64>()).enumerate();
        sums.filter(|&(_, count)| count >= 1.0).map(move |(bin, count)| (column, bin, count))
    });
    let most = counts.clone().map(|(_, _, count)| count).fold(2.0, f64::max);
    let least = counts.clone().map(|(_, _, count)| count).fold(most - 1.0, f64::min);
    // One nearly empty bin would otherwise squeeze all others into the darkest shades.
    let least = least.max((most / 300.0).floor());
    let cells = counts.map(|(column, bin, count)| {
        let strength = (count / least).ln() / (most / least).ln();
        Cell { column, row: rows - 1 - bin, strength, colour: 0, text: String::new() }
    });

    let step = intervals.len().div_ceil(6);
    let frame_label = |(column, (frame, _)): (usize, &(&u64, _))| match (column + 1) % step {
        0 => Unit::Count.brief(**frame as f64),
        _ => String::new(),
    };
    let mut weight_labels = vec![String::new(); rows];
    for (row, label) in [(rows / 2, "0.5"), (rows - 1, "0"), (0, "1")] {
        weight_labels[row] = label.into();
    }
    HeatMap {
        x_title: "frames".into(),
        y_title: "weight over the strongest".into(),
        columns: intervals.iter().enumerate().map(frame_label).collect(),
        rows: weight_labels,
        cells: cells.collect(),
        height: 194.0,
        key: Some((
            format!("≤ {}", Unit::Count.brief(least)),
            format!("{} weights", Unit::Count.brief(most)),
        )),
    }
}
