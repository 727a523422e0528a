//! Data on its way to a learner: divided, encoded, and laid out as a stream.

use areanet_data::named::Split;
use areanet_data::stream::{Sources, Stream, StreamConfig};
use areanet_data::{Dataset, Encoding, Frames, Shape, Values};
use serde_json::json;

use crate::library::{Library, Shelf};
use crate::{Config, Control, Error, Model, Result, learners};

/// Data to learn, and the share of it that is held out for validation.
pub(crate) struct Lesson<'a> {
    all: &'a Dataset<'a>,
    parts: Option<(Dataset<'static>, Dataset<'static>)>,
    /// Whether it is one of many small lessons, and so too short for a learning curve.
    pub is_part: bool,
    /// Whether only the model's answers matter, and not its confidence.
    pub is_trial: bool,
}

impl<'a> Lesson<'a> {
    pub fn new(config: &Config, all: &'a Dataset) -> Self {
        let share = config.data.validation.filter(|&share| share > 0.0);
        let parts = share.map(|share| all.hold_out(share, config.seed));
        Self {
            all,
            parts: parts.filter(|(_, held)| !held.is_empty()),
            is_part: false,
            is_trial: false,
        }
    }

    pub fn part(all: &'a Dataset) -> Self {
        Self { all, parts: None, is_part: true, is_trial: false }
    }

    pub fn train(&self) -> &Dataset<'_> {
        self.parts.as_ref().map_or(self.all, |(kept, _)| kept)
    }

    pub fn validation(&self) -> Option<&Dataset<'_>> {
        self.parts.as_ref().map(|(_, held)| held)
    }
}

/// The encoded frames that one stream is made of.
pub(crate) struct Material<'a> {
    /// What its labels index: the model's classes, then those that only this data has.
    pub classes: Vec<String>,
    pub origin: &'a str,
    config: StreamConfig,
    split: Split,
    own: Frames<'a>,
    named: Vec<(String, Frames<'static>)>,
}

impl<'a> Material<'a> {
    fn new(
        (encoding, known): (&Encoding, &[String]),
        data: &'a Dataset,
        (config, split): (&StreamConfig, Split),
        library: &Library,
        control: Control,
    ) -> Result<Self> {
        let own = encoding.encode(data, known)?;
        let (mut classes, mut named) = (data.classes_after(known), Vec::new());
        for name in config.named_sets() {
            let set = library.named(name, split, control)?;
            let Frames { shape, values, labels, clip_starts } = encoding.encode(&set, &classes)?;
            let values = match values {
                Values::Bytes(bytes) => Values::Bytes(bytes.into_owned().into()),
                Values::Floats(floats) => Values::Floats(floats.into_owned().into()),
            };
            named.push((name.to_owned(), Frames { shape, values, labels, clip_starts }));
            classes = set.classes_after(&classes);
        }
        Ok(Self { classes, origin: data.origin(), config: config.clone(), split, own, named })
    }

