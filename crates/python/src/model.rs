//! A model, as `AreaNetClassifier` and `Network` drive it.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use areanet_data::{Dataset, Encoding, Shape};
use areanet_experiment::{
    self as experiment, Config, Control, Error, Event, Result, Setting, Unfamiliarity,
};
use numpy::PyArray1;
use parking_lot::Mutex;
use pyo3::prelude::*;
use serde_json::Value;

use crate::items::{Items, to_array};
use crate::probe::Probe;
use crate::row::Row;
use crate::shared::SharedModel;
use crate::work::raise;

/// A config, its name or path, or null to have one chosen; then the settings made on it. As JSON.
#[derive(FromPyObject)]
pub struct Request(String, String);

impl Request {
    pub fn parts(&self) -> Result<(Value, Vec<Setting>)> {
        let bad = |problem| Error::Input(format!("the config cannot be read: {problem}"));
        Ok((
            serde_json::from_str(&self.0).map_err(bad)?,
            serde_json::from_str(&self.1).map_err(bad)?,
        ))
    }

    fn settle(&self, choose: impl FnOnce(&[Setting]) -> Result<Config>) -> Result<Config> {
        let (config, settings) = self.parts()?;
        match config {
            Value::Null => choose(&settings),
            Value::String(source) => Config::load(source)?.with(&settings),
            config => Config::from_value(&config)?.with(&settings),
        }
    }

    fn config_for(&self, data: &Dataset, threads: usize, control: Control) -> Result<Config> {
        // The first note on a choice describes the encoding as it was before that choice.
        let is_first = AtomicBool::new(true);
        let pass_on = |event: Event| match event {
            Event::Note(note) if !is_first.swap(false, Ordering::Relaxed) => control.note(note),
            _ => {}
        };
        let control = Control { on_event: Some(&pass_on), ..control };
        self.settle(|settings| Config::choose(data, settings, threads, control))
    }
}

/// What `work` gives, and the notes that it made on the way.
fn noting<T>(control: Control, work: impl FnOnce(Control) -> Result<T>) -> Result<Noted<T>> {
    let notes = Mutex::new(Vec::new());
    let keep_note = |event: Event| {
        if let Event::Note(note) = event {
            notes.lock().push(areanet_cli::printable(note).into_owned());
        }
    };
    let outcome = work(Control { on_event: Some(&keep_note), ..control })?;
    Ok((outcome, notes.into_inner()))
}

