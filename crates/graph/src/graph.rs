//! Layers, areas and projections, and the view of them as neurons with lists.

use smallvec::SmallVec;

use crate::bank::Bank;
use crate::field::{Fields, Grid};
use crate::ids::{LayerId, NeuronId, ProjectionId, WeightId};
use crate::lateral::Lateral;

/// An area's connections: a bank for each of its layer's incoming projections.
pub type Area = SmallVec<Bank, 1>;

/// A grid of areas.
#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    /// Its shape.
    pub grid: Grid,
    /// The projections that end here.
    pub incoming: SmallVec<ProjectionId, 2>,
    /// The projections that start here.
    pub outgoing: SmallVec<ProjectionId, 2>,
    /// One for each area; one in all if kernels are tied; none for the input.
    pub areas: Vec<Area>,
    /// The links between its neurons, if it is one area that grows them.
    pub lateral: Option<Lateral>,
}

impl Layer {
    /// The index in `areas` of the kernels that the area at this place in the grid uses.
    #[inline]
    pub fn owner(&self, area: usize) -> usize {
        area.min(self.areas.len() - 1)
    }
}

/// The connections from one layer to another, or to itself.
#[derive(Clone, Debug, PartialEq)]
pub struct Projection {
    /// The layer it starts from.
    pub source: LayerId,
    /// The layer it ends at.
    pub destination: LayerId,
    /// Which of each destination area's banks is this projection's.
    pub port: usize,
    /// What each destination area sees.
    pub fields: Fields,
}

/// A network's structure and its weights.
#[derive(Clone, Debug, PartialEq)]
pub struct Graph {
    /// The input first, the label last.
    pub layers: Vec<Layer>,
    /// In the order of their destinations.
    pub projections: Vec<Projection>,
}

impl Graph {
    /// A graph with only an input layer.
    pub fn new(input: Grid) -> Self {
        let (incoming, outgoing) = Default::default();
        let input = Layer { grid: input, incoming, outgoing, areas: Vec::new(), lateral: None };
        Self { layers: vec![input], projections: Vec::new() }
    }

    /// Adds a layer with no connections. Tied areas share one set of kernels.
    pub fn add_layer(&mut self, grid: Grid, tied: bool) -> LayerId {
        let (incoming, outgoing) = Default::default();
        let areas = vec![Area::new(); if tied { 1 } else { grid.areas() }];
        self.layers.push(Layer { grid, incoming, outgoing, areas, lateral: None });
        (self.layers.len() - 1).into()
    }

    /// Connects each area of `destination` to all the sources in its field, with weight zero.
    pub fn connect(&mut self, source: LayerId, destination: LayerId, fields: Fields) {
        let (id, layer) = (self.projections.len().into(), &mut self.layers[destination]);
        let bank = if fields.scatter().is_some() { Bank::unlisted } else { Bank::full };
        for area in &mut layer.areas {
            area.push(bank(layer.grid.size, fields.slots()));
        }
        self.projections.push(Projection {
            source,
            destination,
            port: layer.incoming.len(),
            fields,
        });
        layer.incoming.push(id);
        self.layers[source].outgoing.push(id);
    }

    /// Every projection's id, in order.
    pub fn projection_ids(&self) -> impl DoubleEndedIterator<Item = ProjectionId> + Clone + use<> {
        (0..self.projections.len() as u32).map(ProjectionId)
    }

    /// The connections of a projection into one area of its grid.
    #[inline]
    pub fn bank(&self, projection: impl Into<ProjectionId>, area: usize) -> &Bank {
        let projection = &self.projections[projection.into()];
        let layer = &self.layers[projection.destination];
        &layer.areas[layer.owner(area)][projection.port]
    }

    /// The same, to change.
    #[inline]
    pub fn bank_mut(&mut self, projection: impl Into<ProjectionId>, area: usize) -> &mut Bank {
        let projection = &self.projections[projection.into()];
        let layer = &mut self.layers[projection.destination];
        let owner = layer.owner(area);
        &mut layer.areas[owner][projection.port]
    }

    /// Each distinct bank of a projection.
    pub fn banks(&self, projection: impl Into<ProjectionId>) -> impl Iterator<Item = &Bank> {
        let projection = &self.projections[projection.into()];
        self.layers[projection.destination].areas.iter().map(|area| &area[projection.port])
    }

    /// The connections of a projection before pruning. Tied kernels count once.
    pub fn initial_connections(&self, projection: impl Into<ProjectionId>) -> usize {
        let Projection { destination, fields, .. } = &self.projections[projection.into()];
        let layer = &self.layers[*destination];
        layer.areas.len() * layer.grid.size * fields.slots()
    }

    /// Each layer that has lateral links, with those.
    pub fn laterals(&self) -> impl DoubleEndedIterator<Item = (LayerId, &Lateral)> {
        let layers = self.layers.iter().enumerate();
        layers.filter_map(|(index, layer)| Some((index.into(), layer.lateral.as_ref()?)))
    }

