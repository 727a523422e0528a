//! What the `trust` head knows of how its classes come and go.

use crate::arrays::{Arrays, Store, any};
use crate::error::Result;

/// A class is known once it has taught so many frames.
const KNOWN: u32 = 32;
/// No run counts as longer than this towards the usual one.
const LONGEST_USUAL: f32 = 32.0;
/// Nor does one count at all that is this many times as long as its limit.
const FAR_LONGER: u32 = 4;
/// So many mistakes more than usual end a habituation.
const ALARM: f32 = 8.0;
/// A resting class is contradicted once it has won so many more of another's frames than a
/// different class would. The same class under a new name wins them all, as far as its share of the
/// two classes' neurons goes, and a different one is taken to win at most `OVERLAP` of that.
const CONTRADICTION: f32 = 8.0;
const OVERLAP: f32 = 0.75;
/// A flood goes on while its class has more than so many frames for each of another. Ten of those
/// in quick succession end the deepest.
const FRAMES_A_STRAY: u32 = 24;
const DEEPEST: u32 = 10 * FRAMES_A_STRAY;
/// A class that stays for more frames than this is no stray.
const LONGEST_STRAY: u32 = 2;
/// After so many strays it is no flood, but what the stream has become.
const MOST_STRAYS: u32 = 256;

#[derive(Clone, Default)]
struct Class {
    /// The frames that it has taught, and those that others have taught since.
    frames: u32,
    gap: u32,
    longest_gap: u32,
    /// The running share of its frames that were missed.
    error: f32,
    /// How long its runs usually are.
    usual_run: f32,
    is_contradicted: bool,
    /// The resting class that its frames may belong to, and the evidence for that.
    suspect: u32,
    evidence: f32,
}

/// The latest frames that all had one label.
#[derive(Default)]
struct Run {
    label: u32,
    length: u32,
    /// It grows where classes take turns at very long runs, as such a stream must be learned from
    /// those. This is the class that had the latest.
    grace: f32,
    last_long: u32,
    /// Whether its class was known when it began, and has fared as usual since.
    is_familiar: bool,
    surprise: f32,
}

/// The latest frames that nearly all had one label. The others among them are strays.
struct Flood {
    label: u32,
    /// Its class's frames, less [`FRAMES_A_STRAY`] for each stray.
    depth: u32,
    /// The depth at which it begins, which is zero from then on.
    start: u32,
    strays: u32,
    /// How many more of them were missed than is usual.
    surprise: f32,
}

pub(super) struct Recency {
    classes: Vec<Class>,
    run: Run,
    flood: Flood,
    /// By class, whether it has been absent far longer than usual, and is not contradicted.
    pub resting: Vec<bool>,
}

impl Recency {
    pub fn new(classes: usize) -> Self {
        let run = Run { last_long: u32::MAX, ..Run::default() };
        let (flood, resting) = (Flood::new(u32::MAX, 1), vec![false; classes]);
        Self { classes: vec![Class::default(); classes], run, flood, resting }
    }

    pub fn grow(&mut self, classes: usize) {
        self.classes.resize(classes, Class::default());
        self.resting.resize(classes, false);
    }

    /// Whether a frame of this class shows which voter to trust. None can know a new class, and
    /// late in a long run the most biased one would look best.
    pub fn is_fair_test(&self, class: usize) -> bool {
        self.classes[class].frames > 0
            && self.run.length as f32 <= self.classes[class].usual_run.max(1.0) + 2.0
    }

    /// Whether a known class has been alone, or nearly so, for far longer than usual. Its frames
    /// then say nothing about its borders, and would only teach that the others are gone. Strays
    /// would teach the same of that class.
    pub fn is_habituated(&self) -> bool {
        let Flood { label, strays, .. } = self.flood;
        // The first strays may be the start of another class's turn.
        let is_flooded = self.flood.is_on() && (self.run.label == label || strays > LONGEST_STRAY);
        self.run.is_familiar && (self.run.length > self.limit() || is_flooded)
    }

