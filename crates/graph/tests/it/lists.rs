//! Both ends' lists, after any mix of learning, sorting, cutting, connecting and growing.

use std::collections::{BTreeMap, BTreeSet};

use areanet_graph::{Bank, Field, Graph, Grid, LayerId, NeuronId, WeightId};
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Dice;

use crate::fields::{grid, lay, window};

/// A bank as plain lists.
#[derive(Debug, PartialEq)]
struct Plain {
    /// By neuron, its `(slot, weight)`s.
    sources: Vec<Vec<(usize, f32)>>,
    /// By slot, its neurons.
    destinations: Vec<Vec<usize>>,
}

impl Plain {
    fn of(bank: &Bank) -> Self {
        let sources = |neuron| bank.sources(neuron).zip(bank.source_weights(neuron)).collect();
        Self {
            sources: (0..bank.neurons()).map(sources).collect(),
            destinations: (0..bank.slots()).map(|slot| bank.destinations(slot).collect()).collect(),
        }
    }

    fn connect(&mut self, neuron: usize, sources: &[(usize, f32)]) {
        self.sources[neuron].extend(sources);
        sources.iter().for_each(|&(slot, _)| self.destinations[slot].push(neuron));
    }
}

fn bubble_pass<T: Copy>(list: &mut [T], weight: impl Fn(T) -> f32) -> u64 {
    let mut swaps = 0;
    for place in 1..list.len() {
        if weight(list[place - 1]) < weight(list[place]) {
            list.swap(place - 1, place);
            swaps += 1;
        }
    }
    swaps
}

/// Few values, so that ties are common.
fn weight(dice: &mut Dice) -> f32 {
    dice.random_range(0..8) as f32 / 8.0
}

/// Makes one random change, and checks that the bank changed just as plain lists would.
fn change(bank: &mut Bank, dice: &mut Dice) {
    let (mut plain, earlier) = (Plain::of(bank), bank.clone());
    let (neuron, slot) = (dice.random_range(0..bank.neurons()), dice.random_range(0..bank.slots()));
    match dice.random_range(0..6) {
        0 | 1 => {
            for (slot, own) in &mut plain.sources[neuron] {
                *own = weight(dice);
                let place = bank.kernel(neuron).place(*slot).unwrap();
                bank.weights_mut(neuron)[place] = *own;
            }
        }
        2 => {
            let swaps = bubble_pass(&mut plain.sources[neuron], |entry| entry.1);
            assert_eq!(bank.sort_sources(neuron).unordered, swaps);
        }
        3 => {
            let weight = |neuron| bank.weight(neuron, slot).unwrap();
            let swaps = bubble_pass(&mut plain.destinations[slot], weight);
            assert_eq!(bank.sort_destinations(slot).unordered, swaps);
        }
        4 => {
            let tail = |list: &Vec<_>| dice.random_range(0..=list.len()) * dice.random_range(0..2);
            let tails: Vec<usize> = plain.sources.iter().map(tail).collect();
            for (neuron, (list, tail)) in plain.sources.iter_mut().zip(&tails).enumerate() {
                for (slot, _) in list.split_off(list.len() - tail) {
                    plain.destinations[slot].retain(|&other| other != neuron);
                }
            }
            *bank = bank.cut(&tails);
            assert_carries_over(bank, &earlier);
        }
        _ => {
            let share = [0.3, 1.0][dice.random_range(0..2)];
            let cut = (0..bank.slots()).rev().filter(|&slot| bank.weight(neuron, slot).is_none());
            let slots: Vec<usize> = cut.filter(|_| dice.random_bool(share)).collect();
            let sources: Vec<_> = slots.into_iter().map(|slot| (slot, weight(dice))).collect();
            plain.connect(neuron, &sources);
            *bank = bank.connect(neuron, &sources);
            assert_carries_over(bank, &earlier);
        }
    }
    assert_eq!(Plain::of(bank), plain);
    bank.check().unwrap();
}

fn grow(bank: &mut Bank, neurons: usize, dice: &mut Dice) {
    let mut plain = Plain::of(bank);
    let weights: Vec<f32> = (0..bank.slots()).map(|_| weight(dice)).collect();
    plain.sources.resize(neurons, Vec::new());
    for neuron in bank.neurons()..neurons {
        plain.connect(neuron, &weights.iter().copied().enumerate().collect::<Vec<_>>());
    }
    let grown = bank.grow(neurons, &weights);
    bank.add_neurons(neurons, &weights);
    assert!(*bank == grown);
    assert_eq!(Plain::of(bank), plain);
}

/// A connection that stays keeps the value beside it, and a new one gets its weight.
fn assert_carries_over(bank: &Bank, earlier: &Bank) {
    let values: Vec<f32> = earlier.parts().weights.iter().map(|weight| weight + 2.0).collect();
    let carried = bank.carry_over(earlier, &values);
    for neuron in 0..bank.neurons() {
        let (kernel, carried) = (bank.kernel(neuron), &carried[bank.span(neuron)]);
        kernel.for_each_slot(|place, slot| {
            let kept = earlier.weight(neuron, slot).map(|weight| weight + 2.0);
            assert_eq!(carried[place], kept.unwrap_or(kernel.weights[place]));
        });
    }
}

