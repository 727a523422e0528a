//! Experiments on a trained network: other settings, silent areas, cut connections and given weights.
//! Each acts from the next frame on, and one that is refused changes nothing.

use areanet_graph::{Bank, LARGEST_WEIGHT, LayerId, ProjectionId};
use areanet_scheduler::States;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::Engine;
use crate::arrays::{Arrays, Store};
use crate::config::NetworkConfig;
use crate::error::{Error, Result, within};
use crate::network::Network;
use crate::plan::Plan;
use crate::store;

/// Which of each neuron's incoming connections are cut.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cut {
    /// This share of them, the weakest first.
    Weakest(f32),
    /// As many, drawn at random: the control for [`Cut::Weakest`].
    Random {
        /// The share that is cut.
        share: f32,
        /// Seeds the draw.
        seed: u64,
    },
}

impl Engine {
    /// The settings that it runs under.
    pub fn config(&self) -> &NetworkConfig {
        &self.network.plan.config
    }

    /// Goes on under `config`, with all that it has learned, counted and carried over within a clip.
    /// It takes as long as saving and loading, as every cache is made anew.
    pub fn reconfigure(&mut self, config: &NetworkConfig) -> Result<()> {
        let old = &self.network;
        if !old.plan.config.can_become(config) {
            let problem =
                "the config describes a network of another shape, which needs training anew";
            return Err(Error::Experiment(problem.into()));
        }
        let plan = Plan::new(config, old.plan.frame, self.classes())?;
        let (mut network, mut arrays) = (Network::new(plan, old.seed, old.isa)?, Arrays::new());
        store::learned::save(old, &mut arrays);
        store::state::save(old, self.states.latest(), &mut arrays);
        store::signed::save(old, self.states.all(), &mut arrays);
        for id in network.plan.hidden() {
            // Only a layer with a timer counts idle frames.
            let mut idle = old.layers[id].counters.idle.clone();
            idle.resize(network.layers[id].counters.idle.len(), 0);
            arrays.put(&network.plan.layers[id].name, "idle", idle);
        }
        store::learned::load(&mut network, &mut arrays)?;
        let mut state = store::state::load(&network, &mut arrays)?;
        store::signed::load(&mut network, &mut state, &mut arrays)?;

        // What no model file holds.
        state.counts = self.counts();
        for (own, old) in state.layers.iter_mut().zip(&self.states.latest().layers) {
            own.is_clamped = old.is_clamped;
            for (up, was) in own.up.chunks_mut(own.stride).zip(old.up.chunks(old.stride)) {
                up[..old.size].copy_from_slice(&was[..old.size]);
            }
            own.free.winners.clone_from(&old.free.winners);
        }
        state.layers[0].clone_from(&self.states.latest().layers[0]);
        for (link, old) in network.links.iter_mut().zip(&old.links) {
            (link.cut, link.regrown) = (old.cut, old.regrown);
        }
        for id in network.plan.driven() {
            let (own, was) = (&network.plan.layers[id].settings, &old.plan.layers[id].settings);
            let (layer, old) = (&mut network.layers[id], &old.layers[id]);
            (layer.linking.grown, layer.linking.cut) = (old.linking.grown, old.linking.cut);
            if (&own.rule, &own.rule_settings) == (&was.rule, &was.rule_settings) {
                layer.rule = old.rule.clone();
            }
        }
        network.worth_sharing = old.worth_sharing;
        (self.network, self.states) = (network, States::new(state));
        self.projection_monitor = Default::default();
        Ok(())
    }

    /// The areas of a layer that are silenced, ascending.
    pub fn silenced(&self, layer: usize) -> &[u32] {
        &self.network.layers[layer].silenced
    }

    /// Makes these areas of a hidden layer the silenced ones, so that an empty list ends all silence
    /// there. A silenced area passes nothing on and learns nothing, and keeps its weights.
    pub fn silence(&mut self, layer: usize, areas: &[u32]) -> Result<()> {
        let (id, plan) = (LayerId::from(layer), &self.network.plan);
        let (name, count) = (&plan.layers[id].name, plan.layers[id].grid.areas());
        if !plan.hidden().any(|hidden| hidden == id) {
            let problem = format!("only a hidden layer can be silenced, and `{name}` is none");
            return Err(Error::Experiment(problem));
        }
        if let Some(area) = areas.iter().find(|&&area| area as usize >= count) {
            let problem = format!("{name} has no area {area}; its areas are 0 to {}", count - 1);
            return Err(Error::Experiment(problem));
        }
        let silenced = &mut self.network.layers[id].silenced;
        *silenced = areas.to_vec();
        silenced.sort_unstable();
        silenced.dedup();
        Ok(())
    }

    /// Says why a projection's connections cannot be cut, if they cannot.
    pub fn check_cut(&self, projection: usize) -> Result<()> {
        self.check_answered_by(projection.into())?;
        let link = &self.network.links[projection];
        let reason = match link.lists {
            Some(_) => "a sparse field keeps the connections that it was born with",
            None if link.relevances.is_empty() => return Ok(()),
            None => "a distance needs every source",
        };
        Err(Error::Experiment(format!("{} cannot be cut, as {reason}", link.plan.name)))
    }

