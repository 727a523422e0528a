//! A graph with its plan and the caches that the fast path reads.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use areanet_graph::{Fields, Graph, Moments, Projection};
use areanet_rules::{
    Centroid, Isa, LearningRule, Normaliser, Readout, Retina, Rows, Tile, Whitener,
};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use smallvec::SmallVec;

use crate::adapt;
use crate::config::{Pooling, TaughtBy};
use crate::limits::MAX_WORKING_VALUES;
use crate::plan::Plan;

/// In nanoseconds. A wave costs some ten cache misses between cores, which take up to 200 each, so
/// sharing a lighter layer measures slower than one thread.
const WORTH_SHARING: usize = 15_000;

/// An area's tiles, one for each bank.
pub(crate) type Tiles = SmallVec<[Tile; 1]>;

/// What settling reads and learning writes.
pub(crate) struct Network {
    pub plan: Plan,
    pub graph: Graph,
    pub retina: Option<Retina>,
    /// By projection.
    pub normalisers: Vec<Option<Normaliser>>,
    /// By layer, beside the graph's areas. Empty for a `margin` label.
    pub tiles: Vec<Vec<Tiles>>,
    /// For a `margin` label, one for each bank.
    pub readouts: Vec<Readout>,
    /// By projection, where its windows are pooled row by row.
    pub rows: Vec<Option<Rows>>,
    /// By layer and area, `(rank, count)` among the areas with the same field.
    pub twins: Vec<Vec<(u32, u32)>>,
    /// By projection, for each source area, the areas that see it. Made when first needed.
    readers: Vec<OnceLock<Vec<Vec<u32>>>>,
    pub rule: Arc<dyn LearningRule>,
    pub isa: Isa,
    pub seed: u64,
    /// The least [`Network::cost`] at which a layer's waves are shared between threads.
    pub worth_sharing: usize,
}

impl Network {
    pub fn new(plan: Plan, seed: u64, isa: Isa) -> Self {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut graph = Graph::new(plan.layers[0].grid);
        for (index, layer) in plan.layers.iter().enumerate().skip(1) {
            let fields = layer.inputs.iter().map(|input| {
                (
                    input.source,
                    Fields::new(input.field, plan.layers[input.source].grid, layer.grid, &mut rng),
                )
            });
            graph.add_layer(
                layer.grid,
                fields.collect(),
                layer.settings.tied,
                plan.is_margin(index),
            );
            for area in &mut graph.layers[index].areas {
                if layer.settings.fairness.timer > 0.0 {
                    area.counters.idle = vec![0; layer.grid.size];
                }
                if layer.settings.random_kernels {
                    area.counters.wins.fill(1);
                    for bank in &mut area.banks {
                        (0..layer.grid.size)
                            .for_each(|neuron| bank.weights_mut(neuron).fill_with(|| rng.random()));
                    }
                }
            }
        }
        for projection in &mut graph.projections {
            if plan.standardises && plan.is_margin(projection.destination) {
                projection.moments = Moments::new(projection.fields.slots());
            }
            if plan.layers[projection.destination].inputs[projection.port].taught_by
                != TaughtBy::Destination
            {
                projection.lessons = vec![0; projection.fields.source().neurons()];
            }
        }
        let mut network = Self {
            retina: adapt::retina(&plan),
            normalisers: adapt::normalisers(&plan),
            tiles: Vec::new(),
            readouts: Vec::new(),
            rows: graph.projections.iter().map(|link| rows(&plan, link)).collect(),
            twins: (0..graph.layers.len()).map(|layer| twins(&graph, layer)).collect(),
            readers: vec![OnceLock::new(); graph.projections.len()],
            rule: Arc::new(Centroid),
            worth_sharing: WORTH_SHARING,
            plan,
            graph,
            isa,
            seed,
        };
        network.rebuild_caches();
        network
    }

    /// Makes every cache anew from the graph.
    pub fn rebuild_caches(&mut self) {
        self.tiles.clear();
        (self.tiles, self.readouts) = self.fresh_caches();
    }

    fn fresh_caches(&self) -> (Vec<Vec<Tiles>>, Vec<Readout>) {
        let tiles = self.graph.layers.iter().enumerate().map(|(index, layer)| {
            let areas = if self.plan.is_margin(index) { 0 } else { layer.areas.len() };
            let tiles = |area| {
                layer.incoming.iter().map(|&projection| self.fresh_tile(projection, area)).collect()
            };
            (0..areas).map(tiles).collect()
        });
        (
            tiles.collect(),
            self.margin_projections()
                .iter()
                .map(|&projection| self.fresh_readout(projection))
                .collect(),
        )
    }

