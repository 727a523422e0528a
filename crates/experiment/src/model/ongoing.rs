//! Learning from a live stream, whose classes come by name and whose end is not known.

use areanet_data::Frame;
use areanet_data::limits::MAX_CLASSES;

use super::calibration::RECENT_FRAMES;
use super::{Model, Prediction};
use crate::{Error, Result};

impl Model {
    /// Answers one encoded frame, then learns it as the class `name`, which may be new.
    pub(crate) fn learn_frame(&mut self, frame: Frame, name: Option<&str>) -> Result<Prediction> {
        let known = self.classes.len();
        let label = name.map(|name| self.class_to_learn(name)).transpose()?;
        let mut scores = self.step_scores(Frame { label, ..frame }, true)?;
        self.recent.add(&scores, label);
        if self.recent.labels.len() >= 2 * RECENT_FRAMES {
            self.recent.keep_recent(self.classes.len());
        }
        // A class that only this frame's label has named must not be its answer.
        Ok(self.prediction(&mut scores[..known]))
    }

    /// Fits the temperature to the latest predictions, once there are enough of them.
    pub(crate) fn calibrate_on_recent(&mut self) {
        self.recent.keep_recent(self.classes.len());
        if self.recent.labels.len() == RECENT_FRAMES {
            let fitted = self.recent.temperature(self.classes.len());
            self.temperature = fitted.unwrap_or(self.temperature);
        }
    }

    /// The index of the class `name`, under any spelling that a file's labels may have.
    pub fn class_named(&self, name: &str) -> Option<u32> {
        areanet_data::class_named(&self.classes, name)
    }

    fn class_to_learn(&mut self, name: &str) -> Result<u32> {
        if let Some(class) = self.class_named(name) {
            return Ok(class);
        }
        let known = self.classes.len();
        if known == MAX_CLASSES {
            return Err(Error::Input(format!(
                "its label is new, but the model has {MAX_CLASSES} classes, the limit"
            )));
        }
        self.grow_to(&[&self.classes[..], &[name.to_owned()]].concat())?;
        Ok(known as u32)
    }
}
