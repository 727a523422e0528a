//! A model from close by: one frame at a time, and what its layers do.

use areanet_data::limits::MAX_CLASSES;
use areanet_data::{Dataset, Encoding, Frame, Frames, Row, Shape};

use super::{Model, Prediction};
use crate::learner::Engine;
use crate::{Config, Control, Error, Result, learners};

/// The frames between two looks at the stop flag.
const BATCH: usize = 256;

impl Model {
    /// A model that has learned nothing, and takes frames of `shape` as they are.
    pub fn for_frames(
        config: &Config,
        shape: Shape,
        classes: Vec<String>,
        threads: usize,
    ) -> Result<Self> {
        config.check()?;
        if !(1..=MAX_CLASSES).contains(&classes.len()) {
            let count = classes.len();
            return Err(Error::Input(format!("{count} classes; expected 1 to {MAX_CLASSES}")));
        }
        Self::blank(config.clone(), Encoding::unchanged(shape)?, classes, config.seed, threads)
    }

    /// `data` as the frames that [`step`](Self::step) takes.
    pub fn encode<'a>(&self, data: &'a Dataset) -> Result<Frames<'a>> {
        Ok(self.encoding.encode(data, &self.classes)?)
    }

    /// Predicts one frame without its label and then, if `learn`, learns from it. The state that
    /// it leaves can be read from the [`engine`](Self::engine). The temperature stays as it is.
    pub fn step(&mut self, frame: Frame, learn: bool) -> Result<Prediction> {
        let mut scores = self.step_scores(frame, learn)?;
        Ok(self.prediction(&mut scores))
    }

    pub(super) fn step_scores(&mut self, frame: Frame, learn: bool) -> Result<Vec<f32>> {
        self.check_frame(frame).map_err(Error::Input)?;
        let mut scores = vec![0.0; self.classes.len()];
        if learn {
            self.learner.learn(&[frame], &mut scores);
            self.frames_learned = self.frames_learned.saturating_add(1);
        } else {
            self.learner.predict(&[frame], &mut scores);
        }
        Ok(scores)
    }

    /// The network inside, to read its state and its graph. The baseline has none.
    pub fn engine(&self) -> Result<&Engine> {
        self.learner.engine().ok_or_else(no_engine)
    }

    /// The same, to clamp a layer or change the learning rule.
    pub fn engine_mut(&mut self) -> Result<&mut Engine> {
        self.learner.engine_mut().ok_or_else(no_engine)
    }

    /// How many values [`features`](Self::features) gives for an item.
    pub fn feature_count(&self) -> Result<usize> {
        let engine = self.engine()?;
        let neurons = |layer: usize| engine.graph().layers[layer].grid.neurons();
        Ok(feature_layers(engine).into_iter().map(neurons).sum())
    }

    /// A row for each item, with the activations of each hidden layer in turn.
    pub fn features(&mut self, data: &Dataset, control: Control) -> Result<Vec<f32>> {
        let (frames, width) = (self.encode(data)?, self.feature_count()?);
        let engine = self.engine_mut()?;
        let layers = feature_layers(engine);
        let mut rows = vec![0.0; frames.len() * width];
        let outcome = rows.chunks_mut(BATCH * width).enumerate().try_for_each(|(number, rows)| {
            let batch = (number * BATCH..).take(rows.len() / width);
            let batch: Vec<_> = batch.map(|at| frames.frame(at)).collect();
            control.check().map(|()| engine.transform(&learners::inputs(&batch), &layers, rows))
        });
        self.rest();
        outcome.map(|()| rows)
    }

    pub(super) fn check_frame(&self, frame: Frame) -> std::result::Result<(), String> {
        let (shape, classes) = (self.encoding.shape(), self.classes.len());
        // A fold with no early exit is vectorised.
        let within = |fine, value: &f32| fine & (0.0..=1.0).contains(value);
        let (count, in_range) = match frame.values {
            Row::Bytes(bytes) => (bytes.len(), true),
            Row::Floats(floats) => (floats.len(), floats.iter().fold(true, within)),
        };
        if count != shape.size() {
            return Err(format!("the frame has {count} values, but the network takes {shape}"));
        }
        if !in_range {
            return Err("the frame has a value outside 0..1; give 0..255 as bytes".into());
        }
        match frame.label {
            Some(label) if label as usize >= classes => {
                Err(format!("the label is {label}, but the classes are 0 to {}", classes - 1))
            }
            _ => Ok(()),
        }
    }
}

/// The hidden layers or, where there are none, the input.
fn feature_layers(engine: &Engine) -> Vec<usize> {
    match engine.graph().layers.len() - usize::from(engine.classes() > 0) {
        1 => vec![0],
        end => (1..end).collect(),
    }
}

fn no_engine() -> Error {
    Error::Input("the model is the backpropagation baseline, which has no areas to look at".into())
}
