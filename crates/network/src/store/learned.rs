//! Saving and loading what a network has learned.

use areanet_graph::{Bank, BankParts, Graph, Indices, LARGEST_WEIGHT, ProjectionId};
use areanet_kernels::Whitener;

use crate::arrays::{Array, Arrays, Store, any, is_count, take_indices};
use crate::error::{Error, Result};
use crate::heads::ArrayNames;
use crate::network::{HeadSlot, Network};
use crate::plan::{Plan, Role};

/// Each with a bound that no learning can pass.
const WHITENER_PARTS: [(&str, f32); 4] =
    [("means", 1e7), ("covariance", 1e15), ("filter", 1e9), ("offsets", 1e18)];

pub(crate) fn save(network: &Network, arrays: &mut Arrays) {
    arrays.put("", "clock", vec![network.frames, network.samples]);
    for layer in network.plan.driven() {
        let (name, counters) = (&network.plan.layers[layer].name, &network.layers[layer].counters);
        arrays.put(name, "wins", counters.wins.clone());
        arrays.put(name, "win_rates", counters.win_rates.clone());
        arrays.put(name, "idle", counters.idle.clone());
        arrays.put(name, "passes", counters.passes.clone());
        if let silenced @ [_, ..] = &network.layers[layer].silenced[..] {
            let areas = 0..network.plan.layers[layer].grid.areas() as u32;
            let flags = areas.map(|area| u8::from(silenced.binary_search(&area).is_ok()));
            arrays.put(name, "silenced", flags.collect());
        }
    }
    for link in &network.links {
        let name = &link.plan.name;
        match link.lists {
            Some(_) => super::sparse::save(&network.graph, link, arrays),
            None => save_banks(&network.graph, link.id, name, arrays),
        }
        arrays.put(name, "lessons", link.source_wins.clone());
        if !link.relevances.is_empty() {
            arrays.put(
                name,
                "relevances",
                [&link.relevances[..], &link.relevance_squares].concat(),
            );
        }
        // The format has these for every projection, and only a `margin` head fills them.
        arrays.put::<f32>(name, "working", Vec::new());
        arrays.put::<f32>(name, "moments", Vec::new());
        arrays.put(name, "moment_counts", vec![0_u32; 2]);
        if let Some(it) = &link.normaliser {
            save_whiteners(&it.whiteners, it.frames, name, arrays);
            if !it.previous.is_empty() {
                arrays.put(name, "previous", it.previous.clone());
            }
        }
    }
    super::lateral::save(network, arrays);
    if let Some(retina) = &network.retina {
        save_whiteners(std::slice::from_ref(&retina.whitener), retina.frames, "retina", arrays);
    }
    for slot in &network.heads {
        let names = names(&network.plan, slot);
        if slot.role != Role::Label {
            arrays.put(&names.head, "lessons", vec![slot.samples]);
        }
        for (bank, name) in slot.own_banks.iter().zip(&names.banks) {
            arrays.put(name, "weights", bank.parts().weights.clone());
        }
        slot.head.save(&names, arrays);
    }
}

