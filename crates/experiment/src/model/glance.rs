//! What a model would make of one frame, and teaching it one picture.

use areanet_data::{Frame, Input, Picture, class_name};
use areanet_network::Preview;

use super::calibration::flattened;
use super::{Learned, Model, Prediction, unlabelled};
use crate::surprise::Familiar;
use crate::{Error, Result, Unfamiliarity, learners};

/// What a frame would do to a model.
pub struct Glance {
    /// Every layer's state.
    pub preview: Preview,
    /// The answer, once a class is known.
    pub prediction: Option<Prediction>,
    /// A probability for each class.
    pub probabilities: Vec<f32>,
    /// As [`Model::judge_each`] gives it.
    pub unfamiliarity: Option<Unfamiliarity>,
}

/// Judges the frames of a training as a stream's are judged, beside the earlier ones. The model
/// itself learns what is familiar only when its training ends.
#[derive(Default)]
pub struct RunningSurprise(Option<Familiar>);

impl RunningSurprise {
    /// How unlike the earlier ones a frame is. With `learns`, it then joins them.
    pub fn judge(&mut self, model: &Model, frame: &Preview, learns: bool) -> Option<Unfamiliarity> {
        let familiar = self.0.get_or_insert_with(|| Familiar::new(model.learner.engine()));
        let (scores, winners) = (frame.class_scores(), frame.top_winners());
        let signs = familiar.head.signs(scores, winners);
        let judged = familiar.yardstick.judge(signs, 1.0);
        if learns {
            familiar.head.learn(scores, winners);
            familiar.yardstick.add(signs);
        }
        judged
    }
}

impl Model {
    /// Settles `frame` as if it came next, for at most so many `sweeps`, and changes nothing.
    /// `familiarity` is what the encoding gave it.
    pub fn glance(
        &mut self,
        (frame, familiarity): (Frame, f32),
        is_learned: bool,
        sweeps: Option<u32>,
    ) -> Result<Glance> {
        self.check_frame(frame).map_err(Error::Input)?;
        let input = learners::inputs(&[frame])[0];
        let preview = self.engine_mut()?.preview(input, is_learned, sweeps);
        let (scores, classes) = (preview.class_scores(), self.classes.len());
        let (mut probabilities, mut prediction, mut unfamiliarity) = (scores.to_vec(), None, None);
        if classes > 0 {
            prediction = Some(self.temper(self.prediction(&mut probabilities), familiarity));
            probabilities.iter_mut().for_each(|it| *it = flattened(*it, familiarity, classes));
            let signs = self.familiar.head.signs(scores, preview.top_winners());
            unfamiliarity = self.familiar.yardstick.judge(signs, familiarity * preview.nearness);
        }
        Ok(Glance { preview, prediction, probabilities, unfamiliarity })
    }

    /// Answers a still, and then learns it as the class `name`, just as a stream would.
    pub fn learn_picture(&mut self, picture: &Picture, name: &str) -> Result<Learned> {
        let no_name = || Error::Input(format!("{name:?} stands for no label; give another name"));
        let name = class_name(name).ok_or_else(no_name)?;
        let (values, familiarity) = self.encoding.encode_live(Input::Picture(picture))?;
        let label = self.label_to_learn(&name)?;
        self.learn_frame(unlabelled(&values, true), Some(label), familiarity)
    }
}
