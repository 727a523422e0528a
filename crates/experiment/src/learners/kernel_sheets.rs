//! Pictures of the kernels that look at the input.

use areanet_data::Shape;
use areanet_network::Engine;
use areanet_network::graph::{Field, LayerId};

use crate::record::{KernelSheet, Picture};

/// The most kernels, and the most pixels, on a sheet.
const MOST_KERNELS: usize = 96;
const MOST_PIXELS: usize = 1 << 16;

/// Kernels of a projection from pictures, spread evenly over its areas and neurons.
pub fn sheet(engine: &Engine, projection: usize) -> Option<KernelSheet> {
    let graph = engine.graph();
    let layer = &graph.layers[graph.projections[projection].destination];
    let (shape, size) = (shape(engine, projection)?, layer.grid.size);
    let neurons = layer.areas.len() * size;
    let count = neurons.min(MOST_KERNELS).min(MOST_PIXELS / (shape.height * shape.width));
    let title = format!("{}: {count} of {neurons} kernels", engine.projection_name(projection));
    let indices = (0..count).map(|number| number * neurons / count);
    let (kernels, mut cut): (Vec<_>, Vec<_>) =
        indices.filter_map(|it| kernel_picture(engine, projection, it / size, it % size)).unzip();
    if !cut.iter().flatten().any(|&cut| cut) {
        cut.clear();
    }
    (count > 0).then_some(KernelSheet { title, kernels, cut })
}

/// The shape of a projection's kernels, if it reads pictures.
fn shape(engine: &Engine, projection: usize) -> Option<Shape> {
    let link = &engine.graph().projections[projection];
    let source = engine.graph().layers[link.source].grid;
    let [height, width] = match link.fields.field() {
        Field::Window(window) => window.kernel,
        _ => [source.height, source.width],
    };
    // A picture's colours come first; a complement would only cancel them.
    let channels = if source.size.is_multiple_of(3) { 3 } else { 1 };
    (link.source == LayerId::INPUT && source.height > 1).then_some(Shape {
        height,
        width,
        channels,
    })
}

/// A neuron's kernel in a projection from pictures, scaled to its strongest weight, and which of its
/// pixels have no connection.
pub fn kernel_picture(
    engine: &Engine,
    projection: usize,
    area: usize,
    neuron: usize,
) -> Option<(Picture, Vec<bool>)> {
    let (graph, shape) = (engine.graph(), shape(engine, projection)?);
    let (fields, channels) = (&graph.projections[projection].fields, shape.channels);
    let (kernel, source) = (graph.bank(projection, area).kernel(neuron), graph.layers[0].grid);
    // Only a window is drawn apart from its place in the picture.
    let place_of = |slot: usize| match fields.field() {
        Field::Window(_) => slot,
        _ => fields.source_of((area, neuron), 0, slot).expect("only windows have padding"),
    };
    let ground = if engine.has_retina() { 127.5 } else { 0.0 };
    let (mut levels, mut cut) = (vec![ground; shape.size()], vec![true; shape.size() / channels]);
    let gain = 255.0 / kernel.strongest().max(1e-20);
    kernel.for_each_slot(|place, slot| {
        let (position, channel) = (place_of(slot) / source.size, place_of(slot) % source.size);
        cut[position] = false;
        let level = kernel.weights[place] * gain;
        if engine.has_retina() {
            // On grey, ON lightens and OFF darkens.
            let (is_on, channel) = (channel < source.size / 2, channel % (source.size / 2));
            if channel < channels {
                levels[position * channels + channel] += if is_on { level } else { -level } / 2.0;
            }
        } else if channel < channels {
            levels[position * channels + channel] = level;
        }
    });
    let pixels = levels.iter().map(|level: &f32| level.round() as u8).collect();
    Some((Picture { shape, pixels }, cut))
}
