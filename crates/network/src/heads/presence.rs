//! Which classes a stream still shows, which are merely absent, and which it has contradicted.

use super::class_means::ClassMeans;
use crate::arrays::{Arrays, Store, any};
use crate::error::{Error, Result};

/// A class is absent after this many of its usual gaps.
const GAPS: f32 = 12.0;
/// A run of one label is no accident once its chance is below this.
const ACCIDENT: f32 = 1e-4;
/// A class is new for this many frames.
const NEW_FRAMES: u32 = 256;
/// A class that is missed this often in a row has changed.
const MISSES: u32 = 16;
/// The frames that a class must have had before its answers say anything about its label.
const SETTLED_FRAMES: u32 = 32;
/// The sure answers of an absent class, under one other label, that give it to that label.
const CLAIMS: f32 = 8.0;
/// Past this many classes, each has too few frames for a permutation to be undone soon.
const MANY_CLASSES: usize = 24;
/// So many clear misses, beyond three for each other frame, are an upheaval. It lasts until each
/// class has had about `UPHEAVAL_FRAMES` more.
const UPHEAVAL: u32 = 24;
const UPHEAVAL_FRAMES: u32 = 8;
/// A new class is compared with the absent ones each time that it has had this many more frames.
const COMPARED_EVERY: u32 = 8;
/// Two means are one within this many times the distance that chance gives, and two again beyond that.
const SAME: f32 = 1.5;
const DIFFERENT: f32 = 2.5;
/// They are one only if any other class is this many times that distance away.
const APART: f32 = 6.0;
/// Where the other classes go on, a mean is trusted as if it were of this many frames.
const TRUSTED_FRAMES: u32 = 32;

/// Where a class stands in the stream.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Standing {
    Unseen,
    Present,
    Absent,
    /// Absent, and this new class has the same mean.
    Renamed(u32),
    /// Absent, and its frames now come under this known label.
    Merged(u32),
}

#[derive(Clone, Copy)]
struct Record {
    standing: Standing,
    /// Its frames, counted to one past [`NEW_FRAMES`].
    frames: u32,
    /// The frames since its last, and the running mean of those between two.
    idle: u32,
    gap: f32,
    /// Its misses in a row, the commonest answer among them, and that answer's lead in half votes.
    misses: u32,
    taken_for: u32,
    votes: u32,
    /// The class that its frames are surely answered as, and the evidence for that.
    claimed: u32,
    claims: f32,
}

/// The latest frames that had one label.
#[derive(Clone, Copy)]
struct Run {
    label: u32,
    /// Its class's gap when it began, and the chance of so long a run.
    gap: f32,
    chance: f32,
    /// Whether its class was new when it began, or has changed since.
    has_news: bool,
}

/// A time in which nearly all known classes are missed, as after a permutation.
#[derive(Default)]
struct Upheaval {
    evidence: u32,
    frames_left: u32,
}

pub(super) struct Presence {
    records: Vec<Record>,
    run: Run,
    upheaval: Upheaval,
}

impl Standing {
    /// Whether the class was seen once, and no longer is.
    pub fn rests(self) -> bool {
        !matches!(self, Self::Unseen | Self::Present)
    }

    /// The class that its answers now go to.
    pub fn heir(self) -> Option<usize> {
        match self {
            Self::Renamed(heir) | Self::Merged(heir) => Some(heir as usize),
            _ => None,
        }
    }
}

impl Record {
    fn new(classes: usize, is_known: bool) -> Self {
        let (standing, frames) =
            if is_known { (Standing::Absent, NEW_FRAMES + 1) } else { (Standing::Unseen, 0) };
        let ([idle, misses, taken_for, votes, claimed], gap) = ([0; 5], classes as f32);
        Self { standing, frames, idle, gap, misses, taken_for, votes, claimed, claims: 0.0 }
    }

