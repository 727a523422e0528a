//! The course of a stream's series and of its surprise, in bounded memory.

use std::collections::VecDeque;

use crate::Estimate;

/// A full course joins its stretches in pairs.
const MOST_STRETCHES: usize = 200;
const LATEST_FRAMES: usize = 150;
const MOST_ALARMS: usize = 1000;

/// One frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Moment {
    /// Its index in the stream.
    pub index: u64,
    /// Its value, or else its first measurement.
    pub value: Option<f64>,
    /// The answer that was given for it.
    pub forecast: Option<Estimate>,
    /// From 0 to 1.
    pub surprise: f32,
}

/// A frame that raised an alarm.
#[derive(Clone, Debug, PartialEq)]
pub struct Alarm {
    /// The frame.
    pub moment: Moment,
    /// The columns or areas that were surprised.
    pub sources: Vec<String>,
}

/// The frames of a stretch that stand for it in a chart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stretch {
    /// Those with the least and the greatest value, and with the greatest surprise.
    pub peaks: [Moment; 3],
    frames: u64,
}

impl Stretch {
    fn add(&mut self, later: Self) {
        let ([low, high, surprising], [lower, higher, other]) = (&mut self.peaks, later.peaks);
        let passes = |new: Option<f64>, old: Option<f64>, sign: f64| {
            new.is_some_and(|new| old.is_none_or(|old| sign * new > sign * old))
        };
        for (is_better, known, new) in [
            (passes(lower.value, low.value, -1.0), low, lower),
            (passes(higher.value, high.value, 1.0), high, higher),
            (other.surprise > surprising.surprise, surprising, other),
        ] {
            if is_better {
                *known = new;
            }
        }
        self.frames += later.frames;
    }
}

/// What a report draws of a stream's series, surprise and alarms.
#[derive(Clone, Debug, Default)]
pub struct Course {
    /// All frames, in stretches of one length; the last may be shorter.
    pub stretches: Vec<Stretch>,
    /// The latest frames.
    pub latest: VecDeque<Moment>,
    /// How many alarms there were.
    pub alarm_count: u64,
    /// The latest of them.
    pub alarms: VecDeque<Alarm>,
    halvings: u32,
}

impl Course {
    pub(super) fn add(&mut self, moment: Moment, alarm: Option<&[String]>) {
        if self.latest.len() == LATEST_FRAMES {
            self.latest.pop_front();
        }
        self.latest.push_back(moment);
        if let Some(sources) = alarm {
            self.alarm_count += 1;
            self.alarms.drain(..self.alarms.len().saturating_sub(MOST_ALARMS - 1));
            self.alarms.push_back(Alarm { moment, sources: sources.to_vec() });
        }
        let one = Stretch { peaks: [moment; 3], frames: 1 };
        match self.stretches.last_mut() {
            Some(last) if last.frames < 1 << self.halvings => return last.add(one),
            _ => {}
        }
        if self.stretches.len() == MOST_STRETCHES {
            let joined = |&[mut both, later]: &[Stretch; 2]| {
                both.add(later);
                both
            };
            self.stretches = self.stretches.as_chunks().0.iter().map(joined).collect();
            self.halvings += 1;
        }
        self.stretches.push(one);
    }
}
