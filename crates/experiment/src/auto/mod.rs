//! Chooses a config for data that came with none.
//!
//! `tables` and `pictures` propose candidates from the data's shape, and each is tried on validation
//! splits of the training data. Work is counted in items and frames, never by the clock.

mod candidate;
mod likeness;
mod picture_stream;
mod pictures;
mod table_stream;
mod tables;
mod unlabelled;

pub(crate) use table_stream::{add_trace_layer, for_table_stream};

use areanet_data::stream::Splitter;
use areanet_data::{Dataset, Encoding, Kind};
use areanet_network::Precision;

use crate::model::{Occasion, TrainingSet};
use crate::{Config, Control, Error, Model, Result, Setting};
use candidate::{Candidate, Contest, Outline};
pub(crate) use picture_stream::for_picture_stream;

/// With fewer labelled items, a comparison would be chance, and the first candidate is taken.
const FEWEST_ITEMS: usize = 40;
const VALIDATION_SHARE: f64 = 0.25;
/// Splits are added, up to `MOST_SPLITS`, until about this many items have been predicted.
const VALIDATION_ITEMS: usize = 600;
const MOST_SPLITS: usize = 4;
/// The winner is also tried with this many times the passes.
const LONGER: usize = 3;
/// A candidate with more passes than the best, whose trial was cut short, meets it again if it was
/// this close behind. Those two trials may have so many times the frames.
const CLOSE: f64 = 0.03;
const PLAY_OFF: usize = 4;
/// A candidate with no hidden layer must lead one that has some by this much.
const FOR_AREAS: f64 = 0.005;
/// Frames with more values than this are summed as floats, since bytes could overflow.
const MOST_BYTE_VALUES: usize = 100_000;

/// A config that suits `train`: `base` with another network, encoding, number of passes and
/// description. `base` has had `settings` made, and every candidate is tried with them too.
///
/// The choice may depend on nothing else: a resumed run and each shard of a sweep make it again.
pub(crate) fn choose(
    base: &Config,
    settings: &[Setting],
    train: &Dataset,
    threads: usize,
    control: Control,
) -> Result<Config> {
    if base.backprop.is_some() {
        return Ok(base.clone());
    }
    if unlabelled::applies(base, settings, train) {
        return unlabelled::choose((base, settings), train, threads, control);
    }
    let set = TrainingSet::undivided(base, train, Occasion::Trial);
    let train = set.train();
    let encoding = Encoding::fit(train, &base.data.encoding)?;
    control.note(&encoding.describe());
    let outline =
        Outline { shape: encoding.shape(), items: train.len(), classes: train.classes().len() };
    let mut contest = match encoding.kind() {
        Kind::Table => tables::contest(outline),
        Kind::Pictures => pictures::contest(outline),
    };
    keep_those_with_layers(&mut contest.candidates, settings, control);
    let mut base = base.clone();
    if outline.shape.size() > MOST_BYTE_VALUES {
        base.network.precision = Precision::Float;
    }
    let splits = splits(&base, train, contest.items, control);
    let search = Search { base: &base, settings, splits, frames: contest.frames, threads, control };
    let (winner, verdict) = search.best_of(&contest.candidates)?;

    let mut config = search.config(&winner)?;
    let changes: Vec<_> = settings.iter().filter(|setting| setting.shapes_the_model()).collect();
    let name = match changes.iter().any(|setting| setting.path == "layers") {
        true => "the layers that were set",
        false => winner.name,
    };
    let passes = config.train.passes;
    let unit = if passes == 1 { "pass" } else { "passes" };
    let changes: String = changes.iter().map(|setting| format!(", {setting}")).collect();
    let description = format!("Chose {name}, with {passes} {unit}{changes}: {verdict}.");
    control.note(&description);
    if base.description.is_empty() {
        config.description = description;
    }
    Ok(config)
}

