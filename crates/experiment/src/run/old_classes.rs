//! How the classes of a model given to `--from` fare once it has learned more.

use std::fmt;

use areanet_data::Dataset;
use serde::{Deserialize, Serialize};

use crate::{Control, Evaluation, Model, Result};

/// An accuracy before and after a training, from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// That of the model which the run began with.
    pub before: f64,
    /// That of the run's own.
    pub after: f64,
}

/// How the classes that a run began with fare at its end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct OldClasses {
    /// How many there are.
    pub count: usize,
    /// The test frames that have one of them.
    pub test_items: u64,
    /// The accuracy on those frames.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accuracy: Option<Change>,
    /// How many of them the test lacks.
    pub untested: usize,
    /// The accuracy on the stand-ins that the model keeps for those. It learns from much the same
    /// stand-ins, so real items do worse.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stand_in_accuracy: Option<Change>,
}

impl OldClasses {
    /// Compares the model that a run began with and the one that it made, which had this `test`.
    pub(super) fn compare(
        [before, after]: [&mut Model; 2],
        test: Option<(&Dataset, &Evaluation)>,
        control: Control,
    ) -> Result<Self> {
        let count = before.classes().len();
        let (mut items, mut accuracy) = (vec![0; count], None);
        if let Some((test, evaluation)) = test {
            let old = evaluation.confusion.iter().filter(|it| (it.0 as usize) < count);
            old.for_each(|&(class, _, frames)| items[class as usize] += frames);
            let all: u64 = items.iter().sum();
            let share = |evaluation: &Evaluation| {
                let right = evaluation.confusion.iter().filter(|it| it.0 == it.1);
                let right = right.filter(|it| (it.0 as usize) < count).map(|it| it.2);
                right.sum::<u64>() as f64 / all as f64
            };
            if all > 0 {
                // A stream's encoding may have changed since, and its notes are about new classes.
                let (config, quiet) = (after.config(), Control { on_event: None, ..control });
                let test = before.encode_test(test, &config.test, quiet)?;
                let earlier = before.score_stream(&test, &test.stream(config.seed)?, control)?;
                accuracy = Some(Change { before: share(&earlier), after: share(evaluation) });
            }
        }
        let untested: Vec<_> = (0..count).filter(|&class| items[class] == 0).collect();
        let recollection = |model: &Model| {
            let shares = untested.first().and(model.engine().ok())?.recollection();
            let shares = untested.iter().filter_map(|&class| *shares.get(class)?).map(f64::from);
            let count = shares.clone().count();
            (count > 0).then(|| shares.sum::<f64>() / count as f64)
        };
        let recollections = recollection(before).zip(recollection(after));
        Ok(Self {
            count,
            test_items: items.iter().sum(),
            accuracy,
            untested: untested.len(),
            stand_in_accuracy: recollections.map(|(before, after)| Change { before, after }),
        })
    }
}

impl fmt::Display for Change {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:.2}%, from {:.2}% before", 100.0 * self.after, 100.0 * self.before)
    }
}

impl fmt::Display for OldClasses {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { count, test_items, accuracy, untested, stand_in_accuracy } = self;
        let tested = accuracy.map(|it| format!("{it}, on {test_items} test items"));
        let lacking = (*untested > 0).then(|| {
            let lack = format!("the test lacks {untested} of the {count}");
            match stand_in_accuracy {
                Some(it) => format!("{lack}, whose stand-ins score {it}; real items score less"),
                None => format!("{lack}; measure them with --test"),
            }
        });
        out.write_str(&tested.into_iter().chain(lacking).collect::<Vec<_>>().join("; "))
    }
}
