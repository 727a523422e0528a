//! How a `margin` head goes on learning once it is protected: from frames in any order.
//!
//! An absent class's weights stand still. It is a rival as before, and stand-ins defend it.

use areanet_graph::Bank;
use areanet_kernels::Isa;
use areanet_kernels::margin::{self, Port};

use super::presence::{Presence, Standing, best};
use super::rehearsal::Rehearsal;
use super::votes::Harm;
use crate::arrays::{Arrays, Store, is_count};
use crate::error::Result;

/// The most samples between two updates of the average.
pub(super) const LONGEST_INTERVAL: u64 = 16;
/// The lead of a sure answer, which is the rule's margin.
const SURE: f32 = 1.0;
/// The most stand-ins that follow one frame.
const MOST_STAND_INS: f32 = 32.0;
/// The average is too slow once it has made this many more mistakes than the working values,
/// beyond an allowance for each frame. It then counts as no older than this.
const MOST_BEHIND: f32 = 16.0;
const ALLOWANCE: f32 = 0.02;
const YOUNG: u64 = 256;
/// While classes rest, an update of the average takes in about this many classes.
pub(super) const CLASSES_AT_A_TIME: usize = 32;

pub(super) struct Guard {
    pub presence: Presence,
    /// Whether the network had learned before it was protected.
    pub was_trained: bool,
    /// The frames that the average stands for, and those of them that came since its last update.
    age: u64,
    fresh: u64,
    /// The updates of the average since the last one that took in every class.
    partial_updates: u64,
    /// How far its mistakes are ahead of the working values', as a cumulative sum.
    behind: f32,
    pub harm: Harm,
    /// The stand-ins so far, the class of the last one, and the part of one that is still owed.
    stand_ins: u64,
    rehearsed: u64,
    owed: f32,
    row: Vec<f32>,
    scores: Vec<f32>,
}

/// The parts of the head that a guard teaches.
pub(super) struct Classifier<'a> {
    pub isa: Isa,
    pub banks: &'a [Bank],
    pub ports: &'a mut [Port],
}

/// An update of the average.
pub(super) struct Averaging {
    pub rate: f32,
    /// Whether it may leave out the resting classes.
    pub is_partial: bool,
}

impl Classifier<'_> {
    /// Gives a class's working values those of its weights, which are less noisy.
    pub fn roll_back(&mut self, class: usize) {
        for (port, bank) in self.ports.iter_mut().zip(self.banks) {
            port.working[bank.span(class)].copy_from_slice(bank.kernel(class).weights);
        }
    }
}

impl Guard {
    /// For a head whose average stands for so many `samples`.
    pub fn new(classes: usize, samples: u64, was_trained: bool) -> Self {
        let ([fresh, partial_updates, stand_ins, rehearsed], [behind, owed]) = ([0; 4], [0.0; 2]);
        Self {
            presence: Presence::new(classes, was_trained),
            was_trained,
            age: samples,
            fresh,
            partial_updates,
            behind,
            harm: Harm::default(),
            stand_ins,
            rehearsed,
            owed,
            row: Vec::new(),
            scores: Vec::new(),
        }
    }

    pub fn grow(&mut self, classes: usize) {
        self.presence.grow(classes);
        (self.age, self.fresh, self.behind) = (0, 0, 0.0);
    }

    pub fn rests(&self, class: usize) -> bool {
        self.presence.standing(class).rests()
    }

    /// Whether what the layers learned now would be of some classes only.
    pub fn holds_layers(&self) -> bool {
        let mut standings = self.presence.standings();
        self.was_trained
            && (self.presence.is_alone() || standings.any(|it| it.1 == Standing::Absent))
    }

    /// Learns the frame that `rehearsal` was given last, which the weights gave these `answers`.
    /// Unless `is_wanted`, its lead is enough.
    pub fn learn(
        &mut self,
        classifier: &mut Classifier,
        rehearsal: &mut Rehearsal,
        (label, answers): (usize, &[f32]),
        is_wanted: bool,
    ) {
        if self.presence.observe(label, (answers, SURE), |class| classifier.roll_back(class)) {
            rehearsal.means.loosen(label);
        }
        self.presence.compare(label, &rehearsal.means);
        if self.presence.repeats_itself() {
            return;
        }
        (self.age, self.fresh) = (self.age + 1, self.fresh + 1);
        let mut gained = 0.0;
        if is_wanted {
            let is_right = self.teach(classifier, rehearsal, label, answers);
            let was_right = best(answers, 0..answers.len()) == Some(label);
            gained = f32::from(is_right) - f32::from(was_right);
        }
        self.behind = (self.behind + gained - ALLOWANCE).max(0.0);
        self.rehearse(classifier, rehearsal);
    }