    /// All connections of the projections before pruning, and now. O(areas).
    pub fn connections(&self) -> (u64, u64) {
        let initial: usize = self.projection_ids().map(|id| self.initial_connections(id)).sum();
        let live: usize = self.projection_ids().flat_map(|id| self.banks(id)).map(Bank::live).sum();
        (initial as u64, live as u64)
    }

    /// The id of the neuron at `index` in a layer. O(layers).
    pub fn neuron_id(&self, layer: impl Into<LayerId>, index: usize) -> NeuronId {
        let below = self.layers[..layer.into().index()].iter();
        NeuronId((below.map(|layer| layer.grid.neurons()).sum::<usize>() + index) as u32)
    }

    /// A neuron's layer and its index there, if it exists. O(layers).
    pub fn locate(&self, neuron: NeuronId) -> Option<(usize, usize)> {
        let mut index = neuron.0 as usize;
        for (number, layer) in self.layers.iter().enumerate() {
            match index.checked_sub(layer.grid.neurons()) {
                Some(rest) => index = rest,
                None => return Some((number, index)),
            }
        }
        None
    }

    fn weight_id(&self, id: ProjectionId, area: usize, neuron: usize, slot: usize) -> WeightId {
        let before: usize = (0..id.index()).map(|other| self.initial_connections(other)).sum();
        let owner = self.layers[self.projections[id].destination].owner(area);
        let bank = self.bank(id, area);
        WeightId((before + (owner * bank.neurons() + neuron) * bank.slots() + slot) as u32)
    }

    /// The weight with this id, unless it is cut or unknown. O(projections + log slots).
    pub fn weight(&self, id: WeightId) -> Option<f32> {
        let mut index = id.0 as usize;
        for (number, projection) in self.projections.iter().enumerate() {
            let Some(rest) = index.checked_sub(self.initial_connections(number)) else {
                let (size, slots) =
                    (self.layers[projection.destination].grid.size, projection.fields.slots());
                return self
                    .bank(number, index / slots / size)
                    .weight(index / slots % size, index % slots);
            };
            index = rest;
        }
        None
    }

    /// A neuron's source lists, one projection after another, each in bubble order.
    /// Panics if there is no such neuron.
    pub fn sources(&self, neuron: NeuronId) -> impl Iterator<Item = (NeuronId, WeightId)> {
        let (layer, index) = self.locate(neuron).expect("no such neuron");
        let layer = &self.layers[layer];
        let (area, neuron) = (index / layer.grid.size, index % layer.grid.size);
        layer.incoming.iter().flat_map(move |&number| {
            let Projection { source, fields, .. } = &self.projections[number];
            self.bank(number, area).sources(neuron).map(move |slot| {
                let index = fields.source_of((area, neuron), fields.home_move(), slot);
                let id = index.map_or(NeuronId::PADDING, |index| self.neuron_id(*source, index));
                (id, self.weight_id(number, area, neuron, slot))
            })
        })
    }

    /// A neuron's destination lists, one for each area it feeds, each in bubble order.
    /// O(connections). Panics if there is no such neuron.
    pub fn destinations(&self, neuron: NeuronId) -> impl Iterator<Item = (NeuronId, WeightId)> {
        let (layer, index) = self.locate(neuron).expect("no such neuron");
        self.layers[layer].outgoing.iter().flat_map(move |&number| {
            let Projection { destination, fields, .. } = &self.projections[number];
            let grid = self.layers[*destination].grid;
            let by_area = fields.slots_fed_by(index).flat_map(move |(area, slot)| {
                let others = self.bank(number, area).destinations(slot);
                others.map(move |other| (area * grid.size + other, slot))
            });
            let scattered =
                fields.scatter().into_iter().flat_map(move |it| it.fed_by(index, grid.neurons()));
            by_area.chain(scattered).map(move |(other, slot)| {
                let weight = self.weight_id(number, other / grid.size, other % grid.size, slot);
                (self.neuron_id(*destination, other), weight)
            })
        })
    }

    /// Gives each destination list of the neuron at `index` in a layer one bubble pass.
    pub fn sort_destinations(&mut self, layer: LayerId, index: usize) {
        for place in 0..self.layers[layer].outgoing.len() {
            let projection = &self.projections[self.layers[layer].outgoing[place]];
            let above = &mut self.layers[projection.destination];
            for (area, slot) in projection.fields.slots_fed_by(index) {
                let owner = above.owner(area);
                above.areas[owner][projection.port].sort_destinations(slot);
            }
        }
    }

    /// The memory of a projection's lists, weights and fields.
    pub fn projection_bytes(&self, projection: ProjectionId) -> usize {
        self.projections[projection].fields.bytes()
            + self.banks(projection).map(Bank::bytes).sum::<usize>()
    }

    /// All the memory it holds.
    pub fn bytes(&self) -> usize {
        let areas = self.layers.iter().map(|layer| size_of_val(&layer.areas[..]));
        let laterals = self.laterals().map(|(_, lateral)| lateral.bytes());
        areas.chain(laterals).chain(self.projection_ids().map(|id| self.projection_bytes(id))).sum()
    }
}
