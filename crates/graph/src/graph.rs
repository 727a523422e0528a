//! Layers, areas and projections, and the view of them as neurons with lists.

use smallvec::SmallVec;

use crate::bank::Bank;
use crate::field::{Fields, Grid};
use crate::indices::heap_bytes;

/// A neuron: layers are numbered in order, then their areas, then each area's neurons.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NeuronId(pub u32);

impl NeuronId {
    /// The source of a connection that lies over the padding at its kernel's home move.
    pub const PADDING: Self = Self(u32::MAX);
}

/// A weight. It keeps its id through sorting, pruning and regrowth; tied kernels share ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WeightId(pub u32);

/// What each neuron of an area remembers of its wins.
#[derive(Clone, Debug, PartialEq)]
pub struct Counters {
    /// How often it has learned. Saturates.
    pub wins: Vec<u32>,
    /// The running mean of whether it learned.
    pub win_rates: Vec<f32>,
    /// Frames since it last learned. Empty unless the layer has a timer.
    pub idle: Vec<u32>,
    /// The bubble passes it has had, or [`Counters::ESTABLISHED`].
    pub passes: Vec<u16>,
}

impl Counters {
    /// In `passes`, marks a neuron whose lists have settled and may be pruned.
    pub const ESTABLISHED: u16 = u16::MAX;

    fn new(size: usize) -> Self {
        let win_rates = vec![1.0 / size as f32; size];
        Self { wins: vec![0; size], win_rates, idle: Vec::new(), passes: vec![0; size] }
    }

    /// Whether a neuron is established.
    pub fn is_established(&self, neuron: usize) -> bool {
        self.passes[neuron] == Self::ESTABLISHED
    }

    /// Adds neurons that never won, up to `size` in all.
    pub fn grow(&mut self, size: usize) {
        self.wins.resize(size, 0);
        self.win_rates.resize(size, 1.0 / size as f32);
        self.passes.resize(size, 0);
    }

    fn bytes(&self) -> usize {
        heap_bytes(&self.wins)
            + heap_bytes(&self.win_rates)
            + heap_bytes(&self.idle)
            + heap_bytes(&self.passes)
    }
}

/// What an area has learned.
#[derive(Clone, Debug, PartialEq)]
pub struct Area {
    /// Its neurons' counters.
    pub counters: Counters,
    /// Its connections, a bank for each of its layer's incoming projections.
    pub banks: SmallVec<[Bank; 1]>,
}

/// A grid of areas.
#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    /// Its shape.
    pub grid: Grid,
    /// The projections that end here.
    pub incoming: SmallVec<[usize; 2]>,
    /// The projections that start here.
    pub outgoing: SmallVec<[usize; 2]>,
    /// One for each area; one in all if kernels are tied; none for the input.
    pub areas: Vec<Area>,
}

impl Layer {
    /// The index in `areas` of the kernels that the area at this place in the grid uses.
    #[inline]
    pub fn owner(&self, area: usize) -> usize {
        area.min(self.areas.len() - 1)
    }
}

/// Running moments of each source of a projection. All empty unless its sources are standardised.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Moments {
    /// The mean of `a`.
    pub means: Vec<f32>,
    /// The mean of `a²`.
    pub squares: Vec<f32>,
    /// The lessons that those stand for.
    pub seen: u32,
    /// `Σ a` over the lessons since.
    pub open_sums: Vec<f32>,
    /// `Σ a²` over them.
    pub open_squares: Vec<f32>,
    /// How many they are.
    pub open: u32,
}

impl Moments {
    /// The moments of so many sources before any lesson.
    pub fn new(sources: usize) -> Self {
        let [means, squares, open_sums, open_squares] = [(); 4].map(|()| vec![0.0; sources]);
        Self { means, squares, seen: 0, open_sums, open_squares, open: 0 }
    }
}

/// The connections from one layer to a later one.
#[derive(Clone, Debug, PartialEq)]
pub struct Projection {
    /// The layer it starts from.
    pub source: usize,
    /// The layer it ends at.
    pub destination: usize,
    /// Which of each destination area's banks is this projection's.
    pub port: usize,
    /// What each destination area sees.
    pub fields: Fields,
    /// How often each source neuron has taught it. Empty unless sources teach.
    pub lessons: Vec<u32>,
    /// What standardises its sources.
    pub moments: Moments,
}

