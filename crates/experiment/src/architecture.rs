//! A network's layers, links and heads as plain data, for a diagram or a description in words.

use areanet_network::graph::Field;
use serde::{Deserialize, Serialize};

use crate::Model;

/// How a network is built.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Architecture {
    /// The input, the hidden layers, and the label if there are classes, by the engine's indices.
    pub layers: Vec<Layer>,
    /// The projections, by the engine's indices.
    pub links: Vec<Link>,
    /// The heads beside the label.
    pub heads: Vec<Head>,
}

/// A grid of areas.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layer {
    /// `input`, `layer0` and so on, or `label`.
    pub name: String,
    /// Its areas, down and across. Those of the input are its positions.
    pub areas: [usize; 2],
    /// The neurons in each.
    pub area_size: usize,
    /// How it learns. The input does not, and has `retina` if one stands before it.
    pub rule: Option<String>,
    /// Whether its areas share one set of kernels.
    pub tied: bool,
    /// Whether it grows links between its own neurons.
    pub lateral: bool,
    /// The weight of drive from above.
    pub expectation: f32,
    /// The areas that are silenced.
    pub silenced: Vec<u32>,
}

/// A projection from one layer to another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Link {
    /// Such as `input-layer0`.
    pub name: String,
    /// The index of the layer that it starts from.
    pub from: usize,
    /// The index of the layer that it ends at.
    pub to: usize,
    /// What an area sees of the source, such as `7×7 windows`.
    pub field: String,
    /// How many frames earlier the source is read.
    pub delay: u32,
    /// Its connections before any pruning.
    pub initial: u64,
    /// Its connections now.
    pub live: u64,
}

/// A head beside the label.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Head {
    /// `head0` and so on.
    pub name: String,
    /// How it answers and learns.
    pub rule: String,
    /// The indices of the layers that it reads.
    pub from: Vec<usize>,
}

impl Architecture {
    /// That of `model` as it is now. The backpropagation baseline has none.
    pub fn of(model: &Model) -> Option<Self> {
        let engine = model.learner().engine()?;
        let (graph, config) = (engine.graph(), engine.config());
        let layers = graph.layers.iter().enumerate().map(|(index, layer)| {
            let hidden = config.layers.get(index.wrapping_sub(1));
            let rule = match hidden {
                Some(hidden) => Some(hidden.rule.clone()),
                None if index == 0 => config.retina.map(|_| "retina".into()),
                None => Some(config.label.rule.clone()),
            };
            Layer {
                name: engine.layer_name(index),
                areas: [layer.grid.height, layer.grid.width],
                area_size: layer.grid.size,
                rule,
                tied: hidden.is_some_and(|it| it.tied),
                lateral: layer.lateral.is_some(),
                expectation: hidden.map_or(0.0, |it| it.expectation),
                silenced: engine.silenced(index).into(),
            }
        });
        // The links into hidden layers come first, in the config's order.
        let delays = config.layers.iter().flat_map(|it| it.fields()).map(|(_, field)| field.delay);
        let links = graph.projections.iter().zip(delays.chain(std::iter::repeat(0))).enumerate();
        let links = links.map(|(index, (link, delay))| Link {
            name: engine.projection_name(index),
            from: link.source.index(),
            to: link.destination.index(),
            field: match link.fields.field() {
                Field::All => "all to all".into(),
                Field::Window(it) => format!("{}×{} windows", it.kernel[0], it.kernel[1]),
                Field::Random(count) => format!("{count} random positions"),
                Field::Gaussian { count, .. } => format!("{count} nearby positions"),
                Field::Sparse(count) => format!("{count} sources a neuron"),
            },
            delay,
            initial: graph.initial_connections(index) as u64,
            live: graph.banks(index).map(|bank| bank.live() as u64).sum(),
        });
        let heads = config.heads.iter().filter(|_| engine.classes() > 0).enumerate();
        let heads = heads.map(|(index, head)| Head {
            name: format!("head{index}"),
            rule: head.rule.clone(),
            from: match &head.from[..] {
                [] => vec![config.layers.len()],
                names => names.iter().filter_map(|name| engine.layer_index(name).ok()).collect(),
            },
        });
        Some(Self { layers: layers.collect(), links: links.collect(), heads: heads.collect() })
    }
}
