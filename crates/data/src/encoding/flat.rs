//! Telling flattened pictures from the rows of a table.

use serde::{Deserialize, Serialize};

use super::Kind;
use crate::Shape;
use crate::array::{Array, spread};

/// How a picture's values lie in an item of an array.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Layout {
    pub shape: Shape,
    /// Whether they come a whole channel at a time, as CIFAR's do.
    pub planar: bool,
}

/// Fewer pixels a side than this are taken for a table.
const LEAST_SIDE: usize = 8;
/// In pictures, neighbours differ by less than this share of what distant pixels do.
const MOST_ROUGHNESS: f64 = 0.8;

/// The layout of the array's pictures, or nothing if it is a table.
pub(super) fn layout(array: &Array, kind: Option<Kind>) -> Result<Option<Layout>, String> {
    if kind == Some(Kind::Table) {
        return Ok(None);
    }
    if let Some(shape) = array.shape {
        return Ok(Some(Layout { shape, planar: false }));
    }
    let smoothest = squares(array.width)
        .map(|layout| (layout, roughness(array, layout)))
        .min_by(|(_, a), (_, b)| a.total_cmp(b));
    match (smoothest, kind) {
        (Some((layout, _)), Some(_)) => array.require_pixels().map(|()| Some(layout)),
        (None, Some(_)) => Err(format!(
            "rows of {} values are no square pictures; give their `picture_size`",
            array.width
        )),
        (Some((layout, roughness)), None) => {
            let looks_right = layout.shape.width >= LEAST_SIDE && roughness < MOST_ROUGHNESS;
            Ok((looks_right && array.require_pixels().is_ok()).then_some(layout))
        }
        (None, None) => Ok(None),
    }
}

/// The square pictures that have `width` values.
fn squares(width: usize) -> impl Iterator<Item = Layout> {
    [(1, false), (3, false), (3, true)].into_iter().filter_map(move |(channels, planar)| {
        let side = (width / channels).isqrt();
        let shape = Shape { height: side, width: side, channels };
        (shape.size() == width).then_some(Layout { shape, planar })
    })
}

/// How much neighbours differ, across or down, as a share of how much distant pixels do.
fn roughness(array: &Array, Layout { shape, planar }: Layout) -> f64 {
    let difference = |distance: usize| -> f64 {
        let rows = spread(array.len(), 200).map(|index| array.row(index));
        let pairs = || (0..array.width).map(|at| (at, (at + distance) % array.width));
        rows.flat_map(|row| pairs().map(move |(a, b)| (row.stored(a) - row.stored(b)).abs()))
            .map(f64::from)
            .sum()
    };
    let across = if planar { 1 } else { shape.channels };
    let down = across * shape.width;
    let distant = shape.height / 2 * down + shape.width / 2 * across;
    // A spectrum is smooth too, but the step down a row is then far rougher than the step across.
    let (across, down) = (difference(across), difference(down));
    let is_spectrum = down > 4.0 * across;
    if is_spectrum { f64::INFINITY } else { across.max(down) / difference(distant).max(1e-30) }
}