    /// A majority vote over its misses in a row, in which a different answer counts half.
    fn vote(&mut self, miss: Option<u32>) {
        self.misses = miss.map_or(0, |_| self.misses.saturating_add(1));
        match miss {
            None => self.votes = 0,
            Some(answer) if answer == self.taken_for => self.votes = (self.votes + 2).min(32),
            Some(_) if self.votes > 1 => self.votes -= 1,
            Some(answer) => (self.taken_for, self.votes) = (answer, 2),
        }
    }

    /// Evidence grows where more than a fifth of its frames are surely answered as one other class.
    fn claim(&mut self, sure_miss: Option<u32>) {
        match sure_miss {
            Some(answer) if answer == self.claimed => self.claims = (self.claims + 1.0).min(CLAIMS),
            Some(answer) if self.claims < 1.0 => (self.claimed, self.claims) = (answer, 1.0),
            _ => self.claims = (self.claims - 0.25).max(0.0),
        }
    }
}

impl Upheaval {
    fn observe(&mut self, is_clear_miss: bool, classes: usize) {
        self.evidence = match is_clear_miss {
            true => (self.evidence + 1).min(UPHEAVAL),
            false => self.evidence.saturating_sub(3),
        };
        self.frames_left = match self.evidence {
            UPHEAVAL => UPHEAVAL_FRAMES * classes as u32,
            _ => self.frames_left.saturating_sub(1),
        };
    }
}

impl Presence {
    /// Classes that `are_known` start as absent, and others as unseen.
    pub fn new(classes: usize, are_known: bool) -> Self {
        let run = Run { label: u32::MAX, gap: 1.0, chance: 1.0, has_news: false };
        let records = vec![Record::new(classes, are_known); classes];
        Self { records, run, upheaval: Upheaval::default() }
    }

    /// Adds unseen classes. The others are absent until their next frame.
    pub fn grow(&mut self, classes: usize) {
        for record in self.records.iter_mut().filter(|it| it.standing == Standing::Present) {
            record.standing = Standing::Absent;
        }
        self.records.resize(classes, Record::new(classes, false));
    }

    pub fn standing(&self, class: usize) -> Standing {
        self.records[class].standing
    }

    pub fn standings(&self) -> impl Iterator<Item = (usize, Standing)> + Clone {
        self.records.iter().map(|record| record.standing).enumerate()
    }

    pub fn is_new(&self, class: usize) -> bool {
        self.records[class].frames <= NEW_FRAMES
    }

    fn count(&self, counts: impl Fn(Standing) -> bool) -> usize {
        self.records.iter().filter(|record| counts(record.standing)).count()
    }

    /// Whether the stream now shows only the latest frame's class.
    pub fn is_alone(&self) -> bool {
        self.run.chance < ACCIDENT || self.count(|it| it == Standing::Present) < 2
    }

    /// Whether it shows only that class, which is known and is answered as well as ever.
    pub fn repeats_itself(&self) -> bool {
        !self.run.has_news && self.is_alone()
    }

    /// Whether the stream goes on with nearly all its classes.
    pub fn lacks_few(&self) -> bool {
        let (resting, present) =
            (self.count(Standing::rests), self.count(|it| it == Standing::Present));
        !self.is_alone() && (resting == 1 || 3 * resting <= present)
    }