/// A network's structure and all that it has learned.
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
        let input = Layer { grid: input, incoming, outgoing, areas: Vec::new() };
        Self { layers: vec![input], projections: Vec::new() }
    }

    /// Adds a layer that is fully connected, with weight zero, within its fields on each
    /// `(source layer, fields)`. Tied areas share one set of kernels and counters.
    pub fn add_layer(
        &mut self,
        grid: Grid,
        inputs: Vec<(usize, Fields)>,
        tied: bool,
        with_working: bool,
    ) {
        let area = |_| Area {
            counters: Counters::new(grid.size),
            banks: inputs
                .iter()
                .map(|input| Bank::full(grid.size, input.1.slots(), with_working))
                .collect(),
        };
        let areas = (0..if tied { 1 } else { grid.areas() }).map(area).collect();
        let (destination, first) = (self.layers.len(), self.projections.len());
        for (port, (source, fields)) in inputs.into_iter().enumerate() {
            self.layers[source].outgoing.push(first + port);
            self.projections.push(Projection {
                source,
                destination,
                port,
                fields,
                lessons: Vec::new(),
                moments: Moments::default(),
            });
        }
        let incoming = (first..self.projections.len()).collect();
        self.layers.push(Layer { grid, incoming, outgoing: SmallVec::new(), areas });
    }

    /// The connections of a projection into one area of its grid.
    #[inline]
    pub fn bank(&self, projection: usize, area: usize) -> &Bank {
        let projection = &self.projections[projection];
        let layer = &self.layers[projection.destination];
        &layer.areas[layer.owner(area)].banks[projection.port]
    }

    /// The same, to change.
    #[inline]
    pub fn bank_mut(&mut self, projection: usize, area: usize) -> &mut Bank {
        let projection = &self.projections[projection];
        let layer = &mut self.layers[projection.destination];
        let owner = layer.owner(area);
        &mut layer.areas[owner].banks[projection.port]
    }

    /// Each distinct bank of a projection.
    pub fn banks(&self, projection: usize) -> impl Iterator<Item = &Bank> {
        let projection = &self.projections[projection];
        self.layers[projection.destination].areas.iter().map(|area| &area.banks[projection.port])
    }

    /// The connections of a projection before pruning. Tied kernels count once.
    pub fn initial_connections(&self, projection: usize) -> usize {
        let Projection { destination, fields, .. } = &self.projections[projection];
        let layer = &self.layers[*destination];
        layer.areas.len() * layer.grid.size * fields.slots()
    }

    /// The id of the neuron at `index` in a layer. O(layers).
    pub fn neuron_id(&self, layer: usize, index: usize) -> NeuronId {
        let before: usize = self.layers[..layer].iter().map(|layer| layer.grid.neurons()).sum();
        NeuronId((before + index) as u32)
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

    fn weight_id(&self, projection: usize, area: usize, neuron: usize, slot: usize) -> WeightId {
        let before: usize = (0..projection).map(|other| self.initial_connections(other)).sum();
        let owner = self.layers[self.projections[projection].destination].owner(area);
        let bank = self.bank(projection, area);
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
                let index = fields.source_neuron(area, fields.home_move(), slot);
                let id = index.map_or(NeuronId::PADDING, |index| self.neuron_id(*source, index));
                (id, self.weight_id(number, area, neuron, slot))
            })
        })
    }

    /// A neuron's destination lists, one for each area it feeds, each in bubble order.
    /// O(areas above + connections). Panics if there is no such neuron.
    pub fn destinations(&self, neuron: NeuronId) -> impl Iterator<Item = (NeuronId, WeightId)> {
        let (layer, index) = self.locate(neuron).expect("no such neuron");
        let layer = &self.layers[layer];
        let (source_area, neuron) = (index / layer.grid.size, index % layer.grid.size);
        layer.outgoing.iter().flat_map(move |&number| {
            let Projection { destination, fields, .. } = &self.projections[number];
            let fed = (0..fields.areas()).filter_map(move |area| {
                Some((area, fields.slots_on(area, fields.home_move(), source_area)?.start + neuron))
            });
            fed.flat_map(move |(area, slot)| {
                let bank = self.bank(number, area);
                bank.destinations(slot).map(move |other| {
                    let id = self.neuron_id(*destination, area * bank.neurons() + other);
                    (id, self.weight_id(number, area, other, slot))
                })
            })
        })
    }

    /// The memory of a projection's lists, weights and fields.
    pub fn projection_bytes(&self, projection: usize) -> usize {
        let Projection { fields, lessons, moments, .. } = &self.projections[projection];
        fields.bytes()
            + heap_bytes(lessons)
            + 4 * heap_bytes(&moments.means)
            + self.banks(projection).map(Bank::bytes).sum::<usize>()
    }

    /// All the memory it holds.
    pub fn bytes(&self) -> usize {
        let areas = self.layers.iter().flat_map(|layer| &layer.areas);
        let projections = (0..self.projections.len()).map(|number| self.projection_bytes(number));
        areas.map(|area| size_of::<Area>() + area.counters.bytes()).chain(projections).sum()
    }
}
