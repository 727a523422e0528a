//! The config for data that comes with unlabelled items, and whether those help.

use areanet_data::stream::Splitter;
use areanet_data::{Dataset, Encoding, Kind, Shape};
use areanet_network::kernels::MAX_WHITENED;
use areanet_network::*;

use super::likeness::{is_in_order, lies_among};
use super::{MOST_BYTE_VALUES, Search, VALIDATION_SHARE, splits};
use crate::model::Occasion;
use crate::{Config, Control, Error, Model, Result, Setting};

/// The most prototypes that unlabelled frames get, and the fewest.
const PROTOTYPES: std::ops::RangeInclusive<usize> = 16..=2048;
/// The frames that the kernels learn from, and the most that the whitener then does.
const KERNEL_FRAMES: usize = 1000;
const WHITENER_FRAMES: usize = 4000;
/// Fewer unlabelled frames say less than the labelled ones do.
const FEWEST_FRAMES: usize = 32;
/// A trial looks at no more than so many unlabelled frames, and so many labelled ones.
const TRIAL_FRAMES: usize = 4000;
const TRIAL_ITEMS: usize = 3000;

/// Whether a network that watches first is worth a thought: for unlabelled data, and for labelled
/// clips unless `settings` are meant for another network.
pub(super) fn applies(base: &Config, settings: &[Setting], train: &Dataset) -> bool {
    let is_labelled = || train.labels().iter().all(Option::is_some);
    base.train.unlabelled_frames != Some(0)
        && (train.unlabelled().is_some()
            || has_clips(train) && is_labelled() && !settings.iter().any(Setting::shapes_the_model))
}

/// A few videos among many stills would teach the whitener next to no change.
fn has_clips(data: &Dataset) -> bool {
    (1..=2 * data.len() / 3).contains(&data.clip_starts().len())
}

/// As [`super::choose`], where this [`applies`].
///
/// Where there are enough labels to tell, the labels alone are tried too, and kept unless they do worse.
pub(super) fn choose(
    (base, settings): (&Config, &[Setting]),
    train: &Dataset,
    threads: usize,
    control: Control,
) -> Result<Config> {
    let encoding = Encoding::fit_with_unlabelled(train, &base.data.encoding)?;
    control.note(&encoding.describe());
    let data = Outline::of(&encoding, train.unlabelled().unwrap_or(train), train.classes().len())?;
    let linked = |data: Outline| -> Result<Config> {
        let config = data.config(base).with(settings)?;
        Ok(Config { description: base.description.clone(), ..config })
    };
    let described = |mut config: Config, description: String| {
        control.note(&description);
        if base.description.is_empty() {
            config.description = description;
        }
        Ok(config)
    };
    let (own, mut verdict) = (train.without_unlabelled(), String::new());
    let noting = if train.unlabelled().is_some() { control.silent() } else { control };
    let mut splits = splits(base, &own, TRIAL_ITEMS, noting);
    if splits.is_empty() && train.unlabelled().is_some() {
        splits = small_splits(base, &own);
    }
    let alone = || {
        let mut base = Config { description: String::new(), ..base.clone() };
        base.train.unlabelled_frames = Some(0);
        let mut alone = super::choose(&base, settings, &own, threads, control.silent())?;
        // Such a network carries nothing over, and its label learns worse from a clip's order.
        alone.train.as_stills |= train.unlabelled().is_none();
        Ok(alone)
    };
    let without_links = |alone: Config, why: &str| {
        let description = format!("{} Lateral links are left out, as {why}.", alone.description);
        described(Config { description: base.description.clone(), ..alone }, description)
    };
    match train.unlabelled() {
        None if splits.is_empty() => return without_links(alone()?, "they cannot be validated"),
        Some(few) if few.len() < FEWEST_FRAMES && !train.is_empty() => {
            return without_links(alone()?, "there are too few unlabelled items");
        }
        // A category parts the links for good, whether or not it has to do with the classes.
        Some(_)
            if splits.is_empty()
                && !train.is_empty()
                && (0..encoding.input_width()).any(|it| !encoding.takes_number(it)) =>
        {
            return without_links(alone()?, "columns of text need two labels for some class");
        }
        // What clips teach carries over to other things, but links between stills do not.
        Some(stills) if !data.has_clips && !lies_among(&encoding, train, stills)? => {
            return without_links(alone()?, "the unlabelled items are unlike the labelled ones");
        }
        _ => {}
    }
    // A setting for the linked network may not suit the others.
    if !splits.is_empty()
        && let Some(alone) = refusable(alone())?
    {
        let mut search = Search { base, settings, splits, frames: 5000, threads, control };
        let ours = if train.unlabelled().is_some() {
            let trial = linked(Outline { frames: data.frames.min(TRIAL_FRAMES), ..data })?;
            search.validate_watching_once(&trial, train)?
        } else {
            // It must not watch what it is validated on, so each split would be a training.
            search.splits.truncate(1);
            search
                .validate(&plain(linked(Outline { frames: search.splits[0].0.len(), ..data })?))?
        };
        let theirs = refusable(search.validate(&search.shortened(&alone)))?.unwrap_or(0.0);
        let [ours_shown, theirs_shown] = [ours, theirs].map(|it| format!("{:.1}%", 100.0 * it));
        // Few labels make both figures chance, and then the safe choice is to do without.
        // A trial of pictures understates the links already, as it watches only some of them.
        let doubt = if data.kind == Kind::Table { 0.5 } else { 0.25 };
        if ours <= theirs + doubt / (own.len() as f64).sqrt() {
            return without_links(alone, &format!("they gave {ours_shown} against {theirs_shown}"));
        }
        verdict = format!(": {ours_shown} in validation, and {theirs_shown} from the labels alone");
    }
    let config = linked(data)?;
    let prototypes = config.network.layers.last().map_or(0, |layer| layer.area_size);
    let how = match data.has_clips {
        true => "slow features, and links between those that follow each other in a clip",
        false => "links between the two that match each item best",
    };
    described(config, format!("Chose {prototypes} prototypes, with {how}{verdict}."))
}