    /// The frames so far of the latest run.
    pub fn run_length(&self) -> u32 {
        self.run.length
    }

    /// How long the latest run may be before it is habituated to.
    pub fn limit(&self) -> u32 {
        let usual = self.classes[self.run.label as usize].usual_run.max(1.0);
        (usual * usual + 1.0 + self.run.grace) as u32
    }

    fn end_run(&mut self) {
        let (limit, run) = (self.limit() as f32, &mut self.run);
        let (class, length) = (&mut self.classes[run.label as usize], run.length as f32);
        let is_usual = length <= FAR_LONGER as f32 * limit && !self.flood.is_on();
        if class.frames <= KNOWN + run.length.min(KNOWN) || is_usual {
            // The frames so far over the usual run are about the runs so far.
            let runs = (class.frames as f32 / class.usual_run.max(length)).clamp(1.0, 16.0);
            let length = length.min(if run.is_familiar { limit } else { LONGEST_USUAL });
            class.usual_run += (length.min(LONGEST_USUAL) - class.usual_run) / runs;
        } else if length > FAR_LONGER as f32 * limit
            && std::mem::replace(&mut run.last_long, run.label) != run.label
        {
            run.grace = (2.0 * run.grace + 1.0).min(256.0);
        }
    }

    /// Counts a labelled frame into its run.
    pub fn attend(&mut self, label: u32, was_right: bool) {
        if label != self.run.label && self.run.length > 0 {
            self.end_run();
        }
        let (run, missed) = (&mut self.run, f32::from(!was_right));
        let class = &self.classes[label as usize];
        if label != run.label {
            let is_familiar = class.frames >= KNOWN;
            *run = Run { label, is_familiar, length: 0, surprise: 0.0, ..*run };
        }
        run.length = run.length.saturating_add(1);
        let surprised = |it: f32| (it + missed - class.error - 0.25).clamp(0.0, 2.0 * ALARM);
        run.surprise = surprised(run.surprise);
        run.is_familiar &= run.surprise < ALARM;

        let (limit, flood) = (self.limit(), &mut self.flood);
        let is_stray = flood.depth > FRAMES_A_STRAY && self.run.length <= LONGEST_STRAY;
        if label != flood.label && !is_stray {
            *flood = Flood::new(label, FAR_LONGER * limit);
        }
        if label == flood.label {
            flood.depth = (flood.depth + 1).min(DEEPEST);
            if self.run.is_familiar && flood.depth > flood.start {
                flood.start = 0;
            }
        } else {
            (flood.depth, flood.surprise) =
                (flood.depth - FRAMES_A_STRAY, surprised(flood.surprise));
            flood.strays = (flood.strays + 1).min(MOST_STRAYS);
        }
    }

    /// Counts a frame that is learned.
    pub fn count(&mut self, label: usize, was_right: bool) {
        let (allowance, own) = (self.allowance(), &mut self.classes[label]);
        // One long absence must not make the next seem usual.
        let gap = if own.frames > 0 { own.gap.min(own.patience(allowance)) } else { 0 };
        (own.longest_gap, own.gap, own.is_contradicted) = (own.longest_gap.max(gap), 0, false);
        own.frames = own.frames.saturating_add(1);
        own.error += (f32::from(!was_right) - own.error) / own.frames.min(64) as f32;
        own.error = own.error.max(1e-6);
        self.classes.iter_mut().for_each(|class| class.gap = class.gap.saturating_add(1));
        self.refresh();
    }

    /// Weighs whether `label` is a new name for a resting class, given the class of the neuron
    /// that won its frame, and how many neurons each class has.
    pub fn weigh(&mut self, label: usize, winner: usize, neurons: &[u32]) {
        let own = &mut self.classes[label];
        if own.evidence == 0.0 && self.resting[winner] {
            own.suspect = winner as u32;
        }
        let suspect = own.suspect as usize;
        if !self.resting[suspect] || suspect == label {
            own.evidence = 0.0;
        } else if winner == suspect || winner == label {
            let share = neurons[suspect] as f32 / (neurons[suspect] + neurons[label]) as f32;
            own.evidence = (own.evidence + f32::from(winner == suspect) - OVERLAP * share).max(0.0);
            self.classes[suspect].is_contradicted = self.classes[label].evidence > CONTRADICTION;
        }
    }

