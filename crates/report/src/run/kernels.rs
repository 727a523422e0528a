//! Sheets of kernels, with their cut positions marked.

use areanet_experiment::record::{Details, KernelSheet};
use maud::html;

use crate::chart::{Drawing, WIDTH, tenths};
use crate::page::Figure;
use crate::picture::{Sampling, colour, data_url, png};
use crate::text::{counted, shorten};

const MOST_SHEETS: usize = 6;
const MOST_KERNELS: usize = 96;
/// Pixels in all sheets together; larger kernels are sampled to fit.
const PIXEL_BUDGET: usize = 120_000;
const PNG_SIDE: usize = 1024;
const CUT: [u8; 3] = [31, 88, 160];
const BETWEEN: [u8; 3] = [58, 66, 78];

/// Each sheet, after its form before pruning if there is one.
pub fn figures(details: &Details) -> Vec<Figure> {
    let mut sheets = Vec::new();
    for (index, sheet) in details.kernels.iter().enumerate().take(MOST_SHEETS) {
        match details.kernels_before_pruning.get(index) {
            Some(before) => sheets.extend([
                (format!("kernels-{index}-before-pruning"), ", before pruning", before),
                (format!("kernels-{index}"), ", after pruning", sheet),
            ]),
            None => sheets.push((format!("kernels-{index}"), "", sheet)),
        }
    }
    sheets.retain(|(_, _, sheet)| !sheet.kernels.is_empty());
    let pixels_each = PIXEL_BUDGET / sheets.len().max(1);
    let figure = |(name, when, sheet): (String, &str, &KernelSheet)| {
        let title = format!("{}{when}", shorten(&sheet.title, 80));
        Figure::new(&name, &title, &note(sheet), draw(sheet, pixels_each))
    };
    sheets.into_iter().map(figure).collect()
}

fn note(sheet: &KernelSheet) -> String {
    let (shown, shape) = (sheet.kernels.len().min(MOST_KERNELS), sheet.kernels[0].shape);
    let any_cut = sheet.cut.iter().flatten().any(|&cut| cut);
    format!(
        "{} of {}×{}, each scaled so that its strongest weight is brightest.{}",
        counted(shown, "kernel"),
        shape.height,
        shape.width,
        if any_cut { " Blue marks positions whose connections are cut." } else { "" }
    )
}

/// A sheet of kernels as a PNG file, magnified so that each weight is a square. Panics if it is empty.
pub fn kernels_png(sheet: &KernelSheet) -> Vec<u8> {
    let (width, height, paint) = lay_out(sheet, PIXEL_BUDGET);
    let zoom = (PNG_SIDE / width.max(height)).max(1);
    png(width * zoom, height * zoom, |x, y| paint(x / zoom, y / zoom))
}

/// The width and height of a grid of the kernels, and the colour at each `(x, y)`.
fn lay_out(
    sheet: &KernelSheet,
    pixel_budget: usize,
) -> (usize, usize, impl Fn(usize, usize) -> [u8; 3]) {
    let kernels = &sheet.kernels[..sheet.kernels.len().min(MOST_KERNELS)];
    let shape = kernels[0].shape;
    // A long, thin kernel may keep a longer side than a square one.
    let elongation = shape.width.max(shape.height) / shape.width.min(shape.height);
    let side = (pixel_budget / kernels.len() * elongation).isqrt().min(256);
    let sampling = Sampling::within(&kernels[0], side);
    let (cell_width, cell_height) = (sampling.width + 1, sampling.height + 1);
    let square = (kernels.len() as f64 * cell_height as f64 / cell_width as f64).sqrt();
    let fewest = (square.ceil() as usize).clamp(1, kernels.len());
    // A sheet that is a little wider than high is better than a last row with gaps.
    let full_rows =
        (fewest..=fewest * 3 / 2).find(|&columns| kernels.len().is_multiple_of(columns));
    let columns = full_rows.unwrap_or(fewest);
    let width = columns * cell_width + 1;
    let height = kernels.len().div_ceil(columns) * cell_height + 1;

    (width, height, move |x, y| {
        let index = y / cell_height * columns + x / cell_width;
        let (x, y) = (x % cell_width, y % cell_height);
        if x == 0 || y == 0 || index >= kernels.len() {
            return BETWEEN;
        }
        let position = sampling.position(x - 1, y - 1);
        match sheet.cut.get(index).and_then(|cut| cut.get(position)) {
            Some(true) => CUT,
            _ => colour(&kernels[index], position),
        }
    })
}

fn draw(sheet: &KernelSheet, pixel_budget: usize) -> Drawing {
    let (width, height, paint) = lay_out(sheet, pixel_budget);
    let picture = data_url(width, height, paint);
    let height = tenths((WIDTH * height as f64 / width as f64).min(WIDTH));
    // Drawing programs know the attribute, and browsers the style.
    let body = html! {
        image width=(WIDTH) height=(height) href=(picture)
            image-rendering="optimizeSpeed" style="image-rendering:pixelated" {}
    };
    Drawing { width: WIDTH, height, body }
}