/// Checks that the two ends of every connection agree, and gives each pair of ends its weight's id.
fn connections(graph: &Graph) -> BTreeMap<(NeuronId, NeuronId), WeightId> {
    let neurons: usize = graph.layers.iter().map(|layer| layer.grid.neurons()).sum();
    let (mut upwards, mut downwards, mut listed) = (Vec::new(), Vec::new(), BTreeSet::new());
    for neuron in (0..neurons as u32).map(NeuronId) {
        upwards.extend(graph.destinations(neuron).map(|(to, id)| ((neuron, to), id)));
        downwards.extend(graph.sources(neuron).map(|(from, id)| ((from, neuron), id)));
    }
    listed.extend(downwards.iter().map(|connection| connection.1));
    downwards.retain(|((from, _), _)| *from != NeuronId::PADDING);
    upwards.sort();
    downwards.sort();
    assert_eq!(upwards, downwards);

    let links = 0..graph.projections.len();
    let ids: usize = links.clone().map(|link| graph.initial_connections(link)).sum();
    let live = (0..=ids as u32).map(WeightId).filter(|&id| graph.weight(id).is_some());
    assert_eq!(listed, live.collect(), "a weight is orphaned, or a listed one is missing");
    assert_eq!(listed.len(), links.flat_map(|link| graph.banks(link)).map(Bank::live).sum());
    upwards.into_iter().collect()
}

proptest! {
    #![proptest_config(crate::seeded(40))]

    #[test]
    fn both_ends_agree_and_ids_stay(
        (input, hidden, window) in (grid(5, 2), grid(2, 4), window()),
        tied: bool,
        seed: u64,
    ) {
        let (dice, mut label) = (&mut Dice::seed_from_u64(seed), Grid { height: 1, width: 1, size: 2 });
        let mut graph = Graph::new(input);
        let [middle, top] = [(hidden, tied), (label, false)].map(|(grid, tied)| graph.add_layer(grid, tied));
        graph.connect(LayerId::INPUT, middle, lay(Field::Window(window), input, hidden, seed));
        graph.connect(LayerId::INPUT, top, lay(Field::Random(input.areas().div_ceil(2)), input, label, seed));
        graph.connect(middle, top, lay(Field::All, hidden, label, seed));
        let mut ids = connections(&graph);
        for round in 0..30 {
            for _ in 0..4 {
                let (link, area) = (dice.random_range(0..3), dice.random_range(0..hidden.areas()));
                change(graph.bank_mut(link, area), dice);
            }
            let grows = round % 10 == 9;
            if grows {
                label.size += 2;
                graph.layers[2].grid = label;
                graph.layers[2].areas[0].iter_mut().for_each(|bank| grow(bank, label.size, dice));
                // A new class renumbers the label's later projections, and nothing else.
                let second = graph.neuron_id(1, 0);
                ids.retain(|&(from, _), _| from < second);
            }
            graph.check().unwrap();
            for (ends, id) in connections(&graph) {
                assert_eq!(*ids.entry(ends).or_insert(id), id, "{ends:?} changed its id");
            }
        }
    }
}

#[test]
fn lists_of_every_index_width() {
    let dice = &mut Dice::seed_from_u64(0);
    for (neurons, slots) in [(255, 3), (3, 256), (3, 257), (2, 65_536), (2, 65_537), (65_535, 2)] {
        let mut bank = Bank::full(neurons, slots);
        for more in 1..=2 {
            (0..8).for_each(|_| change(&mut bank, dice));
            grow(&mut bank, neurons + more, dice);
        }
        let mut plain = Plain::of(&bank);
        plain.destinations.push(Vec::new());
        (0..bank.neurons()).for_each(|neuron| plain.connect(neuron, &[(slots, 0.0)]));
        assert!(Plain::of(&bank.widen(slots + 1)) == plain);
        let lengths: Vec<u32> = (0..bank.neurons()).map(|at| bank.span(at).len() as u32).collect();
        assert!(Bank::from_parts(slots, &lengths, bank.parts().clone()) == Ok(bank));
    }
}

#[test]
fn passes_sort_a_list_and_a_cut_gives_its_memory_back() {
    let mut bank = Bank::full(4, 100);
    let before = bank.bytes();
    for neuron in 0..4 {
        bank.weights_mut(neuron)
            .iter_mut()
            .zip(1..)
            .for_each(|(weight, rank)| *weight = rank as f32);
        assert_eq!(bank.weak_tail(neuron, 0.9), 0, "the tail is still the strongest");
        let passes = (0..).take_while(|_| bank.sort_sources(neuron).unordered > 0).count();
        assert_eq!((passes, bank.source_pairs(neuron).ordered_share()), (99, Some(1.0)));
        assert_eq!([0.0, 0.75, 1.0].map(|share| bank.weak_tail(neuron, share)), [0, 74, 99]);
    }
    bank = bank.cut(&[90; 4]);
    assert!(bank.sources(0).eq((90..100).rev()));
    assert!(bank.bytes() * 3 < before, "{} of {before} bytes", bank.bytes());
}