type Indices<'py> = Bound<'py, PyArray1<i64>>;
type Noted<T> = (T, Vec<String>);
/// A trained model, its `metrics.csv`, and any warning on its health.
type Fitted = (Model, Cow<'static, [u8]>, Option<String>);

#[pyclass(frozen, module = "areanet._native")]
pub struct Model(SharedModel);

impl From<experiment::Model> for Model {
    fn from(model: experiment::Model) -> Self {
        Self(SharedModel::new(model))
    }
}

impl Model {
    fn run<T: Send>(
        &self,
        (py, items, threads): (Python, Items, usize),
        work: impl FnOnce(&mut experiment::Model, &Dataset, Control) -> Result<T> + Send,
    ) -> PyResult<T> {
        items.run(py, threads, |data, control| {
            self.0.take_turn(|model| {
                if let Ok(engine) = model.engine_mut() {
                    engine.set_threads(threads);
                }
                work(model, data, control)
            })
        })
    }
}

#[pymethods]
impl Model {
    /// The model that `to_bytes` gave.
    #[new]
    fn from_bytes(py: Python, bytes: &[u8]) -> PyResult<Self> {
        py.detach(|| experiment::Model::from_bytes(bytes, 1)).map(Self::from).map_err(raise)
    }

    fn __getnewargs__(&self, py: Python) -> PyResult<(Cow<'static, [u8]>,)> {
        self.0.with(py, |model| Ok((model.to_bytes()?.into(),)))
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> PyResult<Self> {
        py.detach(|| experiment::Model::load(path, 1)).map(Self::from).map_err(raise)
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        self.0.with(py, |model| model.save(path))
    }

    /// Learns `unlabelled`, and then `items`. One of them may be left out.
    #[staticmethod]
    fn fit(
        py: Python,
        request: Request,
        items: Option<Items>,
        unlabelled: Option<Items>,
        threads: usize,
    ) -> PyResult<Noted<Fitted>> {
        let fit = |data: &Dataset, control: Control| {
            noting(control, |control| {
                let config = request.config_for(data, threads, control)?;
                let (model, history) = experiment::Model::fit(&config, data, threads, control)?;
                Ok((model.into(), history.metrics_csv().into(), history.health_warning))
            })
        };
        let copy = |items: Items| items.run(py, threads, |data, _| Ok(data.without_unlabelled()));
        let data = match (items, unlabelled.map(copy).transpose()?) {
            (Some(items), None) => return items.run(py, threads, fit),
            (Some(items), Some(unlabelled)) => copy(items)?.with_unlabelled(unlabelled),
            (None, Some(unlabelled)) => Dataset::only_unlabelled(unlabelled),
            (None, None) => return Err(raise(Error::Input("there is nothing to learn".into()))),
        };
        crate::work::run(py, threads, |control| fit(&data, control))
    }

    /// A model that suits `items` and has not learned them.
    #[staticmethod]
    fn begin(py: Python, request: Request, items: Items, threads: usize) -> PyResult<Noted<Self>> {
        items.run(py, threads, |data, control| {
            noting(control, |control| {
                let config = request.config_for(data, threads, control)?;
                Ok(experiment::Model::begin(&config, data, threads)?.into())
            })
        })
    }

    /// A stream's learner for `items`, unless the request asks for a network of its own.
    #[staticmethod]
    fn for_stream(
        py: Python,
        request: Request,
        items: Items,
        threads: usize,
    ) -> PyResult<Option<Self>> {
        let (config, settings) = request.parts().map_err(raise)?;
        let is_neutral =
            |it: &Setting| ["seed", "data.class_weight", "train.passes"].contains(&&*it.path);
        if !config.is_null() || !settings.iter().all(is_neutral) {
            return Ok(None);
        }
        items.run(py, threads, |data, _| {
            let model =
                experiment::Model::for_stream(Encoding::for_stream(data)?, &settings, threads);
            Ok(Some(Self::from(model?)))
        })
    }

    /// The learner of a stream that begins with `row`.
    #[staticmethod]
    fn for_row(row: Row) -> PyResult<Self> {
        let encoding = Encoding::for_stream_of(row.record()).map_err(raise)?;
        experiment::Model::for_stream(encoding, &[], 1).map(Self::from).map_err(raise)
    }

    /// The learner of a stream's table, whatever its first row.
    #[staticmethod]
    fn for_table() -> PyResult<Self> {
        experiment::Model::for_stream(Encoding::for_table_stream(), &[], 1)
            .map(Self::from)
            .map_err(raise)
    }

    /// Gives the index of the row's class.
    fn learn_row(&self, py: Python, row: Row, label: &str) -> PyResult<Option<u32>> {
        self.0.with(py, |model| Ok(model.learn_record(row.record(), Some(label))?.label))
    }

    /// Learns a row that has no label.
    fn watch_row(&self, py: Python, row: Row) -> PyResult<()> {
        self.0.with(py, |model| model.learn_record(row.record(), None).map(drop))
    }

    fn row_surprise(&self, py: Python, row: Row) -> PyResult<f32> {
        self.0.with(py, |model| model.record_surprise(row.record()))
    }

    /// Each item's surprise, or NaN where the model cannot tell.
    fn surprises<'py>(
        &self,
        py: Python<'py>,
        items: Items,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray1<f32>>> {
        let levels = self.run((py, items, threads), |model, data, control| {
            let mut levels = Vec::new();
            let take = |_, _: &[f32], it: Option<Unfamiliarity>| {
                levels.push(it.map_or(f32::NAN, |it| it.surprise))
            };
            model.judge_each(data, control, take).map(|()| levels)
        })?;
        Ok(PyArray1::from_vec(py, levels))
    }

    fn row_probabilities(&self, py: Python, row: Row) -> PyResult<Vec<f64>> {
        let shares = self.0.with(py, |model| model.record_probabilities(row.record()))?;
        // river wants their sum closer to 1 than floats of 32 bits can be.
        let sum: f64 = shares.iter().copied().map(f64::from).sum();
        Ok(shares.into_iter().map(|share| f64::from(share) / sum).collect())
    }

    #[staticmethod]
    fn for_frames(
        py: Python,
        request: Request,
        shape: [usize; 3],
        classes: Vec<String>,
        threads: usize,
    ) -> PyResult<Self> {
        let [height, width, channels] = shape;
        let model = py.detach(|| {
            let config = request.settle(|settings| Config::default().with(settings))?;
            let shape = Shape { height, width, channels };
            experiment::Model::for_frames(&config, shape, classes, threads)
        });
        model.map(Self::from).map_err(raise)
    }

    /// What its config holds that cannot act.
    fn warnings(&self, py: Python) -> PyResult<Vec<String>> {
        self.0.with(py, |model| Ok(model.config().warnings()))
    }

    fn learn_part(&self, py: Python, items: Items, threads: usize) -> PyResult<()> {
        self.run((py, items, threads), |model, data, control| model.learn_part(data, control))?;
        Ok(())
    }

    /// The figures of `areanet eval --json`.
    fn evaluate(&self, py: Python, items: Items, threads: usize) -> PyResult<String> {
        let evaluation = self.run((py, items, threads), experiment::Model::evaluate)?;
        Ok(serde_json::json!(evaluation.score).to_string())
    }

    fn predict<'py>(
        &self,
        py: Python<'py>,
        items: Items,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray1<u32>>> {
        let answers =
            self.run((py, items, threads), |model, data, control| model.predict(data, control))?;
        Ok(PyArray1::from_iter(py, answers.iter().map(|answer| answer.class)))
    }

    fn probabilities<'py>(
        &self,
        py: Python<'py>,
        items: Items,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray1<f32>>> {
        let rows = self.run((py, items, threads), experiment::Model::probabilities)?;
        Ok(PyArray1::from_vec(py, rows))
    }

    fn features<'py>(
        &self,
        py: Python<'py>,
        items: Items,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray1<f32>>> {
        Ok(PyArray1::from_vec(py, self.run((py, items, threads), experiment::Model::features)?))
    }

    /// Each frame's group or -1, and the frames most worth labelling.
    fn groups<'py>(
        &self,
        py: Python<'py>,
        items: Items,
        threads: usize,
    ) -> PyResult<(Indices<'py>, Indices<'py>)> {
        let groups = self.run((py, items, threads), experiment::Model::groups)?;
        let of_items = groups.of_items.iter().map(|group| group.map_or(-1, i64::from));
        let asked = groups.worth_labelling.iter().map(|&item| item as i64);
        Ok((PyArray1::from_iter(py, of_items), PyArray1::from_iter(py, asked)))
    }

    fn encode<'py>(&self, py: Python<'py>, items: Items) -> PyResult<Bound<'py, PyAny>> {
        let (shape, values) = items.run(py, 1, |data, _| {
            let frames = self.0.take_turn(|model| model.encode(data))?;
            Ok((frames.shape, frames.values.into_owned()))
        })?;
        to_array(py, shape, values)
    }

    /// Fails if the model is the baseline.
    fn probe(&self, py: Python) -> PyResult<Probe> {
        self.0.with(py, |model| model.engine().map(|_| Probe(self.0.clone())))
    }

    fn classes(&self, py: Python) -> PyResult<Vec<String>> {
        self.0.with(py, |model| Ok(model.classes().to_vec()))
    }

    /// How many values an item has, the headings of a table, and a sentence on the encoding.
    fn inputs(&self, py: Python) -> PyResult<(usize, Vec<String>, String)> {
        self.0.with(py, |model| {
            let encoding = model.encoding();
            Ok((encoding.input_width(), encoding.headings().to_vec(), encoding.describe()))
        })
    }

    fn feature_count(&self, py: Python) -> PyResult<usize> {
        self.0.with(py, |model| model.feature_count())
    }

    fn config(&self, py: Python) -> PyResult<String> {
        self.0.with(py, |model| Ok(model.config().to_value().to_string()))
    }

    fn digest(&self, py: Python) -> PyResult<String> {
        self.0.with(py, |model| Ok(model.digest()))
    }

    /// The report's picture of the first kernels that look at pictures.
    fn kernels_png(&self, py: Python) -> PyResult<Cow<'static, [u8]>> {
        self.0.with(py, |model| match model.learner().kernels().first() {
            Some(sheet) => Ok(areanet_report::kernels_png(sheet).into()),
            None => Err(Error::Input("no kernel of this model looks at pictures".into())),
        })
    }
}
