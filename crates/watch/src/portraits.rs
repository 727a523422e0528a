//! What a neuron looks like.

use areanet_data::{Kind, Picture, Shape};
use areanet_experiment::{Model, kernel_picture};
use areanet_network::Engine;

use crate::neuron::Neuron;
use crate::recent::Recent;
use crate::tiles::{Tile, levels};

/// So many frames are enough for their mean.
const MOST_WINS: usize = 16;

pub struct Portraits<'a> {
    pub model: &'a Model,
    pub engine: &'a Engine,
    pub recent: &'a Recent,
}

impl Portraits<'_> {
    /// Whether a layer's kernels mean nothing to the eye, where the frames that they win do.
    pub fn are_means(&self, layer: usize) -> bool {
        self.model.encoding().kind() == Kind::Pictures
            && kernel_picture(self.engine, self.projection(layer), 0, 0).is_none()
            && self.recent.count() > 0
    }

    /// Each neuron's kernel or, [higher up](Self::are_means), the mean of the frames that it won.
    pub fn of(&self, layer: usize) -> impl Fn(usize, usize) -> Tile {
        let are_means = self.are_means(layer);
        move |area, index| match are_means {
            true => self.mean_win(Neuron { layer, area, index }),
            false => self.kernel(Neuron { layer, area, index }),
        }
    }

    /// A picture where it reads one. Otherwise each source area is a column of weights.
    pub fn kernel(&self, Neuron { layer, area, index }: Neuron) -> Tile {
        let (graph, projection) = (self.engine.graph(), self.projection(layer));
        if let Some((picture, cut)) = kernel_picture(self.engine, projection, area, index) {
            return Tile(Picture { shape: picture.shape, pixels: picture.pixels }, cut);
        }
        let (bank, height) =
            (graph.bank(projection, area), graph.projections[projection].fields.source().size);
        let (kernel, width) = (bank.kernel(index), bank.slots() / height);
        let (mut weights, mut cut) = (vec![0.0; bank.slots()], vec![true; bank.slots()]);
        kernel.for_each_slot(|place, slot| {
            let at = (height - 1 - slot % height) * width + slot / height;
            (weights[at], cut[at]) = (kernel.weights[place], false);
        });
        Tile(Picture { shape: Shape { height, width, channels: 1 }, pixels: levels(&weights) }, cut)
    }

    fn mean_win(&self, neuron: Neuron) -> Tile {
        let shape = self.model.encoding().shape();
        let shape = Shape { channels: 3, ..shape };
        let mut sums = vec![0.0; shape.size()];
        for sample in self.recent.won_by(neuron).take(MOST_WINS) {
            let pixels = sample.picture.pixels.chunks(sample.picture.shape.channels);
            for (sums, pixel) in sums.chunks_mut(3).zip(pixels) {
                sums.iter_mut().zip(pixel.iter().cycle()).for_each(|(a, b)| *a += f32::from(*b));
            }
        }
        Tile(Picture { shape, pixels: levels(&sums) }, Vec::new())
    }

    /// A layer's first projection.
    pub fn projection(&self, layer: usize) -> usize {
        self.engine.graph().layers[layer].incoming[0].index()
    }
}
