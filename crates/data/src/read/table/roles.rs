//! Which of a table's columns is the label, which names the rows, and which are features.

use std::collections::{HashMap, HashSet};

use super::body::Body;
use super::dialect::{Dialect, LABEL_HEADINGS};
use super::guess::guess_label;
use super::ids;
use crate::cell::folded;
use crate::error::{quoted, some_of};
use crate::read::Request;
use crate::{Column, Encoding, Kind};

/// What the options and the headings settle before the body is read.
pub(super) struct Choices {
    /// `Some(None)` if there is known to be no label.
    label: Option<Option<usize>>,
    ignored: Vec<usize>,
    kept: Vec<usize>,
    text: Vec<usize>,
    group: Option<usize>,
    time: Option<usize>,
    weight: Option<usize>,
    value: Option<usize>,
    /// The column that named the model's training rows.
    id: Option<usize>,
    /// The model's columns, if their headings or their places show them all.
    wanted: Option<Vec<usize>>,
}

pub(super) struct Roles {
    pub label: Option<usize>,
    pub id: Option<usize>,
    pub features: Vec<usize>,
    /// The columns that the user calls text.
    pub text: Vec<usize>,
    pub group: Option<usize>,
    pub time: Option<usize>,
    pub weight: Option<usize>,
    pub value: Option<usize>,
    /// A sentence on each column that is left out unasked.
    pub notes: Vec<String>,
}

impl Choices {
    pub fn new(dialect: &Dialect, request: Request) -> Result<Self, String> {
        let (options, headings) = (request.options, &dialect.headings);
        let places: HashMap<_, _> =
            (0..headings.len()).map(|at| (folded(&dialect.heading(at)), at)).collect();
        let place = |heading: &str| places.get(&folded(heading)).copied();
        let find = |column: &Column| {
            let numbered =
                |number: usize| (1..=dialect.width).contains(&number).then(|| number - 1);
            let (found, name) = match column {
                Column::Number(number) => (numbered(*number), number.to_string()),
                Column::Heading(name) => {
                    (place(name).or_else(|| numbered(name.parse().ok()?)), quoted(name))
                }
            };
            // Data for a trained model may lack the columns that training left out.
            match found {
                None if request.model.is_some() => Ok(None),
                None if headings.is_empty() => {
                    Err(format!("it has no column {name}: it has {} and no header", dialect.width))
                }
                None => Err(format!("it has no column {name}; it has {}", some_of(headings))),
                found => Ok(found),
            }
        };
        let find_all = |columns: &[Column]| -> Result<Vec<_>, _> {
            columns.iter().filter_map(|column| find(column).transpose()).collect()
        };

        let known = request.model.map_or(&[][..], |model| model.headings());
        let wanted: Option<Vec<_>> = known.iter().map(|heading| place(heading)).collect();
        let wanted = wanted.filter(|wanted| !wanted.is_empty());
        let ignored = find_all(&options.ignore_columns)?;
        let find_one = |column: &Option<Column>| column.as_ref().map_or(Ok(None), find);
        let (group, time) = (find_one(&options.group_column)?, find_one(&options.time_column)?);
        let weight = find_one(&options.weight_column)?;
        let value = find_one(&options.value_column)?;
        let taken = known.iter().filter_map(|it| place(it)).chain(ignored.clone());
        let taken: HashSet<_> = taken.chain(group).chain(time).chain(weight).collect();
        // With no header, a file that is only as wide as the features has no values.
        let is_full = |_: &usize| {
            !headings.is_empty() || request.model.is_none_or(|it| it.input_width() < dialect.width)
        };
        let value = value.filter(is_full);
        let is_free = |column: &usize| !taken.contains(column);
        if let Some(model) =
            request.model.filter(|_| request.is_for_training && !request.is_unlabelled)
            && let Some(Column::Heading(name)) = &options.label_column
            && model.headings().iter().any(|it| folded(it) == folded(name))
        {
            return Err(format!(
                "the model takes column {} as a feature, so it cannot be the label; learn the \
                 unlabelled data again with that column as --label, which leaves it out",
                quoted(name)
            ));
        }
        let lacks_label = request.model.is_some_and(|model| model.input_width() == dialect.width);
        let label = match &options.label_column {
            _ if options.value_column.is_some() => Some(None),
            _ if options.labels_file.is_some() && options.label_column.is_none() => Some(None),
            Some(Column::Number(0)) => Some(None),
            Some(Column::Number(_)) if lacks_label => Some(None),
            Some(column) => find(column)?.filter(is_free).map(Some),
            None => {
                let trained = request.model.and_then(|model| model.label_column());
                // Beside an `x`, a `y` is a coordinate.
                let usual =
                    LABEL_HEADINGS.into_iter().filter(|&it| it != "y" || place("x").is_none());
                trained.into_iter().chain(usual).filter_map(place).find(is_free).map(Some)
            }
        };
        let layout = request.model.and_then(Encoding::layout);
        let id = layout.and_then(|layout| layout.id.as_ref());
        let (kept, text) = (find_all(&options.keep_columns)?, find_all(&options.text_columns)?);
        let named_id = id.and_then(|(_, heading)| place(heading));
        let mut choices =
            Self { label, ignored, kept, text, group, time, weight, value, id: named_id, wanted };

        // With no headings to go by, a row that is laid out as in training is read as those were.
        if let (Some(model), Some(layout)) = (request.model, layout)
            && model.kind() == Kind::Table
            && (known.is_empty() || headings.is_empty() && layout.others.len() > 1)
            && let Some(wanted) = layout.features(dialect.width, model.input_width())
        {
            let place = |column| layout.place(column, dialect.width);
            if options.labels_file.is_none() {
                choices.label = Some(layout.label.and_then(place));
            }
            choices.id = id.and_then(|&(column, _)| place(column));
            choices.wanted = Some(wanted);
        } else if request.model.is_some_and(|model| model.input_width() == dialect.width)
            && headings.is_empty()
        {
            choices.wanted = Some((0..dialect.width).collect());
            choices.label = Some(None);
        }
        Ok(choices)
    }

