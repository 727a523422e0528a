//! A live stream's rows, for a model of numbers.

use areanet_data::Record;

use super::arrival::{Arrival, Entry};
use super::line::BadLine;
use super::session::bad_frame;
use super::tally::Tally;
use crate::{Error, Estimate, Regressor, Result};

/// A row, and its answer.
type Answered<'a> = (&'a Arrival, Option<Estimate>);

/// The row that a frame is. The stream cannot go on if it is a video, which `option` does not take.
pub(super) fn row_of<'a>(arrival: &'a Arrival, option: &str) -> Result<Record<'a>> {
    let problem = || Error::Input(format!("it is a video, and {option} needs a table's rows"));
    arrival.content.record().ok_or_else(problem)
}

/// Answers an entry, whose label is its value, and keeps the score.
pub(super) fn take<'a>(
    model: &mut Regressor,
    entry: &'a Entry,
    learns: bool,
    tally: &mut Tally,
) -> Result<Result<Answered<'a>, BadLine>> {
    let arrival = match &entry.frame {
        Ok(arrival) => arrival,
        Err(problem) => return Ok(Err(problem.clone())),
    };
    let record = row_of(arrival, "--value")?;
    let number = |text: &str| {
        text.parse::<f64>().map_err(|_| Error::Input(format!("its value {text:?} is no number")))
    };
    let value = arrival.label.as_deref().map(number).transpose();
    if value.is_err() && model.is_series() {
        // Lags count rows, so one that is left out would shift all the others.
        let gap = model.step(record, None, learns).map_err(bad_frame);
        if let Err(problem) = gap {
            return Ok(Err(problem));
        }
    }
    let stepped = value.and_then(|value| Ok((value, model.step(record, value, learns)?)));
    Ok(stepped.map_err(bad_frame).map(|(value, forecast)| {
        tally.add_value(value, forecast.for_this_row, model.ahead());
        let surprise = crate::Surprise { series: value, ..model.surprise().clone() };
        tally.follow(entry.index, &surprise, forecast.for_this_row);
        (arrival, forecast.answer)
    }))
}