    /// Cuts connections of a projection, and says how many.
    pub fn cut(&mut self, projection: usize, cut: Cut) -> Result<u64> {
        let (Cut::Weakest(share) | Cut::Random { share, .. }) = cut;
        within("the share to cut", share, 0.0..=1.0)?;
        self.check_cut(projection)?;
        let mut rng = match cut {
            Cut::Weakest(_) => None,
            Cut::Random { seed, .. } => {
                Some(Xoshiro256PlusPlus::seed_from_u64(seed ^ (projection as u64) << 32))
            }
        };
        let (network, mut total) = (&mut self.network, 0);
        for owner in 0..network.graph.banks(projection).count() {
            let bank = network.graph.bank(projection, owner);
            let mut is_cut = vec![false; bank.neurons() * bank.slots()];
            for (neuron, is_cut) in is_cut.chunks_mut(bank.slots()).enumerate() {
                let kernel = bank.kernel(neuron);
                let mut places: Vec<_> = (0..kernel.weights.len()).collect();
                match &mut rng {
                    Some(rng) => places.shuffle(rng),
                    None => {
                        places.sort_by(|&a, &b| kernel.weights[a].total_cmp(&kernel.weights[b]))
                    }
                }
                let count = (f64::from(share) * places.len() as f64).round() as usize;
                places[..count].iter().for_each(|&place| is_cut[kernel.slot(place)] = true);
                total += count as u64;
            }
            let kept = bank.retain(|neuron, slot| !is_cut[neuron * bank.slots() + slot]);
            network.rewire(projection.into(), owner, kept);
        }
        network.links[projection].cut += total;
        self.projection_monitor = Default::default();
        Ok(total)
    }

    /// The shape of [`weights`](Self::weights): the sets of kernels (one in a tied layer), the neurons
    /// of an area, the positions in a field, and the sources at a position.
    pub fn weights_shape(&self, projection: usize) -> [usize; 4] {
        let link = &self.graph().projections[projection];
        let (layer, sources) = (&self.graph().layers[link.destination], link.fields.source().size);
        [layer.areas.len(), layer.grid.size, link.fields.slots() / sources, sources]
    }

    /// Each distinct kernel of a projection in full, with `cut` in place of a connection that is gone.
    pub fn weights(&self, projection: usize, cut: f32) -> impl Iterator<Item = f32> {
        self.graph().banks(projection).flat_map(move |bank| {
            (0..bank.neurons()).flat_map(move |neuron| {
                let (kernel, mut dense) = (bank.kernel(neuron), vec![cut; bank.slots()]);
                kernel.for_each_slot(|place, slot| dense[slot] = kernel.weights[place]);
                dense
            })
        })
    }

    /// Replaces a projection's weights by `values`, laid out as [`weights`](Self::weights) gives them.
    /// Not a number cuts its connection, and one that is cut stays so.
    pub fn set_weights(&mut self, projection: usize, values: &[f32]) -> Result<()> {
        let (id, name) = (ProjectionId::from(projection), self.projection_name(projection));
        let shape @ [_, neurons, positions, sources] = self.weights_shape(projection);
        let slots = positions * sources;
        self.check_answered_by(id)?;
        if values.len() != shape.iter().product::<usize>() {
            let problem = format!("{name} takes weights of shape {shape:?}, not {}", values.len());
            return Err(Error::Experiment(problem + " values"));
        }
        let (key, mut given) =
            (format!("a weight of {name}"), values.iter().filter(|it| !it.is_nan()));
        given.try_for_each(|&value| within(&key, value, 0.0..=LARGEST_WEIGHT))?;
        let cuts = values.iter().any(|value| value.is_nan());
        if cuts {
            self.check_cut(projection)?;
        }
        let network = &mut self.network;
        let layer = network.plan.links[id].destination;
        for (owner, values) in values.chunks(neurons * slots).enumerate() {
            let (old, value) =
                (network.graph.bank(id, owner), |it, slot| values[it * slots + slot]);
            let mut bank = match cuts {
                true => old.retain(|neuron, slot| !f32::is_nan(value(neuron, slot))),
                false => old.clone(),
            };
            network.links[id].cut += (old.live() - bank.live()) as u64;
            let wins = &mut network.layers[layer].counters.wins[owner * neurons..][..neurons];
            for (neuron, wins) in wins.iter_mut().enumerate() {
                bank.update(neuron, |slot, _| value(neuron, slot));
                // A neuron that never won would be recruited, and lose what it was given.
                if !network.plan.layers[layer].has_head && bank.kernel(neuron).strongest() > 0.0 {
                    *wins = (*wins).max(1);
                }
            }
            if bank != *old {
                // To a head every connection is then new, so it keeps no working value of an old one.
                *network.graph.bank_mut(id, owner) = Bank::full(0, slots);
                network.rewire(id, owner, bank);
            }
        }
        self.projection_monitor = Default::default();
        Ok(())
    }

    fn check_answered_by(&self, id: ProjectionId) -> Result<()> {
        if self.network.head_of(id).is_none_or(|(head, port)| head.answers_by(port)) {
            return Ok(());
        }
        let (name, rule) = (&self.network.plan.links[id].name, &self.config().label.rule);
        Err(Error::Experiment(format!(
            "a `{rule}` label does not answer by the weights of {name}, so changing them does nothing"
        )))
    }
}