/// Splits of labels that are too few to choose among networks by. They still show whether the
/// unlabelled data helps or harms, which is seldom close.
fn small_splits(base: &Config, labelled: &Dataset) -> Vec<(Dataset<'static>, Dataset<'static>)> {
    if labelled.classes().len() < 2 {
        return Vec::new();
    }
    let splitter = Splitter::new(labelled, base.data.split);
    let split = |index| splitter.split(labelled, VALIDATION_SHARE, base.seed.wrapping_add(index));
    (0..8).map(split).filter(|(_, held)| !held.is_empty()).collect()
}

/// `config` for a trial, which has its own validation.
fn plain(mut config: Config) -> Config {
    (config.data.validation, config.test) = Default::default();
    config
}

/// None in place of a refusal.
fn refusable<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(Error::Input(_)) => Ok(None),
        outcome => outcome.map(Some),
    }
}

impl Search<'_> {
    /// The mean accuracy over the splits of one network, which watches the unlabelled data once.
    fn validate_watching_once(&self, trial: &Config, train: &Dataset) -> Result<f64> {
        let (control, nothing) = (self.control.silent(), train.select(&[]));
        let mut watched = Model::new(&plain(trial.clone()), train, self.threads)?;
        watched.learn_as(&nothing, control, Occasion::Trial)?;
        let watched = watched.to_bytes()?;
        self.mean_accuracy(|kept| {
            let mut model = Model::from_bytes(&watched, self.threads)?;
            model.learn_as(kept, control, Occasion::Trial).map(|_| model)
        })
    }
}

/// What is known of the unlabelled data.
#[derive(Clone, Copy)]
struct Outline {
    kind: Kind,
    shape: Shape,
    frames: usize,
    has_clips: bool,
    classes: usize,
}

impl Outline {
    fn of(encoding: &Encoding, unlabelled: &Dataset, classes: usize) -> Result<Self> {
        let has_clips = has_clips(unlabelled) && is_in_order(encoding, unlabelled)?;
        let (kind, shape, frames) = (encoding.kind(), encoding.shape(), unlabelled.len());
        Ok(Self { kind, shape, frames, has_clips, classes })
    }

