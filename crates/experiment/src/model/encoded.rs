//! Data on its way to a learner: encoded, and laid out as a stream.

use areanet_data::named::Split;
use areanet_data::stream::{Sources, Stream, StreamConfig};
use areanet_data::{Dataset, Encoding, Frames};

use crate::config::item_weights;
use crate::reading::NamedSets;
use crate::{Config, Control, Error, Result};

/// What data is encoded for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Training,
    Validation,
    Test,
}

/// All that a model brings to encoding data.
#[derive(Clone, Copy)]
pub(crate) struct Encoder<'m> {
    pub encoding: &'m Encoding,
    pub known: &'m [String],
    pub config: &'m Config,
    pub named: &'m NamedSets,
}

/// The encoded frames that one stream is made of.
pub(crate) struct Encoded<'a> {
    /// What its labels index: the model's classes, then those that only this data has.
    pub classes: Vec<String>,
    pub origin: &'a str,
    config: StreamConfig,
    purpose: Purpose,
    own: Frames<'a>,
    unlabelled: Option<Frames<'a>>,
    /// Of each of its own items. Empty where all count alike.
    weights: Vec<f64>,
    named: Vec<(String, Frames<'static>)>,
}

impl Encoder<'_> {
    pub fn encode<'a>(
        self,
        data: &'a Dataset,
        stream: &StreamConfig,
        purpose: Purpose,
        control: Control,
    ) -> Result<Encoded<'a>> {
        let own = self.encoding.encode(data, self.known)?;
        let unlabelled = match (stream.unlabelled_frames, data.unlabelled()) {
            _ if purpose != Purpose::Training => None,
            (Some(0), _) | (None, None) => None,
            (_, Some(unlabelled)) => Some(self.encoding.encode(unlabelled, &[])?),
            (Some(_), None) => Some(Frames { labels: vec![None; own.len()], ..own.clone() }),
        };
        let (mut classes, mut named) = (data.classes_after(self.known), Vec::new());
        let split = if purpose == Purpose::Training { Split::Train } else { Split::Test };
        for name in stream.named_sets() {
            let set = self.named.get(name, split, control)?;
            let Frames { shape, values, labels, clip_starts } =
                self.encoding.encode(&set, &classes)?;
            let values = values.into_owned();
            named.push((name.to_owned(), Frames { shape, values, labels, clip_starts }));
            classes = set.classes_after(&classes);
        }
        let class_weight = self.config.data.class_weight.as_ref();
        if let Some(class_weight) = class_weight.filter(|_| purpose == Purpose::Training) {
            class_weight.require_among(&classes)?;
        }
        let (origin, weights) = (data.origin(), item_weights(class_weight, data));
        let config = stream.clone();
        Ok(Encoded { classes, origin, config, purpose, own, unlabelled, weights, named })
    }
}

impl Encoded<'_> {
    /// The stream that `seed` seeds. Weights repeat its items, except in a test.
    pub fn stream(&self, seed: u64) -> Result<Stream<'_>> {
        self.shown_as(&self.config, seed)
    }

    /// The same in an order whose start is a fair sample.
    pub fn shuffled(&self, seed: u64) -> Result<Stream<'_>> {
        let config = StreamConfig { shuffle: true, classes_at_a_time: None, ..self.config.clone() };
        self.shown_as(&config, seed)
    }

    fn shown_as(&self, config: &StreamConfig, seed: u64) -> Result<Stream<'_>> {
        // A test must not meet the very occlusions and noise that training did.
        let (section, seed) =
            if self.purpose == Purpose::Training { ("train", seed) } else { ("test", !seed) };
        let named = self.named.iter().map(|(name, frames)| (name.as_str(), frames)).collect();
        let weights = if self.purpose == Purpose::Test { &[] } else { &self.weights[..] };
        let unlabelled = self.unlabelled.as_ref();
        let sources =
            Sources { named, weights, unlabelled, ..Sources::new(&self.own, &self.classes) };
        Stream::new(config, seed, &sources)
            .map_err(|problem| Error::Input(format!("{section}.{problem}")))
    }

    /// The weights that a score must apply, because the stream has not.
    pub fn test_weights(&self) -> &[f64] {
        if self.purpose == Purpose::Test && self.named.is_empty() { &self.weights } else { &[] }
    }

    /// A run with one class would be right every time, and is surely a mistake.
    pub fn require_two_classes(&self) -> Result<()> {
        let [only] = &self.classes[..] else { return Ok(()) };
        let problem = format!("its only class is {only:?}, and it takes two to tell apart");
        Err(Error::Input(format!("{}: {problem}", self.origin)))
    }

    /// Fails if the class weights leave nothing to learn.
    pub fn require_weight(&self) -> Result<()> {
        if self.weights.is_empty() || self.weights.iter().any(|&weight| weight > 0.0) {
            return Ok(());
        }
        Err(Error::Input(format!("{}: `data.class_weight` gives every item weight 0", self.origin)))
    }

    fn labels(&self) -> impl Iterator<Item = usize> {
        let frames = self.named.iter().map(|(_, frames)| frames).chain([&self.own]);
        frames.flat_map(|frames| frames.labels.iter().flatten()).map(|&label| label as usize)
    }

    /// Warns of those of the `exposed` classes that no item has, since training wears them away.
    pub fn warn_of_forgetting(&self, exposed: impl Iterator<Item = usize>, control: Control) {
        let mut is_shown = vec![false; self.classes.len()];
        self.labels().for_each(|label| is_shown[label] = true);
        let absent = exposed.filter(|&class| !is_shown[class]);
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
    pub fn require_known_classes(&self, known: usize, control: Control) -> Result<()> {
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
