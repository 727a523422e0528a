//! A grid of shaded cells.

use maud::{Html, html};

use super::{Drawing, WIDTH, axis_titles, coloured, tenths, text_width};
use crate::text::shorten;

const TOP: f64 = 6.0;
const LABEL_LENGTH: usize = 12;
const LABEL_HEIGHT: f64 = 12.0;

pub struct Cell {
    pub column: usize,
    /// Counted from the top.
    pub row: usize,
    /// 0 is the palest shade and 1 the full colour.
    pub strength: f64,
    pub colour: usize,
    /// Shown if every cell's text fits.
    pub text: String,
}

pub struct HeatMap {
    pub x_title: String,
    pub y_title: String,
    /// A label for each column; empty ones leave room for their neighbours.
    pub columns: Vec<String>,
    pub rows: Vec<String>,
    pub cells: Vec<Cell>,
    /// The height of the grid.
    pub height: f64,
    /// What the palest and the fullest shade stand for.
    pub key: Option<(String, String)>,
}

impl HeatMap {
    pub fn draw(&self) -> Drawing {
        let short = |labels: &[String]| -> Vec<String> {
            labels.iter().map(|label| shorten(label, LABEL_LENGTH)).collect()
        };
        let widest = |labels: &[String]| labels.iter().map(|l| text_width(l)).fold(0.0, f64::max);
        let (columns, rows) = (short(&self.columns), short(&self.rows));
        let left = (26.0 + 0.9 * widest(&rows)).round();
        let (grid_width, bottom) = (WIDTH - 8.0 - left, TOP + self.height);
        let (width, height) = (grid_width / columns.len() as f64, self.height / rows.len() as f64);
        let x = |column: usize, part: f64| tenths(left + (column as f64 + part) * width);
        let y = |row: usize, part: f64| tenths(TOP + (row as f64 + part) * height);

        let labelled = columns.iter().filter(|label| !label.is_empty()).count();
        let slanted = widest(&columns) > grid_width / labelled as f64;
        let title_line = bottom + 34.0 + if slanted { 0.6 * widest(&columns) - 4.0 } else { 0.0 };
        let longest_text = self.cells.iter().map(|cell| text_width(&cell.text)).fold(1.0, f64::max);
        let font_size = (12.0 * (width - 1.0) / longest_text).min(height - 2.0).min(11.5);

        let shades = |colour| {
            html! {
                @for cell in self.cells.iter().filter(|cell| cell.colour == colour) {
                    @let (from_x, from_y) = (x(cell.column, 0.0), y(cell.row, 0.0));
                    path opacity=(opacity(cell.strength)) d={
                        "M" (from_x) " " (from_y) "H" (x(cell.column, 1.0)) "V" (y(cell.row, 1.0)) "H" (from_x)
                    } {}
                }
            }
        };
        let colours = self.cells.iter().map(|cell| cell.colour + 1).max().unwrap_or(0);
        let body = html! {
            rect x=(left) y=(TOP) width=(grid_width) height=(self.height)
                fill="none" stroke="currentColor" opacity=".15" {}
            g shape-rendering="crispEdges" {
                @for colour in 0..colours { (coloured(colour, shades(colour))) }
            }
            @if font_size >= 6.0 {
                g font-size=(tenths(font_size)) text-anchor="middle" {
                    @for cell in self.cells.iter().filter(|cell| !cell.text.is_empty()) {
                        @let strong = cell.strength > 0.65;
                        text x=(x(cell.column, 0.5)) y=(y(cell.row, 0.5)) dy=".35em"
                            class=[strong.then_some("on-colour")] fill=[strong.then_some("#fff")] { (cell.text) }
                    }
                }
            }
            g font-size="11" opacity=".75" text-anchor="end" {
                @for (row, label) in with_room(&rows, height) {
                    text x=(left - 5.0) y=(y(row, 0.5)) dy="4" { (label) }
                }
                @for (column, label) in with_room(&columns, width) {
                    @if slanted {
                        text transform={ "translate(" (x(column, 0.7)) " " (bottom + 11.0) ") rotate(-45)" } { (label) }
                    } @else {
                        text x=(x(column, 0.5)) y=(bottom + 16.0) text-anchor="middle" { (label) }
                    }
                }
            }
            (axis_titles(&self.x_title, (left + grid_width / 2.0, title_line), &self.y_title, TOP + self.height / 2.0))
            @if let Some((palest, fullest)) = &self.key {
                (key(palest, fullest, left + grid_width / 2.0, title_line + 20.0))
            }
        };
        let height = title_line + if self.key.is_some() { 24.0 } else { 6.0 };
        Drawing { width: WIDTH, height, body }
    }
}

/// The labels to show where each has `room`, with their places.
fn with_room(labels: &[String], room: f64) -> Vec<(usize, &String)> {
    let mut shown: Vec<_> = labels.iter().enumerate().filter(|(_, l)| !l.is_empty()).collect();
    shown.dedup_by(|next, last| (next.0 - last.0) as f64 * room < LABEL_HEIGHT);
    shown
}

fn opacity(strength: f64) -> f64 {
    (7.0 + 93.0 * strength.clamp(0.0, 1.0)).round() / 100.0
}

fn key(palest: &str, fullest: &str, middle: f64, line: f64) -> Html {
    html! {
        g transform={ "translate(" (tenths(middle - 50.0)) " " (tenths(line)) ")" } font-size="11" {
            text x="-6" text-anchor="end" { (palest) }
            (coloured(0, html! {
                @for step in 0..10 {
                    rect x=(10 * step) y="-9" width="10" height="10" shape-rendering="crispEdges"
                        opacity=(opacity(f64::from(step) / 9.0)) {}
                }
            }))
            text x="106" { (fullest) }
        }
    }
}
