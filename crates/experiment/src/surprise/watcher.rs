//! Watches a stream for what is new in it, and raises the alarms.

use std::collections::BTreeMap;

use areanet_data::limits::MAX_STREAM_COLUMNS;
use areanet_data::{Encoding, Picture, Recoding, Record};
use areanet_network::{Engine, Novelty, Store};
use serde::{Deserialize, Serialize};

use super::Surprise;
use super::column::{self, Range, Views};
use super::lookout::{Layout, novelties};
use crate::Result;
use crate::learner::Arrays;
use crate::parts::{damaged, put_json, put_part, take_json, take_part};

/// The first frames are all new, and raise no alarm.
pub(super) const WARM_UP: u64 = 100;
/// The frames after an alarm that raise none, as its cause is still new in them.
const QUIET: u64 = Novelty::EXCLUSION as u64;
const ALARM: f32 = 0.5;
/// One area's novelty that makes a surprise of 1.
const FULL_ALONE: f32 = 4.0;
/// The excess that counts in full, in a lone series and at most.
const MARGINS: (f32, f32) = (0.02, 0.25);
/// Further columns get no areas of their own.
const MOST_SERIES: usize = 16;
const MOST_SOURCES: usize = 4;
/// The column of values to predict, which the encoding does not know.
const VALUE: usize = MAX_STREAM_COLUMNS;

/// A picture is watched in so many patches along a side, each so many cells along a side.
const PATCHES: usize = 4;
const CELLS: usize = 4;
const PICTURE: usize = (PATCHES * CELLS).pow(2);

/// Which network of a watcher.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Post {
    Series(usize),
    Rows,
    Pictures,
}

