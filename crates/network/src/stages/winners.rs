//! Who learns in each area. How it learns is up to the layer's rule.

use std::ops::Range;

use areanet_graph::{Area, LayerId};
use areanet_kernels::{LANES, Match, Tile, fairness, memory};
use areanet_scheduler::Workers;
use smallvec::SmallVec;

use super::packed::learn_packs;
use super::recycle::{self, Candidates};
use super::signed::Signed;
use crate::config::{FairnessTarget, Pooling, Recruit, TaughtBy};
use crate::counters::AreaCounters;
use crate::few::few;
use crate::network::Network;
use crate::plan::{LayerPlan, Plan};
use crate::rules::{LearningArea, Port};
use crate::state::{Phase, Scratch, State};

/// A pattern repeats a kernel if their squared distance is below this share of the pattern's
/// square. At unit length that is a cosine above 0.99.
const REPEAT: f64 = 0.02;
/// Under the distance match, a frame repeats a kernel that scores above this.
const CLOSE: f32 = 0.99;
/// What the centred match takes for no shape at all, as a share of the square.
const FLAT: f64 = 1e-4;

/// The banks of a run of areas, and their tiles link by link.
type Kernels<'a> = (&'a mut [Area], SmallVec<&'a mut [Tile], 2>);

/// Lets each area of a layer take any `signed` guidance, and then learn if that is due. `winners` holds the free winners, and gets those who learned.
pub(super) fn learn_areas(
    network: &mut Network,
    state: &mut State,
    layer: LayerId,
    (number, label, signed): (u64, Option<u32>, Option<Signed>),
    winners: &mut [Option<u32>],
    workers: &Workers,
) {
    let packs_learned = signed.is_none() && learn_packs(network, state, layer, winners, workers);
    if packs_learned && state.scratch.iter().all(|scratch| scratch.left.is_empty()) {
        return;
    }
    let (own, views) = (&state.layers[layer], &state.links);
    if own.is_clamped {
        return;
    }
    // Tied areas write to the same kernels, so they learn one after another.
    let is_tied = network.plan.layers[layer].settings.tied;
    let size =
        if is_tied { winners.len() } else { network.share_size(layer, winners.len(), workers) };
    let (isa, all, plan) = (network.isa, &network.plan, &network.plan.layers[layer]);
    let predicted = all.label.and_then(|label| state.layers[label].free.winners[0]);
    let open = recruitable(all, plan, label, predicted);
    let [scores, drives]: [&[f32]; 2] = match plan.settings.pooling {
        // What was expected must not pick the learner, or links would confirm themselves.
        Pooling::Max if plan.settings.lateral.is_some() => [&own.up; 2],
        Pooling::Max => [&own.activity(Phase::Guided).scores, &own.up],
        Pooling::Mean | Pooling::Rms => [&own.sample; 2],
    };

    let voters = plan.label_port.and_then(|port| network.heads.first()?.head.voters(port));

    let learns = network.learns(layer, number);
    // Where neurons are reused, fairness picks no learner.
    let needs_rates = !plan.settings.recruit.recycles()
        || plan.settings.fairness.acts_on == FairnessTarget::Activation;
    let (below, above) = network.graph.layers.split_at_mut(layer.index() + 1);
    let (projections, areas) = (&network.graph.projections, &mut below[layer.index()].areas);
    let signed = signed
        .zip(above.last().zip(plan.label_port))
        .map(|(signed, (label, port))| (signed, &label.areas[0][port]));
    let links = network.links[plan.incoming.clone()].iter_mut();
    let crate::network::Layer { counters, rule, twins, silenced, .. } = &mut network.layers[layer];
    let (mut counters, strengths) = (counters.by_area(), plan.settings.fairness.strengths());
    let learn_share = |share: usize,
                       (kernels, counters): (&mut Kernels, &mut AreaCounters),
                       winners: &mut [Option<u32>],
                       scratch: &mut Scratch| {
        // The free winner is the likeliest learner.
        let fetch = |(areas, tiles): &Kernels, row: usize| {
            let likeliest = own.free.winners[share * size + row].unwrap_or(0) as usize;
            tiles[0].get(row).inspect(|tile| tile.prefetch());
            memory::prefetch(areas[row][0].kernel(likeliest).weights);
        };
        let count = if packs_learned { scratch.left.len() } else { winners.len() };
        let items = (count, plan.is_crowded() && !is_tied);
        memory::visit(kernels, items, fetch, |(areas, tiles), place| {
            let row = if packs_learned { scratch.left[place] as usize } else { place };
            let (index, owner) = (share * size + row, if is_tied { 0 } else { row });
            if silenced.binary_search(&(index as u32)).is_ok() {
                return;
            }
            let ports = areas[owner].iter_mut().zip(tiles).zip(plan.incoming.clone());
            let ports = ports.enumerate().map(|(port, ((bank, tiles), link))| Port {
                fields: &projections[link].fields,
                view: &views[link].view,
                bank,
                tile: tiles.get_mut(owner),
                active: views[link].walk.as_ref().map(|walk| &walk.source),
                best_moves: own.area_moves(index, port),
                learns: all.links[link].taught_by != TaughtBy::Source,
            });
            let mut area = LearningArea {
                ports: SmallVec::new(),
                index,
                winner: 0,
                takes_loudest: false,
                scores: own.part(scores, index),
                wins: counters.wins.row(owner),
                matching: plan.matching,
                min_rate: plan.settings.min_rate,
                isa,
                pattern: &mut scratch.pattern,
                stale: &mut scratch.stale,
            };
            ports.for_each(|port| area.ports.push(port));
            if let Some((signed, label)) = signed {
                signed.guide(&mut area, own.area_activations(index, Phase::Free), label);
            }
            if !learns {
                return;
            }
            let (rates, idle) = (counters.win_rates.row(owner), counters.idle.row(owner));
            let chosen = if Some(layer) == all.label {
                label.map(|class| (class as usize, false))
            } else if plan.settings.recruit == Recruit::WhenNovel {
                let winner =
                    own.free.winners[index].map(|it| (it as usize, area.scores[it as usize]));
                Some(recycle::choose_by_vigilance(isa, winner, area.wins, idle))
            } else if plan.settings.recruit.recycles() {
                voters.as_ref().zip(label).and_then(|(voters, label)| {
                    let winner = own.free.winners[index].map(|winner| winner as usize);
                    let classes = &voters.classes[index * own.size..][..own.size];
                    let candidates = Candidates { winner, wins: area.wins, idle, classes };
                    recycle::choose(isa, plan.settings.recruit, candidates, voters, label)
                })
            } else {
                let counted = (&*rates, &*area.wins, &*idle);
                // A packed area's scores do not fill a vector.
                let scores = if area.scores.len() < LANES {
                    scratch.down[..LANES].fill(0.0);
                    scratch.down[..area.scores.len()].copy_from_slice(area.scores);
                    &scratch.down[..LANES]
                } else {
                    area.scores
                };
                let (favourite, has_unused) =
                    fairness::favourite(isa, strengths, counted, scores, &mut scratch.part);
                let recruited = has_unused.then(|| {
                    let (rank, count) = twins[index];
                    let has_turn = number % u64::from(count) == u64::from(rank);
                    recruit(&mut area, own.part(drives, index), open.clone(), has_turn)
                });
                recruited.flatten().or(favourite.map(|winner| (winner, false)))
            };
            winners[row] = chosen.and_then(|(winner, is_recruit)| {
                area.winner = winner;
                area.takes_loudest = is_recruit && plan.settings.pooling == Pooling::Max;
                area.ports.iter().any(|port| area.sees(port, winner)).then(|| {
                    fairness::count_win(
                        isa,
                        if needs_rates { rates } else { &mut [] },
                        idle,
                        winner,
                    );
                    area.wins[winner] =
                        if is_recruit { 1 } else { area.wins[winner].saturating_add(1) };
                    rule.learn_area(&mut area);
                    winner as u32
                })
            });
        });
    };
    // Dealing shares out would take a small layer noticeably longer.
    if size >= winners.len() {
        let kernels = &mut (&mut areas[..], few(links.map(|link| &mut link.tiles[..])));
        return learn_share(0, (kernels, &mut counters), winners, &mut state.scratch[0]);
    }
    let mut tiles: SmallVec<_, 2> = few(links.map(|link| link.tiles.chunks_mut(size)));
    let learned = areas.chunks_mut(size).map(|areas| {
        let kernels: Kernels =
            (areas, few(tiles.iter_mut().map(|it| it.next().unwrap_or_default())));
        (kernels, counters.take(size))
    });
    let shares = learned.zip(winners.chunks_mut(size)).zip(&mut state.scratch).enumerate();
    workers.each(shares, |(share, (((mut kernels, mut counters), winners), scratch))| {
        learn_share(share, (&mut kernels, &mut counters), winners, scratch)
    });
}

