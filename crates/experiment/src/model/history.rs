//! What training has measured so far, interval by interval.

use serde::{Deserialize, Serialize};

use crate::learner::Learner;
use crate::record::{KernelSheet, Profile};
use crate::table::{self, Figures};

/// A stretch of the training stream.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    /// Frames learned when it ended.
    pub frame: u64,
    /// Seconds of training when it ended.
    pub seconds: f64,
    /// The share of its labelled frames that were predicted right before they were learned.
    pub accuracy: Option<f64>,
    /// Connections when it ended.
    pub live_connections: u64,
    /// Bytes of the graph when it ended.
    pub graph_bytes: u64,
    /// Each layer and projection.
    pub profile: Profile,
}

/// Counts right answers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Hits {
    pub right: u64,
    pub all: u64,
}

impl Hits {
    pub fn add(&mut self, right: bool) {
        self.right += u64::from(right);
        self.all += 1;
    }

    pub fn accuracy(self) -> Option<f64> {
        (self.all > 0).then(|| self.right as f64 / self.all as f64)
    }
}

/// How far one training has come, and what it measured on the way.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct History {
    /// The frames of the stream that have been learned.
    pub frames: u64,
    /// The time that took, with preparation and calibration.
    pub seconds: f64,
    /// The intervals that have ended.
    pub intervals: Vec<Interval>,
    /// The accuracy on the share that `data.validation` held out, shown as its weights say.
    pub validation_accuracy: Option<f64>,
    /// Which layer's activity had vanished or concentrated at the end, and what to change.
    pub health_warning: Option<String>,
    pub(crate) open_interval: Hits,
    pub(crate) kernels_before_pruning: Vec<KernelSheet>,
}

impl History {
    pub(crate) fn close_interval(&mut self, learner: &mut dyn Learner, pruning: bool) {
        let size = learner.size();
        self.intervals.push(Interval {
            frame: self.frames,
            seconds: self.seconds,
            accuracy: std::mem::take(&mut self.open_interval).accuracy(),
            live_connections: size.live_connections,
            graph_bytes: size.graph_bytes,
            profile: learner.profile(),
        });
        if pruning && !self.has_cut() && size.live_connections >= size.initial_connections {
            self.kernels_before_pruning = learner.kernels();
        }
    }

    pub(crate) fn has_cut(&self) -> bool {
        let mut rows = self.intervals.iter().flat_map(|interval| &interval.profile.projections);
        rows.any(|projection| projection.cut > 0)
    }

    /// `metrics.csv`: a row for each interval.
    pub fn metrics_csv(&self) -> Vec<u8> {
        let mut before = (0, 0.0);
        let row = |interval: &Interval| {
            let mut row = table::figures(interval);
            row.shift_remove("profile");
            let (frame, seconds) =
                std::mem::replace(&mut before, (interval.frame, interval.seconds));
            let speed = (interval.frame - frame) as f64 / (interval.seconds - seconds);
            row.insert("frames_per_second".into(), speed.round().into());
            let Profile { projections, layers, heads } = &interval.profile;
            let projections = projections.iter().map(|part| (&part.name, table::figures(part)));
            let layers = layers.iter().map(|part| (&part.name, table::figures(part)));
            let heads = heads.iter().map(|part| (&part.name, table::figures(part)));
            for (name, figures) in projections.chain(layers).chain(heads) {
                let own =
                    figures.into_iter().filter(|(key, _)| key != "name" && key != "histogram");
                row.extend(own.map(|(key, figure)| (format!("{name}.{key}"), figure)));
            }
            row
        };
        let rows: Vec<Figures> = self.intervals.iter().map(row).collect();
        table::to_csv(&["frame", "seconds", "accuracy", "live_connections"], &rows)
    }

    /// `histograms.csv`: a row for each interval, projection and bin of weights.
    pub fn histograms_csv(&self) -> Vec<u8> {
        let mut csv = csv::Writer::from_writer(Vec::from("frame,projection,from,to,count\n"));
        for interval in &self.intervals {
            for projection in &interval.profile.projections {
                let edge = |bin: usize| bin as f64 / projection.histogram.len() as f64;
                for (bin, count) in projection.histogram.iter().enumerate() {
                    csv.serialize((
                        interval.frame,
                        &projection.name,
                        edge(bin),
                        edge(bin + 1),
                        count,
                    ))
                    .expect("memory takes any row");
                }
            }
        }
        csv.into_inner().expect("memory takes any row")
    }
}
