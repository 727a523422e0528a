//! Items that lateral links hold together, and those of them that are most worth a label.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use areanet_data::{Dataset, Frames};
use areanet_network::Engine;
use areanet_network::graph::{Lateral, LayerId};

use super::Model;
use crate::{Control, Error, Result, Stage, learners, text_cell};

/// The frames between two looks at the stop flag.
const BATCH: usize = 1024;

/// How a model groups some items.
#[derive(Clone, Debug, PartialEq)]
pub struct Groups {
    /// Each item's group, numbered from 0 by how much of the training data it won. An item that
    /// matches nothing has none.
    pub of_items: Vec<Option<u32>>,
    /// The items worth labelling, the most useful first.
    pub worth_labelling: Vec<usize>,
    /// By group, the neurons that won any of the items, the best linked first.
    pub(crate) neurons: Vec<Vec<Member>>,
}

/// A neuron of a group.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Member {
    pub neuron: usize,
    /// How many of the items it won, and the one that matched it best.
    pub wins: usize,
    pub item: usize,
}

impl Groups {
    /// How many groups have items.
    pub fn count(&self) -> usize {
        self.neurons.iter().filter(|group| !group.is_empty()).count()
    }

    /// `item,group,ask` for each of `items`, where `ask` is its rank among those worth labelling.
    pub fn csv(&self, data: &Dataset, items: impl Iterator<Item = usize>) -> Vec<u8> {
        let mut ranks = vec![None; self.of_items.len()];
        self.worth_labelling.iter().zip(1..).for_each(|(&item, rank)| ranks[item] = Some(rank));
        let mut csv = csv::Writer::from_writer(Vec::new());
        csv.write_record(["item", "group", "ask"]).expect("it goes to memory");
        for item in items {
            let (name, rank): (_, Option<usize>) = (data.item_name(item), ranks[item]);
            csv.serialize((text_cell(&name), self.of_items[item], rank))
                .expect("it goes to memory");
        }
        csv.into_inner().expect("it goes to memory")
    }
}

impl Model {
    /// Groups `data` by the lateral links between the neurons that its items match best.
    pub fn groups(&mut self, data: &Dataset, control: Control) -> Result<Groups> {
        let frames = self.encode(data)?;
        let engine = self.engine_mut()?;
        let layer = linked_layer(engine)?;
        let matches = best_matches(engine, layer, &frames, control);
        self.rest();
        let (matches, engine) = (matches?, self.engine()?);
        let lateral = engine.graph().layers[layer].lateral.as_ref().expect("it was found by them");

        let mut members = vec![None; lateral.neurons()];
        let mut best = vec![0.0; lateral.neurons()];
        for (item, (neuron, score)) in
            matches.iter().enumerate().filter_map(|(at, it)| Some((at, (*it)?)))
        {
            let member = members[neuron].get_or_insert(Member { neuron, wins: 0, item });
            member.wins += 1;
            if score > best[neuron] {
                (member.item, best[neuron]) = (item, score);
            }
        }
        let communities = lateral.groups();
        // The model alone numbers them, so an item's group does not hang on the other items.
        let mut ranked = vec![(0, Vec::new()); lateral.neurons()];
        for ((&group, &wins), member) in
            communities.iter().zip(&engine.counters(layer).wins).zip(members)
        {
            ranked[group].0 += u64::from(wins);
            ranked[group].1.extend(member);
        }
        ranked.sort_by_key(|&(wins, _)| Reverse(wins));
        let mut neurons = Vec::from_iter(ranked.into_iter().map(|(_, members)| members));
        let mut groups = vec![None; lateral.neurons()];
        for (group, number) in neurons.iter_mut().zip(0..) {
            group.sort_by(|a, b| lateral.degree(b.neuron).total_cmp(&lateral.degree(a.neuron)));
            group.iter().for_each(|member| groups[member.neuron] = Some(number));
        }
        let of_items = matches.iter().map(|it| groups[(*it)?.0]).collect();
        let named = classes_settled(engine, layer, lateral);
        Ok(Groups { of_items, worth_labelling: ask(&neurons, lateral, &named), neurons })
    }
}

/// The highest layer that has lateral links.
pub(crate) fn linked_layer(engine: &Engine) -> Result<LayerId> {
    let problem = "the model has no lateral links to group items by; a run with --unlabelled and no --train has them";
    let found = engine.graph().laterals().next_back();
    found.map(|(layer, _)| layer).ok_or_else(|| Error::Input(problem.into()))
}

fn best_matches(
    engine: &mut Engine,
    layer: LayerId,
    frames: &Frames,
    control: Control,
) -> Result<Vec<Option<(usize, f32)>>> {
    let mut matches = Vec::with_capacity(frames.len());
    for start in (0..frames.len()).step_by(BATCH) {
        control.check()?;
        let batch: Vec<_> = (start..frames.len()).take(BATCH).map(|at| frames.frame(at)).collect();
        matches.extend(engine.best_matches(&learners::inputs(&batch), layer));
        control.progress(Stage::Predicting, matches.len() as u64, frames.len() as u64);
    }
    Ok(matches)
}

pub(crate) fn size(group: &[Member]) -> usize {
    group.iter().map(|member| member.wins).sum()
}

/// By neuron, how much of the known classes has settled there. Each class counts as 1 in all.
fn classes_settled(engine: &Engine, layer: LayerId, lateral: &Lateral) -> Vec<f32> {
    let (graph, mut settled) = (engine.graph(), vec![0.0; lateral.neurons()]);
    let label = LayerId::from(graph.layers.len() - 1);
    let mut links = graph.layers[layer].outgoing.iter();
    let link =
        links.find(|&&it| graph.projections[it].destination == label && engine.classes() > 0);
    for class in 0..engine.classes() {
        let Some(bank) = link.map(|&link| graph.bank(link, 0)) else { break };
        let mass = |at| bank.weight(class, at).unwrap_or(0.0) * (lateral.degree(at) + 1e-3);
        let total = (0..settled.len()).map(mass).sum::<f32>().max(1e-12);
        settled.iter_mut().enumerate().for_each(|(at, it)| *it += mass(at) / total);
    }
    settled
}

/// Each next item is from the group with the most items for each label that it has or is to get.
/// It is the best match of the group's best linked neuron that is no partner of an earlier one.
fn ask(groups: &[Vec<Member>], lateral: &Lateral, settled: &[f32]) -> Vec<usize> {
    /// A group with no label counts as if it had this many, and so goes before most second labels.
    const NONE: f32 = 0.1;
    let (mut claims, mut near) = (Vec::new(), BTreeSet::new());
    for group in groups {
        let (items, mut labels) = (size(group) as f32, NONE);
        labels += group.iter().map(|member| settled[member.neuron]).sum::<f32>();
        for member in group {
            if !near.contains(&member.neuron) {
                near.extend(lateral.partners(member.neuron).map(|(partner, _)| partner));
                claims.push((items / labels, member.item));
                labels += 1.0;
            }
        }
    }
    claims.sort_by(|a, b| b.0.total_cmp(&a.0));
    claims.into_iter().map(|(_, item)| item).collect()
}