/// The neurons of each area that a frame may recruit.
fn recruitable(
    plan: &Plan,
    layer: &LayerPlan,
    label: Option<u32>,
    predicted: Option<u32>,
) -> Range<usize> {
    let first = |class: u32| class as usize * layer.grid.size / plan.classes();
    match (layer.settings.recruit, label) {
        (Recruit::AtOnce, _) | (Recruit::WithReserve, Some(_)) => 0..layer.grid.size,
        (Recruit::WithReserve, None) => 0..layer.grid.size - layer.grid.size / 8,
        (Recruit::OnMistakes, label) if label == predicted => 0..0,
        (_, None) => 0..0,
        (_, Some(label)) => first(label)..first(label + 1),
    }
}

/// While one of `open` has never won: the neuron that the frame repeats or else, if the area
/// `has_turn`, that one; and which of the two it is.
fn recruit(
    area: &mut LearningArea,
    drives: &[f32],
    open: Range<usize>,
    has_turn: bool,
) -> Option<(usize, bool)> {
    let recruit = open.clone().find(|&neuron| area.wins[neuron] == 0)?;
    let proven = open.filter(|&neuron| area.wins[neuron] > 0);
    let best = proven.reduce(|best, it| if drives[it] > drives[best] { it } else { best });
    let is_known = |&best: &usize| match area.matching.form {
        Match::Distance => drives[best] > CLOSE,
        _ => is_repeat(area, best),
    };
    best.filter(is_known).map(|known| (known, false)).or(has_turn.then_some((recruit, true)))
}

/// Whether a neuron's kernels already hold what it sees. Recruiting from such frames would fill the
/// area with copies, whose level scores pass nothing on.
fn is_repeat(area: &mut LearningArea, neuron: usize) -> bool {
    let (mut distance, mut allowed) = (0.0, 0.0);
    for port in 0..area.ports.len() {
        if area.read_pattern(port, neuron) {
            let (squares, shape) = squares_and_shape(area.matching.form, area.pattern);
            let kernel = area.ports[port].bank.kernel(neuron);
            kernel.for_each_slot(|place, slot| area.pattern[slot] -= kernel.weights[place]);
            distance += squares_and_shape(area.matching.form, area.pattern).1;
            allowed += REPEAT * shape + FLAT * squares;
        }
    }
    distance < allowed
}

/// `Σ x²`, and the part of it that the match looks at.
fn squares_and_shape(form: Match, values: &[f32]) -> (f64, f64) {
    let terms = values.iter().map(|&value| f64::from(value));
    let (sum, squares) =
        terms.fold((0.0, 0.0), |(sum, squares), value| (sum + value, squares + value * value));
    let level = if form == Match::Centred { sum * sum / values.len() as f64 } else { 0.0 };
    (squares, squares - level)
}
