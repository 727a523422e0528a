//! Lines and dots over two axes, with error bars and a legend.

use maud::{Html, html};

use super::{Axis, Drawing, Scale, WIDTH, axis_titles, coloured, tenths, text_width, thin};
use crate::text::shorten;

const TOP: f64 = 10.0;
const BOTTOM: f64 = 200.0;
const RIGHT: f64 = WIDTH - 16.0;
const LEGEND_TOP: f64 = BOTTOM + 54.0;
const LEGEND_ROW: f64 = 17.0;
/// Points in all of a chart's lines together; more would not be seen.
const MOST_POINTS: usize = 600;

#[derive(Clone, Copy)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    /// The ends of an error bar.
    pub spread: Option<(f64, f64)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Line,
    Dashed,
    /// A line with a dot at each point.
    Dotted,
    /// Only the dots.
    Dots,
}

pub struct Series {
    /// A series with no name is left out of the legend.
    pub name: String,
    pub points: Vec<Point>,
    pub style: Style,
    pub colour: usize,
}

impl Series {
    pub fn line(name: &str, colour: usize, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let points = points.into_iter().map(|(x, y)| Point { x, y, spread: None }).collect();
        Self { name: name.into(), points, style: Style::Line, colour }
    }

    pub fn is_level(&self) -> bool {
        self.points.iter().all(|point| point.y == self.points[0].y)
    }

    pub fn dashed(self) -> Self {
        Self { style: Style::Dashed, ..self }
    }
}

/// `None` if there is no point to draw.
pub fn line_chart(x: &Axis, y: &Axis, mut series: Vec<Series>) -> Option<Drawing> {
    series.retain(|series| !series.points.is_empty());
    series.first()?;
    // Each dot is a fact of its own, so none is left out.
    let lines = series.iter().filter(|series| series.style != Style::Dots).count();
    let points_each = (MOST_POINTS / lines.max(1)).clamp(20, 256);
    for series in series.iter_mut().filter(|series| series.style != Style::Dots) {
        series.points = thin(&series.points, points_each);
    }
    let points = || series.iter().flat_map(|series| &series.points);
    let heights = points().flat_map(|p| <[f64; 2]>::from(p.spread.unwrap_or((p.y, p.y))));
    let x_ruler = x.ruler(&points().map(|point| point.x).collect::<Vec<_>>());
    let y_ruler = y.ruler(&heights.collect::<Vec<_>>());

    let left = 29.0 + y_ruler.ticks.iter().map(|(_, label)| text_width(label)).fold(0.0, f64::max);
    let left = left.round();
    let across = |value| tenths(left + x_ruler.share(value) * (RIGHT - left));
    let up = |value| tenths(BOTTOM - y_ruler.share(value) * (BOTTOM - TOP));
    let x_ticks = uncrowded(x_ruler.ticks.iter().map(|(value, label)| (across(*value), &**label)));
    // Names have no values between them: their dots stand side by side, and are not joined.
    let joined = !matches!(x.scale, Scale::Names(_));
    let middle = (series.len() - 1) as f64 / 2.0;
    let shift = |index| if joined { 0.0 } else { (index as f64 - middle) * 0.07 };
    let (legend, legend_height) = legend(&series, left);

    let body = html! {
        g stroke="currentColor" {
            @for (value, _) in &y_ruler.ticks {
                path d={ "M" (left) " " (up(*value)) "H" (RIGHT) } opacity=".1" {}
            }
            path opacity=".45" d={
                "M" (left) " " (BOTTOM) "H" (RIGHT)
                @for (at, _) in &x_ticks { "M" (at) " " (BOTTOM) "v4" }
            } {}
        }
        g font-size="11" opacity=".75" text-anchor="end" {
            @for (value, label) in &y_ruler.ticks {
                text x=(left - 6.0) y=(up(*value)) dy="4" { (label) }
            }
            @for (at, label) in &x_ticks {
                text x=(at) y=(BOTTOM + 17.0) text-anchor="middle" { (label) }
            }
        }
        (axis_titles(&x.title, ((left + RIGHT) / 2.0, BOTTOM + 35.0), &y.title, (TOP + BOTTOM) / 2.0))
        @for (index, series) in series.iter().enumerate() {
            (marks(series, joined, |value| across(value + shift(index)), up))
        }
        (legend)
    };
    Some(Drawing { width: WIDTH, height: BOTTOM + 41.0 + legend_height, body })
}

fn marks(series: &Series, joined: bool, x: impl Fn(f64) -> f64, y: impl Fn(f64) -> f64) -> Html {
    let points = &series.points;
    let marks = html! {
        @if joined && series.style != Style::Dots {
            (stroke(series.style, html! {
                "M" @for point in points { (x(point.x)) "," (y(point.y)) " " }
            }))
        }
        @if matches!(series.style, Style::Dotted | Style::Dots) || points.len() == 1 {
            @for point in points {
                @if let Some((low, high)) = point.spread {
                    path stroke="currentColor" opacity=".7" d={
                        "M" (x(point.x)) " " (y(low)) "m-3 0h6m-3 0V" (y(high)) "m-3 0h6"
                    } fill="none" {}
                }
                circle cx=(x(point.x)) cy=(y(point.y)) r="3" {}
            }
        }
    };
    coloured(series.colour, marks)
}

fn stroke(style: Style, path: Html) -> Html {
    let dashed = style == Style::Dashed;
    html! {
        path d=(path) fill="none" stroke="currentColor" stroke-width=(if dashed { 1.4 } else { 1.9 })
            stroke-linejoin="round" stroke-dasharray=[dashed.then_some("4 3")] {}
    }
}

/// The ticks whose labels have room, from the left.
fn uncrowded<'a>(ticks: impl Iterator<Item = (f64, &'a str)>) -> Vec<(f64, &'a str)> {
    let mut kept: Vec<_> = ticks.collect();
    kept.dedup_by(|next, last| {
        next.0 - last.0 < (text_width(next.1) + text_width(last.1)) / 2.0 + 2.0
    });
    kept
}

/// Entries that flow in rows under the chart, and their height.
fn legend(series: &[Series], left: f64) -> (Html, f64) {
    let (mut x, mut row) = (left, 0.0);
    let mut entries = Vec::new();
    for series in series.iter().filter(|series| !series.name.is_empty()) {
        let name = shorten(&series.name, 44);
        let width = 28.0 + 0.9 * text_width(&name);
        if x > left && x + width > WIDTH {
            (x, row) = (left, row + 1.0);
        }
        entries.push(html! {
            g transform={ "translate(" (tenths(x)) " " (LEGEND_TOP + row * LEGEND_ROW) ")" } {
                (coloured(series.colour, match series.style {
                    Style::Dots => html! { circle cx="8" cy="-4" r="3" {} },
                    style => stroke(style, html! { "M0-4h16" }),
                }))
                text x="21" font-size="11" { (name) }
            }
        });
        x += width;
    }
    let height = if entries.is_empty() { 0.0 } else { (row + 1.0) * LEGEND_ROW };
    (html! { @for entry in entries { (entry) } }, height)
}
