//! Answers a live stream's frames, and keeps what they teach.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use areanet_data::limits::MAX_STREAM_COLUMNS;
use areanet_data::{Cell, ClassIndex, Encoding, heads_row_names};

use super::arrival::{Arrival, Content, Entry};
use super::feed::FeedOptions;
use super::line::BadLine;
use super::saver::Saver;
use super::tally::Tally;
use super::values;
use crate::model::{DriftDetector, Label, Learned, unlabelled};
use crate::{
    AnyModel, Error, Estimate, MOST_AHEAD, Model, Prediction, Regressor, Result, Surprise,
};

/// Labels with more distinct fractions than this are no grades or ratings.
const MOST_FRACTIONS: usize = 20;

/// How a model meets a live stream.
#[derive(Clone, Debug, Default)]
pub struct SessionOptions {
    /// Whether each frame is learned after it is answered.
    pub learn: bool,
    /// The new file that learning is saved to. Left out, it is the model's own.
    pub out: Option<PathBuf>,
    /// Whether the state is cleared before a frame that does not say. Left out, a video is one
    /// clip, and lines are stills until one of them starts a clip with `"reset": true`.
    pub reset: Option<bool>,
    /// The column of numbers to predict. Left out, it is the model's, if that predicts numbers.
    pub value: Option<String>,
    /// How many rows later the row lies that each answer is of. Left out, it is the model's, or 0.
    pub ahead: Option<usize>,
}

/// The answer for one frame.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer<'a> {
    /// The likeliest class, predicted before the frame was learned; none while no class is known.
    pub label: Option<&'a str>,
    /// The probability that it is right.
    pub confidence: Option<f32>,
    /// Whether the rate of mistakes has, with this frame, risen by more than chance explains.
    pub is_drift: bool,
    /// The number that was predicted, where the model predicts numbers and has met one.
    pub value: Option<Estimate>,
    /// How surprising the frame was.
    pub surprise: &'a Surprise,
    /// The frame's ids and times, each under its heading.
    pub names: Vec<(&'a str, &'a Cell<'static>)>,
}

/// A model at work on a live stream.
#[derive(Default)]
pub struct Session {
    /// None until a stream that starts from nothing has had a frame.
    model: Option<Model>,
    /// In its place, where numbers are predicted.
    regressor: Option<Regressor>,
    options: SessionOptions,
    threads: usize,
    saver: Option<Saver>,
    has_news: bool,
    /// Whether the model's state belongs to this stream.
    has_begun: bool,
    /// Whether a line has said that it starts a clip.
    marks_clips: bool,
    /// A model that learns has these two of its own.
    classes: ClassIndex,
    drift: DriftDetector,
    /// The latest headings, and which of them say that they name the rows.
    naming: (Arc<[String]>, Vec<usize>),
    tally: Tally,
}

impl Session {
    /// Loads a model file, or the one in a run's folder. Learning that could not be saved is
    /// refused here, before any is done.
    pub fn open(model: &Path, options: &SessionOptions, threads: usize) -> Result<Self> {
        let own = Model::file_at(model);
        let saver = options.learn.then(|| match &options.out {
            Some(out) => Saver::to_new_file(out, Some(&own)),
            None => Saver::in_place(&own),
        });
        let saver = saver.transpose()?;
        let (ahead, model, regressor) = match AnyModel::load(&own, threads)? {
            AnyModel::Numbers(model) => (model.ahead(), None, Some(*model)),
            AnyModel::Classes(model) => (model.ahead(), Some(*model), None),
        };
        if options.value.is_some() && regressor.is_none() {
            return Err(Error::in_file(&own, "it predicts classes, so it takes no --value"));
        }
        if options.ahead.is_some_and(|asked| asked != ahead) {
            let problem =
                format!("it answers {ahead} rows ahead; --new starts one for another --ahead");
            return Err(Error::in_file(&own, problem));
        }
        // Only a stream that was saved and now learns on can be in the middle of a clip.
        let has_begun = options.learn && model.as_ref().is_some_and(Model::is_streaming);
        Ok(Self { model, regressor, options: options.clone(), saver, has_begun, ..Self::default() })
    }

    /// Starts from nothing, and learns. The first frame tells a table from pictures.
    pub fn new(options: &SessionOptions, threads: usize) -> Result<Self> {
        let ahead = options.ahead.unwrap_or(0);
        areanet_network::within("the rows ahead", ahead, 0..=MOST_AHEAD)?;
        let regressor = options
            .value
            .as_deref()
            .map(|it| Regressor::for_stream(it, ahead, threads))
            .transpose()?;
        let saver = options.out.as_deref().map(|out| Saver::to_new_file(out, None)).transpose()?;
        let options = SessionOptions { learn: true, ..options.clone() };
        Ok(Self { regressor, options, threads, saver, ..Self::default() })
    }

    /// Its model, once it has one.
    pub fn model(&self) -> Option<&Model> {
        self.model.as_ref()
    }

    /// Its model, where that predicts numbers.
    pub fn regressor(&self) -> Option<&Regressor> {
        self.regressor.as_ref()
    }

