//! Gathers `details.json`: what a report shows beyond the figures.

use areanet_data::stream::Stream;
use areanet_data::{Dataset, Kind};

use crate::architecture::Architecture;
use crate::record::{DataNote, Details, Example, Picture};
use crate::{Evaluation, History, Model, Prediction};

pub(super) fn of_model(model: &Model, history: History) -> Details {
    Details {
        classes: model.classes().to_vec(),
        confusion: Vec::new(),
        mistakes: Vec::new(),
        kernels: model.learner().kernels(),
        kernels_before_pruning: if history.has_cut() {
            history.kernels_before_pruning
        } else {
            vec![]
        },
        wins: model.learner().wins(),
        data: Some(DataNote { encoding: model.encoding().describe(), ..DataNote::default() }),
        architecture: Architecture::of(model),
        ..Details::default()
    }
}

/// `train` was learned, and `validation` held out of it.
pub(super) fn add_counts(details: &mut Details, train: &Dataset, validation: Option<&Dataset>) {
    let note = details.data.get_or_insert_default();
    note.train_items = Some(train.len()).filter(|&items| items > 0);
    note.validation_items = validation.map(Dataset::len);
    note.unlabelled_items = train.unlabelled().map(Dataset::len);
}

/// `test` is the data that `stream` was made of and `evaluation` was measured on.
pub(super) fn add_test(
    details: &mut Details,
    model: &Model,
    evaluation: Evaluation,
    test: &Dataset,
    stream: &Stream,
) {
    let is_own = model.config().test.named_sets().is_empty();
    // Consecutive frames from `start` on, one for each prediction.
    let examples = |start: usize, answers: &[(usize, Prediction)]| {
        let mut examples = Vec::new();
        stream.read(start, |reader| {
            for &(at, Prediction { class, confidence }) in answers {
                let Some(batch) = reader.next_batch(at + 1) else { break };
                let (frame, item) = (batch.frames[0], batch.items[0].filter(|_| is_own));
                let picture = (model.encoding().kind() == Kind::Pictures)
                    .then(|| model.encoding().picture(frame.values));
                examples.push(Example {
                    item: item.map_or_else(|| format!("frame {at}"), |item| test.item_name(item)),
                    picture: picture.map(|it| Picture { shape: it.shape, pixels: it.pixels }),
                    label: frame.label,
                    predicted: class,
                    confidence,
                });
            }
        });
        examples
    };
    let mistakes = evaluation.mistakes.iter().flat_map(|&answer| examples(answer.0, &[answer]));
    details.mistakes = mistakes.collect();
    details.clip = examples(0, &evaluation.opening);
    (details.classes, details.confusion) = (evaluation.classes, evaluation.confusion);
}