/// Fills a network that has learned nothing.
pub(crate) fn load(network: &mut Network, arrays: &mut Arrays) -> Result<()> {
    let clock = arrays.take("", "clock", 2, is_count)?;
    (network.frames, network.samples) = (clock[0], clock[1]);
    for link in &mut network.links {
        let name = &link.plan.name.clone();
        match link.lists {
            Some(_) => super::sparse::load(network.isa, &mut network.graph, link, arrays)?,
            None => load_banks(&mut network.graph, link.id, name, arrays)?,
        }
        link.refresh_tiles(network.isa, &network.graph);
        link.source_wins = arrays.take(name, "lessons", link.source_wins.len(), any)?;
        if let slots @ 1.. = link.relevances.len() {
            link.relevances =
                arrays.take(name, "relevances", 2 * slots, |it| (0.0..1e12).contains(&it))?;
            link.relevance_squares = link.relevances.split_off(slots);
            if !network.graph.banks(link.id).all(Bank::is_full) {
                return Err(Error::damaged(name, "lacks connections that a distance needs"));
            }
        }
        if let Some(it) = &mut link.normaliser {
            it.frames = load_whiteners(&mut it.whiteners, name, arrays)?;
            if let len @ 1.. = it.previous.len() {
                it.previous = arrays.take(name, "previous", len, |it: f32| it.abs() < 1e7)?;
            }
        }
    }
    if let Some(retina) = &mut network.retina {
        retina.frames =
            load_whiteners(std::slice::from_mut(&mut retina.whitener), "retina", arrays)?;
    }
    super::lateral::load(network, arrays)?;
    load_heads(network, arrays)?;
    for name in network.links.iter().map(|link| &link.plan.name) {
        if arrays.has(name, "working") {
            arrays.take::<f32>(name, "working", 0, any)?;
            arrays.take::<f32>(name, "moments", 0, any)?;
            arrays.take::<u32>(name, "moment_counts", 2, any)?;
        }
    }
    for layer in network.plan.driven() {
        let (plan, counters) = (&network.plan.layers[layer], &mut network.layers[layer].counters);
        let (name, len) = (&plan.name, counters.wins.len());
        counters.wins = arrays.take(name, "wins", len, any)?;
        counters.idle = arrays.take(name, "idle", counters.idle.len(), any)?;
        counters.passes = arrays.take(name, "passes", len, any)?;
        // A head may have taken the label's for its own use.
        if !plan.has_head || arrays.has(name, "win_rates") {
            counters.win_rates =
                arrays.take(name, "win_rates", len, |it| (0.0..=1.0).contains(&it))?;
        }
    }
    for layer in network.plan.hidden() {
        let (plan, silenced) = (&network.plan.layers[layer], &mut network.layers[layer].silenced);
        silenced.clear();
        if arrays.has(&plan.name, "silenced") {
            let flags = arrays.take(&plan.name, "silenced", plan.grid.areas(), |it: u8| it <= 1)?;
            silenced.extend((0..).zip(flags).filter(|it| it.1 == 1).map(|it| it.0));
        }
    }
    Ok(())
}

fn names(plan: &Plan, slot: &HeadSlot) -> ArrayNames {
    let head = match slot.role {
        Role::Label => "label".into(),
        Role::Extra(index) => format!("head{index}"),
        Role::Probe(layer) => {
            let head = format!("state.{}.solo", plan.layers[layer].name);
            return ArrayNames { banks: vec![head.clone()], head };
        }
    };
    let bank = |port: usize| plan.link_name(&slot.sources[..=port], &head);
    ArrayNames { banks: (0..slot.sources.len()).map(bank).collect(), head }
}

fn was_standardised(probe: &ArrayNames, arrays: &Arrays) -> bool {
    let moments = arrays.get(&format!("{}.moments", probe.head));
    matches!(moments, Some(Array::F32(moments)) if !moments.is_empty())
}

/// A probe only measures, so one that was not saved, or learned in another way, starts anew. One that
/// is no longer wanted is dropped.
fn load_heads(network: &mut Network, arrays: &mut Arrays) -> Result<()> {
    let standardises = network.plan.config.label.standardise;
    for slot in &mut network.heads {
        let names = names(&network.plan, slot);
        slot.samples = match slot.role {
            Role::Label => network.samples,
            Role::Probe(_) if !arrays.has(&names.head, "lessons") => continue,
            Role::Probe(_) if was_standardised(&names, arrays) != standardises => continue,
            _ => arrays.take(&names.head, "lessons", 1, is_count)?[0],
        };
        for (bank, name) in slot.own_banks.iter_mut().zip(&names.banks) {
            let is_weight = |it: f32| it.is_sign_positive() && it <= LARGEST_WEIGHT;
            let weights = arrays.take(name, "weights", bank.live(), is_weight)?;
            for (class, weights) in weights.chunks_exact(bank.slots()).enumerate() {
                bank.weights_mut(class).copy_from_slice(weights);
            }
        }
        let (head, banks) = slot.parts(&mut network.graph);
        head.load(banks, &names, arrays)?;
    }
    arrays.retain(|name, _| !(name.starts_with("state.") && name.contains(".solo.")));
    Ok(())
}

