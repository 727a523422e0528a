//! The test items that a trained model is shown, and its accuracy on them.

use std::path::Path;
use std::time::{Duration, Instant};

use areanet_data::{Dataset, Frame, Frames};
use areanet_experiment::{Control, Error, Model, Result, Training};

use crate::curves::Mean;

/// The most items, and the longest that the page waits for them, so that the sliders stay quick.
const MOST_ITEMS: usize = 1000;
pub const PATIENCE: Duration = Duration::from_secs(2);
/// The frames between two looks at the clock.
const BATCH: usize = 16;

/// Items from `test`, or else from the test data that the model's config names.
pub fn items_for(model: &Model, test: Option<&Path>, control: Control) -> Result<Dataset<'static>> {
    match test {
        Some(path) => Ok(few(&model.read(path, &[], control)?)),
        None => Training::behind(model, control)?.as_ref().map_or_else(none, items_of),
    }
}

pub fn items_of(training: &Training) -> Result<Dataset<'static>> {
    training.test().map(few).map_or_else(none, Ok)
}

fn none() -> Result<Dataset<'static>> {
    Err(Error::Input("it names no test data".into()))
}

fn few(data: &Dataset) -> Dataset<'static> {
    let count = data.len().min(MOST_ITEMS);
    data.select(&(0..count).map(|at| at * data.len() / count).collect::<Vec<_>>())
}

/// Clips stay in order. A prime step mixes stills, which may be sorted by class.
pub fn mixed<'a>(frames: &'a Frames) -> Vec<Frame<'a>> {
    let step = if frames.clip_starts.is_empty() { 7919 } else { 1 };
    (0..frames.len()).map(|at| frames.frame(at * step % frames.len())).collect()
}

/// The accuracy on those of `frames` that have a label, as far as there is time.
pub fn score(model: &mut Model, frames: &[Frame]) -> Mean {
    let (began, classes, mut hits) = (Instant::now(), model.classes().len(), Mean::default());
    for batch in frames.chunks(BATCH).take_while(|_| classes > 0 && began.elapsed() < PATIENCE) {
        let mut scores = vec![0.0; batch.len() * classes];
        model.learner_mut().predict(batch, &mut scores);
        for (row, frame) in scores.chunks_mut(classes).zip(batch) {
            let is_right = frame.label.map(|label| model.prediction(row).class == label);
            hits = hits.join(Mean::of(is_right.map(f32::from)));
        }
    }
    hits
}