    /// Takes note of a frame and the `scores` that it was given, in which a lead of `sure` over the
    /// label is a sure miss. `leaves` is told of each class that is absent from now on. Says whether
    /// the frame's class has changed: whether it is missed time after time.
    pub fn observe(
        &mut self,
        label: usize,
        (scores, sure): (&[f32], f32),
        mut leaves: impl FnMut(usize),
    ) -> bool {
        for (class, record) in self.records.iter_mut().enumerate() {
            record.idle = record.idle.saturating_add(1);
            let is_overdue = record.idle as f32 > GAPS * record.gap && class != label;
            if is_overdue && record.standing == Standing::Present {
                record.standing = Standing::Absent;
                leaves(class);
            }
        }
        let own = &mut self.records[label];
        if own.standing != Standing::Unseen {
            own.gap += ((own.idle as f32).min(GAPS * own.gap) - own.gap) / 8.0;
        }
        (own.standing, own.idle) = (Standing::Present, 0);
        own.frames = (own.frames + 1).min(NEW_FRAMES + 1);
        let begins_run = self.run.label != label as u32;
        if begins_run {
            let has_news = own.frames <= NEW_FRAMES;
            self.run = Run { label: label as u32, gap: own.gap, chance: 1.0, has_news };
        } else if self.run.chance >= ACCIDENT {
            self.run.chance /= self.run.gap;
        }

        let answer = best(scores, 0..scores.len()).unwrap_or(label);
        let miss = (answer != label).then_some(answer as u32);
        own.vote(miss);
        let deficit = scores[answer] - scores[label];
        own.claim(miss.filter(|_| deficit >= sure));
        let Record { frames, misses, claims, claimed, .. } = *own;
        if begins_run && frames >= SETTLED_FRAMES && self.records.len() > MANY_CLASSES {
            self.upheaval.observe(deficit >= sure / 2.0, self.records.len());
        }
        self.run.has_news |= misses >= MISSES;
        let is_claimed = claims >= CLAIMS && self.standing(claimed as usize) == Standing::Absent;
        if is_claimed && !self.is_new(label) && !self.is_alone() {
            self.records[claimed as usize].standing = Standing::Merged(label as u32);
        }
        misses == MISSES
    }

    /// Decides whether the new class `label` is an absent one under another name, by their means.
    /// It is decided again as more frames come, so the absent class must be kept as it is.
    pub fn compare(&mut self, label: usize, means: &ClassMeans) {
        if !self.is_new(label) || !self.records[label].frames.is_multiple_of(COMPARED_EVERY) {
            return;
        }
        let (renamed, lacks_few) = (Standing::Renamed(label as u32), self.lacks_few());
        let most = if lacks_few { TRUSTED_FRAMES } else { u32::MAX };
        let chance = |class| means.chance_distance(class, label, most);
        let others = || {
            let has_mean = |&class: &usize| means.classes[class].count >= COMPARED_EVERY;
            (0..self.records.len()).filter(|&class| class != label).filter(has_mean)
        };
        if let Some(class) = others().find(|&class| self.standing(class) == renamed) {
            if means.distance(class, label) > DIFFERENT * chance(class) {
                self.records[class].standing = Standing::Absent;
            }
            return;
        }
        if self.is_alone() {
            return;
        }
        let nearest = (others().filter(|&class| self.standing(class) == Standing::Absent))
            .map(|class| (class, means.distance(class, label)))
            .min_by(|one, other| one.1.total_cmp(&other.1));
        let Some((class, distance)) = nearest else { return };
        let is_apart = |it| it == class || means.distance(class, it) >= APART * chance(class);
        if distance <= SAME * chance(class) && (lacks_few || others().all(is_apart)) {
            self.records[class].standing = renamed;
        }
    }

    /// Two classes that must exchange all that was learned of them: the first is always answered
    /// as the second, which is itself always answered as some other. A few undo any permutation.
    pub fn next_swap(&mut self) -> Option<[usize; 2]> {
        // Among few classes, misses agree by chance more often.
        let usual = (MANY_CLASSES / self.records.len()).clamp(4, 8) as u32;
        let [own, others] = if self.upheaval.frames_left > 0 { [2, 1] } else { [usual; 2] };
        let is_displaced = |it: &Record, misses: u32| {
            it.votes >= 2 * misses
                && it.standing == Standing::Present
                && it.frames >= SETTLED_FRAMES
        };
        let both = |it: &Record| {
            is_displaced(it, own) && is_displaced(&self.records[it.taken_for as usize], others)
        };
        let one = self.records.iter().position(both)? as u32;
        let other = self.records[one as usize].taken_for;
        for (class, record) in (0..).zip(&mut self.records) {
            if record.taken_for == one || record.taken_for == other {
                record.taken_for ^= one ^ other;
            }
            if record.taken_for == class || class == one {
                record.vote(None);
            }
            record.claims = 0.0;
        }
        Some([one as usize, other as usize])
    }

    pub fn heirs(&self) -> Heirs {
        Heirs(self.standings().map(|(class, it)| it.heir().unwrap_or(class) as u32).collect())
    }

