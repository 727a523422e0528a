//! The report of a live stream, as one page.

use std::path::{Path, PathBuf};

use areanet_experiment::live::{Counts, Session, StreamSummary, Tally};
use areanet_experiment::{Outlast, replace_file};
use maud::html;

use crate::chart::{Axis, Scale, Series, Style, extent, line_chart};
use crate::page::{Card, Figure, Report, Section};
use crate::text::{Unit, count, shorten};
use crate::{Error, course, files};

const MOST_CLASSES: usize = 50;
/// More drifts than this would hide the curve.
const MOST_MARKS: usize = 60;
/// The accuracy of fewer answers is mostly chance.
const FEWEST_IN_BIN: u64 = 20;

/// A page that is written again and again while its stream goes on.
pub struct StreamReport {
    path: PathBuf,
    /// The name of the stream's input.
    origin: String,
}

impl StreamReport {
    /// Fails if `path` is in no folder, or holds anything but an earlier page.
    pub fn at(path: &Path, origin: &str) -> Result<Self, Error> {
        files::require_room_for_page(path)?;
        Ok(Self { path: path.to_owned(), origin: origin.to_owned() })
    }

    /// Replaces the page, in one step, by that of a stream that has run for `seconds`.
    pub fn write(&self, session: &Session, seconds: f64) -> Result<(), Error> {
        let (tally, model) = (session.tally(), session.model());
        let summary = tally.summary(seconds);
        let classes = model.map_or(&[][..], |model| model.classes());
        let figures = [accuracy_curve(tally), confidence_curve(tally), reliability(tally)];
        let encoding =
            model.map(|it| it.encoding()).or(session.regressor().map(|it| it.encoding()));
        let [series, alarms] = course::sections(&tally.course);
        let report = Report {
            kind: "stream",
            subtitle: encoding.map(|it| it.describe()).unwrap_or_default(),
            warnings: warnings(&summary),
            cards: cards(&summary),
            sections: vec![
                Section::new("Over time", figures.into_iter().flatten()),
                series,
                alarms,
                drifts(tally),
                recalls(tally, classes),
            ],
            overview: None,
        };
        replace_file(&self.path, report.html(&self.origin).as_bytes(), Outlast::Kill)
            .map_err(|cause| Error::Write { path: self.path.clone(), cause })
    }
}

fn share(share: Option<f64>) -> String {
    share.map_or_else(|| "–".into(), |it| Unit::Share.full(it))
}

fn warnings(summary: &StreamSummary) -> Vec<String> {
    let bad = format!("{} of the lines were bad, and are not counted.", count(summary.bad_lines));
    let warnings = [
        (summary.bad_lines > 0, bad),
        (
            summary
                .errors
                .as_ref()
                .zip(summary.no_change_error)
                .is_some_and(|(own, repeating)| own.mean_error > repeating),
            "Repeating the last value would have been closer.".into(),
        ),
        (
            summary.accuracy < summary.no_change_accuracy,
            "Repeating the last label would have been right more often.".into(),
        ),
    ];
    warnings.into_iter().filter(|(holds, _)| *holds).map(|(_, warning)| warning).collect()
}

fn cards(summary: &StreamSummary) -> Vec<Card> {
    let card = |label, value, note: &str| Card { label, value, note: note.into() };
    let labelled = format!("{} with a label or value", count(summary.labelled_frames));
    let speed =
        format!("{} frames a second", Unit::Count.full(summary.frames as f64 / summary.seconds));
    let of_classes = [
        card("Accuracy", share(summary.accuracy), "each answer before its label"),
        card("No-change accuracy", share(summary.no_change_accuracy), "repeating the last label"),
        card("Calibration error", share(summary.calibration_error), "confidence against accuracy"),
        card("Drifts", count(summary.drift_count), "rises in the rate of mistakes"),
    ];
    let of_all = [
        card("Frames", count(summary.frames), &labelled),
        card("Time", Unit::Seconds.full(summary.seconds), &speed),
    ];
    let of_classes = of_classes.into_iter().filter(|_| summary.accuracy.is_some());
    of_classes.chain(course::cards(summary)).chain(of_all).collect()
}

/// A point for each stretch. The last is left out while it is too short to compare.
fn curve(tally: &Tally, sum: fn(&Counts) -> f64) -> impl Iterator<Item = (f64, f64)> {
    let stretches = tally.curve.iter().filter(|it| 2 * it.frames >= tally.curve[0].frames);
    stretches.filter_map(move |it| Some((it.last as f64 + 1.0, it.mean(sum(it))?)))
}