fn save_banks(graph: &Graph, id: ProjectionId, name: &str, arrays: &mut Arrays) {
    let lengths =
        graph.banks(id).flat_map(|it| (0..it.neurons()).map(|neuron| it.span(neuron).len() as u32));
    arrays.put(name, "lengths", lengths.collect());
    let weights: Vec<_> = graph.banks(id).map(|bank| &bank.parts().weights[..]).collect();
    arrays.put(name, "weights", weights.concat());
    let mut put = |part: &str, list: fn(&BankParts) -> &Indices| {
        let mut all = list(graph.bank(id, 0).parts()).clone();
        graph.banks(id).skip(1).for_each(|bank| all.append(list(bank.parts())));
        arrays.insert(format!("{name}.{part}"), all.into());
    };
    put("slots", |parts| &parts.slots);
    put("source_order", |parts| &parts.source_order);
    put("destination_order", |parts| &parts.destination_order);
}

fn load_banks(graph: &mut Graph, id: ProjectionId, name: &str, arrays: &mut Arrays) -> Result<()> {
    let (size, slot_count) = (graph.bank(id, 0).neurons(), graph.bank(id, 0).slots());
    let lengths: Vec<u32> = arrays.take(name, "lengths", graph.banks(id).count() * size, any)?;
    let live = |lengths: &[u32]| lengths.iter().map(|&length| length as usize).sum::<usize>();
    let weights: Vec<f32> = arrays.take(name, "weights", live(&lengths), any)?;
    let slots = take_indices(arrays, name, "slots")?;
    let source_order = take_indices(arrays, name, "source_order")?;
    let destination_order = take_indices(arrays, name, "destination_order")?;

    let (mut span, mut slot_span) = (0..0, 0..0);
    for (owner, lengths) in lengths.chunks(size).enumerate() {
        span = span.end..span.end + live(lengths);
        let listed = if span.len() == size * slot_count { 0 } else { span.len() };
        slot_span = slot_span.end..slot_span.end + listed;
        let short = || Error::damaged(name, "has fewer indices than weights");
        let parts = BankParts {
            slots: slots.part(slot_span.clone()).ok_or_else(short)?,
            weights: weights[span.clone()].to_vec(),
            source_order: source_order.part(span.clone()).ok_or_else(short)?,
            destination_order: destination_order.part(span.clone()).ok_or_else(short)?,
        };
        *graph.bank_mut(id, owner) = Bank::from_parts(slot_count, lengths, parts)
            .map_err(|fault| Error::damaged(name, format!("is wrong in area {owner}: {fault}")))?;
    }
    if [slots.len(), source_order.len(), destination_order.len()]
        != [slot_span.end, span.end, span.end]
    {
        return Err(Error::damaged(name, "has more indices than weights"));
    }
    Ok(())
}

fn save_whiteners(whiteners: &[Whitener], frames: u64, owner: &str, arrays: &mut Arrays) {
    let name = &format!("{owner}.whitener");
    arrays.put(name, "frames", vec![frames]);
    for (index, (part, _)) in WHITENER_PARTS.iter().enumerate() {
        arrays.put(
            name,
            part,
            whiteners.iter().flat_map(|it| it.parts()[index]).copied().collect(),
        );
    }
}

/// Fills `whiteners`, and gives the frames that they have learned from.
fn load_whiteners(whiteners: &mut [Whitener], owner: &str, arrays: &mut Arrays) -> Result<u64> {
    let name = &format!("{owner}.whitener");
    for (index, (part, bound)) in WHITENER_PARTS.into_iter().enumerate() {
        let each = whiteners[0].parts()[index].len();
        let values = arrays.take(name, part, each * whiteners.len(), |it: f32| it.abs() < bound)?;
        for (whitener, values) in whiteners.iter_mut().zip(values.chunks_exact(each)) {
            whitener.parts_mut()[index].copy_from_slice(values);
        }
    }
    Ok(arrays.take(name, "frames", 1, is_count)?[0])
}
