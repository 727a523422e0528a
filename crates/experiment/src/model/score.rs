//! The figures of a test.

use serde::{Deserialize, Serialize};

/// The standard errors by which an accuracy must beat the baseline: one-sided, at 5%.
const SIGNIFICANT: f64 = 1.645;
/// A warning names so many classes, and counts the rest.
const NAMED: usize = 20;

/// How well a model did.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Score {
    /// The share of the labelled frames that it got right, from 0 to 1.
    pub accuracy: f64,
    /// How many labelled frames there were.
    pub test_items: u64,
    /// The mean of the classes' recalls. None only in a summary that was written without it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub balanced_accuracy: Option<f64>,
    /// The accuracy of always answering the test's commonest class. None likewise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline_accuracy: Option<f64>,
    /// Where classes or items have weights, the accuracy with each item counted by its weight.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weighted_accuracy: Option<f64>,
    /// On clips, the accuracy on each clip's last frame.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_frame_accuracy: Option<f64>,
    /// On clips, a control: the accuracy when label scores are smoothed by `record.smoothing`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub smoothed_accuracy: Option<f64>,
    /// The same control on each clip's last frame.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub smoothed_last_frame_accuracy: Option<f64>,
    /// Each class that the test has, or that was predicted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub per_class: Vec<ClassScore>,
    /// The model's classes that no test frame has.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub untested_classes: Vec<String>,
}

/// How well a model did on one class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ClassScore {
    /// The class's name.
    pub class: String,
    /// How many test frames have it.
    pub items: u64,
    /// The share of its predictions that were right. None if it was never predicted.
    pub precision: Option<f64>,
    /// The share of its frames that were predicted right. None if it has none.
    pub recall: Option<f64>,
}

impl Score {
    /// The figures of `(class, predicted class, count)` triples, which index `classes`. None if
    /// they count nothing.
    pub fn of_confusion(classes: &[String], confusion: &[(u32, u32, u64)]) -> Option<Self> {
        // For each class: its items, its predictions, and those that were right.
        let mut counts = vec![[0_u64; 3]; classes.len()];
        let mut add = |class: u32, which: usize, count| {
            let total = &mut counts.get_mut(class as usize)?[which];
            total.checked_add(count).map(|sum| *total = sum)
        };
        for &(class, predicted, count) in confusion {
            add(class, 0, count)?;
            add(predicted, 1, count)?;
            add(class, 2, if class == predicted { count } else { 0 })?;
        }
        let share = |part: u64, all: u64| (all > 0).then(|| part as f64 / all as f64);
        let occurring = classes.iter().zip(&counts).filter(|(_, counts)| **counts != [0; 3]);
        let per_class = occurring.map(|(class, &[items, predicted, right])| ClassScore {
            class: class.clone(),
            items,
            precision: share(right, predicted),
            recall: share(right, items),
        });
        let per_class: Vec<_> = per_class.collect();
        let untested = classes.iter().zip(&counts).filter(|(_, counts)| counts[0] == 0);
        let total = |which: usize| counts.iter().map(|it| it[which]).fold(0, u64::saturating_add);
        let recalls = || per_class.iter().filter_map(|class| class.recall);
        Some(Self {
            accuracy: share(total(2), total(0))?,
            test_items: total(0),
            balanced_accuracy: Some(recalls().sum::<f64>() / recalls().count() as f64),
            baseline_accuracy: share(per_class.iter().map(|class| class.items).max()?, total(0)),
            per_class,
            untested_classes: untested.map(|(class, _)| class.clone()).collect(),
            ..Self::default()
        })
    }

    /// The first of the test's commonest classes, which the baseline always answers.
    pub fn commonest(&self) -> Option<&ClassScore> {
        self.per_class.iter().rev().max_by_key(|class| class.items)
    }

    /// Up to `most` classes in their own order: all, or else those of the lowest recall.
    pub fn weakest_classes(&self, most: usize) -> Vec<&ClassScore> {
        let recall = |at: &usize| self.per_class[*at].recall.unwrap_or(2.0);
        let mut order: Vec<_> = (0..self.per_class.len()).collect();
        order.sort_by(|a, b| recall(a).total_cmp(&recall(b)));
        order.truncate(most);
        order.sort_unstable();
        order.into_iter().map(|at| &self.per_class[at]).collect()
    }

    /// A sentence that says so, if these means of a sweep's best setting do not beat the baseline.
    pub fn sweep_warning(accuracy: f64, baseline: f64, items: f64) -> Option<String> {
        is_no_better(accuracy, baseline, items).then(|| {
            format!(
                "the best setting's accuracy is no better than the baseline of always answering \
                 the commonest class: {:.2}% against {:.2}%",
                100.0 * accuracy,
                100.0 * baseline
            )
        })
    }

    /// Whether the accuracy beats the baseline by more than luck would, if the baseline is known.
    pub fn beats_baseline(&self) -> Option<bool> {
        Some(!is_no_better(self.accuracy, self.baseline_accuracy?, self.test_items as f64))
    }

    /// A sentence on each way in which the accuracy may mislead.
    pub fn warnings(&self) -> Vec<String> {
        self.baseline_warning().into_iter().chain(self.coverage_warning()).collect()
    }

    /// A sentence that names the classes that the test lacks, if there are any.
    fn coverage_warning(&self) -> Option<String> {
        let (named, rest) = self.untested_classes.split_at(self.untested_classes.len().min(NAMED));
        let mut names = named.iter().map(|it| format!("{it:?}")).reduce(|a, b| a + ", " + &b)?;
        if !rest.is_empty() {
            names += &format!(" and {} more", rest.len());
        }
        let only = self.commonest().filter(|class| class.items == self.test_items);
        Some(match only {
            Some(ClassScore { class, .. }) => format!(
                "every test item is of class {class:?}, so always answering that scores 100%; \
                 none is of {names}"
            ),
            None => format!("the figures say nothing of the classes with no test item: {names}"),
        })
    }

    /// A sentence that says so, if the model does not beat the baseline by more than luck would.
    fn baseline_warning(&self) -> Option<String> {
        let (baseline, balanced) = (self.baseline_accuracy?, self.balanced_accuracy?);
        let items = self.test_items as f64;
        if !is_no_better(self.accuracy, baseline, items) {
            return None;
        }
        let mut warning = format!(
            "the model's accuracy is no better than the baseline of always answering {:?}: \
             {:.2}% against {:.2}%",
            self.commonest()?.class,
            100.0 * self.accuracy,
            100.0 * baseline
        );
        if self.accuracy > baseline {
            warning += &format!(", which luck explains on {items} items");
        }
        let classes = self.per_class.iter().filter(|class| class.items > 0).count() as f64;
        if baseline > 1.5 / classes {
            warning += &format!(
                ". The classes are uneven, so see the balanced accuracy: {:.2}% against {:.2}%",
                100.0 * balanced,
                100.0 / classes
            );
        }
        Some(warning)
    }
}

/// Nothing could beat the baseline of a test with one class, so that is never held against a model.
fn is_no_better(accuracy: f64, baseline: f64, items: f64) -> bool {
    let luck = SIGNIFICANT * (baseline * (1.0 - baseline) / items).sqrt();
    baseline < 1.0 && accuracy < 1.0 && accuracy <= baseline + luck
}