/// A table's row, as it is watched.
pub(crate) struct Row<'a> {
    pub encoding: &'a Encoding,
    pub record: Record<'a>,
    /// The row, encoded.
    pub frame: &'a [f32],
    /// The column of values to predict, and this row's value.
    pub value: Option<(&'a str, f64)>,
    /// Whether the stream has nothing to predict, so that all its columns get areas.
    pub is_unlabelled: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct State {
    frames: u64,
    last_alarm: u64,
    ranges: BTreeMap<usize, Range>,
    views: BTreeMap<usize, Views>,
    /// The inputs of the area that sees whole rows, and its head.
    rows: (usize, [Novelty; 1]),
    /// The last picture, and a head for each patch and each patch's change.
    pictures: (Vec<f32>, Vec<Novelty>),
}

#[derive(Default)]
pub(crate) struct Watcher {
    state: State,
    networks: BTreeMap<Post, Engine>,
    /// Of the frame in hand.
    gathered: Surprise,
    /// Of the last frame that was concluded.
    pub latest: Surprise,
}

impl Watcher {
    /// Adds a surprise to those of the frame in hand. From `limit` on it calls for an alarm.
    pub fn add(&mut self, level: f32, limit: f32, sources: impl FnOnce() -> Vec<String>) {
        let gathered = &mut self.gathered;
        if level >= limit {
            let place = if level > gathered.level { 0 } else { gathered.sources.len() };
            let mut new = sources();
            new.retain(|source| !gathered.sources.contains(source));
            gathered.sources.splice(place..place, new);
            gathered.is_alarm = true;
        }
        gathered.level = gathered.level.max(level.min(1.0));
    }

    /// Ends a frame, whose surprise becomes [`latest`](Self::latest).
    pub fn conclude(&mut self) {
        let (mut surprise, State { frames, last_alarm, .. }) = (self.peek(), &mut self.state);
        *frames = frames.saturating_add(1);
        surprise.is_alarm &= *frames > WARM_UP.max(last_alarm.saturating_add(QUIET));
        surprise.sources.truncate(if surprise.is_alarm { MOST_SOURCES } else { 0 });
        if surprise.is_alarm {
            *last_alarm = *frames;
        }
        self.latest = surprise;
    }

    /// Ends a frame that was only looked at.
    pub fn peek(&mut self) -> Surprise {
        std::mem::take(&mut self.gathered)
    }

    /// Adds the surprise of each measurement and, in an unlabelled stream, of the row as a whole.
    pub fn watch_row(&mut self, row: Row, learns: bool) -> Result<()> {
        let Row { encoding, record, value, is_unlabelled, .. } = row;
        if !is_unlabelled && value.is_none() && !self.networks.is_empty() {
            self.networks.retain(|post, _| *post == Post::Series(VALUE));
            self.state.views.retain(|column, _| *column == VALUE);
            self.state.rows = Default::default();
        }
        let mut frame = if is_unlabelled || value.is_some() { row.frame.to_vec() } else { vec![] };
        let clock = encoding.take_times(&mut frame);
        let own = value.map(|(_, value)| (VALUE, value));
        for (column, number) in own.into_iter().chain(encoding.measurements(record)) {
            self.gathered.series.get_or_insert(number);
            let level = self.watch_number((column, number), clock, is_unlabelled, learns)?;
            let name = || match value.filter(|_| column == VALUE) {
                Some((name, _)) => name.to_owned(),
                None => encoding.column_name(column),
            };
            self.add(level, ALARM, || vec![name()]);
        }
        if is_unlabelled && encoding.is_multivariate() {
            self.watch_whole_row(encoding, &frame, learns)?;
        }
        Ok(())
    }

    /// `max(mean novelty + min(1, excess / margin), greatest novelty / 4)`. Many series would
    /// raise many false alarms, so each counts for less among them.
    fn watch_number(
        &mut self,
        (column, number): (usize, f64),
        clock: Option<[f32; 2]>,
        is_unlabelled: bool,
        learns: bool,
    ) -> Result<f32> {
        let State { ranges, views, .. } = &mut self.state;
        let mut copy;
        let range = match learns {
            true => ranges.entry(column).or_default(),
            false => {
                copy = ranges.get(&column).cloned().unwrap_or_default();
                &mut copy
            }
        };
        let (number, excess) = range.observe(number);
        if learns && (is_unlabelled || column == VALUE) && views.len() < MOST_SERIES {
            views.entry(column).or_default();
        }
        let series = views.len();
        let Some(views) = views.get_mut(&column) else {
            return Ok((excess / MARGINS.1).min(1.0));
        };
        let engine = network(&mut self.networks, Post::Series(column), 0)?;
        let (novelty, greatest) = views.novelty(engine, (number, range), clock, learns);
        let margin = (MARGINS.0 * series as f32).min(MARGINS.1);
        let crowd = 1.0 + 0.1 * series.ilog2() as f32;
        let together = novelty / crowd + (excess / margin).min(1.0);
        Ok(together.max(greatest / crowd / FULL_ALONE))
    }

    fn watch_whole_row(&mut self, encoding: &Encoding, frame: &[f32], learns: bool) -> Result<()> {
        let (inputs, heads) = &mut self.state.rows;
        if *inputs > frame.len() {
            return Err(damaged("its watcher has more inputs than its encoding"));
        }
        let engine = network(&mut self.networks, Post::Rows, frame.len())?;
        engine.widen(frame.len())?;
        *inputs = frame.len();
        let novelty = novelties(engine, heads, (frame, learns), |_| true).sum();
        let level = of_novelty(novelty);
        let sources = if level >= ALARM { Self::columns_behind(engine, encoding) } else { vec![] };
        self.add(level, ALARM, || sources);
        Ok(())
    }

    /// The columns in which the latest row lay furthest from the top distance area's winner.
    pub fn columns_behind(engine: &Engine, encoding: &Encoding) -> Vec<String> {
        let mut sums = BTreeMap::new();
        for (input, square) in engine.deviations().into_iter().enumerate() {
            encoding.column_of(input).inspect(|&it| *sums.entry(it).or_default() += square);
        }
        Self::greatest(sums).map(|column| encoding.column_name(column)).collect()
    }

    /// The areas of a grid of this width that have the most of something.
    pub fn areas_behind(amounts: &[f32], width: usize) -> Vec<String> {
        let name = |area: usize| format!("area {},{}", area / width, area % width);
        Self::greatest(amounts.iter().copied().enumerate()).map(name).collect()
    }

    /// Those that have over half as much as the greatest, the greatest first.
    fn greatest(amounts: impl IntoIterator<Item = (usize, f32)>) -> impl Iterator<Item = usize> {
        let mut amounts = Vec::from_iter(amounts);
        amounts.sort_by(|one, other| other.1.total_cmp(&one.1));
        let most = amounts.first().map_or(0.0, |it| it.1);
        amounts.into_iter().take(MOST_SOURCES).filter(move |it| it.1 > most / 2.0).map(|it| it.0)
    }

    /// Adds the surprise of a picture's patches, and of how each has changed since the last.
    pub fn watch_picture(&mut self, picture: &Picture, is_first_of_clip: bool) -> Result<()> {
        let (last, heads) = &mut self.state.pictures;
        let now = patches(picture);
        if is_first_of_clip || last.len() != PICTURE {
            last.clone_from(&now);
        }
        let changes = now.iter().zip(&*last).map(|(now, last)| (now - last).clamp(-1.0, 1.0));
        let looks = now.iter().map(|grey| 0.25 + grey / 2.0);
        let frame: Vec<_> = looks.chain(changes.map(|change| 0.5 + change / 2.01)).collect();
        *last = now;
        heads.resize(2 * PATCHES * PATCHES, Novelty::default());
        let engine = network(&mut self.networks, Post::Pictures, 0)?;
        let mut levels = [0.0_f32; PATCHES * PATCHES];
        for (area, novelty) in novelties(engine, heads, (&frame, true), |_| true).enumerate() {
            let level = &mut levels[area % (PATCHES * PATCHES)];
            *level = level.max(novelty);
        }
        let most = levels.iter().copied().fold(0.0, f32::max);
        self.add(of_novelty(most), ALARM, || Self::areas_behind(&levels, PATCHES));
        Ok(())
    }

    /// Keeps the area that sees whole rows in step with the encoding.
    pub fn recode(&mut self, recodings: &[Recoding]) {
        let Some(engine) = self.networks.get_mut(&Post::Rows) else { return };
        for recoding in recodings.iter().filter(|it| it.input < self.state.rows.0) {
            engine.recode(recoding.input, |old| recoding.apply(old));
        }
    }

    pub fn save(&self, arrays: &mut Arrays) {
        if self.state.frames > 0 {
            put_json(arrays, "watcher.state", &(&self.state, Vec::from_iter(self.networks.keys())));
        }
        for (index, engine) in self.networks.values().enumerate() {
            put_part(arrays, &format!("watcher{index}."), engine.save());
        }
    }

    pub fn load(arrays: &mut Arrays) -> Result<Self> {
        let mut watcher = Self::default();
        if arrays.has("watcher", "state") {
            let posts: Vec<Post>;
            (watcher.state, posts) = take_json(arrays, "watcher.state")?;
            for (index, post) in posts.into_iter().enumerate() {
                let engine = network(&mut watcher.networks, post, watcher.state.rows.0)?;
                engine.load(take_part(arrays, &format!("watcher{index}."))).map_err(damaged)?;
            }
        }
        Ok(watcher)
    }
}

/// The network at a post, which is made when it is first needed. Whole rows have so many `inputs`.
fn network(
    networks: &mut BTreeMap<Post, Engine>,
    post: Post,
    inputs: usize,
) -> Result<&mut Engine> {
    use std::collections::btree_map::Entry;
    let layout = match post {
        Post::Series(_) => column::LAYOUT,
        // A quarter of a deviation, as a stream's table is coded.
        Post::Rows => Layout { areas: 1, slots: inputs, neurons: 256, vigilance: 0.25 / 16.0 },
        Post::Pictures => Layout {
            areas: 2 * PATCHES * PATCHES,
            slots: CELLS * CELLS,
            neurons: 64,
            vigilance: 0.08,
        },
    };
    Ok(match networks.entry(post) {
        Entry::Occupied(known) => known.into_mut(),
        Entry::Vacant(new) => new.insert(layout.build()?),
    })
}

/// An area of many inputs is never close to its winner, so only a novelty of 1 raises an alarm.
fn of_novelty(novelty: f32) -> f32 {
    ALARM * novelty * novelty
}

/// A picture in 16×16 cells of grey, patch by patch.
fn patches(Picture { shape, pixels }: &Picture) -> Vec<f32> {
    const SIDE: usize = PATCHES * CELLS;
    let span = |cell: usize, length: usize| {
        let start = cell * length / SIDE;
        start..((cell + 1) * length / SIDE).max(start + 1)
    };
    let grey = |at: usize| {
        let (patch, cell) = (at / (CELLS * CELLS), at % (CELLS * CELLS));
        let rows = span(patch / PATCHES * CELLS + cell / CELLS, shape.height);
        let columns = span(patch % PATCHES * CELLS + cell % CELLS, shape.width);
        let length = columns.len() * shape.channels;
        let line = |row| &pixels[(row * shape.width + columns.start) * shape.channels..][..length];
        let sum: u64 = rows.clone().flat_map(line).map(|&pixel| u64::from(pixel)).sum();
        sum as f32 / (255 * rows.len() * length) as f32
    };
    (0..PICTURE).map(grey).collect()
}
