//! All that belongs to one projection, beside its connections.

use std::collections::VecDeque;

use areanet_graph::{Fields, Graph, ProjectionId};
use areanet_kernels::gradient::Gradient;
use areanet_kernels::{
    Codes, Destinations, Isa, Match, Matching, Normalised, Normaliser, Packs, Precision, Row, Rows,
    Scope, Tile, View,
};

use crate::config::limits::MAX_ROW_VALUES;
use crate::config::{Normalise, Pooling, TaughtBy};
use crate::plan::{LinkPlan, Plan};
use crate::sparse::{self, Walk};

/// A normaliser learns from at least this many frames, however soon its layer is fixed.
const LEAST_FRAMES: u64 = 256;

/// What a projection has learned, and its caches.
pub(crate) struct Link {
    pub id: ProjectionId,
    pub plan: LinkPlan,
    /// One for each bank, unless a head reads it or it has another cache.
    pub tiles: Vec<Tile>,
    /// Whether all of them have always been [whole](Tile::is_whole).
    pub is_whole: bool,
    /// Its cache, if its destination is packed.
    pub packs: Option<Packs>,
    /// Its cache, if it is sparse.
    pub lists: Option<Destinations>,
    pub normaliser: Option<Normaliser>,
    /// Where its windows are pooled row by row.
    pub rows: Option<Rows>,
    /// How often each source neuron has taught it. Empty unless sources teach.
    pub source_wins: Vec<u32>,
    /// Under the distance match, how much each slot of each area counts, and the running mean
    /// square of that's gradient.
    pub relevances: Vec<f32>,
    pub relevance_squares: Vec<f32>,
    /// Where its destination descends, the running mean square of each kernel's gradient.
    pub gradient_squares: Vec<f32>,
    /// The connections cut and regrown since it was last measured.
    pub cut: u64,
    pub regrown: u64,
    /// Its destination's.
    matching: Matching,
    pooling: Pooling,
    precision: Precision,
    /// The neurons in an area of its source.
    source_size: usize,
}

/// What a projection holds while a frame settles.
#[derive(Clone, Debug)]
pub(crate) struct LinkState {
    pub view: View,
    /// In a sparse link, whose view is empty.
    pub walk: Option<Walk>,
    /// The version of the source that the view shows.
    version: u64,
    pub normalised: Option<Normalised>,
    pub rows: Vec<Row>,
    /// What the frames of this batch that settled here have taught it.
    pub gradient: Gradient,
    /// Its source on each of the last `delay` frames, the earliest first.
    pub earlier: VecDeque<Codes>,
}

impl Link {
    /// The link of a projection that `graph` already has.
    pub fn new(isa: Isa, plan: &Plan, graph: &Graph, id: ProjectionId) -> Self {
        let (link, fields) = (&plan.links[id], &graph.projections[id].fields);
        let (layer, source) = (&plan.layers[link.destination], fields.source());
        let (is_shared, frames) = (plan.is_uniform(link.source), link.normalise_frames);
        let scope = match link.normalise {
            Normalise::None => None,
            Normalise::Standardise => Some(Scope::Areas { is_diagonal: true, is_shared }),
            Normalise::Whiten => Some(Scope::Areas { is_diagonal: false, is_shared }),
            Normalise::Joint => Some(Scope::Whole { is_slow: false, frames }),
            Normalise::Slow => Some(Scope::Whole { is_slow: true, frames }),
        };
        let normaliser = scope.map(|scope| Normaliser::new(scope, link.floor, source));
        // Rows drive a whole layer at once, so they pay only if its source changes once a frame.
        let is_still = plan.is_feed_forward() || layer.has_fixed_sources;
        let by_rows = layer.settings.tied && layer.settings.pooling != Pooling::Max && is_still;
        let fits = |rows: &Rows| rows.positions() * layer.grid.size <= MAX_ROW_VALUES;
        let teachers = if link.taught_by == TaughtBy::Destination { 0 } else { source.neurons() };
        let weighed = if layer.matching.form == Match::Distance {
            layer.owners() * fields.slots()
        } else {
            0
        };
        let mut new = Self {
            id,
            plan: link.clone(),
            tiles: Vec::new(),
            is_whole: true,
            packs: None,
            lists: None,
            normaliser,
            rows: by_rows.then(|| Rows::new(fields, layer.grid)).flatten().filter(fits),
            source_wins: vec![0; teachers],
            relevances: vec![1.0; weighed],
            relevance_squares: vec![0.0; weighed],
            gradient_squares: vec![0.0; if layer.descends() { layer.grid.size } else { 0 }],
            cut: 0,
            regrown: 0,
            matching: layer.matching,
            pooling: layer.settings.pooling,
            precision: plan.config.precision,
            source_size: plan.layers[link.source].grid.size,
        };
        if fields.scatter().is_some() {
            new.lists = new.fresh_lists(isa, graph);
        } else if layer.is_packed {
            new.packs = Some(new.fresh_packs(isa, graph));
        } else if !layer.has_head {
            new.tiles =
                (0..layer.owners()).map(|owner| new.fresh_tile(isa, graph, owner)).collect();
        }
        new
    }

    /// The cache of one of its banks, made anew from the graph.
    pub fn fresh_tile(&self, isa: Isa, graph: &Graph, owner: usize) -> Tile {
        let (bank, fields) = (graph.bank(self.id, owner), &graph.projections[self.id].fields);
        match self.pooling {
            Pooling::Max => {
                Tile::gathered(isa, bank, (fields, owner), self.matching, self.precision)
            }
            Pooling::Mean | Pooling::Rms => {
                Tile::new(isa, bank, fields, owner, self.matching, self.precision)
            }
        }
    }