    fn config(self, base: &Config) -> Config {
        let mut config = base.clone();
        let has_kernels = self.kind == Kind::Pictures
            && (self.shape.height.min(self.shape.width) >= 12 || self.shape.size() > MAX_WHITENED);
        let mut top = self.prototypes();
        let mut warm_up = 0;
        if self.kind == Kind::Pictures {
            let whitener_frames = self.frames.clamp(2, WHITENER_FRAMES);
            top.learn_from = if has_kernels { KERNEL_FRAMES as u64 } else { 0 };
            top.field.normalise_frames = whitener_frames as u64;
            (top.field.normalise, top.field.floor) =
                if self.has_clips { (Normalise::Slow, 0.01) } else { (Normalise::Joint, 3.0) };
            warm_up = top.learn_from as usize + whitener_frames;
        }
        // Links need several frames for each prototype, which little data gives only in more passes.
        // The first runners-up are strangers, so their links must be outgrown and cut.
        let each = if self.has_clips { 8 } else { 16 };
        let linking = self.frames.saturating_sub(warm_up).max(each * top.area_size as usize);
        top.lateral.iter_mut().for_each(|it| it.every = it.every.min(linking as u64 / 4));
        config.train.unlabelled_frames.get_or_insert(warm_up + linking);
        config.network.layers =
            has_kernels.then(|| self.kernels()).into_iter().chain([top]).collect();
        let width = if self.has_clips { 0.03 } else { 0.08 };
        config.network.label = LabelConfig {
            rule: "spread".into(),
            rule_settings: [("width".into(), width)].into(),
            solo: false,
            ..Default::default()
        };
        if self.shape.size() > MOST_BYTE_VALUES {
            config.network.precision = Precision::Float;
        }
        config
    }

    /// One area that sees the whole of its source.
    fn prototypes(self) -> LayerConfig {
        // Views that follow each other are linked however few frames each has. Stills are linked
        // only through prototypes that several of them share.
        let wanted = if self.has_clips { self.frames } else { self.frames / 8 };
        let open = wanted.clamp(*PROTOTYPES.start(), *PROTOTYPES.end());
        // The reserve is an eighth, and has room for a label of each class where it can.
        let size = (open * 8 / 7).max((8 * self.classes).min(*PROTOTYPES.end()));
        let lateral = match self.has_clips {
            true => LateralConfig {
                runner_up: 0.0,
                threshold: 0.02,
                expectation: 0.12,
                ..Default::default()
            },
            false => LateralConfig { successor: 0.0, ..Default::default() },
        };
        LayerConfig {
            areas: Extent::One(1),
            area_size: size.next_multiple_of(16) as u32,
            field: FieldConfig { kind: FieldKind::All, ..Default::default() },
            lateral: Some(lateral),
            matching: Match::Centred,
            activation: "scaled".into(),
            threshold: 0.0,
            recruit: Recruit::WithReserve,
            ..Default::default()
        }
    }

    /// Tied kernels that are counted in a small grid, as many as one whitener can take.
    fn kernels(self) -> LayerConfig {
        // Colour has more kinds of patch, which leaves room for fewer places.
        let across = if self.shape.channels > 1 { 2 } else { 3 };
        let sides = [self.shape.height, self.shape.width];
        let step = sides[0].max(sides[1]).div_ceil(40);
        // Clips teach what to ignore, so they can use fine detail. Stills need whole strokes.
        let (share, overlap, threshold, epsilon) =
            if self.has_clips { (10.0, 3, 0.6, 0.2) } else { (3.5, 0, 0.3, 0.03) };
        let kernel = sides.map(|it| ((it as f32 / share).round() as usize).clamp(3, 12).min(it));
        let places = [0, 1].map(|axis| (sides[axis] - kernel[axis]) / step + 1);
        let moves = places.map(|places| places.div_ceil(across));
        let extent = |sides: [usize; 2]| Extent::Two(sides.map(|side| side as u32));
        LayerConfig {
            areas: extent([0, 1].map(|axis| places[axis].div_ceil(moves[axis]))),
            area_size: (MAX_WHITENED / across.pow(2) / 16 * 16) as u32,
            field: FieldConfig {
                kernel: extent(kernel),
                moves: extent(moves.map(|moves| moves + overlap)),
                step: step as u32,
                stride: Some(extent(moves.map(|moves| moves * step))),
                ..Default::default()
            },
            tied: true,
            matching: Match::Centred,
            epsilon,
            threshold,
            pooling: Pooling::Mean,
            learn_frames: Some(KERNEL_FRAMES as u64),
            ..Default::default()
        }
    }
}
