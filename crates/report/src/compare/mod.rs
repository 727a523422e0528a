//! Runs side by side: the settings that differ, the figures, and the curves on one chart.

mod page;
mod settings;
mod terminal;

use std::path::{Path, PathBuf};

use areanet_experiment::{Config, Outlast, replace_file};
use serde_json::{Map, Value, json};

use crate::chart::{COLOURS, Series};
use crate::run::Folder;
use crate::text::{Unit, shorten};
use crate::{Error, files};
use settings::Difference;

/// Each figure's key in `summary.json`, its name and its unit.
const FIGURES: [(&str, &str, Unit); 16] = [
    ("accuracy", "test accuracy", Unit::Share),
    ("balanced_accuracy", "balanced accuracy", Unit::Share),
    ("baseline_accuracy", "baseline", Unit::Share),
    ("last_frame_accuracy", "on last frames", Unit::Share),
    ("validation_accuracy", "validation accuracy", Unit::Share),
    ("rmse", "test RMSE", Unit::Amount),
    ("baseline_rmse", "baseline RMSE", Unit::Amount),
    ("validation_rmse", "validation RMSE", Unit::Amount),
    ("groups", "groups", Unit::Count),
    ("test_items", "test items", Unit::Count),
    ("train_frames", "training frames", Unit::Count),
    ("train_seconds", "training time", Unit::Seconds),
    ("test_seconds", "testing time", Unit::Seconds),
    ("live_connections", "live connections", Unit::Count),
    ("graph_bytes", "memory", Unit::Bytes),
    ("model_digest", "digest", Unit::Plain),
];
/// Runs that differ under one of these paths have not met the same test.
const OF_THE_TEST: [&str; 7] = [
    "data.name",
    "data.train",
    "data.test",
    "data.test_share",
    "data.test_seed",
    "data.split",
    "test",
];

/// Two to eight runs, read from their folders.
pub struct Comparison {
    runs: Vec<Run>,
    settings: Vec<Difference>,
}

struct Run {
    /// Its folder, as it was given.
    name: String,
    is_finished: bool,
    figures: Map<String, Value>,
    /// Over frames.
    training: Vec<(f64, f64)>,
    validation: Vec<(f64, f64)>,
    seconds: Vec<(f64, f64)>,
    connections: Vec<(f64, f64)>,
}

/// A name, and a cell for each run.
type Row = (String, Vec<String>);

impl Comparison {
    /// Reads the runs in `folders`, finished or not, and of any release.
    pub fn read(folders: &[PathBuf]) -> Result<Self, Error> {
        if !(2..=COLOURS.len()).contains(&folders.len()) {
            let (most, given) = (COLOURS.len(), folders.len());
            return Err(Error::Runs(format!("a comparison takes 2 to {most} runs, not {given}")));
        }
        let runs = folders.iter().map(|it| Run::read(it)).collect::<Result<_, _>>()?;
        let configs: Vec<_> =
            folders.iter().map(|it| Config::of_run(it)).collect::<Result<_, _>>()?;
        Ok(Self { runs, settings: settings::differences(&configs) })
    }