    /// What every class may be absent for, beside its own longest gap: a frame for each class that
    /// has been seen, and the mean of their longest gaps.
    fn allowance(&self) -> u32 {
        let seen = self.classes.iter().filter(|class| class.frames > 0);
        let (count, gaps) =
            seen.fold((0, 0), |sums, it| (sums.0 + 1, sums.1 + u64::from(it.longest_gap)));
        (count + gaps / count.max(1)).min(1 << 30) as u32
    }

    fn refresh(&mut self) {
        let allowance = self.allowance();
        for (rests, class) in self.resting.iter_mut().zip(&self.classes) {
            *rests =
                class.frames > 0 && class.gap > class.patience(allowance) && !class.is_contradicted;
        }
    }

    pub fn save(&self, owner: &str, arrays: &mut Arrays) {
        let (run, classes) = (&self.run, self.classes.iter().zip(&self.resting));
        let counts = classes.flat_map(|(it, &rests)| {
            [it.frames, it.gap, it.longest_gap, it.is_contradicted.into(), rests.into()]
        });
        let suspects = self.classes.iter().map(|it| it.suspect).chain([run.label]);
        let rates = self.classes.iter().flat_map(|it| [it.error, it.evidence, it.usual_run]);
        arrays.put(
            owner,
            "counts",
            counts.chain([run.length, run.is_familiar.into(), run.last_long]).collect(),
        );
        let Flood { label, depth, start, strays, surprise } = self.flood;
        arrays.put(owner, "flood", vec![label, depth, start, strays]);
        arrays.put(owner, "suspects", suspects.collect());
        arrays.put(owner, "rates", rates.chain([run.surprise, run.grace, surprise]).collect());
    }

    pub fn load(&mut self, owner: &str, arrays: &mut Arrays) -> Result<()> {
        let count = self.classes.len();
        let counts: Vec<u32> = arrays.take(owner, "counts", 5 * count + 3, any)?;
        let suspects =
            arrays.take(owner, "suspects", count + 1, |it: u32| (it as usize) < count)?;
        let rates = arrays.take(owner, "rates", 3 * count + 3, |it| (0.0..1e4).contains(&it))?;
        let flood: Vec<u32> = arrays.take(owner, "flood", 4, any)?;
        self.flood = Flood {
            label: flood[0],
            depth: flood[1].min(DEEPEST),
            start: flood[2],
            strays: flood[3].min(MOST_STRAYS),
            surprise: rates[3 * count + 2],
        };
        let (counts, run_counts) = counts.as_chunks();
        for (index, &[frames, gap, longest_gap, contradicted, rests]) in counts.iter().enumerate() {
            let (suspect, [error, evidence, usual_run]) =
                (suspects[index], rates.as_chunks().0[index]);
            let is_contradicted = contradicted > 0;
            self.classes[index] = Class {
                frames,
                gap,
                longest_gap,
                error,
                usual_run,
                is_contradicted,
                suspect,
                evidence,
            };
            self.resting[index] = rests > 0;
        }
        self.run = Run {
            label: suspects[count],
            length: run_counts[0],
            last_long: run_counts[2],
            is_familiar: run_counts[1] > 0,
            surprise: rates[3 * count],
            grace: rates[3 * count + 1],
        };
        Ok(())
    }
}

impl Flood {
    fn new(label: u32, start: u32) -> Self {
        Self { label, depth: 0, start, strays: 0, surprise: 0.0 }
    }

    fn is_on(&self) -> bool {
        self.start == 0 && self.strays < MOST_STRAYS && self.surprise < ALARM
    }
}

impl Class {
    /// How long it may be absent before it rests.
    fn patience(&self, allowance: u32) -> u32 {
        self.longest_gap.saturating_add(allowance + 8).saturating_mul(2)
    }
}
