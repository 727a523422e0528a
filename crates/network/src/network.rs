//! All that a network has learned: what settling reads, and learning writes.

use std::collections::HashMap;
use std::sync::Arc;

use areanet_graph::{Bank, Fields, Graph, Lateral, LayerId, ProjectionId};
use areanet_kernels::{Isa, Retina};
use areanet_scheduler::{Schedule, Workers};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::counters::Counters;
use crate::error::Result;
use crate::heads::{Head, HeadSetup};
use crate::link::Link;
use crate::plan::{HeadPlan, Plan, Role};
use crate::rules::LearningRule;

/// In nanoseconds. Sharing a lighter layer is not even tried, as a wave costs some ten cache misses
/// between cores.
const WORTH_SHARING: usize = 4_000;

pub(crate) struct Network {
    pub plan: Plan,
    pub graph: Graph,
    pub retina: Option<Retina>,
    pub layers: Vec<Layer>,
    pub links: Vec<Link>,
    pub heads: Vec<HeadSlot>,
    pub schedule: Schedule,
    /// The frames learned from, and those with a label since the last new class.
    pub frames: u64,
    pub samples: u64,
    pub isa: Isa,
    /// The least cost at which a layer's waves are shared between threads.
    pub worth_sharing: usize,
    pub seed: u64,
}

/// What a layer has beside its connections.
pub(crate) struct Layer {
    pub counters: Counters,
    pub rule: Arc<dyn LearningRule>,
    /// By area, `(rank, count)` among the areas with the same field.
    pub twins: Vec<(u32, u32)>,
    pub linking: Linking,
    /// The areas that are silenced, ascending.
    pub silenced: Vec<u32>,
}

impl Layer {
    fn new(counters: Counters, rule: Arc<dyn LearningRule>, twins: Vec<(u32, u32)>) -> Self {
        Self { counters, rule, twins, linking: Linking::default(), silenced: Vec::new() }
    }
}

/// What a layer keeps beside its lateral links.
#[derive(Default)]
pub(crate) struct Linking {
    /// The neuron that learned from the latest frame.
    pub last_learner: Option<u32>,
    /// The links made and cut since they were last measured.
    pub grown: u64,
    pub cut: u64,
}

/// A head, and what the engine keeps for it.
pub(crate) struct HeadSlot {
    pub role: Role,
    pub sources: Vec<LayerId>,
    pub head: Box<dyn Head>,
    /// How many it has had since the last new class.
    pub samples: u64,
    /// Empty for the label, whose banks are the graph's last area.
    pub own_banks: Vec<Bank>,
}

impl HeadSlot {
    pub fn banks<'a>(&'a self, graph: &'a Graph) -> &'a [Bank] {
        match graph.layers.last() {
            Some(label) if self.role == Role::Label => &label.areas[0],
            _ => &self.own_banks,
        }
    }

    /// The head and its banks, to change.
    pub fn parts<'a>(&'a mut self, graph: &'a mut Graph) -> (&'a mut dyn Head, &'a mut [Bank]) {
        let (head, banks, _) = self.parts_and_lateral(graph);
        (head, banks)
    }

    /// The same, and the lateral links of the first layer that it reads.
    pub fn parts_and_lateral<'a>(
        &'a mut self,
        graph: &'a mut Graph,
    ) -> (&'a mut dyn Head, &'a mut [Bank], Option<&'a Lateral>) {
        let (label, below) = graph.layers.split_last_mut().expect("a head has a label");
        let banks =
            if self.role == Role::Label { &mut label.areas[0][..] } else { &mut self.own_banks };
        (&mut *self.head, banks, below[self.sources[0].index()].lateral.as_ref())
    }
}

impl Network {
    pub fn new(plan: Plan, seed: u64, isa: Isa) -> Result<Self> {
        let retina =
            plan.config.retina.map(|it| Retina::new(plan.frame, it.size as usize, it.floor));
        let (counters, rule) = (Counters::new(0, 1, false), plan.layers[0].settings.new_rule()?);
        let mut network = Self {
            graph: Graph::new(plan.layers[0].grid),
            retina,
            layers: vec![Layer::new(counters, rule, Vec::new())],
            links: Vec::new(),
            heads: Vec::new(),
            schedule: plan.schedule(seed),
            frames: 0,
            samples: 0,
            isa,
            worth_sharing: WORTH_SHARING,
            seed,
            plan,
        };
        network.build().map(|()| network)
    }