    /// A sentence on each way in which the comparison may mislead.
    pub fn warnings(&self) -> Vec<String> {
        let unfinished = self.runs.iter().filter(|run| !run.is_finished);
        let unfinished =
            unfinished.map(|run| format!("{} is not finished, so it has no test", run.name));
        let is_under = |path: &str, section: &str| {
            path.strip_prefix(section).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let mut paths = self.settings.iter().map(|it| &*it.path);
        let path = paths.find(|path| OF_THE_TEST.iter().any(|section| is_under(path, section)));
        let mut sizes = self.runs.iter().filter_map(|run| run.figures.get("test_items"));
        let sizes_differ = sizes.next().is_some_and(|first| sizes.any(|size| size != first));
        let cause = path.or(sizes_differ.then_some("the number of test items"));
        let other_tests =
            cause.map(|it| format!("the runs may not have met the same test, as {it} differs"));
        unfinished.chain(other_tests).collect()
    }

    /// The runs' folders, and for each setting that differs and each figure, a value for each run.
    pub fn to_json(&self) -> Value {
        let settings = self.settings.iter().map(|it| (it.path.clone(), json!(it.values)));
        let figures = self.figures().map(|(key, .., values)| (key.to_owned(), json!(values)));
        json!({
            "runs": Vec::from_iter(self.runs.iter().map(|run| &run.name)),
            "settings": Map::from_iter(settings),
            "figures": Map::from_iter(figures),
        })
    }

    /// The tables and a chart, for a terminal.
    pub fn to_text(&self) -> String {
        terminal::text(self)
    }

    /// Writes the page to `path` in one step. Only an earlier page of areanet's is replaced.
    pub fn write(&self, path: &Path) -> Result<(), Error> {
        files::require_room_for_page(path)?;
        let page = page::report(self).html(&format!("{} runs", self.runs.len()));
        replace_file(path, page.as_bytes(), Outlast::Kill)
            .map_err(|cause| Error::Write { path: path.to_owned(), cause })
    }

    /// Those that any run has.
    fn figures(&self) -> impl Iterator<Item = (&str, &str, Unit, Vec<Option<&Value>>)> {
        FIGURES.into_iter().filter_map(|(key, name, unit)| {
            let values: Vec<_> = self.runs.iter().map(|run| run.figures.get(key)).collect();
            values.iter().any(Option::is_some).then_some((key, name, unit, values))
        })
    }

    fn figure_rows(&self) -> Vec<Row> {
        let row = |(_, name, unit, values): (_, &str, Unit, Vec<Option<&Value>>)| {
            let cell = |value: Option<&Value>| match value {
                Some(Value::String(digest)) => digest.chars().take(8).collect(),
                value => value.and_then(Value::as_f64).map_or("–".into(), |it| unit.full(it)),
            };
            (name.to_owned(), values.into_iter().map(cell).collect())
        };
        self.figures().map(row).collect()
    }

    fn setting_rows(&self) -> Vec<Row> {
        self.settings.iter().map(|it| (shorten(&it.path, 60), it.cells())).collect()
    }

    /// A line for each run, in its own colour.
    fn lines(&self, points: impl Fn(&Run) -> Vec<(f64, f64)>) -> Vec<Series> {
        let line = |(index, run): (usize, &Run)| {
            Series::line(&format!("{} {}", letter(index), tail(&run.name, 40)), index, points(run))
        };
        self.runs.iter().enumerate().map(line).collect()
    }
}

impl Run {
    fn read(dir: &Path) -> Result<Self, Error> {
        if !Folder::is_at(dir) {
            let advice = match dir.join("sweep.json").exists() {
                true => {
                    "it is a sweep, whose own report compares its jobs; give folders under its jobs"
                }
                false => "it holds no run.json and no summary.json; give the folder of a run",
            };
            return Err(Error::Runs(format!("{}: {advice}", dir.display())));
        }
        let folder = Folder::read(dir)?;
        let of_confusion = json!(folder.score());
        let figure = |&(key, ..): &(&str, _, _)| {
            let value = folder.summary.get(key).or(of_confusion.get(key))?;
            Some((key.to_owned(), value.clone()))
        };
        let points =
            |series: Series| series.points.iter().map(|it| (it.x, it.y)).collect::<Vec<_>>();
        let column = |name| {
            let series = folder.metrics.as_ref().map(|it| it.series(name, "", 0)).transpose();
            series.map(|it| it.map(points).unwrap_or_default())
        };
        let validation = folder.metrics.as_ref().map(|it| it.validation(0)).transpose()?;
        Ok(Self {
            name: dir.display().to_string(),
            is_finished: folder.is_finished,
            figures: FIGURES.iter().filter_map(figure).collect(),
            training: column("accuracy")?,
            validation: validation.map(|it| points(it.0)).unwrap_or_default(),
            seconds: column("seconds")?,
            connections: column("live_connections")?,
        })
    }
}

/// What stands for a run in tables and charts.
fn letter(index: usize) -> char {
    char::from(b'A' + index as u8)
}

/// At most `limit` characters from the end, where paths differ.
fn tail(text: &str, limit: usize) -> String {
    match text.chars().count().checked_sub(limit) {
        Some(extra @ 1..) => shorten(
            &String::from_iter(['…'].into_iter().chain(text.chars().skip(extra + 1))),
            limit,
        ),
        _ => shorten(text, limit),
    }
}
