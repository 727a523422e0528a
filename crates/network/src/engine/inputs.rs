//! Changing the inputs of a network that reads a table's columns as they come.

use areanet_graph::{Fields, Grid, LayerId};
use areanet_kernels::{Match, distance};

use super::Engine;
use crate::config::FieldKind;
use crate::error::{Error, Result};
use crate::plan::Plan;

impl Engine {
    /// Adds inputs after the known ones, up to `inputs` in all, as if they had been ½ so far.
    /// Only distance layers and a head such as `trust` can follow that.
    pub fn widen(&mut self, inputs: usize) -> Result<()> {
        let network = &mut self.network;
        let (plan, known) = (&network.plan, network.plan.frame.neurons());
        if inputs <= known {
            return Ok(());
        }
        let follows = plan.frame == Grid { height: 1, width: known, size: 1 }
            && plan.config.retina.is_none()
            && plan.config.heads.is_empty()
            && plan.config.label.specimen().is_some_and(|mut head| head.widen(inputs))
            && plan.config.layers.iter().all(|layer| {
                layer.matching == Match::Distance && layer.field.kind == FieldKind::All
            });
        if !follows {
            let problem =
                "must be `distance` in every layer, under a label such as `trust`, to gain inputs";
            return Err(Error::config("match", problem));
        }
        let frame = Grid { width: inputs, ..plan.frame };
        network.plan = Plan::new(&plan.config, frame, plan.classes())?;
        let graph = &mut network.graph;
        graph.layers[LayerId::INPUT].grid = frame;
        for link in network.links.iter_mut().filter(|link| link.plan.source == LayerId::INPUT) {
            let grid = graph.layers[link.plan.destination].grid;
            graph.projections[link.id].fields = Fields::all(frame, grid);
            for area in 0..grid.areas() {
                let bank = graph.bank_mut(link.id, area);
                *bank = bank.widen(inputs);
                for neuron in (0..grid.size).filter(|_| !link.tiles.is_empty()) {
                    let is_used = bank.kernel(neuron).strongest() > 0.0;
                    bank.weights_mut(neuron)[known..].fill(if is_used { 0.5 } else { 0.0 });
                }
            }
            for (values, new) in [(&mut link.relevances, 1.0), (&mut link.relevance_squares, 0.0)] {
                let more = std::iter::repeat_n(new, inputs - known);
                *values = values
                    .chunks(known)
                    .flat_map(|it| it.iter().copied().chain(more.clone()))
                    .collect();
            }
            link.refresh_tiles(network.isa, graph);
        }
        network.heads.iter_mut().for_each(|slot| _ = slot.head.widen(inputs));
        self.restate(1..self.network.plan.layers.len());
        Ok(())
    }

    /// Says that an input is coded differently from now on: `new` takes an old value to the one
    /// that means the same, which must be above zero. The prototypes of distance layers follow.
    pub fn recode(&mut self, input: usize, new: impl Fn(f32) -> f32) {
        let network = &mut self.network;
        for link in network.links.iter_mut().filter(|link| !link.relevances.is_empty()) {
            for (area, tile) in link.tiles.iter_mut().enumerate() {
                let bank = network.graph.bank_mut(link.id, area);
                distance::recode_slot(network.isa, tile, bank, input, &new);
            }
        }
    }

    /// Whether the latest labelled frame taught nothing, as one known class has been going on
    /// alone. Only a `trust` label habituates.
    pub fn is_habituated(&self) -> bool {
        self.network.label_head().is_some_and(|head| head.is_habituated())
    }
}