fn over_time(series: Vec<Series>) -> Option<crate::chart::Drawing> {
    let frames = Axis::new("frames", Unit::Count, Scale::FromZero);
    line_chart(&frames, &Axis::new("share of frames", Unit::Share, Scale::Fitted), series)
}

fn accuracy_curve(tally: &Tally) -> Option<Figure> {
    let accuracy = || curve(tally, |it| it.right as f64);
    let (low, high) = extent(accuracy().map(|(_, accuracy)| accuracy))?;
    let marked = &tally.drifts[tally.drifts.len().saturating_sub(MOST_MARKS)..];
    let mark = |(at, &index): (usize, &u64)| {
        let ends = [low, high].map(|height| (index as f64, height));
        Series::line(if at == 0 { "drift" } else { "" }, 1, ends).dashed()
    };
    let marks = marked.iter().enumerate().map(mark);
    let note = format!(
        "Each point is the mean of {} labelled frames.{}",
        count(tally.curve[0].frames),
        if marked.len() < tally.drifts.len() { " Only the latest drifts are marked." } else { "" }
    );
    let series = marks.chain([Series::line("accuracy", 0, accuracy())]).collect();
    Some(Figure::new("accuracy", "Accuracy and drifts", &note, over_time(series)?))
}

fn confidence_curve(tally: &Tally) -> Option<Figure> {
    let series = vec![
        Series::line("accuracy", 0, curve(tally, |it| it.right as f64)),
        Series::line("confidence", 2, curve(tally, |it| it.confidence)),
    ];
    let note = "Where confidence is calibrated, its mean follows the accuracy.";
    Some(Figure::new("confidence", "Confidence", note, over_time(series)?))
}

fn reliability(tally: &Tally) -> Option<Figure> {
    let bins = tally.by_confidence.iter().filter(|bin| bin.frames >= FEWEST_IN_BIN);
    let points = bins.filter_map(|bin| Some((bin.mean(bin.confidence)?, bin.accuracy()?)));
    let answers = Series { style: Style::Dotted, ..Series::line("answers", 0, points) };
    answers.points.first()?;
    let ideal = Series::line("ideal", 7, [(0.0, 0.0), (1.0, 1.0)]).dashed();
    let axis = |title| Axis::new(title, Unit::Share, Scale::FromZero);
    let drawing = line_chart(&axis("confidence"), &axis("accuracy"), vec![ideal, answers])?;
    let note = "The answers in ten steps of confidence. A step with under 20 is left out.";
    Some(Figure::new("reliability", "Reliability", note, drawing))
}

fn drifts(tally: &Tally) -> Section {
    let frames: Vec<_> = tally.drifts.iter().map(u64::to_string).collect();
    Section::new("Drifts", []).followed_by(html! {
        @if !frames.is_empty() {
            div.wide {
                p { (frames.join(", ")) }
                p.note {
                    "The index of each frame at which the rate of mistakes had risen by more than "
                    "chance explains, by Page's CUSUM test. The change itself came a little earlier."
                    @if tally.drift_count > frames.len() as u64 { " Only the latest are listed." }
                }
            }
        }
    })
}

fn recalls(tally: &Tally, classes: &[String]) -> Section {
    let with_recall =
        |(name, counts): (_, &Counts)| Some((name, counts.frames, counts.accuracy()?));
    let mut rows: Vec<_> = classes.iter().zip(&tally.by_class).filter_map(with_recall).collect();
    rows.sort_by(|one, other| one.2.total_cmp(&other.2));
    Section::new("Classes", []).followed_by(html! {
        @if !rows.is_empty() {
            div.double {
                table {
                    thead { tr { th { "class" } th.number { "frames" } th.number { "recall" } } }
                    @for &(name, frames, recall) in rows.iter().take(MOST_CLASSES) {
                        tr {
                            td { (shorten(name, 60)) }
                            td.number { (count(frames)) }
                            td.number.wrong[recall < 0.5] { (share(Some(recall))) }
                        }
                    }
                }
                p.note {
                    "Recall is the share of a class's frames that were answered right."
                    @if rows.len() > MOST_CLASSES {
                        " These are the " (MOST_CLASSES) " lowest of " (count(rows.len() as u64)) "."
                    }
                }
            }
        }
    })
}