    /// Adds the layers, links and heads of the plan that it lacks.
    fn build(&mut self) -> Result<()> {
        let (plan, graph) = (&self.plan, &mut self.graph);
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(self.seed);
        let new = plan.layers[self.layers.len()..].iter();
        let ids: Vec<_> = new.map(|it| graph.add_layer(it.grid, it.settings.tied)).collect();
        for id in ids {
            let layer = &plan.layers[id];
            for link in &plan.links[layer.incoming.clone()] {
                let fields =
                    Fields::new(link.field, plan.layers[link.source].grid, layer.grid, &mut rng);
                graph.connect(link.source, id, fields);
            }
            let has_timer =
                layer.settings.fairness.timer > 0.0 || layer.settings.recruit.recycles();
            let mut counters = Counters::new(layer.owners(), layer.grid.size, has_timer);
            if layer.settings.random_kernels {
                counters.wins.fill(1);
                for bank in graph.layers[id].areas.iter_mut().flatten() {
                    (0..layer.grid.size)
                        .for_each(|it| bank.weights_mut(it).fill_with(|| rng.random()));
                }
                // Later fields must not depend on the number of classes, which may grow.
                if plan.links[layer.incoming.clone()].iter().any(|it| Some(it.source) == plan.label)
                {
                    rng = Xoshiro256PlusPlus::seed_from_u64(!self.seed ^ u64::from(id.0));
                }
            }
            let (rule, twins) = (layer.settings.new_rule()?, twins(graph, id));
            self.layers.push(Layer::new(counters, rule, twins));
            graph.layers[id].lateral =
                layer.settings.lateral.map(|_| Lateral::new(layer.grid.size));
            self.links.extend(
                layer.incoming.clone().map(|it| Link::new(self.isa, plan, graph, it.into())),
            );
        }
        for head in &self.plan.heads[self.heads.len()..] {
            self.heads.push(self.new_head(head)?);
        }
        Ok(())
    }

    fn new_head(&self, HeadPlan { role, sources, config }: &HeadPlan) -> Result<HeadSlot> {
        let (plan, is_label) = (&self.plan, *role == Role::Label);
        let layers = sources.iter().map(|&source| &plan.layers[source]);
        let flows_down: Vec<_> = layers.clone().map(|layer| is_label && layer.listens()).collect();
        let own_banks: Vec<_> = layers
            .filter(|_| !is_label)
            .map(|it| Bank::full(plan.classes(), it.grid.neurons()))
            .collect();
        let banks = if is_label {
            &self.graph.layers[plan.layers.len() - 1].areas[0]
        } else {
            &own_banks[..]
        };
        let setup =
            HeadSetup::new(banks, &flows_down, plan.classes(), plan.config.precision, self.isa);
        let input = sources.iter().position(|&source| source == LayerId::INPUT);
        let (is_table, channels) = (plan.frame.height == 1, plan.frame.size);
        let head = config.new_head(HeadSetup { input, is_table, channels, ..setup })?;
        Ok(HeadSlot { role: *role, sources: sources.clone(), head, samples: 0, own_banks })
    }

    /// Adds classes after the known ones, up to `classes` in all. Probes start anew.
    pub fn grow(&mut self, classes: usize) -> Result<()> {
        let mut plan = Plan::new(&self.plan.config, self.plan.frame, classes)?;
        self.plan.horizon.into_iter().for_each(|frame| plan.set_horizon(frame));
        let known = std::mem::replace(&mut self.plan, plan).label;
        (self.schedule, self.samples) = (self.plan.schedule(self.seed), 0);
        self.heads.retain(|slot| !matches!(slot.role, Role::Probe(_)));
        let Some(label) = known else { return self.build() };
        let (grid, graph) = (self.plan.layers[label].grid, &mut self.graph);
        graph.layers[label].grid = grid;
        self.layers[label].counters.grow(classes);
        for slot in &mut self.heads {
            slot.samples = 0;
            let (head, banks) = slot.parts(graph);
            head.grow(banks, classes);
        }
        for link in &mut self.links {
            let (source, destination) = (link.plan.source, link.plan.destination);
            if source == label {
                let readers = graph.layers[destination].grid;
                graph.projections[link.id].fields = Fields::all(grid, readers);
            }
            for owner in (0..link.tiles.len()).filter(|_| source == label || destination == label) {
                let bank = graph.bank_mut(link.id, owner);
                let zeros = vec![0.0; bank.slots()];
                *bank =
                    if source == label { bank.widen(classes) } else { bank.grow(classes, &zeros) };
                link.refresh(self.isa, graph, owner);
            }
        }
        self.build()
    }

