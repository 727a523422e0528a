//! A stream's series, with its forecast, its surprise and its alarms.

use areanet_experiment::live::{Course, Moment, StreamSummary};
use maud::html;

use crate::chart::{Axis, Scale, Series, Style, line_chart};
use crate::page::{Card, Figure, Section};
use crate::text::{Unit, count, shorten};

/// More alarms than this would hide the series, and make a long table.
const MOST_ALARMS: usize = 50;

pub fn cards(summary: &StreamSummary) -> Vec<Card> {
    let card = |label, value, note: &str| Card { label, value, note: note.into() };
    let mut cards = Vec::new();
    if let Some(errors) = &summary.errors {
        cards.push(card(
            "Mean error",
            Unit::Amount.full(errors.mean_error),
            "each answer before its value",
        ));
        let repeating = summary.no_change_error.map(|error| Unit::Amount.full(error));
        cards.extend(repeating.map(|it| card("No-change error", it, "repeating the last value")));
        let coverage = errors.coverage.map(|share| Unit::Share.full(share));
        cards.extend(coverage.map(|it| card("In the interval", it, "which should hold 90%")));
    }
    cards.push(card("Alarms", count(summary.alarm_count), "frames of high surprise"));
    cards
}

pub fn sections(course: &Course) -> [Section; 2] {
    let figures = [whole(course), surprise(course), latest(course)];
    [Section::new("Series and surprise", figures.into_iter().flatten()), alarms(course)]
}

type Height = fn(&Moment) -> Option<f64>;

fn points<'a>(
    moments: impl Iterator<Item = &'a Moment>,
    height: Height,
) -> impl Iterator<Item = (f64, f64)> {
    moments.filter_map(move |moment| Some((moment.index as f64, height(moment)?)))
}

/// A dot for each of the latest alarms from frame `first` on.
fn marks(course: &Course, first: u64, height: Height) -> Series {
    let moments = course.alarms.iter().rev().take(MOST_ALARMS).map(|alarm| &alarm.moment);
    let points = points(moments.filter(|moment| moment.index >= first), height);
    Series { style: Style::Dots, ..Series::line("alarm", 1, points) }
}

fn chart(title: &str, scale: Scale, series: Vec<Series>) -> Option<crate::chart::Drawing> {
    line_chart(
        &Axis::new("frames", Unit::Plain, Scale::Fitted),
        &Axis::new(title, Unit::Plain, scale),
        series,
    )
}

fn whole(course: &Course) -> Option<Figure> {
    let peaks = |which: usize| {
        points(course.stretches.iter().map(move |it| &it.peaks[which]), |it| it.value)
    };
    peaks(0).next()?;
    let series = vec![
        Series::line("least and greatest value", 0, peaks(0)),
        Series::line("", 0, peaks(1)),
        marks(course, 0, |it| it.value),
    ];
    let note = "The whole stream, in up to 200 stretches. Where no number is predicted, this is the first column of numbers.";
    Some(Figure::new("series", "Series and alarms", note, chart("value", Scale::Fitted, series)?))
}

fn surprise(course: &Course) -> Option<Figure> {
    let height: Height = |it| Some(it.surprise.into());
    let peaks = points(course.stretches.iter().map(|it| &it.peaks[2]), height);
    let series = vec![Series::line("surprise", 2, peaks), marks(course, 0, height)];
    let note = "The greatest surprise in each stretch. The first 100 frames raise no alarm.";
    Some(Figure::new("surprise", "Surprise", note, chart("surprise", Scale::FromZero, series)?))
}

fn latest(course: &Course) -> Option<Figure> {
    let line =
        |name, colour, height| Series::line(name, colour, points(course.latest.iter(), height));
    let series = vec![
        line("90% interval", 7, |it| Some(it.forecast?.interval?.0)).dashed(),
        line("", 7, |it| Some(it.forecast?.interval?.1)).dashed(),
        line("value", 0, |it| it.value),
        line("forecast", 2, |it| Some(it.forecast?.value)),
        marks(course, course.latest.front()?.index, |it| it.value),
    ];
    let has_forecast = course.latest.iter().any(|it| it.forecast.is_some());
    let (title, note) = match has_forecast {
        true => ("Latest forecasts", "Each forecast is drawn at the row that it was made for."),
        false => ("Latest values", "Every value of the latest frames."),
    };
    Some(Figure::new("latest", title, note, chart("value", Scale::Fitted, series)?))
}

fn alarms(course: &Course) -> Section {
    Section::new("Alarms", []).followed_by(html! {
        @if !course.alarms.is_empty() {
            div.double {
                table {
                    thead { tr { th.number { "frame" } th.number { "surprise" } th { "where" } } }
                    @for alarm in course.alarms.iter().rev().take(MOST_ALARMS).rev() {
                        tr {
                            td.number { (count(alarm.moment.index)) }
                            td.number { (format!("{:.2}", alarm.moment.surprise)) }
                            td { (shorten(&alarm.sources.join("; "), 120)) }
                        }
                    }
                }
                @if course.alarm_count > MOST_ALARMS as u64 {
                    p.note { "These are the latest " (MOST_ALARMS) " of " (count(course.alarm_count)) "." }
                }
            }
        }
    })
}
