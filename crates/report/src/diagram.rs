//! A network as a diagram: layers as grids of areas from the input upwards, with links and heads.

use areanet_experiment::architecture::{Architecture, Layer, Link};
use maud::{Html, html};

use crate::chart::{Drawing, WIDTH, tenths};
use crate::text::{Unit, count, counted, shorten};

/// Mid tones, which stand out on white and on black alike. All else takes the page's text colour.
const AREA: &str = "#3d8be0";
const ANSWER: &str = "#e8803a";
/// Where the grids are centred, the most room that one takes, and where its caption starts.
const MIDDLE: f64 = 116.0;
const ROOM: f64 = 132.0;
const CAPTION: f64 = 196.0;
/// The least height of a row, which holds three lines of text, and the gap for a link.
const ROW: f64 = 46.0;
const GAP: f64 = 46.0;
/// A grid with more cells is drawn as one.
const MOST_CELLS: usize = 4096;

/// The diagram of a network, as an `<svg>` element to put in a page. Its text and lines take the
/// page's `color`, and it has no style sheet and no script.
///
/// | Element | Stands for |
/// | --- | --- |
/// | `g[data-layer]` | a layer, by the engine's index; `data-name` has its name |
/// | `[data-area]` in it | an area, counted row by row; the input's are its positions |
/// | `rect[data-neuron]` in that | a neuron, where the layer is one area, as the label is |
/// | `g[data-link]` | a projection, by the engine's index |
/// | `g[data-head]` | a head beside the label |
///
/// A script lights up an area or a neuron by setting its `fill-opacity`, from 0.15 at rest to 1. A
/// grid of more than 4,096 cells has no element for each.
pub fn diagram_svg(network: &Architecture) -> String {
    draw(network, true).inline("Diagram of the network").into_string()
}

/// The same with no element for each cell, which keeps a page light.
pub fn drawing(network: &Architecture) -> Drawing {
    draw(network, false)
}

/// Where a layer's cells or a head lie.
#[derive(Clone, Copy)]
struct Place {
    cells: usize,
    columns: usize,
    /// The side of a cell.
    side: f64,
    top: f64,
    height: f64,
}

impl Place {
    fn of(layer: &Layer) -> Self {
        let [down, across] = layer.areas.map(|side| side.max(1));
        let areas = down.saturating_mul(across);
        let cells = if areas == 1 { layer.area_size.max(1) } else { areas };
        // A long row is wrapped.
        let columns = match down {
            1 if cells > 12 => cells.saturating_mul(2).isqrt(),
            1 => cells,
            _ => across,
        };
        let rows = cells.div_ceil(columns);
        let side = (ROOM / columns.max(rows) as f64).min(24.0);
        Self { cells, columns, side, top: 0.0, height: rows as f64 * side }
    }

    fn left(&self) -> f64 {
        MIDDLE - self.columns as f64 * self.side / 2.0
    }

    fn middle(&self) -> f64 {
        self.top + self.height / 2.0
    }

    /// A cell's left, top and side, less the gap around it.
    fn cell(&self, index: usize) -> [f64; 3] {
        let (column, row, gap) = (index % self.columns, index / self.columns, self.side * 0.07);
        let corner = |start: f64, steps: usize| start + steps as f64 * self.side + gap;
        [corner(self.left(), column), corner(self.top, row), self.side - 2.0 * gap].map(tenths)
    }
}

fn draw(network: &Architecture, has_elements: bool) -> Drawing {
    let Architecture { layers, links, heads } = network;
    let head = Place { cells: 1, columns: 1, side: 24.0, top: 0.0, height: 24.0 };
    let mut places: Vec<_> =
        layers.iter().map(Place::of).chain(heads.iter().map(|_| head)).collect();
    let mut bottom = 2.0 - GAP;
    for (index, place) in places.iter_mut().enumerate().rev() {
        // No link comes up to a head from the row below.
        let gap = if index + 1 >= layers.len() && bottom > 0.0 { 6.0 } else { GAP };
        let row = place.height.max(ROW);
        place.top = bottom + gap + (row - place.height) / 2.0;
        bottom += gap + row;
    }
    let known = links.iter().enumerate().filter(|(_, it)| it.from.max(it.to) < layers.len());
    let is_straight = |index: usize, link: &Link| {
        link.to == link.from + 1
            && !links[..index].iter().any(|it| (it.from, it.to) == (link.from, link.to))
    };
    let body = html! {
        @for (index, link) in known {
            g data-link=(index) data-name=(shorten(&link.name, 60)) {
                title { (shorten(&link.name, 60)) ": " (field(link)) ", " (connections(link)) }
                @let (from, to) = (&places[link.from], &places[link.to]);
                @if is_straight(index, link) {
                    (straight(link, from, to, layers[link.from].expectation > 0.0))
                } @else {
                    (arc(from, to, link.from.abs_diff(link.to), link.delay > 0))
                }
            }
        }
        @for (index, (layer, place)) in layers.iter().zip(&places).enumerate() {
            g data-layer=(index) data-name=(shorten(&layer.name, 60)) {
                (grid(layer, place, has_elements))
                (caption(place, &layer.name, &lines(layer, index)))
            }
        }
        @for (index, (head, place)) in heads.iter().zip(&places[layers.len()..]).enumerate() {
            g data-head=(index) data-name=(shorten(&head.name, 60)) {
                @for &from in head.from.iter().filter(|&&from| from < layers.len()) {
                    (arc(&places[from], place, layers.len() + index - from, false))
                }
                circle cx=(MIDDLE) cy=(tenths(place.middle())) r="11" fill=(ANSWER) fill-opacity=".55" {}
                (caption(place, &head.name, &[format!("{} rule", head.rule)]))
            }
        }
    };
    Drawing { width: WIDTH, height: bottom.max(0.0) + 2.0, body }
}