    /// How its input is to be read, given the column of labels that the user named.
    pub fn feed_options(
        &self,
        label: Option<String>,
        decimal: Option<char>,
    ) -> Result<FeedOptions> {
        let (learn, has_values) = (self.options.learn, self.regressor.is_some());
        let (label, model) = match (&self.regressor, &self.model) {
            (Some(_), _) if label.is_some() => {
                return Err(Error::Input(
                    "the model predicts numbers, so it takes no --label".into(),
                ));
            }
            (Some(model), _) => {
                let encoding = (model.rows_learned() > 0).then(|| model.encoding().clone());
                (self.options.value.clone().or(model.column()), encoding)
            }
            // Its encoding has columns that no file has.
            (_, Some(model)) if model.ahead() > 0 => {
                (label.or(model.ahead_column().map(String::from)), None)
            }
            (_, model) => (label, model.as_ref().map(|model| model.encoding().clone())),
        };
        // A model from a run also answers rows that have no value.
        let needs_label = !has_values
            || self.options.value.is_some()
            || learn
            || self.regressor.as_ref().is_some_and(|it| it.ahead() > 0);
        Ok(FeedOptions { label, has_values, may_lack_label: !needs_label, decimal, model, learn })
    }

    /// How its answers have fared.
    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    /// Answers a frame and then, if told to, learns it. A bad entry changes nothing. The outer
    /// error means that the stream cannot go on.
    pub fn answer<'a>(&'a mut self, entry: &'a Entry) -> Result<Result<Answer<'a>, BadLine>> {
        if self.regressor.is_some() {
            return self.answer_value(entry);
        }
        let outcome = match &entry.frame {
            Ok(arrival) => self.take(arrival, entry.line.is_some())?.map(|it| (arrival, it)),
            Err(problem) => Err(problem.clone()),
        };
        let (arrival, (learned, prediction)) = match outcome {
            Ok(answered) => answered,
            // All frames of a video are alike, so the next would fare no better.
            Err(problem) if entry.line.is_none() => return Err(Error::Input(problem.to_string())),
            Err(problem) => {
                self.tally.bad_lines += 1;
                return Ok(Err(problem));
            }
        };
        (self.has_begun, self.has_news) = (true, self.options.learn);
        self.marks_clips |= arrival.reset == Some(true);
        self.tally.add(entry.index, arrival.label.as_deref(), learned);

        let model = self.model.as_ref().expect("a frame was answered");
        self.tally.follow(entry.index, model.surprise(), None);
        Ok(Ok(Answer {
            label: prediction.map(|it| model.classes()[it.class as usize].as_str()),
            confidence: prediction.map(|it| it.confidence),
            is_drift: learned.is_drift,
            value: None,
            surprise: model.surprise(),
            names: names(arrival, model.encoding(), &mut self.naming),
        }))
    }

    fn answer_value<'a>(&'a mut self, entry: &'a Entry) -> Result<Result<Answer<'a>, BadLine>> {
        let model = self.regressor.as_mut().expect("it predicts numbers");
        let answered = values::take(model, entry, self.options.learn, &mut self.tally)?;
        self.tally.bad_lines += u64::from(answered.is_err());
        self.has_news |= self.options.learn && answered.is_ok();
        Ok(answered.map(|(arrival, value)| Answer {
            label: None,
            confidence: None,
            is_drift: false,
            value,
            surprise: model.surprise(),
            names: names(arrival, model.encoding(), &mut self.naming),
        }))
    }

    fn take(&mut self, arrival: &Arrival, is_line: bool) -> Result<Result<Outcome, BadLine>> {
        let is_still = is_line && !self.marks_clips;
        let reset = arrival.reset.or(self.options.reset).unwrap_or(is_still) || !self.has_begun;
        let model = match &mut self.model {
            Some(model) => model,
            None => {
                let ahead = self.options.ahead.unwrap_or(0);
                let encoding = if ahead > 0 {
                    Ok(Encoding::for_table_stream())
                } else {
                    arrival.content.new_encoding()
                };
                let mut model = match encoding {
                    Ok(encoding) => new_model(encoding, &arrival.content, self.threads)?,
                    Err(error) => return Ok(Err(bad_frame(error.into()))),
                };
                model.look_ahead(ahead)?;
                let learned = learn(&mut model, arrival, reset)?;
                self.model = learned.is_ok().then_some(model);
                return Ok(learned);
            }
        };
        if self.options.learn {
            return learn(model, arrival, reset);
        }
        if model.ahead() > 0 {
            return step_ahead(model, arrival, false);
        }
        let prediction = arrival.content.encode(model.encoding()).map_err(Error::from).and_then(
            |(values, familiarity)| {
                model.answer_frame(arrival.content.record(), (&values, familiarity), reset)
            },
        );
        Ok(prediction.map_err(bad_frame).map(|prediction| {
            let label = arrival.label.as_deref().map(|it| self.classes.find(model.classes(), it));
            let is_wrong = |label| prediction.is_none_or(|it| Some(it.class) != label);
            let is_drift = label.is_some_and(|label| self.drift.add(is_wrong(label)));
            (Learned { prediction, label: label.flatten(), is_drift }, prediction)
        }))
    }

