//! Pictures of what a model imagines, and of what a config shows it.

use std::path::Path;

use areanet_data::{Dataset, Kind, Row, Shape};

use super::{Model, TrainingSet};
use crate::files::{self, Outlast};
use crate::library::Library;
use crate::record::Picture;
use crate::{Config, Control, Error, Result};

/// A half of a picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Half {
    /// The upper rows.
    Top,
    /// The lower rows.
    Bottom,
    /// The first columns.
    Left,
    /// The last columns.
    Right,
}

impl Half {
    fn holds(self, index: usize, shape: Shape) -> bool {
        let (y, x) = (index / shape.channels / shape.width, index / shape.channels % shape.width);
        match self {
            Self::Top => y < shape.height / 2,
            Self::Bottom => y >= shape.height / 2,
            Self::Left => x < shape.width / 2,
            Self::Right => x >= shape.width / 2,
        }
    }
}

/// A picture that a model drew.
#[derive(Clone, Debug, PartialEq)]
pub struct Drawing {
    /// What it shows: an index into [`Model::classes`].
    pub class: u32,
    /// The frame as the network sees it.
    pub picture: Picture,
}

impl Model {
    /// Draws a class from nothing.
    pub fn imagine(&self, class: u32) -> Result<Drawing> {
        self.draw(&vec![None; self.encoding.shape().size()], Some(class))
    }

    /// Keeps one half of each item, and draws the other as `class`. With no class, it is the one
    /// predicted from that half. The other half and the items' labels are never read.
    pub fn complete(&self, data: &Dataset, kept: Half, class: Option<u32>) -> Result<Vec<Drawing>> {
        let frames = self.encode(data)?;
        let complete = |item| {
            let value = |index: usize| match frames.frame(item).values {
                Row::Bytes(bytes) => f32::from(bytes[index]) / 255.0,
                Row::Floats(floats) => floats[index],
            };
            let given = |index| kept.holds(index, frames.shape).then(|| value(index));
            self.draw(&(0..frames.shape.size()).map(given).collect::<Vec<_>>(), class)
        };
        (0..frames.len()).map(complete).collect()
    }

    fn draw(&self, given: &[Option<f32>], class: Option<u32>) -> Result<Drawing> {
        let refuse = |problem: &str| Err(Error::Input(problem.into()));
        self.require_classes()?;
        let engine = self.engine()?;
        if self.encoding.kind() == Kind::Table {
            return refuse("the model was trained on a table, and only pictures can be imagined");
        }
        if class.is_some_and(|class| class as usize >= self.classes.len()) {
            return refuse("the model has no class with that index");
        }
        let imagined = engine.imagine(given, class);
        let picture = self.encoding.picture(Row::Floats(&imagined.values));
        let picture = Picture { shape: picture.shape, pixels: picture.pixels };
        Ok(Drawing { class: imagined.class, picture })
    }
}

impl Config {
    /// Writes the first `frames` frames of a run's training stream, or of its test, as a GIF.
    /// Gives how many frames there were.
    pub fn write_gif(
        &self,
        path: &Path,
        of_test: bool,
        frames: usize,
        control: Control,
    ) -> Result<usize> {
        let data = Library::default().data(self, control)?;
        let set = TrainingSet::new(self, &data.train);
        let mut model = Model::begin(self, set.train(), 1)?;
        let training = model.encode_training(set.train(), (&self.train, false), control)?;
        let test;
        let stream = if of_test {
            test = model.encode_test(&data.test, &self.test, control)?;
            test.stream(self.seed)?
        } else {
            training.stream(self.seed.wrapping_add(model.frames_learned))?
        };
        let mut gif = Vec::new();
        stream.write_gif(&mut gif, frames).map_err(|problem| Error::Input(problem.to_string()))?;
        files::replace(path, &gif, Outlast::Kill)?;
        Ok(frames.min(stream.len()))
    }
}