fn grid(layer: &Layer, place: &Place, has_elements: bool) -> Html {
    let is_one_area = layer.areas == [1, 1];
    let is_silent = |cell| layer.silenced.contains(&(if is_one_area { 0 } else { cell as u32 }));
    let colour = if layer.name == "label" { ANSWER } else { AREA };
    let cells = || (0..place.cells).map(|index| (index, place.cell(index)));
    html! {
        g fill=(colour) fill-opacity=(if has_elements { ".15" } else { ".55" })
            data-area=[is_one_area.then_some(0)] {
            @if place.cells > MOST_CELLS {
                rect x=(tenths(place.left())) y=(tenths(place.top)) height=(tenths(place.height))
                    width=(tenths(place.columns as f64 * place.side)) {}
            } @else if has_elements {
                @for (index, [x, y, side]) in cells() {
                    rect x=(x) y=(y) width=(side) height=(side) rx=(tenths(side / 6.0))
                        data-area=[(!is_one_area).then_some(index)]
                        data-neuron=[is_one_area.then_some(index)]
                        fill=[is_silent(index).then_some("#888")] {}
                }
            } @else {
                path d={
                    @for (_, [x, y, side]) in cells().filter(|it| !is_silent(it.0)) {
                        "M" (x) " " (y) "h" (side) "v" (side) "H" (x) "z"
                    }
                } {}
            }
        }
    }
}

/// What stands under a layer's name.
fn lines(layer: &Layer, index: usize) -> Vec<String> {
    let Layer { areas: [down, across], area_size: size, .. } = *layer;
    let shape = match (index, down.saturating_mul(across)) {
        (0, values) if down == 1 => counted(values.saturating_mul(size), "value"),
        (0, _) => format!("{down}×{across}, {}", counted(size, "channel")),
        _ if layer.name == "label" => format!("a neuron a class, {} in all", count(size as u64)),
        (_, 1) => format!("1 area of {}", counted(size, "neuron")),
        _ => format!("{down}×{across} areas of {}", counted(size, "neuron")),
    };
    let rule = layer.rule.iter().map(|rule| match index {
        0 => format!("from a {rule}"),
        _ => format!("{rule} rule"),
    });
    let traits = [(layer.tied, "tied"), (layer.lateral, "lateral links")];
    let notes: Vec<_> = rule.chain(traits.iter().filter(|it| it.0).map(|it| it.1.into())).collect();
    [shape, notes.join(", ")].into_iter().filter(|line| !line.is_empty()).collect()
}

fn caption(place: &Place, name: &str, lines: &[String]) -> Html {
    let top = place.middle() + 4.0 - 7.5 * lines.len() as f64;
    html! {
        text x=(CAPTION) y=(tenths(top)) font-size="13" font-weight="bold" { (shorten(name, 24)) }
        @for (line, row) in lines.iter().zip(1_u8..) {
            text x=(CAPTION) y=(tenths(top + 15.0 * f64::from(row))) opacity=".8" { (shorten(line, 32)) }
        }
    }
}

fn field(link: &Link) -> String {
    let delay =
        (link.delay > 0).then(|| format!(", {} late", counted(link.delay as usize, "frame")));
    shorten(&link.field, 40) + &delay.unwrap_or_default()
}

fn connections(link: &Link) -> String {
    let [live, initial] = [link.live, link.initial].map(|it| Unit::Count.brief(it as f64));
    if link.live < link.initial {
        format!("{live} of {initial} weights")
    } else {
        live + " weights"
    }
}

/// An arrow up to the next layer, and a second one down if drive also flows that way.
fn straight(link: &Link, from: &Place, to: &Place, flows_down: bool) -> Html {
    let (low, high) = (tenths(from.top - 5.0), tenths(to.top + to.height + 5.0));
    let flows_down = flows_down && link.delay == 0;
    let x = if flows_down { MIDDLE - 7.0 } else { MIDDLE };
    // Halfway between the rows, which may be higher than their grids.
    let edge = |place: &Place| place.height.max(ROW) / 2.0;
    let middle = (from.middle() - edge(from) + to.middle() + edge(to)) / 2.0;
    html! {
        g fill="none" stroke="currentColor" stroke-width="1.5" opacity=".6" {
            path d={ "M" (x) " " (low) "V" (high) "m-4 6l4-6l4 6" } {}
            @if flows_down {
                path d={ "M" (x + 14.0) " " (high) "V" (low) "m-4-6l4 6l4-6" } stroke=(ANSWER) {}
            }
        }
        text x=(MIDDLE + 20.0) y=(tenths(middle + 4.0)) font-size="11" opacity=".65" {
            (field(link)) " · " (connections(link))
        }
    }
}

/// An arrow around the left of the grids, the wider the more `rows` it spans. A delayed one is dashed.
fn arc(from: &Place, to: &Place, rows: usize, is_delayed: bool) -> Html {
    let bend = MIDDLE - ROOM / 2.0 - (16.0 + 12.0 * rows as f64).min(56.0);
    let [(x1, y1), (x2, y2)] = [(from, -6.0), (to, 6.0)]
        .map(|(place, shift)| (tenths(place.left() - 4.0), tenths(place.middle() + shift)));
    html! {
        g fill="none" stroke="currentColor" stroke-width="1.5" opacity=".6" {
            path d={ "M" (x1) " " (y1) "C" (bend) " " (y1) " " (bend) " " (y2) " " (x2) " " (y2) }
                stroke-dasharray=[is_delayed.then_some("4 3")] {}
            path d={ "M" (x2) " " (y2) "m-6-4l6 4l-6 4" } {}
        }
    }
}
