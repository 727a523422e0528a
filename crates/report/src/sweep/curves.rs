//! A sweep's measures against what it varied.

use std::collections::BTreeMap;

use super::results::{Measure, Results, Varied, numbers_in};
use crate::chart::{Axis, COLOURS, Drawing, Point, Scale, Series, Style, line_chart};
use crate::page::Figure;
use crate::text::Unit;

const SPREAD_OVER_SEEDS: &str =
    "Dots are means over seeds; bars reach from the least to the greatest.";
const SPREAD_OVER_ALL: &str =
    "Dots are means over seeds and the other paths; bars reach from the least to the greatest.";

/// Accuracy, time and connections against one varied path.
pub fn against_path(results: &Results, path: usize) -> Vec<Figure> {
    let varied = &results.varied[path];
    let mut lines = Lines::apart_from(results, path);
    let mut note = SPREAD_OVER_SEEDS;
    // With `--zip` the other paths follow this one, and each would give a line of one point.
    let zipped = results.jobs_by(|choice| choice[path]).len() == results.settings.len();
    if zipped || lines.count() > COLOURS.len() {
        lines = Lines { results, paths: Vec::new() };
        note = if zipped { note } else { SPREAD_OVER_ALL };
    }
    let x = |index: usize| varied.numbers.as_ref().map_or(index as f64, |numbers| numbers[index]);
    let figure = |measure: Measure| {
        let drawing =
            lines.draw(&path_axis(varied), measure, |c| c[path], |index, _| Some(x(index)))?;
        let name = format!("{}-by-{}", measure.title().to_lowercase(), varied.path);
        Some(Figure::new(&name, measure.title(), note, drawing))
    };
    [results.score(), Measure::TrainingTime, Measure::Connections]
        .into_iter()
        .filter_map(figure)
        .collect()
}

/// Accuracy, memory and test speed against the connections that each threshold leaves.
pub fn price_of_pruning(results: &Results) -> Vec<Figure> {
    let Some(threshold) = results.position("pruning.threshold") else { return Vec::new() };
    let lines = Lines::apart_from(results, threshold);
    let axis = Axis::new("live connections", Unit::Count, Scale::FromZero);
    let connections = |_, jobs: &[usize]| Some(results.spread(jobs, Measure::Connections)?.mean);
    let note = format!("A dot for each threshold. {SPREAD_OVER_SEEDS}");
    let figure = |measure: Measure| {
        let drawing = lines.draw(&axis, measure, |choice| choice[threshold], connections)?;
        let name = format!("{}-by-connections", measure.title().to_lowercase());
        Some(Figure::new(&name, measure.title(), &note, drawing))
    };
    [results.score(), Measure::Memory, Measure::TestSpeed].into_iter().filter_map(figure).collect()
}

/// Accuracy and time against the first layer's neurons, with a line for each area size.
pub fn equal_neurons(results: &Results) -> Vec<Figure> {
    let paths = results.position("layers.0.areas").zip(results.position("layers.0.area_size"));
    let Some((areas, size)) = paths else { return Vec::new() };
    let lines = Lines::apart_from(results, areas);
    let axis = Axis::new("neurons: areas × area size", Unit::Plain, Scale::Logarithmic);
    let neurons = |(areas_index, size_index): (usize, usize), _: &[usize]| {
        let area_count = product(&results.varied[areas].values[areas_index])?;
        Some(area_count * product(&results.varied[size].values[size_index])?).filter(|&n| n > 0.0)
    };
    let note = format!("{SPREAD_OVER_SEEDS} Compare them vertically for equal neurons.");
    let figure = |measure: Measure| {
        let drawing =
            lines.draw(&axis, measure, |choice| (choice[areas], choice[size]), neurons)?;
        let name = format!("{}-by-neurons", measure.title().to_lowercase());
        Some(Figure::new(&name, measure.title(), &note, drawing))
    };
    [results.score(), Measure::TrainingTime].into_iter().filter_map(figure).collect()
}

/// A number, or the size of a grid such as `[7,7]`.
fn product(value: &str) -> Option<f64> {
    Some(numbers_in(value)?.iter().product())
}

fn path_axis(varied: &Varied) -> Axis {
    let scale = match varied.numbers.as_deref() {
        None => Scale::Names(varied.values.clone()),
        // Values that grow by factors, such as 4, 16, 64, would crowd a linear axis's start.
        Some(numbers @ [low, _, .., high])
            if *low > 0.0 && high / low >= 4.0 && numbers[(numbers.len() - 1) / 2] < 0.4 * high =>
        {
            Scale::Logarithmic
        }
        Some(_) => Scale::Fitted,
    };
    Axis::new(&varied.path, Unit::Plain, scale)
}

fn measure_axis(measure: Measure) -> Axis {
    let title = match measure {
        Measure::TrainingTime => "seconds".into(),
        Measure::TestSpeed => "test items a second".into(),
        _ => measure.title().to_lowercase(),
    };
    let scale = if matches!(measure.unit(), Unit::Share | Unit::Amount) {
        Scale::Fitted
    } else {
        Scale::FromZero
    };
    Axis::new(&title, measure.unit(), scale)
}

/// A line for each combination of the values of some paths.
struct Lines<'a> {
    results: &'a Results,
    paths: Vec<usize>,
}

impl<'a> Lines<'a> {
    fn apart_from(results: &'a Results, on_the_axis: usize) -> Self {
        let splits = |path: &usize| *path != on_the_axis && results.varied[*path].values.len() > 1;
        Self { results, paths: (0..results.varied.len()).filter(splits).collect() }
    }

    fn line_of(&self, choice: &[usize]) -> Vec<usize> {
        self.paths.iter().map(|&path| choice[path]).collect()
    }

    fn count(&self) -> usize {
        self.results.jobs_by(|choice| self.line_of(choice)).len()
    }

    /// Settings with the same `dot` on a line are one point, which `x` places. `None` if there is
    /// no point, or more lines than could be told apart.
    fn draw<Dot: Ord>(
        &self,
        axis: &Axis,
        measure: Measure,
        dot: impl Fn(&[usize]) -> Dot,
        x: impl Fn(Dot, &[usize]) -> Option<f64>,
    ) -> Option<Drawing> {
        let mut lines = BTreeMap::<Vec<usize>, Vec<Point>>::new();
        for ((line, dot), jobs) in
            self.results.jobs_by(|choice| (self.line_of(choice), dot(choice)))
        {
            let point = self.results.spread(&jobs, measure).zip(x(dot, &jobs));
            lines.entry(line).or_default().extend(point.map(|(spread, x)| spread.at(x)));
        }
        if lines.len() > 2 * COLOURS.len() {
            return None;
        }
        let series = lines.into_iter().enumerate().map(|(colour, (line, mut points))| {
            points.sort_by(|a, b| a.x.total_cmp(&b.x));
            let names =
                self.paths.iter().zip(line).map(|(&path, i)| self.results.varied[path].describe(i));
            Series {
                name: names.collect::<Vec<_>>().join(", "),
                points,
                style: Style::Dotted,
                colour,
            }
        });
        line_chart(axis, &measure_axis(measure), series.collect())
    }
}