    /// Teaches the frame itself, and says whether the working values had it right.
    fn teach(
        &mut self,
        classifier: &mut Classifier,
        rehearsal: &Rehearsal,
        label: usize,
        answers: &[f32],
    ) -> bool {
        // A class that nothing can defend is left alone, unless it seems to be changing its name.
        let may_be_renamed = self.presence.is_new(label) && self.presence.lacks_few();
        let resting = self.presence.standings().filter(|&(class, standing)| match standing {
            Standing::Absent => rehearsal.remembers(class) || may_be_renamed,
            _ => false,
        });
        // Their working values are their weights, so the answers have ranked them already.
        let strongest = best(answers, resting.map(|it| it.0));
        // A contradicted class answers for its heir, so all others must beat it.
        let is_other = |standing: Standing| standing.heir().is_some_and(|heir| heir != label);
        let contradicted = self.presence.standings().filter(|it| is_other(it.1)).map(|it| it.0);
        let observes = !self.presence.standings().any(|it| it.1.rests());
        let rivals: Vec<_> = strongest.into_iter().chain(contradicted).collect();
        margin::read(classifier.isa, classifier.ports, &rehearsal.means.row, observes);
        self.contest(classifier, label, &rivals) > 0.0
    }

    /// Teaches stand-ins, as many for each absent class as the stream brings frames of each other.
    fn rehearse(&mut self, classifier: &mut Classifier, rehearsal: &mut Rehearsal) {
        let standings = self.presence.standings();
        let present = standings.clone().filter(|it| !it.1.rests()).count();
        let absent = standings.filter(|it| it.1 == Standing::Absent && rehearsal.remembers(it.0));
        let absent: Vec<usize> = absent.map(|it| it.0).collect();
        self.owed += (absent.len() as f32 / present as f32).min(MOST_STAND_INS);
        while self.owed >= 1.0 {
            let next = absent.partition_point(|&class| class as u64 <= self.rehearsed);
            let class = absent[next % absent.len()];
            rehearsal.stand_in(class, self.stand_ins, &mut self.row);
            margin::read(classifier.isa, classifier.ports, &self.row, false);
            self.contest(classifier, class, &[]);
            (self.stand_ins, self.rehearsed) = (self.stand_ins + 1, class as u64);
            self.owed -= 1.0;
        }
    }

    /// One step of the rule on what the ports have read, against the strongest of the classes that
    /// do not rest and of `rivals`. A resting class does not move. Gives the lead before the step.
    fn contest(&mut self, classifier: &mut Classifier, label: usize, rivals: &[usize]) -> f32 {
        let Classifier { isa, banks, ports } = classifier;
        let (standings, scores) = (self.presence.standings(), &mut self.scores);
        let moving = standings.clone().filter(|it| !it.1.rests()).map(|it| it.0);
        let mut others: Vec<_> =
            moving.filter(|&it| it != label).chain(rivals.iter().copied()).collect();
        let has_rival = !others.is_empty();
        if !has_rival {
            let all = standings.map(|it| it.0).filter(|&class| class != label);
            others.extend(all.take(CLASSES_AT_A_TIME));
        }
        scores.resize(banks[0].neurons(), 0.0);
        margin::score(*isa, ports, banks, others.iter().copied().chain([label]), scores);
        let Some(rival) = best(scores, others.iter().copied()) else { return SURE };
        // With nobody to learn against, the mean of the others stands in.
        let mean = || others.iter().map(|&class| scores[class]).sum::<f32>() / others.len() as f32;
        let lead = scores[label] - if has_rival { scores[rival] } else { mean() };
        let movers = [label, rival].map(|class| Some(class).filter(|&class| !self.rests(class)));
        margin::step(*isa, ports, banks, movers, lead);
        lead
    }

    /// Starts to count anew whether the average is too slow.
    pub fn caught_up(&mut self) {
        self.behind = 0.0;
    }

    /// How the average moves now, unless no frame was learned since it last did.
    pub fn averaging(&mut self, classes: usize) -> Option<Averaging> {
        let fresh = Some(std::mem::take(&mut self.fresh)).filter(|&fresh| fresh > 0)?;
        if self.behind > MOST_BEHIND {
            (self.age, self.behind) = ((self.age / 2).clamp(fresh, YOUNG), 0.0);
        }
        let is_partial = self.partial_updates < (classes / CLASSES_AT_A_TIME) as u64
            && (0..classes).any(|class| self.rests(class));
        self.partial_updates = if is_partial { self.partial_updates + 1 } else { 0 };
        Some(Averaging { rate: margin::rate(fresh, self.age), is_partial })
    }

    pub fn save(&self, owner: &str, arrays: &mut Arrays) {
        let Self { age, fresh, partial_updates, stand_ins, rehearsed, .. } = *self;
        let counts = [self.was_trained.into(), age, fresh, partial_updates, stand_ins, rehearsed];
        arrays.put(owner, "counts", counts.to_vec());
        arrays.put(owner, "levels", vec![self.behind, self.owed, self.harm.0]);
        self.presence.save(&format!("{owner}.presence"), arrays);
    }

    pub fn load(classes: usize, owner: &str, arrays: &mut Arrays) -> Result<Self> {
        let counts = arrays.take(owner, "counts", 6, is_count)?;
        let levels = arrays.take(owner, "levels", 3, |it| (0.0..1e6).contains(&it))?;
        Ok(Self {
            presence: Presence::load(classes, &format!("{owner}.presence"), arrays)?,
            fresh: counts[2].min(LONGEST_INTERVAL),
            partial_updates: counts[3],
            stand_ins: counts[4],
            rehearsed: counts[5],
            behind: levels[0],
            harm: Harm(levels[2]),
            owed: f32::fract(levels[1]),
            ..Self::new(classes, counts[1], counts[0] > 0)
        })
    }
}
