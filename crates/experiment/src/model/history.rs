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
    /// Its frames over the time spent on learning them, with no preparation and no validation.
    #[serde(default)]
    pub frames_per_second: Option<f64>,
    /// In a run with `data.validation`, at up to ten intervals: the accuracy on a sample of that share.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub validation_accuracy: Option<f64>,
    /// In a run without, the same of a twin: a model that learns three quarters of the data, when it
    /// has come as far in its own stream. There is one only where calibration needs it anyway.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub twin_accuracy: Option<f64>,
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
    /// The time spent on learning that interval's frames.
    #[serde(default)]
    pub(crate) open_seconds: f64,
    pub(crate) kernels_before_pruning: Vec<KernelSheet>,
}

impl History {
    pub(crate) fn close_interval(&mut self, learner: &mut dyn Learner, pruning: bool) {
        let size = learner.size();
        let frames = self.frames - self.intervals.last().map_or(0, |last| last.frame);
        let speed = frames as f64 / std::mem::take(&mut self.open_seconds);
        self.intervals.push(Interval {
            frame: self.frames,
            seconds: self.seconds,
            accuracy: std::mem::take(&mut self.open_interval).accuracy(),
            live_connections: size.live_connections,
            graph_bytes: size.graph_bytes,
            frames_per_second: speed.is_finite().then(|| speed.round()),
            validation_accuracy: None,
            twin_accuracy: None,
            profile: learner.profile(),
        });
        if pruning && !self.has_cut() && size.live_connections >= size.initial_connections {
            self.kernels_before_pruning = learner.kernels();
        }
    }

    /// Gives each point of a twin's validation curve to the interval that ends at the nearest share
    /// of the stream.
    pub(crate) fn take_curve_of(&mut self, twin: &Self) {
        let frames = self.frames as f64;
        for point in twin.intervals.iter().filter(|it| it.validation_accuracy.is_some()) {
            let frame = (point.frame as f64 / twin.frames as f64 * frames) as u64;
            let nearest = self.intervals.iter_mut().min_by_key(|it| it.frame.abs_diff(frame));
            nearest.into_iter().for_each(|it| it.twin_accuracy = point.validation_accuracy);
        }
    }

    pub(crate) fn has_cut(&self) -> bool {
        let mut rows = self.intervals.iter().flat_map(|interval| &interval.profile.projections);
        rows.any(|projection| projection.cut > 0)
    }

    /// `metrics.csv`: a row for each interval.
    pub fn metrics_csv(&self) -> Vec<u8> {
        let row = |interval: &Interval| {
            let mut row = table::figures(interval);
            row.shift_remove("profile");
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