    /// Whether the model's columns have all been found.
    pub fn matches_model(&self) -> bool {
        self.wanted.is_some()
    }

    /// Whether the rows are there only to be answered.
    pub fn is_unlabelled(&self) -> bool {
        self.matches_model() && self.label.flatten().or(self.value).is_none()
    }

    /// The columns to keep as they are written.
    pub fn verbatim(&self) -> impl Iterator<Item = usize> {
        let single = [self.label.flatten(), self.group, self.id].into_iter().flatten();
        single.chain(self.ignored.iter().chain(&self.text).copied())
    }

    pub fn settle(
        &self,
        body: &Body,
        dialect: &Dialect,
        request: Request,
    ) -> Result<Roles, String> {
        let asked =
            [self.label.flatten(), self.group, self.weight, self.value].into_iter().flatten();
        let asked: HashSet<_> = asked.chain(self.ignored.iter().copied()).collect();
        let mut free: Vec<_> = (0..body.width).filter(|at| !asked.contains(at)).collect();
        // Spreadsheets add empty columns. With no header, one that a model takes must keep its place.
        let least = request.model.map_or(0, |model| model.input_width());
        let is_unnamed = |at: usize| dialect.headings.get(at).is_none_or(String::is_empty);
        let is_padding = |at: usize| is_unnamed(at) && body.column(at).all(f64::is_nan);
        if !dialect.headings.is_empty() {
            free.retain(|&at| !is_padding(at));
        }
        while free.len() > least && free.last().is_some_and(|&at| is_padding(at)) {
            free.pop();
        }
        if let Some(wanted) = &self.wanted {
            let wanted: HashSet<_> = wanted.iter().collect();
            free.retain(|at| !wanted.contains(at));
        }

        // What a model takes must not hang on the other rows, so only a spare first column may go.
        let may_go = |at: usize| match (request.model, &self.wanted) {
            (Some(_), None) => {
                free.len() > least
                    && (at == free[0] && body.words[at].is_none()
                        || dialect.headings.get(at).is_some_and(|it| ids::says_id(it)))
            }
            _ => !self.kept.contains(&at) && !self.text.contains(&at),
        };
        let has_values = request.options.value_column.is_some();
        let with_reason = |&at: &usize| Some((at, ids::reason(body, dialect, at, has_values)?));
        let mut ids: Vec<_> =
            free.iter().filter(|&&at| may_go(at)).filter_map(with_reason).collect();
        // A lone column is all there is to learn from.
        if self.wanted.is_none() && free.len() == 1 + usize::from(self.label.is_none()) {
            ids.retain(|&(at, _)| body.words[at].is_some());
        }
        free.retain(|at| ids.iter().all(|(id, _)| id != at));
        let says_id = |at: &usize| dialect.headings.get(*at).is_some_and(|it| ids::says_id(it));
        let best_id = ids
            .iter()
            .rev()
            .filter(|it| it.1 != ids::NAMES_SPLITS)
            .map(|it| it.0)
            .max_by_key(|at| (says_id(at), !is_unnamed(*at), body.words[*at].is_some()));
        let id = self.id.or(best_id).or(free
            .iter()
            .copied()
            .find(says_id)
            .filter(|_| self.matches_model()));

        let mut notes = Vec::new();
        let label = match (self.label, &self.wanted) {
            (Some(label), _) => label,
            (None, _) if request.is_unlabelled => None,
            // A model that has met no label takes the one column that is new to it.
            (None, Some(_)) => {
                let has_none = request.model.is_some_and(|model| model.label_column().is_none());
                let spare: Vec<_> = free.iter().filter(|&&at| Some(at) != id).collect();
                (has_none && request.is_for_training && spare.len() == 1).then(|| *spare[0])
            }
            (None, None) => guess_label(body, dialect, &free, request, &mut notes)?,
        };
        free.retain(|&at| Some(at) != label);
        let note = |&(at, reason): &(usize, &str)| {
            format!(
                "column {} {reason}, so it is no feature; `keep_columns` would keep it",
                dialect.column_name(at)
            )
        };
        notes.extend(ids.iter().filter(|_| !self.matches_model()).map(note));
        let spare = free.iter().filter(|&&at| self.matches_model() && Some(at) != id);
        let spare: Vec<_> = spare.map(|&at| dialect.heading(at)).collect();
        if !spare.is_empty() {
            notes.push(format!("the model does not take these columns: {}", some_of(spare)));
        }
        let in_training = |column: Option<usize>| column.filter(|_| request.is_for_training);
        Ok(Roles {
            label,
            id,
            features: self.wanted.clone().unwrap_or(free),
            text: self.text.clone(),
            group: in_training(self.group),
            time: in_training(self.time),
            weight: in_training(self.weight),
            value: self.value,
            notes,
        })
    }
}