    pub fn save(&self, owner: &str, arrays: &mut Arrays) {
        let (Run { label, gap, chance, has_news }, records) = (self.run, || self.records.iter());
        let classes = records()
            .flat_map(|it| [it.standing.heir().unwrap_or(0) as u32, it.taken_for, it.claimed]);
        let counts = records().flat_map(|it| {
            let standing = match it.standing {
                Standing::Unseen => 0,
                Standing::Present => 1,
                Standing::Absent => 2,
                Standing::Renamed(_) => 3,
                Standing::Merged(_) => 4,
            };
            [standing, it.frames, it.idle, it.misses, it.votes]
        });
        let levels = records().flat_map(|it| [it.gap, it.claims]);
        arrays.put(owner, "upheaval", vec![self.upheaval.evidence, self.upheaval.frames_left]);
        arrays.put(owner, "classes", classes.collect());
        arrays.put(owner, "counts", counts.chain([label, has_news.into()]).collect());
        arrays.put(owner, "levels", levels.chain([gap, chance]).collect());
    }

    pub fn load(classes: usize, owner: &str, arrays: &mut Arrays) -> Result<Self> {
        let named = arrays.take(owner, "classes", 3 * classes, |it: u32| it < classes as u32)?;
        let counts: Vec<u32> = arrays.take(owner, "counts", 5 * classes + 2, any)?;
        let levels =
            arrays.take(owner, "levels", 2 * classes + 2, |it| (0.0..1e10).contains(&it))?;
        let rows = named.as_chunks().0.iter().zip(counts.as_chunks().0).zip(levels.as_chunks().0);
        let records = rows.map(|((&[heir, taken_for, claimed], counts), &[gap, claims])| {
            let &[standing, frames, idle, misses, votes] = counts;
            use Standing::*;
            let all = [Unseen, Present, Absent, Renamed(heir), Merged(heir)];
            let standing = *all.get(standing as usize)?;
            (gap >= 1.0 && frames <= NEW_FRAMES + 1 && votes <= 32).then_some(Record {
                standing,
                frames,
                idle,
                gap,
                misses,
                taken_for,
                votes,
                claimed,
                claims,
            })
        });
        let (counts, levels) = (&counts[5 * classes..], &levels[2 * classes..]);
        let run =
            Run { label: counts[0], has_news: counts[1] > 0, gap: levels[0], chance: levels[1] };
        let records = records.collect::<Option<_>>().filter(|_| run.gap >= 1.0);
        let damaged = || Error::damaged(format!("{owner}.counts"), "has a value out of range");
        let upheaval = arrays.take(owner, "upheaval", 2, |it: u32| it < 1 << 30)?;
        let upheaval = Upheaval { evidence: upheaval[0], frames_left: upheaval[1] };
        Ok(Self { records: records.ok_or_else(damaged)?, run, upheaval })
    }
}

/// By class, the class that its answers go to, which is itself unless it is contradicted. It lags
/// behind [`Presence`], because answers change only when a head is due.
pub(super) struct Heirs(Vec<u32>);

impl Heirs {
    /// Gives each heir the better of the two scores, and each contradicted class none.
    pub fn apply(&self, scores: &mut [f32]) {
        for (class, heir) in self.0.iter().map(|&heir| heir as usize).enumerate() {
            if heir != class {
                scores[heir] = scores[heir].max(std::mem::take(&mut scores[class]));
            }
        }
    }

    pub fn save(&self, owner: &str, arrays: &mut Arrays) {
        arrays.put(owner, "heirs", self.0.clone());
    }

    pub fn load(classes: usize, owner: &str, arrays: &mut Arrays) -> Result<Self> {
        arrays.take(owner, "heirs", classes, |it: u32| it < classes as u32).map(Self)
    }
}

/// The one of `classes` with the highest score. Ties go to the first.
pub(crate) fn best(scores: &[f32], classes: impl Iterator<Item = usize>) -> Option<usize> {
    classes.reduce(|best, class| if scores[class] > scores[best] { class } else { best })
}
