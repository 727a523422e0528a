//! The curves of a run: `metrics.csv` over frames, and how evenly neurons won.

use areanet_experiment::record::Details;
use serde_json::Value;

use super::words;
use crate::Error;
use crate::chart::{Axis, COLOURS, Drawing, Scale, Series, Style, line_chart};
use crate::page::Figure;
use crate::table::Table;
use crate::text::Unit;

/// For each column `LAYER.field`: the field, the chart's name, its title, its axis and a note.
const HEALTH: [(&str, &str, &str, &str, Scale, &str); 6] = [
    (
        "accuracy",
        "layer-accuracy",
        "What each layer knows",
        "accuracy",
        Scale::Fitted,
        "A label that reads this layer alone. A frame is predicted before it is learned.",
    ),
    (
        "dead",
        "dead-neurons",
        "Dead neurons",
        "kernels that never won",
        Scale::FromZero,
        "The share of kernels that won no frame in the interval. A tied kernel lives if it won in any area.",
    ),
    (
        "in_use",
        "neurons-in-use",
        "Neurons in use",
        "neurons that won",
        Scale::FromZero,
        "The share of each layer's neurons that won in the interval.",
    ),
    (
        "evenness",
        "evenness",
        "Evenness of wins",
        "evenness",
        Scale::FromZero,
        "100% means that an area's neurons win alike. Near zero, a few take all.",
    ),
    (
        "active",
        "active-neurons",
        "Active neurons",
        "neurons above zero",
        Scale::FromZero,
        "The share of neurons that pass anything on in a frame. Near zero, activity has vanished.",
    ),
    (
        "likeness",
        "kernel-likeness",
        "How alike the kernels are",
        "cosine",
        Scale::FromZero,
        "The cosine between a kernel and the nearest other one in its area. At 1 they are copies.",
    ),
];

pub struct Metrics {
    table: Table,
    frames: Vec<Option<f64>>,
}

impl Metrics {
    pub fn new(table: Table) -> Result<Self, Error> {
        table.require("frame")?;
        Ok(Self { frames: table.numbers("frame")?, table })
    }

    pub fn learning_curve(
        &self,
        test_accuracy: Option<f64>,
        config: &Value,
    ) -> Result<Option<Figure>, Error> {
        let (training, (validation, is_of_twin)) =
            (self.series("accuracy", "training", 0)?, self.validation(2)?);
        let note = match words::passes(config) {
            _ if is_of_twin => {
                "Validation is of a twin, which learned three quarters of the training data and is \
                 scored on a sample of the rest."
            }
            _ if !validation.points.is_empty() => {
                "Validation is of a sample of the held-out share."
            }
            Some(2..) => {
                "After the first pass the items are known; set data.validation for a curve on others."
            }
            _ => "In a single pass each item is new, so this is a validation curve too.",
        };
        let note = format!("In training, each frame is predicted before it is learned. {note}");
        let end = training.points.last().map(|point| point.x);
        let test = end.zip(test_accuracy).into_iter().flat_map(|(x, y)| [(0.0, y), (x, y)]);
        let series = vec![training, validation, Series::line("test, at the end", 1, test).dashed()];
        let drawing = over_frames("accuracy", Unit::Share, Scale::Fitted, series);
        Ok(drawing.map(|drawing| Figure::new("learning-curve", "Learning curve", &note, drawing)))
    }

    /// The validation curve, and whether it is a twin's.
    pub fn validation(&self, colour: usize) -> Result<(Series, bool), Error> {
        let twin = self.series("twin_accuracy", "validation of a twin", colour)?;
        let is_of_twin = !twin.points.is_empty();
        let series = if is_of_twin {
            twin
        } else {
            self.series("validation_accuracy", "validation", colour)?
        };
        Ok((Series { style: Style::Dotted, ..series }, is_of_twin))
    }

    pub fn speed(&self) -> Result<Option<Figure>, Error> {
        let mut speeds = self.series("frames_per_second", "", 0)?;
        // The first release counted all preparation, and the automatic choice, into the first interval.
        let elapsed = self.series("seconds", "", 0)?.points;
        if let ([first, _, ..], [end, ..]) = (&speeds.points[..], &elapsed[..])
            && (first.y - end.x / end.y).abs() <= 0.5
        {
            speeds.points.remove(0);
        }
        let note = "Frames learned in a second, over each interval. Choosing a network, preparing \
                    the data and validating are left out.";
        let drawing = over_frames("frames a second", Unit::Count, Scale::FromZero, vec![speeds]);
        Ok(drawing.map(|drawing| Figure::new("speed", "Training speed", note, drawing)))
    }

    /// A chart for each figure of the hidden layers' health that the run has, unless it repeats another.
    pub fn health(&self) -> Result<Vec<Figure>, Error> {
        let mut figures = Vec::new();
        for (field, id, title, axis, scale, note) in HEALTH {
            let series = self.each_part(field, "")?;
            let repeats = match field {
                "accuracy" => follow(&series, &[self.series("accuracy", "", 0)?], |it| it),
                "in_use" => follow(&series, &self.each_part("dead", "")?, |dead| 1.0 - dead),
                _ => false,
            };
            let unit = if field == "likeness" { Unit::Plain } else { Unit::Share };
            let drawing = over_frames(axis, unit, scale, series).filter(|_| !repeats);
            figures.extend(drawing.map(|drawing| Figure::new(id, title, note, drawing)));
        }
        Ok(figures)
    }

