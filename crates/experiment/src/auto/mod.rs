//! Chooses a config for data that came with none.
//!
//! `tables` and `pictures` propose candidates from the data's shape, and each is tried on validation
//! splits of the training data. Work is counted in items and frames, never by the clock.

mod pictures;
mod tables;

use areanet_data::stream::Variations;
use areanet_data::{Dataset, Encoding, EncodingOptions, Kind, Shape};
use areanet_scheduler::{LabelConfig, LayerConfig, Precision, RetinaConfig};

use crate::{Config, Control, Error, Model, Result};

/// With fewer labelled items, a comparison would be chance, and the first candidate is taken.
const FEWEST_ITEMS: usize = 40;
const VALIDATION_SHARE: f64 = 0.25;
/// Splits are added, up to `MOST_SPLITS`, until about this many items have been predicted.
const VALIDATION_ITEMS: usize = 600;
const MOST_SPLITS: usize = 4;
/// The winner is also tried with this many times the passes.
const LONGER: usize = 3;
/// Frames with more values than this are summed as floats, since bytes could overflow.
const MOST_BYTE_VALUES: usize = 100_000;

/// What is known of the data before anything is tried.
#[derive(Clone, Copy)]
struct Outline {
    shape: Shape,
    items: usize,
    classes: usize,
}

/// A way to learn the data.
#[derive(Clone, Default)]
struct Candidate {
    /// What it is, in words that follow "Chose".
    name: &'static str,
    encoding: EncodingOptions,
    retina: Option<RetinaConfig>,
    layers: Vec<LayerConfig>,
    /// Whether the label reads the input, as well as every hidden layer.
    reads_input: bool,
    /// Whether the label standardises its sources.
    standardises: bool,
    variations: Option<Variations>,
    passes: usize,
}

/// What to compare, and with how much work.
struct Contest {
    /// The first wins a tie.
    candidates: Vec<Candidate>,
    /// The most items that the comparison looks at.
    items: usize,
    /// The most frames that one trial learns.
    frames: usize,
}

/// A config that suits `train`. It is `base` with another network, encoding, number of passes and
/// description. Encoding options that `base` sets are kept. With `needs_layer`, it has one hidden layer.
///
/// The choice may depend on nothing but `base` and `train`: a resumed run and each shard of a sweep
/// make it again.
pub(crate) fn choose(
    base: &Config,
    train: &Dataset,
    needs_layer: bool,
    threads: usize,
    control: Control,
) -> Result<Config> {
    if base.backprop.is_some() {
        return Ok(base.clone());
    }
    let encoding = Encoding::fit(train, &base.data.encoding)?;
    control.note(&encoding.describe());
    let outline =
        Outline { shape: encoding.shape(), items: train.len(), classes: train.classes().len() };
    let mut contest = match encoding.kind() {
        Kind::Table => tables::contest(outline),
        Kind::Pictures => pictures::contest(outline),
    };
    if needs_layer {
        // Not every setting of a layer suits one that is whitened above.
        contest.candidates.retain(|candidate| candidate.layers.len() == 1);
    }
    let mut base = base.clone();
    if outline.shape.size() > MOST_BYTE_VALUES {
        base.network.precision = Precision::Float;
    }
    let (winner, verdict) = contest.decide(&base, train, threads, control)?;
    let mut config = winner.config(&base);
    let passes = if winner.passes == 1 { "pass" } else { "passes" };
    config.description =
        format!("Chose {}, with {} {passes}: {verdict}.", winner.name, winner.passes);
    control.note(&config.description);
    Ok(config)
}

impl Candidate {
    fn config(&self, base: &Config) -> Config {
        let mut config = base.clone();
        let encoding = &mut config.data.encoding;
        encoding.complement = encoding.complement.or(self.encoding.complement);
        encoding.weighted = encoding.weighted.or(self.encoding.weighted);
        encoding.derived = encoding.derived.or(self.encoding.derived);
        config.network.retina = base.network.retina.or(self.retina);
        config.network.layers = self.layers.clone();
        let hidden = (0..self.layers.len()).map(|index| format!("layer{index}"));
        let from = self.reads_input.then(|| "input".into()).into_iter().chain(hidden).collect();
        config.network.label = LabelConfig { from, ..base.network.label.clone() };
        config.network.label.standardise |= self.standardises;
        config.train.passes = self.passes;
        config.train.variations = self.variations;
        config
    }
}

impl Contest {
    /// The winner, and why it won.
    fn decide(
        &self,
        base: &Config,
        train: &Dataset,
        threads: usize,
        control: Control,
    ) -> Result<(Candidate, String)> {
        let splits = self.splits(train, base.seed);
        let mut best = self.candidates[0].clone();
        if splits.is_empty() {
            return Ok((best, "there is too little data to compare others".into()));
        }
        let mut plain = Config { seed: base.seed, ..Config::default() };
        plain.data.encoding = base.data.encoding.clone();
        plain.network.precision = base.network.precision;
        plain.network.retina = base.network.retina;
        plain.network.label = base.network.label.clone();
        plain.train.max_frames = Some(self.frames);
        plain.record.interval = Some(self.frames);

        let (mut accuracy, mut tried) = (0.0, 0);
        for index in 0..=self.candidates.len() {
            let longer = Candidate { passes: LONGER * best.passes, ..best.clone() };
            let candidate = match self.candidates.get(index) {
                Some(candidate) => candidate.clone(),
                None if longer.passes * splits[0].0.len() <= self.frames => longer,
                None => break,
            };
            let found = match validate(&candidate.config(&plain), &splits, threads, control) {
                // A split may lack what the whole has, such as a column with a repeated word.
                Err(Error::Input(_)) => continue,
                outcome => outcome?,
            };
            tried += 1;
            if found > accuracy {
                (best, accuracy) = (candidate, found);
            }
            if accuracy == 1.0 {
                break;
            }
        }
        Ok((best, format!("{:.1}% in validation, the best of {tried} tried", 100.0 * accuracy)))
    }

    /// Pairs of data to learn and data to predict.
    fn splits(&self, train: &Dataset, seed: u64) -> Vec<(Dataset<'static>, Dataset<'static>)> {
        let labelled = train.labels().iter().flatten().count();
        if labelled < FEWEST_ITEMS || train.classes().len() < 2 {
            return Vec::new();
        }
        let sample = (labelled > self.items).then(|| {
            train.select(&train.hold_out_indices(self.items as f64 / labelled as f64, seed).1)
        });
        let held = (labelled.min(self.items) as f64 * VALIDATION_SHARE) as usize;
        let count = (VALIDATION_ITEMS / held).clamp(1, MOST_SPLITS) as u64;
        let split = |index| match &sample {
            Some(sample) => sample.hold_out(VALIDATION_SHARE, seed.wrapping_add(index)),
            None => train.hold_out(VALIDATION_SHARE, seed.wrapping_add(index)),
        };
        (0..count).map(split).filter(|(_, held)| !held.is_empty()).collect()
    }
}

/// The mean accuracy of `config` over the splits.
fn validate(
    config: &Config,
    splits: &[(Dataset, Dataset)],
    threads: usize,
    control: Control,
) -> Result<f64> {
    let mut sum = 0.0;
    for (kept, held) in splits {
        let (mut model, _) = Model::fit_as(config, kept, threads, control.silent(), true)?;
        sum += model.evaluate(held, control.silent())?.score.accuracy;
    }
    Ok(sum / splits.len() as f64)
}
