//! What never changes: each layer's settings, and which source each slot reads.

use std::ops::Range;

use areanet_network::graph::Graph;
use areanet_network::{LayerConfig, NetworkConfig, Normalise, Precision, TaughtBy};

pub struct Wiring {
    pub config: NetworkConfig,
    /// The engine's graph before it learned, for its grids and for the order of a sweep.
    pub graph: Graph,
    /// By layer, from the input to the label.
    pub settings: Vec<LayerConfig>,
    pub links: Vec<Link>,
}

/// A projection.
pub struct Link {
    pub source: usize,
    pub destination: usize,
    pub delay: usize,
    pub taught_by: TaughtBy,
    pub normalise: Normalise,
    pub floor: f32,
    /// By area, move and slot, the source neuron. `None` is padding.
    pub sees: Vec<Vec<Vec<Option<usize>>>>,
    /// By source area, the areas that see it under any move.
    pub readers: Vec<Vec<usize>>,
    pub slots: usize,
    pub home_move: usize,
}

impl Wiring {
    pub fn new(config: &NetworkConfig, graph: &Graph) -> Self {
        let is_margin = config.label.rule == "margin";
        let label = LayerConfig {
            matching: config.label.matching,
            activation: if is_margin { "softmax" } else { "scaled" }.into(),
            temperature: 1.0 / 3.0,
            threshold: config.label.threshold,
            min_rate: config.label.min_rate,
            epsilon: 0.1,
            ..LayerConfig::default()
        };
        let settings = [&[LayerConfig::default()], &config.layers[..], &[label]].concat();

        let links = graph.projections.iter().map(|projection| {
            let (source, destination) = (projection.source.index(), projection.destination.index());
            let field = config.layers.get(destination - 1).map(|layer| match projection.port {
                0 => &layer.field,
                port => &layer.more_fields[port - 1],
            });
            let taught_by = match field {
                Some(field) => field.taught_by,
                None if is_margin || source == 0 => TaughtBy::Destination,
                None => config.label.taught_by,
            };
            let (normalise, floor) =
                field.map_or((Normalise::None, 0.0), |it| (it.normalise, it.floor));
            let (fields, below) = (&projection.fields, graph.layers[source].grid);
            let (slots, home_move) = (fields.slots(), fields.home_move());
            let under = |area, shift| {
                (0..slots).map(|slot| fields.source_neuron(area, shift, slot)).collect()
            };
            let sees: Vec<Vec<Vec<_>>> = (0..fields.areas())
                .map(|area| (0..fields.moves().len()).map(|shift| under(area, shift)).collect())
                .collect();
            let mut readers = vec![Vec::new(); below.areas()];
            for (area, moves) in sees.iter().enumerate() {
                let seen = moves.iter().flatten().flatten();
                seen.for_each(|neuron| readers[neuron / below.size].push(area));
            }
            readers.iter_mut().for_each(Vec::dedup);
            Link {
                source,
                destination,
                delay: field.map_or(0, |field| field.delay as usize),
                taught_by,
                normalise,
                floor,
                sees,
                readers,
                slots,
                home_move,
            }
        });
        Self { links: links.collect(), config: config.clone(), graph: graph.clone(), settings }
    }

    pub fn label(&self) -> usize {
        self.settings.len() - 1
    }

    pub fn hidden_layers(&self) -> Range<usize> {
        1..self.label()
    }

    pub fn is_margin(&self, layer: usize) -> bool {
        layer == self.label() && self.config.label.rule == "margin"
    }

    pub fn rounds(&self) -> bool {
        self.config.precision == Precision::Byte
    }

    pub fn areas(&self, layer: usize) -> usize {
        self.graph.layers[layer].grid.areas()
    }

    pub fn size(&self, layer: usize) -> usize {
        self.graph.layers[layer].grid.size
    }

    /// Whose kernels and counters an area uses.
    pub fn owner(&self, layer: usize, area: usize) -> usize {
        if self.settings[layer].tied { 0 } else { area }
    }

    /// How many sets of kernels and counters a layer has.
    pub fn owners(&self, layer: usize) -> usize {
        if layer == 0 { 0 } else { self.owner(layer, self.areas(layer) - 1) + 1 }
    }

    pub fn incoming(&self, layer: usize) -> Vec<usize> {
        (0..self.links.len()).filter(|&link| self.links[link].destination == layer).collect()
    }

    pub fn outgoing(&self, layer: usize) -> Vec<usize> {
        (0..self.links.len()).filter(|&link| self.links[link].source == layer).collect()
    }

    /// Those that read a layer within the frame, and so can drive it from above.
    pub fn feeds(&self, layer: usize) -> Vec<usize> {
        self.outgoing(layer).into_iter().filter(|&link| self.links[link].delay == 0).collect()
    }

    /// The projections into a `margin` label; none under the other rule.
    pub fn margin_links(&self) -> Vec<usize> {
        if self.is_margin(self.label()) { self.incoming(self.label()) } else { Vec::new() }
    }

    /// Whether a layer's winners learn from the frame with this number.
    pub fn learns(&self, layer: usize, frame: u64) -> bool {
        let LayerConfig { learn_from, learn_frames, .. } = self.settings[layer];
        !self.is_margin(layer)
            && frame >= learn_from
            && learn_frames.is_none_or(|frames| frame - learn_from < frames)
    }

    /// Whether a frame is an area's turn to recruit, among those that are tied or share its first field.
    pub fn has_turn(&self, layer: usize, area: usize, frame: u64) -> bool {
        let sees = &self.links[self.incoming(layer)[0]].sees;
        let is_twin = |&other: &usize| self.settings[layer].tied || sees[other] == sees[area];
        let twins: Vec<usize> = (0..sees.len()).filter(is_twin).collect();
        twins[frame as usize % twins.len()] == area
    }
}
