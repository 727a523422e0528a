//! Experiments on a trained model. They change the model in memory, and never its file.

use std::str::FromStr;

use areanet_network::Cut;

use super::Model;
use crate::{Config, Error, Result, Setting, table};

/// Keys that stand for themselves in every hidden layer.
const OF_EACH_LAYER: [&str; 4] = ["expectation", "guidance", "hold", "threshold"];
/// Keys that need no `schedule.` before them.
const OF_THE_SCHEDULE: [&str; 2] = ["order", "sweeps"];
/// What a description gains once it may be untrue.
const CHANGED: &str = " Settings were changed after training.";

/// Some areas of a hidden layer. As text: `layer0` for all of them, or `layer0:3,7-13`.
#[derive(Clone, Debug, PartialEq)]
pub struct Areas {
    /// The layer's name.
    pub layer: String,
    /// The first and the last of each run of areas, counted row by row from 0. None stands for all.
    pub runs: Option<Vec<(u32, u32)>>,
}

/// A share of connections to cut. As text: `0.5` or `50%` of every projection, or `input-layer0=50%`.
#[derive(Clone, Debug, PartialEq)]
pub struct Cutting {
    /// The projection's name. None stands for all that can be cut.
    pub projection: Option<String>,
    /// The share of each neuron's incoming connections.
    pub share: f32,
    /// Whether they are drawn at random, by the config's seed, instead of being the weakest.
    pub at_random: bool,
}

impl Model {
    /// Changes settings of the network from the next frame on, and keeps all that it has learned.
    /// If one is refused, as those that decide its shape are, nothing changes.
    ///
    /// A path is the config's, such as `layers.0.hold` or `pruning.enabled`. Alone, `expectation`,
    /// `guidance`, `hold` and `threshold` stand for every hidden layer's, and `order` and `sweeps`
    /// for the schedule's.
    pub fn set(&mut self, settings: &[Setting]) -> Result<()> {
        if settings.is_empty() {
            return Ok(());
        }
        self.engine()?;
        let (own, mut config) = (&self.config, self.config.clone());
        let keys = table::figures(&own.network);
        for setting in settings {
            let refuse = |why: &str| Err(Error::Input(format!("cannot set {setting}: {why}")));
            let spelled = spelled_out(setting, own);
            let Some(section) = spelled.first().and_then(|it| it.path.split('.').next()) else {
                return refuse("the network has no hidden layer");
            };
            if !keys.contains_key(section) {
                let short = [&OF_EACH_LAYER[..], &OF_THE_SCHEDULE].concat().join(", ");
                return refuse(&format!(
                    "a trained network takes {short}, and paths such as layers.0.hold or pruning.enabled"
                ));
            }
            config = config.with(&spelled)?;
            if !own.network.can_become(&config.network) {
                return refuse(
                    "it decides which weights there are or what they mean, so it needs a new training",
                );
            }
        }
        if config.network != own.network {
            self.engine_mut()?.reconfigure(&config.network)?;
            let Config { network, description, .. } = &mut self.config;
            *network = config.network;
            if !description.is_empty() && !description.ends_with(CHANGED) {
                *description += CHANGED;
            }
        }
        Ok(())
    }

    /// Silences `areas`, beside those that are silent already. They pass nothing on and learn nothing.
    pub fn silence(&mut self, areas: &Areas) -> Result<()> {
        let engine = self.engine_mut()?;
        let layer = engine.layer_index(&areas.layer)?;
        let count = engine.graph().layers[layer].grid.areas() as u32;
        let mut silenced = engine.silenced(layer).to_vec();
        for &(first, last) in areas.runs.as_deref().unwrap_or(&[(0, count - 1)]) {
            // The engine refuses a last area that is not there, however long the run.
            silenced.extend((first..last.min(count)).chain([last]));
        }
        Ok(engine.silence(layer, &silenced)?)
    }

    /// Lets every silenced area take part again.
    pub fn unsilence(&mut self) -> Result<()> {
        let (layers, engine) = (self.config.network.layers.len(), self.engine_mut()?);
        Ok((1..=layers).try_for_each(|layer| engine.silence(layer, &[]))?)
    }

    /// Cuts connections for good, and says how many.
    pub fn cut(&mut self, cutting: &Cutting) -> Result<u64> {
        let (share, seed) = (cutting.share, self.config.seed);
        let cut = if cutting.at_random { Cut::Random { share, seed } } else { Cut::Weakest(share) };
        let engine = self.engine_mut()?;
        let mut projections: Vec<_> = match &cutting.projection {
            Some(name) => vec![engine.projection_index(name)?],
            None => (0..engine.graph().projections.len()).collect(),
        };
        // Where none can be cut, the first says why.
        if projections.iter().any(|&it| engine.check_cut(it).is_ok()) {
            projections.retain(|&it| engine.check_cut(it).is_ok());
        }
        projections.into_iter().map(|it| Ok(engine.cut(it, cut)?)).sum()
    }

    /// The weights of a projection such as `input-layer0`, with not a number for one that is cut.
    /// The shape is: sets of kernels, neurons in an area, positions in a field, sources at a position.
    pub fn weights(&self, projection: &str) -> Result<([usize; 4], Vec<f32>)> {
        let engine = self.engine()?;
        let index = engine.projection_index(projection)?;
        Ok((engine.weights_shape(index), engine.weights(index, f32::NAN).collect()))
    }

    /// Replaces them. None may be negative. Not a number cuts its connection, and one that is cut
    /// stays so.
    pub fn set_weights(&mut self, projection: &str, values: &[f32]) -> Result<()> {
        let engine = self.engine_mut()?;
        Ok(engine.set_weights(engine.projection_index(projection)?, values)?)
    }
}

/// The settings that a short key stands for.
fn spelled_out(setting: &Setting, config: &Config) -> Vec<Setting> {
    let Setting { path, value } = setting;
    let at = |path: String| Setting { path, value: value.clone() };
    if OF_EACH_LAYER.contains(&path.as_str()) {
        (0..config.network.layers.len()).map(|layer| at(format!("layers.{layer}.{path}"))).collect()
    } else if OF_THE_SCHEDULE.contains(&path.as_str()) {
        vec![at(format!("schedule.{path}"))]
    } else {
        vec![setting.clone()]
    }
}

impl FromStr for Areas {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let run = |run: &str| {
            let (first, last) = run.split_once('-').unwrap_or((run, run));
            let run: (u32, u32) = (first.trim().parse().ok()?, last.trim().parse().ok()?);
            (run.0 <= run.1).then_some(run)
        };
        let Some((layer, runs)) = text.split_once(':') else {
            return Ok(Self { layer: text.trim().into(), runs: None });
        };
        let expected =
            || Error::Input("expected LAYER or LAYER:AREAS, such as layer0:3,7-13".into());
        let runs = runs.split(',').map(run).collect::<Option<_>>().ok_or_else(expected)?;
        Ok(Self { layer: layer.trim().into(), runs: Some(runs) })
    }
}

impl FromStr for Cutting {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (projection, share) = match text.split_once('=') {
            Some((projection, share)) => (Some(projection.trim().into()), share.trim()),
            None => (None, text.trim()),
        };
        let (number, whole) = share.strip_suffix('%').map_or((share, 1.0), |it| (it, 100.0));
        let share = number.trim().parse().ok().map(|number: f32| number / whole);
        let expected = "expected a share from 0 to 1, such as 0.5, 50% or input-layer0=50%";
        let share = share.filter(|it| (0.0..=1.0).contains(it));
        let share = share.ok_or_else(|| Error::Input(expected.into()))?;
        Ok(Self { projection, share, at_random: false })
    }
}