/// Leaves out, by name, the candidates that lack a layer which `settings` change. Where all do,
/// the deepest stay, and the setting adds its layer.
fn keep_those_with_layers(candidates: &mut Vec<Candidate>, settings: &[Setting], control: Control) {
    let index = |it: &Setting| it.path.strip_prefix("layers.")?.split('.').next()?.parse().ok();
    let Some(last): Option<usize> = settings.iter().filter_map(index).max() else { return };
    let deepest = candidates.iter().map(|candidate| candidate.layers.len()).max().unwrap_or(0);
    for dropped in
        candidates.extract_if(.., |it| it.layers.len() <= last && it.layers.len() < deepest)
    {
        control.note(&format!(
            "not tried, since `layers.{last}` is set and it has no such layer: {}",
            dropped.name
        ));
    }
}

/// Pairs of data to learn and data to predict, made of at most about `most` items.
fn splits(
    base: &Config,
    train: &Dataset,
    most: usize,
    control: Control,
) -> Vec<(Dataset<'static>, Dataset<'static>)> {
    let labelled = train.labels().iter().flatten().count();
    if labelled < FEWEST_ITEMS || train.classes().len() < 2 {
        return Vec::new();
    }
    let mut splitter = Splitter::new(train, base.data.split);
    if !base.data.holds_test_out() {
        splitter.notes(train).iter().for_each(|note| control.note(note));
    }
    let mut sample = None;
    if labelled > most {
        let items = splitter.indices(train, most as f64 / labelled as f64, base.seed).1;
        (sample, splitter) = (Some(train.select(&items)), splitter.select(&items));
    }
    let data = sample.as_ref().unwrap_or(train);
    let held = (labelled.min(most) as f64 * VALIDATION_SHARE) as usize;
    let count = if splitter.is_ordered(data) { 1 } else { VALIDATION_ITEMS / held };
    let split = |index| splitter.split(data, VALIDATION_SHARE, base.seed.wrapping_add(index));
    (0..count.clamp(1, MOST_SPLITS) as u64)
        .map(split)
        .filter(|(_, held)| !held.is_empty())
        .collect()
}

/// Tries candidates on the same splits.
struct Search<'a> {
    base: &'a Config,
    settings: &'a [Setting],
    splits: Vec<(Dataset<'static>, Dataset<'static>)>,
    /// The most frames that one trial learns.
    frames: usize,
    threads: usize,
    control: Control<'a>,
}

