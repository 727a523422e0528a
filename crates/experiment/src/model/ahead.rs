//! Predicting the class of a later row.
//!
//! Each row gets a few more columns: the *trace* of the labels so far, in which each earlier label
//! counts half as much as the next. The nearest prototype is then the one whose past agrees longest
//! with the present. A row waits until the label that it should have predicted has come.

use std::collections::VecDeque;

use areanet_data::{Cell, Record};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use super::{Learned, Model, Prediction, unlabelled};
use crate::{Error, Result, auto, learners};

const TRACE: usize = 16;
const DECAY: f64 = 0.5;
/// A label raises an alarm if another was predicted with this confidence.
const ALARM: f32 = 0.95;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Ahead {
    rows: usize,
    /// The heading of the labels.
    column: Option<String>,
    trace: [f64; TRACE],
    waiting: VecDeque<Waiting>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Waiting {
    headings: Vec<String>,
    cells: Vec<Stored>,
    /// The class and the confidence that it was answered with.
    answer: Option<(u32, f32)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
enum Stored {
    Number(f64),
    Text(String),
}

impl Waiting {
    fn new(record: Record, trace: &[f64]) -> Self {
        let is_named = record.headings.len() == record.cells.len();
        let names = (1..=TRACE).filter(|_| is_named).map(|at| format!("(trace {at})"));
        let stored = |cell: &Cell| match cell {
            Cell::Number(number) if number.is_finite() => Stored::Number(*number),
            other => Stored::Text(other.text().into_owned()),
        };
        let cells =
            record.cells.iter().map(stored).chain(trace.iter().copied().map(Stored::Number));
        let headings = record.headings.iter().cloned().chain(names).collect();
        Self { headings, cells: cells.collect(), answer: None }
    }

    fn cells(&self) -> Vec<Cell<'_>> {
        let cells = self.cells.iter().map(|stored| match stored {
            Stored::Number(number) => Cell::Number(*number),
            Stored::Text(text) => Cell::Text(text.into()),
        });
        cells.collect()
    }
}

impl Model {
    /// How many rows ahead its answers are.
    pub fn ahead(&self) -> usize {
        self.ahead.as_ref().map_or(0, |ahead| ahead.rows)
    }

    /// Fails for a model that cannot take a row alone.
    pub(super) fn require_no_trace(&self) -> Result<()> {
        let problem = "the model answers from the rows before; give them to `stream`";
        self.ahead.iter().try_for_each(|_| Err(Error::Input(problem.into())))
    }

    /// Makes a new stream's model answer so many `rows` ahead.
    pub(crate) fn look_ahead(&mut self, rows: usize) -> Result<()> {
        if rows > 0 {
            auto::add_trace_layer(&mut self.config.network);
            let (shape, seed) = (self.encoding.shape(), self.network_seed);
            self.learner = learners::build(&self.config, shape, 0, seed, self.threads)?;
            self.ahead = Some(Ahead { rows, ..Ahead::default() });
        }
        Ok(())
    }

    /// Lets the encoding learn from a row that ends in the trace. The last layer sees nothing else,
    /// since any other column, such as a time, would drown the faint marks of early labels.
    fn observe_with_trace(&mut self, record: Record) -> Result<()> {
        let is_first = self.ahead.as_ref().is_some_and(|ahead| ahead.waiting.is_empty());
        let known = if is_first { 0 } else { self.encoding.shape().width };
        self.observe(record, true)?;
        let Self { encoding, learner, config, .. } = self;
        let trace = record.cells.len() - TRACE..;
        let is_trace =
            |input| is_first && encoding.column_of(input).is_some_and(|it| trace.contains(&it));
        let mut later_layers = config.network.layers.len();
        learner.engine_mut().into_iter().for_each(|engine| {
            engine.set_relevances(|relevances| {
                later_layers -= 1;
                let new =
                    relevances.iter_mut().enumerate().skip(known).filter(|_| later_layers == 0);
                new.for_each(|(input, relevance)| *relevance = f32::from(is_trace(input)));
            });
        });
        Ok(())
    }

    /// Where it answers ahead, the heading of its labels.
    pub(crate) fn ahead_column(&self) -> Option<&str> {
        self.ahead.as_ref()?.column.as_deref()
    }

    /// Takes a row and its label, from the column with this `heading`. Gives how the answer for
    /// this row has fared, and the answer for the row [`ahead`](Self::ahead).
    pub(crate) fn step_ahead(
        &mut self,
        record: Record,
        (label, heading): (Option<&str>, Option<&str>),
        learns: bool,
    ) -> Result<(Learned, Option<Prediction>)> {
        let ahead = self.ahead.as_ref().ok_or_else(|| Error::Other("it has no trace".into()))?;
        let mut trace = ahead.trace.map(|value| DECAY * value);
        if let Some(label) = label {
            let name = self.class_named(label).map_or(label, |it| &self.classes[it as usize]);
            let code = xxh3_128(name.as_bytes()).to_le_bytes();
            trace.iter_mut().zip(code).for_each(|(value, code)| *value += f64::from(code) / 255.0);
        }
        let mut row = Waiting::new(record, &trace);
        let due = ahead.waiting.front().filter(|_| ahead.waiting.len() >= ahead.rows).cloned();
        let cells = row.cells();
        let record = Record { headings: &row.headings, cells: &cells };
        // A row that is refused changes nothing.
        let class = label.filter(|_| learns).map(|name| self.label_to_learn(name)).transpose()?;
        if learns {
            self.observe_with_trace(record)?;
        }
        let values = self.encoding.encode_record(record)?.0;

        let mut learned = Learned { prediction: None, label: None, is_drift: false };
        if let Some(due) = due.as_ref().filter(|_| learns) {
            let earlier = Record { headings: &due.headings, cells: &due.cells() };
            let earlier = self.encoding.encode_record(earlier)?.0;
            learned = self.learn_frame(unlabelled(&earlier, true), class, 1.0)?;
        }
        learned.label = label.and_then(|name| self.class_named(name));
        learned.prediction = due
            .as_ref()
            .and_then(|due| due.answer)
            .map(|(class, confidence)| Prediction { class, confidence });
        let missed =
            learned.prediction.filter(|it| label.is_some() && Some(it.class) != learned.label);
        let level = missed.map_or(0.0, |it| it.confidence);
        self.watcher.add(level, ALARM, || vec![heading.unwrap_or("label").into()]);
        self.watcher.conclude();

        let mut scores = self.step_scores(unlabelled(&values, true), false)?;
        let answer = (!scores.is_empty()).then(|| self.prediction(&mut scores));
        row.answer = answer.map(|it| (it.class, it.confidence));
        if let Some(ahead) = &mut self.ahead {
            ahead.trace = trace;
            ahead.waiting.drain(..usize::from(due.is_some()));
            ahead.waiting.push_back(row);
            ahead.column = ahead.column.take().or_else(|| heading.map(String::from));
        }
        Ok((learned, answer))
    }
}