    /// The cache of a link into a packed layer, made anew from the graph.
    pub fn fresh_packs(&self, isa: Isa, graph: &Graph) -> Packs {
        let shape = (graph.layers[self.plan.destination].grid.size, self.matching);
        Packs::new(isa, &graph.projections[self.id].fields, graph.banks(self.id), shape)
    }

    /// The cache of a sparse link, made anew from the graph.
    pub fn fresh_lists(&self, isa: Isa, graph: &Graph) -> Option<Destinations> {
        let projection = &graph.projections[self.id];
        let grid = graph.layers[projection.destination].grid;
        let mut lists = Destinations::new(projection.fields.scatter()?, grid, self.matching);
        // The lists are born with weights of zero, as most banks are.
        let has_weights = |&it: &usize| {
            graph.bank(self.id, it / grid.size).kernel(it % grid.size).strongest() > 0.0
        };
        sparse::refresh_alone(
            isa,
            &mut lists,
            (graph, self.id),
            (0..grid.neurons()).filter(has_weights),
        );
        Some(lists)
    }

    /// Brings its cache up to date with one of its banks.
    pub fn refresh(&mut self, isa: Isa, graph: &Graph, owner: usize) {
        let size = graph.bank(self.id, owner).neurons();
        if let Some(packs) = &mut self.packs {
            return packs.refresh(isa, graph.bank(self.id, owner), owner, 0..size);
        }
        match &mut self.lists {
            Some(lists) => sparse::refresh_alone(
                isa,
                lists,
                (graph, self.id),
                owner * size..(owner + 1) * size,
            ),
            None => {
                self.tiles[owner] = self.fresh_tile(isa, graph, owner);
                self.is_whole &= self.tiles[owner].is_whole();
            }
        }
    }

    pub fn refresh_tiles(&mut self, isa: Isa, graph: &Graph) {
        (0..self.tiles.len()).for_each(|owner| self.refresh(isa, graph, owner));
        self.packs = self.packs.as_ref().map(|_| self.fresh_packs(isa, graph));
    }

    /// Its state before any frame.
    pub fn new_state(&self, isa: Isa, plan: &Plan, fields: &Fields) -> LinkState {
        let (source, mut view) = (fields.source(), View::new(fields, self.precision));
        (view.is_dense, view.is_lazy) = (plan.is_dense(&self.plan), self.packs.is_some());
        if self.normaliser.is_some() {
            view.pad_with_level(isa);
        }
        LinkState {
            view,
            walk: self.lists.as_ref().map(|_| {
                Walk::new(source.neurons(), plan.layers[self.plan.destination].grid.neurons())
            }),
            version: 0,
            normalised: self.normaliser.as_ref().map(|_| Normalised::new(source, self.precision)),
            rows: vec![Row::default(); self.rows.as_ref().map_or(0, Rows::count)],
            gradient: Gradient::default(),
            earlier: (0..self.plan.delay)
                .map(|_| Codes::zeros(source.neurons(), self.precision))
                .collect(),
        }
    }

    /// Shows the view its source at `version`, unless it has seen that. A delayed link shows the
    /// earliest frame that it holds instead.
    pub fn refresh_view(
        &self,
        isa: Isa,
        fields: &Fields,
        (source, version): (&Codes, u64),
        state: &mut LinkState,
    ) {
        if std::mem::replace(&mut state.version, version) == version {
            return;
        }
        let mut source = state.earlier.front().unwrap_or(source);
        if let Some((normaliser, work)) = self.normaliser.as_ref().zip(state.normalised.as_mut()) {
            source = normaliser.apply(isa, source, work);
        }
        if let Some(walk) = &mut state.walk {
            walk.is_due = true;
            return walk.source.set(isa, source, self.source_size, fields.slots(), self.matching);
        }
        state.view.set_layer(fields, source);
        state.view.measure(isa, fields, self.matching);
    }

    /// The frames from `frame` on before its normaliser learns, if it ever does again.
    pub fn frames_to_normalising(&self, plan: &Plan, frame: u64) -> Option<u64> {
        let normaliser = self.normaliser.as_ref()?;
        let layer = &plan.layers[self.plan.destination];
        let (learning, is_whole) = (&layer.learning, self.plan.normalise.is_whole());
        let goes_on = match is_whole {
            true => !normaliser.is_fitted(),
            false => frame < learning.end || normaliser.frames < LEAST_FRAMES,
        };
        // Signed guidance may be moving its source too, which it follows once in each batch.
        let follows = || layer.frames_to_step(frame).filter(|_| !is_whole);
        goes_on.then(|| learning.start.saturating_sub(frame)).or_else(follows)
    }

    /// The memory of its caches, counters and whiteners.
    pub fn bytes(&self) -> usize {
        let whiteners = self.normaliser.iter().flat_map(|it| &it.whiteners).map(|it| it.bytes());
        self.tiles.iter().map(Tile::bytes).chain(whiteners).sum::<usize>()
            + self.packs.as_ref().map_or(0, Packs::bytes)
            + self.lists.as_ref().map_or(0, Destinations::bytes)
            + 4 * (self.source_wins.len() + 2 * self.relevances.len())
            + 4 * self.gradient_squares.len()
    }
}
