//! Where a layer's areas and their windows lie.

use areanet_graph::{Grid, Window};

use crate::config::limits::{MAX_AREAS, MAX_SIDE};
use crate::config::{Extent, FieldConfig};
use crate::error::{Error, Result, within};

/// The rows and columns of a layer's areas.
pub(super) fn lay_out(areas: Extent, source: Grid) -> Result<[usize; 2]> {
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

pub(super) fn window(config: &FieldConfig, grid: Grid, source: Grid, name: &str) -> Result<Window> {
    let (kernel, moves) =
        (sides("kernel", config.kernel, MAX_SIDE)?, sides("moves", config.moves, 64)?);
    let (step, seen, areas) =
        (config.step as usize, [source.height, source.width], [grid.height, grid.width]);
    let shape = format!("{name} is {}×{} positions", source.height, source.width);
    if kernel[0] > seen[0] || kernel[1] > seen[1] {
        let [height, width] = kernel;
        return Err(Error::config(
            "kernel",
            format!("is {height}×{width}, but {shape}; make it smaller, or set kind to `all`"),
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
        let problem = format!(
            "and moves spread {}×{} areas over {}×{} positions, but {shape}, so some would \
             see only padding; use fewer areas or moves, or a smaller stride or step",
            areas[0], areas[1], extent[0], extent[1]
        );
        return Err(Error::config("stride", problem));
    }
    Ok(laid)
}

fn sides(key: &str, extent: Extent, most: u32) -> Result<[usize; 2]> {
    let sides = match extent {
        Extent::One(side) => [side; 2],
        Extent::Two(sides) => sides,
    };
    sides.iter().try_for_each(|&side| within(key, side, 1..=most))?;
    Ok(sides.map(|side| side as usize))
}
