//! Charts as SVG.
//!
//! Colours are plain attributes, which any drawing program reads. The page's style sheet overrides
//! them by class in dark mode.

mod axis;
mod heat;
mod lines;

use maud::{Html, html};

pub use axis::{Axis, Scale};
pub use heat::{Cell, HeatMap};
pub use lines::{Point, Series, Style, line_chart};

pub const WIDTH: f64 = 380.0;
/// Distinct under the common kinds of colour blindness, as far as eight colours can be.
pub const COLOURS: [&str; 8] =
    ["#1f6fc5", "#dd6b20", "#13946f", "#c2569a", "#6f54c9", "#a88a00", "#1aa3b8", "#5a6575"];
const INK: &str = "#1c2430";
const FONT: &str = "Helvetica, Arial, sans-serif";
/// A generous mean, since text cannot be measured without its font.
const CHARACTER_WIDTH: f64 = 6.6;

/// SVG elements and the room they take.
pub struct Drawing {
    pub width: f64,
    pub height: f64,
    pub body: Html,
}

impl Drawing {
    /// For a page, whose colours it takes.
    pub fn inline(&self, title: &str) -> Html {
        html! {
            svg viewBox={ "0 0 " (self.width) " " (tenths(self.height)) } role="img" aria-label=(title)
                font-family=(FONT) font-size="12" fill="currentColor" { (self.body) }
        }
    }

    /// A file of its own, on white.
    pub fn standalone(&self, title: &str) -> String {
        let (width, height) = (self.width + 16.0, tenths(self.height + 16.0));
        let file = html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height)
                viewBox={ "0 0 " (width) " " (height) }
                font-family=(FONT) font-size="12" color=(INK) fill="currentColor" {
                title { (title) }
                rect width=(width) height=(height) fill="#fff" {}
                g transform="translate(8 8)" { (self.body) }
            }
        };
        file.into_string()
    }

    /// Titled panels in rows of three, or of two where there are four.
    pub fn panels(panels: &[(&str, &Drawing)]) -> Self {
        const GAP: f64 = 24.0;
        let columns = if panels.len() == 4 { 2 } else { panels.len().clamp(1, 3) };
        let (mut body, mut top) = (String::new(), 0.0);
        for row in panels.chunks(columns) {
            for (column, (title, drawing)) in row.iter().enumerate() {
                let left = column as f64 * (WIDTH + GAP);
                let panel = html! {
                    g transform={ "translate(" (left) " " (tenths(top + GAP)) ")" } {
                        text y="-8" font-size="14" font-weight="bold" { (title) }
                        (drawing.body)
                    }
                };
                body += &panel.into_string();
            }
            top += row.iter().map(|(_, drawing)| drawing.height).fold(0.0, f64::max) + 1.5 * GAP;
        }
        let width = columns as f64 * (WIDTH + GAP) - GAP;
        Self { width, height: top - GAP / 2.0, body: Html::from_already_escaped(body) }
    }
}

/// At most `limit` items at even steps, with the first and the last.
pub fn thin<T: Clone>(items: &[T], limit: usize) -> Vec<T> {
    if items.len() <= limit {
        return items.to_vec();
    }
    (0..limit).map(|i| items[i * (items.len() - 1) / (limit - 1)].clone()).collect()
}

/// The least and the greatest value.
pub fn extent(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    values.into_iter().map(|v| (v, v)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

/// Finer coordinates would only make the file larger.
pub fn tenths(coordinate: f64) -> f64 {
    (coordinate * 10.0).round() / 10.0
}

fn text_width(text: &str) -> f64 {
    text.chars().count() as f64 * CHARACTER_WIDTH
}

/// Gives `content` one of the [`COLOURS`] as its `currentColor`.
fn coloured(colour: usize, content: Html) -> Html {
    let colour = colour % COLOURS.len();
    html! { g class={ "s" (colour) } color=(COLOURS[colour]) fill="currentColor" { (content) } }
}

/// The names of both axes, centred on a plot.
fn axis_titles(x_title: &str, x_at: (f64, f64), y_title: &str, y_middle: f64) -> Html {
    html! {
        g text-anchor="middle" {
            text x=(tenths(x_at.0)) y=(tenths(x_at.1)) { (x_title) }
            text transform={ "translate(11 " (tenths(y_middle)) ") rotate(-90)" } { (y_title) }
        }
    }
}