    /// Nothing for a learner without projections. Where no connection came or went, the diagram and
    /// the headline figures say all that their number and their memory would.
    pub fn pruning_profile(&self) -> Result<Vec<Figure>, Error> {
        let turnover = self.turnover()?;
        if turnover.is_none() && self.each_part("live", "")?.iter().all(Series::is_level) {
            return Ok(self.order()?.into_iter().collect());
        }
        let figures = [self.live()?, turnover, self.memory()?, self.order()?];
        Ok(figures.into_iter().flatten().collect())
    }

    fn live(&self) -> Result<Option<Figure>, Error> {
        let mut series = self.each_part("live", "")?;
        if series.len() > 1 {
            series.push(self.series("live_connections", "all", COLOURS.len() - 1)?.dashed());
        }
        let note = "Connections in each projection at the end of each interval.";
        let drawing = over_frames("connections", Unit::Count, Scale::FromZero, series);
        Ok(drawing
            .map(|drawing| Figure::new("live-connections", "Live connections", note, drawing)))
    }

    fn turnover(&self) -> Result<Option<Figure>, Error> {
        let mut series = self.each_part("cut", ", cut")?;
        series.extend(self.each_part("regrown", ", regrown")?.into_iter().map(Series::dashed));
        series.retain(|series| series.points.iter().any(|point| point.y > 0.0));
        for series in &mut series {
            let mut total = 0.0;
            for point in &mut series.points {
                total += point.y;
                point.y = total;
            }
        }
        let note = "Running totals since training began.";
        let drawing = over_frames("connections so far", Unit::Count, Scale::FromZero, series);
        Ok(drawing.map(|drawing| Figure::new("cut-and-regrown", "Cut and regrown", note, drawing)))
    }

    fn memory(&self) -> Result<Option<Figure>, Error> {
        let series = self.each_part("bytes", "")?;
        let note = "The lists, weights and tiles of each projection.";
        let drawing = over_frames("memory", Unit::Bytes, Scale::FromZero, series);
        Ok(drawing.map(|drawing| Figure::new("memory", "Memory", note, drawing)))
    }

    fn order(&self) -> Result<Option<Figure>, Error> {
        let mut series = self.each_part("sorted", "")?;
        let established = self.each_part("sorted_established", ", established")?;
        series.extend(established.into_iter().map(Series::dashed));
        let note = "The share of neighbouring list entries with the stronger first. \
                    Each win gives a neuron's lists one bubble pass.";
        let drawing = over_frames("entries in order", Unit::Share, Scale::Fitted, series);
        Ok(drawing
            .map(|drawing| Figure::new("list-order", "How sorted the lists are", note, drawing)))
    }

    /// A line for each column `PART.field`, in the same colour for a part whatever the field.
    fn each_part(&self, field: &str, suffix: &str) -> Result<Vec<Series>, Error> {
        let parts = self.table.columns().filter_map(|column| {
            column.rsplit_once('.').filter(|(_, end)| *end == field).map(|(part, _)| (column, part))
        });
        let line =
            |(colour, (column, part))| self.series(column, &format!("{part}{suffix}"), colour);
        parts.take(2 * COLOURS.len()).enumerate().map(line).collect()
    }

    pub fn series(&self, column: &str, name: &str, colour: usize) -> Result<Series, Error> {
        let cells = self.frames.iter().zip(self.table.numbers(column)?);
        Ok(Series::line(name, colour, cells.filter_map(|(frame, value)| frame.zip(value))))
    }
}

/// Whether each of `lines` is its counterpart among `others`, by way of `map`.
fn follow(lines: &[Series], others: &[Series], map: fn(f64) -> f64) -> bool {
    let is_same = |(line, other): (&Series, &Series)| {
        let mut pairs = line.points.iter().zip(&other.points);
        line.points.len() == other.points.len()
            && pairs.all(|(it, other)| (it.y - map(other.y)).abs() < 1e-9)
    };
    lines.len() == others.len() && lines.iter().zip(others).all(is_same)
}

pub fn wins(details: &Details) -> Option<Figure> {
    let layers = details.wins.iter().filter(|layer| !layer.shares.is_empty());
    let lines = layers.take(COLOURS.len() - 1).enumerate().map(|(colour, layer)| {
        let last = (layer.shares.len() - 1).max(1) as f64;
        let shares = layer.shares.iter().enumerate();
        Series::line(&layer.name, colour, shares.map(|(rank, &s)| (rank as f64 / last, s.into())))
    });
    let mut series: Vec<_> = lines.collect();
    if !series.is_empty() {
        series.push(Series::line("even", COLOURS.len() - 1, [(0.0, 1.0), (1.0, 1.0)]).dashed());
    }
    let x = Axis::new("neurons, from most wins to fewest", Unit::Share, Scale::FromZero);
    let y = Axis::new("wins over the area's mean", Unit::Plain, Scale::FromZero);
    let note = "A flat line at 1 would mean that all neurons of an area won equally often.";
    Some(Figure::new("wins", "How evenly neurons win", note, line_chart(&x, &y, series)?))
}

pub fn over_frames(title: &str, unit: Unit, scale: Scale, series: Vec<Series>) -> Option<Drawing> {
    let frames = Axis::new("frames", Unit::Count, Scale::FromZero);
    line_chart(&frames, &Axis::new(title, unit, scale), series)
}