impl Search<'_> {
    fn config(&self, candidate: &Candidate) -> Result<Config> {
        let config = candidate.config(self.base).with(self.settings)?;
        Ok(Config { description: self.base.description.clone(), ..config })
    }

    /// The winner, and why it won.
    fn best_of(&self, candidates: &[Candidate]) -> Result<(Candidate, String)> {
        let mut best = candidates[0].clone();
        if best.rule.is_some() && candidates.len() == 1 {
            return Ok((best, "no other suits so many classes".into()));
        }
        let Some((kept, _)) = self.splits.first() else {
            return Ok((best, "there is too little data to compare others".into()));
        };
        let (mut accuracy, mut tried, mut refusals) = (-1.0, Vec::new(), Vec::new());
        let (mut cut_short, is_cut) =
            (Vec::new(), |it: &Candidate| it.passes * kept.len() > self.frames);
        for index in 0..=candidates.len() {
            let longer = Candidate { passes: LONGER * best.passes, ..best.clone() };
            let candidate = match candidates.get(index) {
                Some(candidate) => candidate.clone(),
                None if !tried.is_empty() && !is_cut(&longer) => longer,
                None => break,
            };
            let outcome = self.trial(&candidate).and_then(|trial| {
                // Settings may leave two candidates the same.
                let essence = trial.essence();
                if tried.contains(&essence) {
                    return Ok(-1.0);
                }
                self.validate(&trial).inspect(|_| tried.push(essence))
            });
            let bonus = |it: &Candidate| if it.layers.is_empty() { 0.0 } else { FOR_AREAS };
            let bar = (accuracy + (bonus(&best) - bonus(&candidate))).max(-1.0);
            match outcome {
                Ok(found) if found > bar => (best, accuracy) = (candidate, found),
                Ok(found) => cut_short.extend(is_cut(&candidate).then_some((candidate, found))),
                // A setting may not suit it, or a split may lack what the whole has.
                Err(Error::Input(cause)) => refusals.push((candidate.name, cause)),
                Err(error) => return Err(error),
            }
            if accuracy == 1.0 {
                break;
            }
        }
        if tried.is_empty() {
            return Ok((best, "none could be validated".into()));
        }
        // Varied pictures pay off late, so a short trial is unfair to them.
        cut_short.retain(|it| it.0.passes > best.passes && it.1 >= accuracy - CLOSE);
        let rival = cut_short.into_iter().max_by(|one, other| one.1.total_cmp(&other.1));
        if let Some((rival, _)) = rival.filter(|_| accuracy < 1.0) {
            if is_cut(&best) {
                accuracy = self.play_off(&best)?;
            }
            let found = self.play_off(&rival)?;
            if found > accuracy {
                (best, accuracy) = (rival, found);
            }
        }
        for (name, cause) in refusals {
            self.control.note(&format!("not tried: {name} ({cause})"));
        }
        let is_weighted = self.base.data.class_weight.is_some() || !kept.weights().is_empty();
        let how = if is_weighted { "weighted validation" } else { "validation" };
        Ok((best, format!("{:.1}% in {how}, the best of {} tried", 100.0 * accuracy, tried.len())))
    }

    /// The candidate's network and encoding, on a short plain stream.
    fn trial(&self, candidate: &Candidate) -> Result<Config> {
        self.config(candidate).map(|config| self.shortened(&config))
    }

    /// Its accuracy after a longer trial.
    fn play_off(&self, candidate: &Candidate) -> Result<f64> {
        let (mut trial, frames) = (self.trial(candidate)?, Some(PLAY_OFF * self.frames));
        (trial.train.max_frames, trial.record.interval) = (frames, frames);
        self.validate(&trial)
    }

    fn shortened(&self, config: &Config) -> Config {
        let Config { seed, network, data, train, .. } = config.clone();
        let mut trial = Config { seed, network, ..Config::default() };
        (trial.data.encoding, trial.data.class_weight) = (data.encoding, data.class_weight);
        (trial.train.passes, trial.train.variations) = (train.passes, train.variations);
        trial.network.label.solo = false;
        trial.train.max_frames = Some(self.frames);
        trial.train.unlabelled_frames = Some(0);
        trial.record.interval = Some(self.frames);
        trial
    }

    fn validate(&self, trial: &Config) -> Result<f64> {
        let control = self.control.silent();
        self.mean_accuracy(|kept| {
            Ok(Model::fit_as(trial, kept, self.threads, control, Occasion::Trial)?.0)
        })
    }

    /// The mean accuracy over the splits of what `train` gives, with each item counted by its weight.
    fn mean_accuracy(&self, train: impl Fn(&Dataset) -> Result<Model>) -> Result<f64> {
        let mut sum = 0.0;
        for (kept, held) in &self.splits {
            let score = train(kept)?.evaluate(held, self.control.silent())?.score;
            sum += score.weighted_accuracy.unwrap_or(score.accuracy);
        }
        Ok(sum / self.splits.len() as f64)
    }
}

#[cfg(test)]
mod tests {
    use areanet_data::Values;

    use super::*;

    #[test]
    fn more_passes_win_where_only_a_longer_trial_shows_their_worth() {
        let value = |at: u32| (at.wrapping_mul(at).wrapping_mul(0x9e37_79b9) >> 24) as u8;
        let values: Vec<u8> = (0..400 * 12).map(value).collect();
        let label = |row: &[u8]| Some(row[..3].iter().map(|&it| u32::from(it)).sum::<u32>() / 383);
        let (labels, names) =
            (values.chunks(12).map(label).collect(), vec!["0".into(), "1".into()]);
        let data = Dataset::from_array(&[400, 12], Values::Bytes(values.into()), labels, names);
        let (base, control) = (&Config::default(), Control::default());
        let splits = splits(base, &data.unwrap(), 400, control);
        let frames = splits[0].0.len();
        let search = Search { base, settings: &[], splits, frames, threads: 1, control };
        let candidate = |passes| Candidate { reads_input: true, passes, ..Default::default() };
        assert_eq!(search.best_of(&[1, 4].map(candidate)).unwrap().0.passes, 4);
    }
}
