//! One neuron from close by: its kernel, its wins, its drive and its lists.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use areanet_network::Preview;
use serde_json::{Value, json};

use crate::portraits::Portraits;
use crate::scene::rounded;
use crate::tiles::{Tile, encoded_levels, tiles};

/// The most pictures of wins, and the most entries of a list, that are shown.
const MOST_WINS: usize = 8;
const MOST_ENTRIES: usize = 160;

#[derive(Clone, Copy)]
pub struct Neuron {
    pub layer: usize,
    pub area: usize,
    /// Within its area.
    pub index: usize,
}

impl Neuron {
    pub fn view(self, portraits: &Portraits, frame: &Preview) -> Value {
        let (Portraits { model, engine, recent }, Self { layer, area, index }) = (portraits, self);
        let graph = engine.graph();
        let (own, counters) = (&graph.layers[layer], engine.counters(layer));
        let at = area * own.grid.size + index;

        let mut by_class = BTreeMap::<u32, usize>::new();
        let labels = recent.won_by(self).filter_map(|sample| sample.label);
        labels.for_each(|label| *by_class.entry(label).or_default() += 1);
        let named = |(class, count)| Some((model.classes().get(class as usize)?, count));
        let mut classes: Vec<_> = by_class.into_iter().filter_map(named).collect();
        classes.sort_by_key(|&(_, count)| Reverse(count));
        classes.truncate(3);

        let bank = graph.bank(portraits.projection(layer), area);
        let sources = bank.sources(index).filter_map(|slot| bank.weight(index, slot));
        let destinations = graph.destinations(graph.neuron_id(layer, at));
        let destinations = destinations.filter_map(|(_, weight)| graph.weight(weight));
        let readers = own.outgoing.iter().map(|&id| {
            let link = &graph.projections[id];
            link.fields.slots_fed_by(at).count() * graph.layers[link.destination].grid.size
        });
        json!({
            "index": index,
            "is_winner": frame.winners(layer)[area] == Some(index as u32),
            "kernel": tiles([portraits.kernel(self)]),
            "learned": counters.wins[own.owner(area) * own.grid.size + index],
            "up": rounded(frame.up(layer)[at]),
            "score": rounded(frame.scores(layer)[at]),
            "activation": rounded(frame.activations(layer)[at]),
            "wins": {
                "pictures": tiles(recent.won_by(self).take(MOST_WINS).map(|it| Tile::whole(&it.picture))),
                "count": recent.won_by(self).count(),
                "of": recent.count(),
                "classes": classes,
            },
            "sources": list(sources.collect(), bank.slots()),
            "destinations": list(destinations.collect(), readers.sum()),
        })
    }
}

/// A list's weights in their order, of `all` that it began with. A long one is thinned evenly.
fn list(weights: Vec<f32>, all: usize) -> Value {
    let all = all.max(weights.len());
    let step = all.div_ceil(MOST_ENTRIES).max(1);
    let shown: Vec<_> = weights.iter().copied().step_by(step).collect();
    json!({
        "levels": encoded_levels(&shown),
        "room": all.div_ceil(step),
        "live": weights.len(),
        "all": all,
    })
}
