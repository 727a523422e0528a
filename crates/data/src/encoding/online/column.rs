//! A stream's column, which may hold numbers, words and moments, in any mixture.

use serde::{Deserialize, Serialize};

use super::categories::Categories;
use super::clock::{CLOCK_INPUTS, Clock, Readings};
use super::inputs::{Inputs, Recoding};
use super::role::{Role, RoleEvidence, heads_ids};
use crate::Cell;
use crate::array::kept;
use crate::calendar::{self, Moment, Stamp};
use crate::cell::{EXACT_BELOW, is_missing, names_nothing};
use crate::encoding::running_scale::RunningScale;

/// Reading a date is slow, so a column that has had so many cells and no date is tried
/// only once in so many more.
const DATE_TRIES: u64 = 32;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Column {
    /// Empty where cells go by their places.
    pub heading: String,
    /// How many of its cells were not empty.
    pub filled: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    numbers: Option<Numbers>,
    #[serde(default, skip_serializing_if = "Categories::is_empty")]
    categories: Categories,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    clock: Option<Clock>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Numbers {
    /// None until they have been taken for measurements.
    input: Option<usize>,
    scale: RunningScale,
    evidence: RoleEvidence,
}

/// What a cell holds.
#[derive(Clone, Copy)]
enum Value<'a> {
    Empty,
    Number(f64),
    Word(&'a str),
    Moment(Readings),
}

/// What a column needs of its table to observe a cell.
pub(super) struct Context<'a> {
    pub row: u64,
    pub with_scales: bool,
    /// Whether there is another column to learn from.
    pub has_others: bool,
    pub inputs: &'a mut Inputs,
    pub recodings: &'a mut Vec<Recoding>,
}

impl Column {
    pub fn new(heading: &str) -> Self {
        Self { heading: heading.into(), ..Self::default() }
    }

    fn read<'a>(&self, cell: &'a Cell) -> Value<'a> {
        let text = match cell {
            Cell::Number(number) if number.is_nan() => return Value::Empty,
            Cell::Number(number) => return Value::Number(kept(*number)),
            Cell::Text(text) => text.trim(),
        };
        let has_values = self.numbers.is_some() || self.clock.is_some();
        if names_nothing(text) || has_values && is_missing(text) {
            return Value::Empty;
        }
        // Digits that an `f64` would round are a code, unless they count nanoseconds.
        let is_code = |number: f64| {
            number.abs() >= EXACT_BELOW
                && !text.contains(['.', 'e', 'E'])
                && Stamp::fitting([number].into_iter()).is_none()
        };
        match text.parse::<f64>() {
            Ok(number) if (number as f32).is_finite() && !is_code(number) => {
                Value::Number(kept(number))
            }
            _ if (self.clock.is_some()
                || self.filled < DATE_TRIES
                || self.filled.is_multiple_of(DATE_TRIES))
                && text.contains(|it: char| it.is_ascii_digit()) =>
            {
                match calendar::readings(text) {
                    [None, None] => Value::Word(text),
                    readings => Value::Moment(readings),
                }
            }
            _ => Value::Word(text),
        }
    }

    pub fn observe(&mut self, cell: &Cell, context: Context) {
        match self.read(cell) {
            Value::Empty => return,
            Value::Number(number) => self.observe_number(number, context),
            Value::Word(word) => {
                let may_be_ids = self.categories.inputs().len() == 0 && heads_ids(&self.heading);
                let recoding =
                    self.categories.observe(word, context.row, may_be_ids, context.inputs);
                context.recodings.extend(recoding);
            }
            Value::Moment(readings) => {
                self.clock.get_or_insert_with(|| Clock::new(context.inputs)).observe(readings);
            }
        }
        self.filled = self.filled.saturating_add(1);
    }

    fn observe_number(&mut self, number: f64, context: Context) {
        let Context { has_others, inputs, recodings, .. } = context;
        let numbers = self.numbers.get_or_insert_with(|| Numbers {
            input: None,
            scale: RunningScale::default(),
            evidence: RoleEvidence::new(&self.heading, number, has_others),
        });
        let before = numbers.evidence.role;
        numbers.evidence.observe(&self.heading, number, has_others);
        let role = numbers.evidence.role;
        if before == Role::Measurement && role != before {
            recodings.extend(numbers.input.map(Recoding::cleared));
            numbers.scale = RunningScale::default();
        }
        match role {
            Role::Counter => {}
            Role::Time(_) => _ = self.clock.get_or_insert_with(|| Clock::new(inputs)),
            Role::Measurement => {
                let input = *numbers.input.get_or_insert_with(|| inputs.take(1));
                if context.with_scales {
                    let rescale = numbers.scale.observe(number);
                    recodings.extend(rescale.map(|it| Recoding::rescaled(input, it)));
                }
            }
        }
    }

    /// Sets the inputs that stand for the cell, in a frame that is neutral.
    pub fn encode(&self, cell: &Cell, frame: &mut [f32]) {
        match (self.read(cell), &self.numbers, &self.clock) {
            (Value::Number(number), Some(numbers), clock) => {
                match (numbers.evidence.role, numbers.input, clock) {
                    (Role::Measurement, Some(input), _) => {
                        frame[input] = numbers.scale.encode(number)
                    }
                    (Role::Time(stamp), _, Some(clock)) => {
                        let moment = Moment { local: stamp.seconds(number), offset: 0.0 };
                        clock.encode([Some(moment).filter(|it| it.local.is_finite()); 2], frame);
                    }
                    _ => {}
                }
            }
            (Value::Word(word), ..) => {
                if let Some(input) = self.categories.input_of(word) {
                    frame[input] = RunningScale::CATEGORY;
                }
            }
            (Value::Moment(readings), _, Some(clock)) => clock.encode(readings, frame),
            _ => {}
        }
    }

    fn role(&self) -> Option<Role> {
        self.numbers.as_ref().map(|numbers| numbers.evidence.role)
    }

    pub fn has_measurements(&self) -> bool {
        self.role() == Some(Role::Measurement)
    }

    pub fn has_categories(&self) -> bool {
        self.categories.inputs().len() > 0 && !self.categories.are_names()
    }

    pub fn has_moments(&self) -> bool {
        self.clock.is_some()
    }

    pub fn is_feature(&self) -> bool {
        self.has_measurements() || self.has_categories() || self.has_moments()
    }

    pub fn takes_number(&self) -> bool {
        self.has_measurements() && self.categories.is_empty() && self.clock.is_none()
    }

    pub fn names_rows(&self) -> bool {
        self.role() == Some(Role::Counter) || self.categories.are_names() || self.has_moments()
    }

    /// The cell's number, if the column holds measurements.
    pub fn measurement(&self, cell: &Cell) -> Option<f64> {
        match self.has_measurements().then(|| self.read(cell))? {
            Value::Number(number) => Some(number),
            _ => None,
        }
    }

    /// The first input of its clock.
    pub fn clock_input(&self) -> Option<usize> {
        self.clock.as_ref().map(|clock| clock.input)
    }

    /// The inputs of its numbers and its words.
    pub fn inputs(&self) -> impl Iterator<Item = usize> {
        self.categories.inputs().chain(self.numbers.as_ref().and_then(|numbers| numbers.input))
    }

    /// Whether all its inputs are among the first `count`.
    pub fn fits(&self, count: usize) -> bool {
        let clock = self.clock_input().map(|input| input.saturating_add(CLOCK_INPUTS - 1));
        self.inputs().chain(clock).all(|input| input < count)
    }
}