    /// Replaces a bank by one with other connections, and tells whoever caches it.
    pub fn rewire(&mut self, id: ProjectionId, owner: usize, bank: Bank) {
        let before = std::mem::replace(self.graph.bank_mut(id, owner), bank);
        let link = &mut self.links[id];
        if self.plan.layers[link.plan.destination].has_head {
            let port = self.graph.projections[id].port;
            self.heads[0].head.rewired(port, &before, self.graph.bank(id, owner));
        } else {
            link.refresh(self.isa, &self.graph, owner);
        }
    }

    /// The label's head, unless there is no label or it is an ordinary area.
    pub fn label_head(&self) -> Option<&dyn Head> {
        self.heads.first().filter(|slot| slot.role == Role::Label).map(|slot| &*slot.head)
    }

    /// The label's head, if it is what reads this projection, and the port that it reads it at.
    #[inline]
    pub fn head_of(&self, id: ProjectionId) -> Option<(&dyn Head, usize)> {
        let projection = &self.graph.projections[id];
        self.plan.layers[projection.destination]
            .has_head
            .then(|| (&*self.heads[0].head, projection.port))
    }

    /// Whether a layer's winners learn from a frame.
    #[inline]
    pub fn learns(&self, layer: LayerId, frame: u64) -> bool {
        self.plan.layers[layer].learning.contains(&frame) && self.is_fitted(layer)
    }

    /// A layer would learn flat kernels from a normaliser that has not been fitted.
    #[inline]
    pub fn is_fitted(&self, layer: LayerId) -> bool {
        let is_fitted = |link: &Link| link.normaliser.as_ref().is_none_or(|it| it.is_fitted());
        self.links[self.plan.layers[layer].incoming.clone()].iter().all(is_fitted)
    }

    pub fn retina_learns(&self) -> bool {
        let retina = self.retina.as_ref().zip(self.plan.config.retina);
        retina.is_some_and(|(retina, config)| retina.frames < config.learn_frames)
    }

    /// Whether a layer is heavy enough for threads to share it, unless they share every one anyway.
    pub fn may_share(&self) -> bool {
        self.worth_sharing > 0 && self.plan.layers.iter().any(|it| it.cost >= self.worth_sharing)
    }

    /// How many of `items` in a layer each thread takes.
    pub fn share_size(&self, layer: LayerId, items: usize, workers: &Workers) -> usize {
        let is_shared = workers.count() > 1 && self.plan.layers[layer].cost >= self.worth_sharing;
        // A pack has up to four areas.
        let grain = if self.plan.layers[layer].is_packed { 4 } else { 1 };
        if is_shared { items.div_ceil(workers.count()).next_multiple_of(grain) } else { items }
    }

    /// The same for a wave of so many `due` areas. A small one stays on the calling thread, unless it is heavy.
    pub fn wave_share_size(&self, layer: LayerId, due: usize, workers: &Workers) -> usize {
        let (areas, cost) = (self.plan.layers[layer].grid.areas(), self.plan.layers[layer].cost);
        let is_worth_it = 3 * due >= areas || cost / areas * due >= 4 * self.worth_sharing;
        if is_worth_it { self.share_size(layer, areas, workers) } else { areas }
    }

    /// The memory of a projection, with its caches and whiteners.
    pub fn projection_bytes(&self, id: ProjectionId) -> usize {
        let head = self.head_of(id).map_or(0, |(head, port)| head.bytes(port));
        self.graph.projection_bytes(id) + self.links[id].bytes() + head
    }
}

/// Areas with the same field take turns to recruit, or they would stay copies of each other.
/// Tied areas do too, so that their kernels start from many frames.
fn twins(graph: &Graph, layer: LayerId) -> Vec<(u32, u32)> {
    let layer = &graph.layers[layer];
    let fields = &graph.projections[layer.incoming[0]].fields;
    if fields.scatter().is_some() {
        return vec![(0, 1); layer.grid.areas()];
    }
    let field = |area| (fields.origin(layer.owner(area)), fields.cells(area));
    let mut counts: HashMap<_, u32> = HashMap::new();
    let rank = |area| {
        let count = counts.entry(field(area)).or_default();
        std::mem::replace(count, *count + 1)
    };
    let ranks: Vec<u32> = (0..layer.grid.areas()).map(rank).collect();
    ranks.into_iter().enumerate().map(|(area, rank)| (rank, counts[&field(area)])).collect()
}