    /// The stream for a training, or a test, that `seed` seeds.
    pub fn stream(&self, seed: u64) -> Result<Stream<'_>> {
        // A test must not meet the very occlusions and noise that training did.
        let (section, seed) =
            if self.split == Split::Train { ("train", seed) } else { ("test", !seed) };
        let named = self.named.iter().map(|(name, frames)| (name.as_str(), frames)).collect();
        let sources = Sources { named, ..Sources::new(&self.own, &self.classes) };
        Stream::new(&self.config, seed, &sources)
            .map_err(|problem| Error::Input(format!("{section}.{problem}")))
    }

    /// A run with one class would be right every time, and is surely a mistake.
    pub fn require_two_classes(&self) -> Result<()> {
        let [only] = &self.classes[..] else { return Ok(()) };
        let problem = format!("its only class is {only:?}, and it takes two to tell apart");
        Err(Error::Input(format!("{}: {problem}", self.origin)))
    }

    fn labels(&self) -> impl Iterator<Item = usize> {
        let frames = self.named.iter().map(|(_, frames)| frames).chain([&self.own]);
        frames.flat_map(|frames| frames.labels.iter().flatten()).map(|&label| label as usize)
    }

    /// Warns of those of the first `known` classes that no item has, since training wears them away.
    fn warn_of_forgetting(&self, known: usize, control: Control) {
        let mut is_shown = vec![false; self.classes.len()];
        self.labels().for_each(|label| is_shown[label] = true);
        let absent = (0..known).filter(|&class| !is_shown[class]);
        let absent: Vec<_> = absent.map(|class| self.classes[class].clone()).collect();
        if !absent.is_empty() && is_shown.contains(&true) {
            control.note(&format!(
                "{}: it lacks {} of the model's classes, such as {}, so the new model may forget \
                 them; include items of each, and check with `areanet eval` on the old data",
                self.origin,
                absent.len(),
                some(&absent)
            ));
        }
    }

    /// Fails unless some item has one of the first `known` classes, and warns of the others.
    fn require_known_classes(&self, known: usize, control: Control) -> Result<()> {
        let (known_names, unknown) = self.classes.split_at(known);
        if !self.labels().any(|label| label < known) {
            return Err(Error::Input(format!(
                "{}: none of its classes, such as {}, is one of the model's, such as {}",
                self.origin,
                some(unknown),
                some(known_names)
            )));
        }
        if !unknown.is_empty() {
            let (origin, unknown) = (self.origin, some(unknown));
            control.note(&format!(
                "{origin}: classes that were never learned count as wrong: {unknown}"
            ));
        }
        Ok(())
    }
}

/// The first few class names, for a message.
fn some(classes: &[String]) -> String {
    format!("{:?}", &classes[..classes.len().min(10)])
}

impl Model {
    /// Encodes `data` for training, and makes room for its new classes.
    pub(crate) fn course<'a>(
        &mut self,
        data: &'a Dataset,
        stream: &StreamConfig,
        control: Control,
    ) -> Result<Material<'a>> {
        let reader = (&self.encoding, &self.classes[..]);
        let course = Material::new(reader, data, (stream, Split::Train), &self.library, control)?;
        if self.config.from.is_some() {
            course.warn_of_forgetting(self.classes.len(), control);
        }
        self.grow_to(&course.classes)?;
        Ok(course)
    }

    /// Encodes `data` for a test.
    pub(crate) fn exam<'a>(
        &self,
        data: &'a Dataset,
        stream: &StreamConfig,
        control: Control,
    ) -> Result<Material<'a>> {
        data.require_labels()?;
        let reader = (&self.encoding, &self.classes[..]);
        let exam = Material::new(reader, data, (stream, Split::Test), &self.library, control)?;
        exam.require_known_classes(self.classes.len(), control).map(|()| exam)
    }
}

/// Checks many configs against their data without training, doing what they share once.
#[derive(Default)]
pub(crate) struct Rehearsal {
    /// The shape of the frames and the number of classes.
    streams: Shelf<(Shape, usize)>,
    learners: Shelf<()>,
}

impl Rehearsal {
    pub fn check(&self, config: &Config, library: &Library, control: Control) -> Result<()> {
        let key = json!([config.from, config.data, config.train, config.test]).to_string();
        let (shape, classes) = self.streams.get(key, || streams_fit(config, library, control))?;
        let key = json!([config.from, config.network, config.backprop, shape, classes]).to_string();
        self.learners.get(key, || match &config.from {
            Some(path) => Model::load_under(path, Some(config), 1).map(drop),
            None => learners::build(config, shape, classes, config.seed, 1).map(drop),
        })
    }
}

fn streams_fit(config: &Config, library: &Library, control: Control) -> Result<(Shape, usize)> {
    let data = library.data(config, control)?;
    let (encoding, known) = match &config.from {
        Some(path) => Model::load(path, 1).map(|model| (model.encoding, model.classes))?,
        None => (Encoding::fit(&data.train, &config.data.encoding)?, Vec::new()),
    };
    let (train, test) = ((&config.train, Split::Train), (&config.test, Split::Test));
    let course = Material::new((&encoding, &known), &data.train, train, library, control)?;
    course.require_two_classes()?;
    let exam = Material::new((&encoding, &course.classes), &data.test, test, library, control)?;
    exam.require_known_classes(course.classes.len(), control.silent())?;
    course.stream(config.seed).and(exam.stream(config.seed))?;
    Ok((encoding.shape(), course.classes.len()))
}