    /// Saves what was learned since the last save, if anything was. The file is replaced in one
    /// step, so it always holds a whole model.
    pub fn save(&mut self) -> Result<()> {
        if let Some(saver) = self.saver.as_mut().filter(|_| self.has_news) {
            let numbers = self.regressor.iter().map(Regressor::to_bytes);
            for bytes in numbers.chain(self.model.iter().map(Model::to_bytes)) {
                saver.save(bytes?)?;
            }
            self.has_news = false;
        }
        Ok(())
    }

    /// The file that learning was saved to, once any was.
    pub fn saved_to(&self) -> Option<&Path> {
        self.saver.as_ref()?.saved_to()
    }
}

/// How the answer for a frame has fared, and the answer that it gets, which may be of a later one.
type Outcome = (Learned, Option<Prediction>);

fn step_ahead(
    model: &mut Model,
    arrival: &Arrival,
    learns: bool,
) -> Result<Result<Outcome, BadLine>> {
    let record = values::row_of(arrival, "--ahead")?;
    let label = (arrival.label.as_deref(), arrival.label_column.as_deref());
    Ok(model.step_ahead(record, label, learns).map_err(bad_frame))
}

fn new_model(encoding: Encoding, first: &Content, threads: usize) -> Result<Model> {
    match first.record().map(|record| record.cells.len()) {
        Some(count) if encoding.is_online() && count > MAX_STREAM_COLUMNS => {
            Err(Error::Input(format!(
                "it has {count} columns, and a stream's limit is {MAX_STREAM_COLUMNS}; if they \
                 are pixels, give each picture as a JSON list of rows"
            )))
        }
        _ => Model::for_stream(encoding, &[], threads),
    }
}

fn learn(model: &mut Model, arrival: &Arrival, reset: bool) -> Result<Result<Outcome, BadLine>> {
    let label = match arrival.label.as_deref().map(|it| model.label_to_learn(it)).transpose() {
        Ok(label) => label,
        Err(error) => return Ok(Err(BadLine::Refused(error.to_string()))),
    };
    if let Some(Label::New(name)) = label {
        require_class(name, model.classes())?;
    }
    if model.ahead() > 0 {
        return step_ahead(model, arrival, true);
    }
    let learned = match arrival.content.record().filter(|_| model.encoding().is_online()) {
        Some(record) => model.learn_row(record, label, reset),
        None => arrival.content.encode(model.encoding()).map_err(Error::from).and_then(
            |(values, familiarity)| {
                model.learn_frame(unlabelled(&values, reset), label, familiarity)
            },
        ),
    };
    if let Some(heading) = arrival.label_column.as_deref().filter(|_| learned.is_ok()) {
        model.remember_label_column(heading);
    }
    Ok(learned.map(|learned| (learned, learned.prediction)).map_err(bad_frame))
}

/// Fails if the new class `name` shows that the labels are measurements.
fn require_class(name: &str, classes: &[String]) -> Result<()> {
    let is_fraction = |name: &str| name.parse::<f64>().is_ok_and(|it| it.fract().abs() > 0.0);
    if is_fraction(name) && classes.iter().filter(|it| is_fraction(it)).count() >= MOST_FRACTIONS {
        return Err(Error::Input(format!(
            "its labels, such as {name}, are measurements and no classes; group them into a few \
             bands, or predict them with --value"
        )));
    }
    Ok(())
}

pub(super) fn bad_frame(error: Error) -> BadLine {
    let problem = error.to_string();
    match ["the frame: ", "the array: "].iter().find_map(|it| problem.strip_prefix(it)) {
        Some(problem) => BadLine::Frame(problem.into()),
        None => BadLine::Refused(problem),
    }
}

/// The cells whose headings or contents say that they name or date the frame.
fn names<'a>(
    arrival: &'a Arrival,
    encoding: &Encoding,
    (known, by_heading): &mut (Arc<[String]>, Vec<usize>),
) -> Vec<(&'a str, &'a Cell<'static>)> {
    let beside = arrival.names.iter().map(|(key, cell)| (key.as_str(), cell));
    let Content::Cells { headings, cells, .. } = &arrival.content else { return beside.collect() };
    if !Arc::ptr_eq(known, headings) {
        *by_heading = (0..headings.len()).filter(|&at| heads_row_names(&headings[at])).collect();
        *known = Arc::clone(headings);
    }
    let by_content =
        encoding.row_names().filter_map(|name| headings.iter().position(|it| it == name));
    let mut places: Vec<_> = by_heading.iter().copied().chain(by_content).collect();
    places.sort_unstable();
    places.dedup();
    places.retain(|&at| arrival.names.iter().all(|(key, _)| *key != headings[at]));
    beside.chain(places.into_iter().map(|at| (headings[at].as_str(), &cells[at]))).collect()
}
