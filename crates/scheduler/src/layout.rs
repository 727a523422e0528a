//! Where a layer's areas and their windows lie, and how much room that takes.

use areanet_graph::{Field, Grid, Window};

use crate::config::{Extent, FieldConfig, Pooling};
use crate::limits::{MAX_AREAS, MAX_SIDE, within};

/// How many sources a kernel has.
pub(crate) fn slots(field: Field, source: Grid) -> usize {
    source.size
        * match field {
            Field::All => source.areas(),
            Field::Window(window) => window.kernel[0] * window.kernel[1],
            Field::Random(count) | Field::Gaussian { count, .. } => count,
        }
}

/// The rows and columns of a layer's areas.
pub(crate) fn lay_out(areas: Extent, source: Grid) -> Result<[usize; 2], String> {
    let sides = sides("areas", areas, MAX_AREAS)?;
    let Extent::One(count) = areas else {
        return within("areas: their number", sides[0] * sides[1], 1..=MAX_AREAS as usize)
            .map(|()| sides);
    };
    let count = count as usize;
    let grids = (1..=count)
        .filter(|&height| count.is_multiple_of(height))
        .map(|height| [height, count / height]);
    let distortion = |[height, width]: &[usize; 2]| {
        let ratio = (height * source.width) as f64 / (width * source.height) as f64;
        ratio.max(1.0 / ratio)
    };
    Ok(grids
        .min_by(|one, other| distortion(one).total_cmp(&distortion(other)))
        .unwrap_or([1, count]))
}

pub(crate) fn window(
    config: &FieldConfig,
    grid: Grid,
    source: Grid,
    name: &str,
) -> Result<Window, String> {
    let (kernel, moves) =
        (sides("kernel", config.kernel, MAX_SIDE)?, sides("moves", config.moves, 64)?);
    let (step, seen, areas) =
        (config.step as usize, [source.height, source.width], [grid.height, grid.width]);
    let shape = format!("{name} is {}×{} positions", source.height, source.width);
    if kernel[0] > seen[0] || kernel[1] > seen[1] {
        let [height, width] = kernel;
        return Err(format!(
            "kernel is {height}×{width}, but {shape}; make it smaller, or set kind to `all`"
        ));
    }
    let window = [0, 1].map(|axis| kernel[axis] + (moves[axis] - 1) * step);
    let spanning = [0, 1].map(|axis| {
        let (room, gaps) = (seen[axis].saturating_sub(window[axis]), (areas[axis] - 1).max(1));
        ((2 * room + gaps) / (2 * gaps)).max(1)
    });
    let stride = config.stride.map_or(Ok(spanning), |stride| sides("stride", stride, MAX_SIDE))?;
    let laid = Window { kernel, moves, step, stride };
    let extent = laid.extent(grid);
    let overhangs = |axis: usize| {
        let first = extent[axis].saturating_sub(seen[axis]) / 2;
        // A long step can jump over the source, so every area's moves are tried.
        let is_blind = |area: usize| {
            let mut starts = (0..moves[axis]).map(|shift| area * stride[axis] + shift * step);
            !starts.any(|start| start + kernel[axis] > first && start < first + seen[axis])
        };
        window[axis] > 3 * seen[axis] || (0..areas[axis]).any(is_blind)
    };
    if overhangs(0) || overhangs(1) {
        return Err(format!(
            "stride and moves spread {}×{} areas over {}×{} positions, but {shape}, so some would \
             see only padding; use fewer areas or moves, or a smaller stride or step",
            areas[0], areas[1], extent[0], extent[1]
        ));
    }
    Ok(laid)
}

/// What a projection holds while a frame settles: its padded source, each neuron's best move and,
/// under mean pooling, one area's matches at every move.
pub(crate) fn working_values(field: Field, source: Grid, grid: Grid, pooling: Pooling) -> usize {
    let Field::Window(window) = field else { return source.neurons() + grid.neurons() };
    let [height, width] = window.extent(grid);
    let moves = if pooling == Pooling::Mean { window.moves[0] * window.moves[1] } else { 0 };
    height.max(source.height) * width.max(source.width) * source.size
        + grid.neurons()
        + moves * grid.size
}

/// The random numbers that a `gaussian` field draws. It ranks every source area for each area.
pub(crate) fn draws(field: Field, source: Grid, grid: Grid) -> usize {
    if matches!(field, Field::Gaussian { .. }) { grid.areas() * source.areas() } else { 0 }
}

fn sides(key: &str, extent: Extent, most: u32) -> Result<[usize; 2], String> {
    let sides = match extent {
        Extent::One(side) => [side; 2],
        Extent::Two(sides) => sides,
    };
    sides.iter().try_for_each(|&side| within(key, side, 1..=most))?;
    Ok(sides.map(|side| side as usize))
}
