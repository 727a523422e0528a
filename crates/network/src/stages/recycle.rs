//! Who learns in an area that reuses its neurons, so that it can follow a stream for ever.

use areanet_kernels::{Isa, distance};

use crate::config::Recruit;
use crate::heads::Voters;

/// An area's neurons, as the choice sees them.
pub(super) struct Candidates<'a> {
    pub winner: Option<usize>,
    pub wins: &'a [u32],
    pub idle: &'a [u32],
    /// The class that each stands for.
    pub classes: &'a [u32],
}

/// Who learns a frame of `label`, and whether it takes the frame whole.
pub(super) fn choose(
    isa: Isa,
    recruit: Recruit,
    area: Candidates,
    voters: &Voters,
    label: u32,
) -> Option<(usize, bool)> {
    let Candidates { winner, wins, idle, classes } = area;
    if wins[wins.len() - 1] == 0 {
        return wins.iter().position(|&wins| wins == 0).map(|unused| (unused, true));
    }
    let right = winner.filter(|&it| classes[it] == label).map(|winner| (winner, false));
    let longest_idle = || Some((distance::longest_idle(isa, idle), true));
    if recruit == Recruit::EveryFrame {
        return longest_idle();
    }
    if !voters.resting.contains(&true) {
        return right.or_else(longest_idle);
    }

    // While classes rest, each keeps a fair share of the neurons, and none can take more.
    let rests = |class: u32| class != label && voters.resting.get(class as usize) == Some(&true);
    let idlest_of = |is_open: &dyn Fn(u32) -> bool| {
        let open = (0..idle.len()).rev().filter(|&neuron| is_open(classes[neuron]));
        open.max_by_key(|&neuron| idle[neuron]).map(|neuron| (neuron, true))
    };
    let own = voters.neurons[label as usize] as usize;
    let sharing = voters.neurons.iter().filter(|&&count| count > 0).count() + usize::from(own == 0);
    if own < voters.classes.len() / sharing {
        let richest = (0..voters.neurons.len()).max_by_key(|&class| voters.neurons[class])?;
        idlest_of(&|class| class as usize == richest)
    } else if right.is_some() || winner.is_some_and(|winner| rests(classes[winner])) {
        right
    } else {
        idlest_of(&|class| !rests(class))
    }
}

/// Who learns under `when_novel`, given the winner and its score, and whether it takes the frame whole.
pub(super) fn choose_by_vigilance(
    isa: Isa,
    winner: Option<(usize, f32)>,
    wins: &[u32],
    idle: &[u32],
) -> (usize, bool) {
    match winner {
        Some((winner, score)) if score >= 0.5 => (winner, false),
        _ if wins[wins.len() - 1] == 0 => (wins.partition_point(|&wins| wins > 0), true),
        _ => (distance::longest_idle(isa, idle), true),
    }
}
