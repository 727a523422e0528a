//! Whether sharing a frame between threads pays, which only a clock can tell.
//!
//! It depends on how far apart the cores are and on what else they run, and both change. No result
//! depends on the choice.

use std::time::Duration;

/// A turn lasts at least so long, which evens out the frames and the cost of moving between caches.
const TURN: Duration = Duration::from_millis(2);
const FEWEST_FRAMES: u32 = 4;
/// The most turns that the quicker way gets before the other has one again.
const LONGEST_RUN: u32 = 64;

/// Times both ways in turns, and gives most turns to the quicker.
#[derive(Clone, Debug, Default)]
pub struct Trial {
    /// Whether the quicker way so far is one thread alone, and its time for a frame.
    prefers_alone: bool,
    best: Duration,
    /// Its turns between two of the other's, and how many of them it has had.
    run: u32,
    turns: u32,
    /// The turn in hand.
    spent: Duration,
    frames: u32,
}

impl Trial {
    /// Whether the next frame is shared.
    pub fn shares(&self) -> bool {
        self.prefers_alone == (self.turns > self.run)
    }

    /// Counts that frame.
    pub fn add(&mut self, time: Duration) {
        (self.spent, self.frames) = (self.spent + time, self.frames + 1);
        if self.spent < TURN || self.frames < FEWEST_FRAMES {
            return;
        }
        let time = std::mem::take(&mut self.spent) / std::mem::take(&mut self.frames);
        if self.turns <= self.run {
            // A mean of the latest turns, so that one interruption decides nothing.
            self.best = if self.turns == 0 { time } else { (3 * self.best + time) / 4 };
            self.turns += 1;
        } else if time < self.best {
            *self = Self { prefers_alone: !self.prefers_alone, ..Self::default() };
        } else {
            (self.run, self.turns) = ((4 * self.run + 4).min(LONGEST_RUN), 0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The time that frames take over that of the quicker way, given the microseconds of each.
    fn waste(trial: &mut Trial, shared: u64, alone: u64) -> f64 {
        let mut total = 0;
        for _ in 0..50_000 {
            let time = if trial.shares() { shared } else { alone };
            trial.add(Duration::from_micros(time));
            total += time;
        }
        total as f64 / (50_000 * shared.min(alone)) as f64
    }

    #[test]
    fn the_quicker_way_gets_nearly_all_frames_even_after_a_change() {
        let mut trial = Trial::default();
        for (shared, alone) in [(30, 50), (200, 50), (30, 50), (51, 50), (900, 50)] {
            assert!(waste(&mut trial, shared, alone) < 1.1, "{shared} against {alone}");
        }
    }
}