    fn fresh_tile(&self, projection: usize, area: usize) -> Tile {
        let link = &self.graph.projections[projection];
        let (bank, matching) =
            (self.graph.bank(projection, area), self.plan.layers[link.destination].matching);
        Tile::new(self.isa, bank, &link.fields, area, matching, self.plan.precision)
    }

    fn fresh_readout(&self, projection: usize) -> Readout {
        let flows_down = self.plan.layers[self.graph.projections[projection].source].listens();
        let means = &self.graph.projections[projection].moments.means;
        Readout::new(
            self.isa,
            self.graph.bank(projection, 0),
            means,
            self.plan.precision,
            flows_down,
        )
    }

    /// Makes one bank's cache anew, after its connections changed.
    pub fn rebuild_cache(&mut self, projection: usize, owner: usize) {
        let link = &self.graph.projections[projection];
        if self.plan.is_margin(link.destination) {
            self.readouts[link.port] = self.fresh_readout(projection);
        } else {
            self.tiles[link.destination][owner][link.port] = self.fresh_tile(projection, owner);
        }
    }

    /// The projections into a `margin` label; none under the other rule.
    pub fn margin_projections(&self) -> &[usize] {
        let label = self.plan.label();
        if self.plan.is_margin(label) { &self.graph.layers[label].incoming } else { &[] }
    }

    /// The areas of a projection's destination that see a source area.
    pub fn readers(&self, projection: usize, source_area: usize) -> &[u32] {
        &self.readers[projection]
            .get_or_init(|| self.graph.projections[projection].fields.readers())[source_area]
    }

    /// Checks the graph's invariants, and that every cache equals the graph.
    pub fn check(&self) -> Result<(), String> {
        self.graph.check()?;
        let (tiles, readouts) = self.fresh_caches();
        if tiles == self.tiles && readouts == self.readouts {
            Ok(())
        } else {
            Err("a tile differs from the graph".into())
        }
    }

    /// The memory of a projection's caches and whiteners.
    pub fn cache_bytes(&self, projection: usize) -> usize {
        let link = &self.graph.projections[projection];
        if self.plan.is_margin(link.destination) {
            return self.readouts[link.port].bytes();
        }
        let tiles = self.tiles[link.destination].iter().map(|tiles| tiles[link.port].bytes());
        let whiteners = self.normalisers[projection].iter().flat_map(|it| &it.whiteners);
        tiles.chain(whiteners.map(Whitener::bytes)).sum()
    }

    /// The [`Network::cost`] of all layers together.
    pub fn frame_cost(&self) -> usize {
        (1..self.graph.layers.len()).map(|layer| self.cost(layer)).sum()
    }

    /// A rough cost in nanoseconds of driving a layer once. It only decides where threads pay.
    pub fn cost(&self, layer: usize) -> usize {
        let (grid, incoming) = (self.graph.layers[layer].grid, &self.graph.layers[layer].incoming);
        let fields = incoming.iter().map(|&projection| &self.graph.projections[projection].fields);
        let products: usize = fields.map(|fields| fields.slots() * fields.moves().len()).sum();
        grid.areas() * (30 + products * grid.size * self.plan.precision.width() / 400)
    }
}

/// Rows drive a whole layer at once, so they pay only if its source changes once a frame.
fn rows(plan: &Plan, link: &Projection) -> Option<Rows> {
    let layer = &plan.layers[link.destination];
    let is_still = plan.is_feed_forward() || layer.reads_only_input();
    if !(layer.settings.tied && layer.settings.pooling == Pooling::Mean && is_still) {
        return None;
    }
    let fits = |rows: &Rows| rows.positions() * layer.grid.size <= MAX_WORKING_VALUES / 16;
    Rows::new(&link.fields, layer.grid).filter(fits)
}

/// Areas with the same field take turns to recruit, or they would stay copies of each other.
/// Tied areas do too, so that their kernels start from many frames.
fn twins(graph: &Graph, layer: usize) -> Vec<(u32, u32)> {
    let layer = &graph.layers[layer];
    let Some(&first) = layer.incoming.first() else { return Vec::new() };
    let fields = &graph.projections[first].fields;
    let field = |area| (fields.origin(layer.owner(area)), fields.cells(area));
    let mut groups: HashMap<_, Vec<usize>> = HashMap::new();
    (0..layer.grid.areas()).for_each(|area| groups.entry(field(area)).or_default().push(area));
    let mut twins = vec![(0, 1); layer.grid.areas()];
    for group in groups.values() {
        for (rank, &area) in group.iter().enumerate() {
            twins[area] = (rank as u32, group.len() as u32);
        }
    }
    twins
}
