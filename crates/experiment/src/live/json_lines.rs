//! From a JSON line to a frame: which key is the label, and which pass through to the answer.

use std::collections::HashSet;
use std::sync::Arc;

use areanet_data::{heads_row_names, label_among, place_of};
use serde_json::value::RawValue;

use super::arrival::{Arrival, Content};
use super::feed::FeedOptions;
use super::line::{self, BadLine, Cells, Given, Line, MAX_LINE_BYTES, Members};

/// How many ignored keys are named. A stream may have a new one on every line.
const MOST_NAMED_KEYS: usize = 20;

#[derive(Default)]
pub(super) struct JsonLines {
    /// The column of labels, once there has been one.
    label_column: Option<Arc<str>>,
    /// Whether a line has had a label beside its frame, so that no column is guessed to be one.
    has_label_key: bool,
    /// The latest line's columns, which the next most likely has too.
    columns: Columns,
    ignored_keys: HashSet<String>,
}

#[derive(Default)]
struct Columns {
    keys: Vec<String>,
    label: Option<usize>,
    /// The keys but for the label.
    headings: Arc<[String]>,
}

impl JsonLines {
    pub fn new(options: &FeedOptions) -> Self {
        Self { label_column: options.label.as_deref().map(Arc::from), ..Self::default() }
    }

    pub fn parse(
        &mut self,
        bytes: &[u8],
        options: &FeedOptions,
        notes: &mut Vec<String>,
    ) -> Result<Arrival, BadLine> {
        if bytes.len() > MAX_LINE_BYTES {
            return Err(BadLine::TooLong);
        }
        let (text, _) = encoding_rs::UTF_8.decode_with_bom_removal(bytes);
        let Line { frame, reset, mut others } = Line::parse(&text)?;
        let is_flat = frame.is_none();
        let frame = frame.unwrap_or_else(|| Given::Columns(std::mem::take(&mut others)));

        let (mut label, mut names) = (None, Vec::new());
        for (key, value) in others {
            if key == options.label.as_deref().unwrap_or("label") {
                (label, self.has_label_key) = (Some(value), true);
            } else if let Some(cell) = line::cell(value).filter(|_| heads_row_names(&key)) {
                names.push((key.into_owned(), cell));
            } else {
                // A misspelled `label` would otherwise teach nothing, and nobody would know.
                let reason = "only \"frame\", \"label\", \"reset\", an id and a time are read";
                self.ignore(&key, reason, notes);
            }
        }
        let content = match frame {
            Given::List(Cells { cells, dims }) => {
                Content::Cells { headings: Arc::default(), cells, dims }
            }
            Given::Columns(members) => {
                let (content, own) = self.row(&members, is_flat, options, notes)?;
                label = label.or(own);
                content
            }
        };
        let label = label.map(line::label).transpose()?.flatten();
        Ok(Arrival { content, label, label_column: self.label_column.clone(), reset, names })
    }

    /// The row that named columns make, and the label among them.
    fn row<'a>(
        &mut self,
        members: &Members<'a>,
        is_flat: bool,
        options: &FeedOptions,
        notes: &mut Vec<String>,
    ) -> Result<(Content, Option<&'a RawValue>), BadLine> {
        if is_flat && members.is_empty() {
            return Err(BadLine::Syntax("it has neither a `frame` nor any column".into()));
        }
        let mut cells = Vec::with_capacity(members.len());
        for (key, value) in members {
            cells.push(line::cell(value).ok_or_else(|| {
                let key: String = key.chars().take(60).collect();
                let remedy = if is_flat && value.get().starts_with('[') {
                    "a list belongs under `frame`"
                } else {
                    "flatten it"
                };
                BadLine::Syntax(format!("its column {key:?} is no number or text; {remedy}"))
            })?);
        }
        if !self.columns.keys.iter().eq(members.iter().map(|(key, _)| key)) {
            let keys = members.iter().map(|(key, _)| key.to_string()).collect();
            self.columns = self.sort_out(keys, is_flat, options)?;
            let headings = Arc::clone(&self.columns.headings);
            if self.ignored_keys.len() < MOST_NAMED_KEYS {
                for heading in headings.iter().filter(|heading| options.ignores(heading)) {
                    self.ignore(heading, "the model does not take that column", notes);
                }
            }
        }
        let Columns { label, headings, .. } = &self.columns;
        label.map(|at| cells.remove(at));
        let content = Content::Cells { headings: Arc::clone(headings), cells, dims: Vec::new() };
        Ok((content, label.map(|at| members[at].1)))
    }

    fn sort_out(
        &mut self,
        keys: Vec<String>,
        is_flat: bool,
        options: &FeedOptions,
    ) -> Result<Columns, BadLine> {
        let mut seen = HashSet::new();
        if let Some(key) = keys.iter().find(|key| key.is_empty() || !seen.insert(*key)) {
            let key: String = key.chars().take(60).collect();
            return Err(BadLine::Syntax(format!("the key {key:?} is empty or comes twice")));
        }
        // `y` was only a guess, which a plainer heading overrules.
        if options.label.is_none() && place_of("label", &keys).is_some() {
            self.label_column.take_if(|heading| heading.eq_ignore_ascii_case("y"));
        }
        let label = match &self.label_column {
            Some(heading) => place_of(heading, &keys),
            None if self.has_label_key => place_of("label", &keys),
            // Inside a frame that may have its label beside it, `y` by `x` is a coordinate.
            None => label_among(&keys, options.model.as_ref()).filter(|&at| {
                is_flat || place_of("y", &keys) != Some(at) || place_of("x", &keys).is_none()
            }),
        };
        if let Some(at) = label {
            self.label_column.get_or_insert_with(|| keys[at].as_str().into());
        }
        let features = (0..keys.len()).filter(|&at| Some(at) != label);
        Ok(Columns { headings: features.map(|at| keys[at].clone()).collect(), label, keys })
    }

    fn ignore(&mut self, key: &str, reason: &str, notes: &mut Vec<String>) {
        let key: String = key.chars().take(60).collect();
        if self.ignored_keys.len() < MOST_NAMED_KEYS && self.ignored_keys.insert(key.clone()) {
            notes.push(format!("the key {key:?} is ignored; {reason}"));
        }
    }
}
