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
    let link = &graph.projections[projection];
    let (fields, layer, source) =
        (&link.fields, &graph.layers[link.destination], link.fields.source());
    let [height, width] = match fields.field() {
        Field::Window(window) => window.kernel,
        _ => [source.height, source.width],
    };
    let neurons = layer.areas.len() * layer.grid.size;
    let count = neurons.min(MOST_KERNELS).min(MOST_PIXELS / (height * width));
    if link.source != LayerId::INPUT || source.height == 1 || count == 0 {
        return None;
    }
    // A picture's colours come first; a complement would only cancel them.
    let channels = if source.size.is_multiple_of(3) { 3 } else { 1 };
    let shape = Shape { height, width, channels };
    let title = format!("{}: {count} of {neurons} kernels", engine.projection_name(projection));
    let mut sheet = KernelSheet { title, kernels: Vec::new(), cut: Vec::new() };
    for index in (0..count).map(|number| number * neurons / count) {
        let area = index / layer.grid.size;
        let kernel = graph.bank(projection, area).kernel(index % layer.grid.size);
        let position = |rank: usize| match fields.field() {
            Field::Window(_) => rank,
            _ => fields.cells(area)[rank] as usize,
        };
        let ground = if engine.has_retina() { 127.5 } else { 0.0 };
        let (mut levels, mut cut) = (vec![ground; shape.size()], vec![true; height * width]);
        let gain = 255.0 / kernel.strongest().max(1e-20);
        kernel.for_each_slot(|place, slot| {
            let (position, channel) = (position(slot / source.size), slot % source.size);
            cut[position] = false;
            let level = kernel.weights[place] * gain;
            if engine.has_retina() {
                // On grey, ON lightens and OFF darkens.
                let (is_on, channel) = (channel < source.size / 2, channel % (source.size / 2));
                if channel < channels {
                    levels[position * channels + channel] +=
                        if is_on { level } else { -level } / 2.0;
                }
            } else if channel < channels {
                levels[position * channels + channel] = level;
            }
        });
        let pixels = levels.iter().map(|level: &f32| level.round() as u8).collect();
        sheet.kernels.push(Picture { shape, pixels });
        sheet.cut.push(cut);
    }
    if !sheet.cut.iter().flatten().any(|&cut| cut) {
        sheet.cut.clear();
    }
    Some(sheet)
}
