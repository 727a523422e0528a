//! Accuracy, surprise and connections: over a training, and over the latest frames since.

use std::collections::VecDeque;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::scene::rounded;

/// Past so many points, neighbours merge.
const MOST_POINTS: usize = 160;
const LATEST_POINTS: usize = 60;

#[derive(Clone, Copy, Default)]
pub struct Mean {
    pub sum: f32,
    pub count: usize,
}

impl Mean {
    pub fn of(value: Option<f32>) -> Self {
        value.map_or_else(Self::default, |sum| Self { sum, count: 1 })
    }

    pub fn join(self, other: Self) -> Self {
        Self { sum: self.sum + other.sum, count: self.count + other.count }
    }

    pub fn value(self) -> Option<f64> {
        (self.count > 0).then(|| rounded(self.sum / self.count as f32))
    }
}

/// A stretch of frames.
#[derive(Clone, Copy, Default)]
pub struct Point {
    pub frames: usize,
    pub accuracy: Mean,
    pub surprise: Mean,
    /// At its end.
    pub connections: u64,
}

impl Point {
    fn join(self, later: Self) -> Self {
        Self {
            frames: self.frames + later.frames,
            accuracy: self.accuracy.join(later.accuracy),
            surprise: self.surprise.join(later.surprise),
            connections: later.connections,
        }
    }

    fn row(&self) -> Value {
        json!([self.frames, self.accuracy.value(), self.surprise.value(), self.connections])
    }
}

#[derive(Default)]
pub struct Curves {
    learning: Vec<Point>,
    /// The frames that make a point of that.
    pub stretch: usize,
    latest: VecDeque<Point>,
}

impl Curves {
    /// The learning in a run's `metrics.csv`, as far as that can be read.
    pub fn read(&mut self, metrics: &Path) {
        #[derive(Deserialize)]
        struct Row {
            frame: usize,
            accuracy: Option<f32>,
            live_connections: u64,
        }
        self.learning.clear();
        let rows = csv::Reader::from_path(metrics).into_iter().flat_map(|it| it.into_deserialize());
        for Row { frame, accuracy, live_connections: connections } in rows.flatten() {
            let (frames, accuracy) = (frame.saturating_sub(self.frames()), Mean::of(accuracy));
            self.learn(Point { frames, accuracy, connections, ..Point::default() });
        }
    }

    /// How many frames the learning covers.
    pub fn frames(&self) -> usize {
        self.learning.iter().map(|point| point.frames).sum()
    }

    pub fn learn(&mut self, point: Point) {
        match self.learning.last_mut().filter(|last| last.frames < self.stretch) {
            Some(last) => *last = last.join(point),
            None => self.learning.push(point),
        }
        if self.learning.len() >= MOST_POINTS {
            let pairs = self.learning.as_chunks().0.iter();
            self.learning = pairs.map(|&[one, next]| one.join(next)).collect();
            self.stretch = self.learning[0].frames;
        }
    }

    pub fn show(&mut self, point: Point) {
        self.latest.drain(..self.latest.len().saturating_sub(LATEST_POINTS - 1));
        self.latest.push_back(point);
    }

    pub fn clear_latest(&mut self) {
        self.latest.clear();
    }

    pub fn view(&self) -> Value {
        let learning: Vec<_> = self.learning.iter().map(Point::row).collect();
        let latest: Vec<_> = self.latest.iter().map(Point::row).collect();
        json!({"learning": learning, "latest": latest, "room": LATEST_POINTS})
    }
}
