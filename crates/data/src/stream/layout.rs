//! Lays a stream out as segments, in memory that does not grow with its length.

use std::collections::{BTreeMap, BTreeSet};

use super::clips::{ClipList, clips_of};
use super::pieces::pieces;
use super::weights::repeated;
use super::{Phase, Sources, StreamConfig, StreamError};
use crate::Frames;

/// The most frames that a stream may have: years of them, and far from overflow.
const LONGEST_STREAM: usize = usize::MAX >> 8;

/// What a segment shows.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Content {
    /// A list's passes, laid end to end, from the frame `offset` on.
    Clips {
        list: usize,
        offset: usize,
    },
    Noise,
    Black,
}

/// The frames `start..end` of the stream.
pub(super) struct Segment {
    pub start: usize,
    pub end: usize,
    pub content: Content,
}

pub(super) struct Layout<'a> {
    pub lists: Vec<ClipList<'a>>,
    pub segments: Vec<Segment>,
    pub unlabelled_frames: usize,
}

impl<'a> Layout<'a> {
    pub fn new(config: &StreamConfig, sources: &Sources<'a>) -> Result<Self, StreamError> {
        let mut layout = Self { lists: Vec::new(), segments: Vec::new(), unlabelled_frames: 0 };
        if let Some(data) = sources.unlabelled {
            let pieces =
                clips_of(stills_if_chained(data, config)?).flat_map(|it| pieces(data, it.0));
            let list = ClipList::new(data, pieces, config, sources.cache.as_deref());
            let frames = config.unlabelled_frames.unwrap_or(list.frames());
            layout.push(Content::Clips { list: 0, offset: 0 }, frames, config);
            layout.lists.push(list);
            layout.unlabelled_frames = layout.len();
        }
        match config.classes_at_a_time {
            Some(count) => layout.add_classes_in_turn(count, config, sources)?,
            None if config.phases.is_empty() => {
                layout.add_phases(&[Phase::default()], config, sources)?;
            }
            None => layout.add_phases(&config.phases, config, sources)?,
        }
        if layout.len() > LONGEST_STREAM {
            let key = if config.phases.is_empty() { "passes" } else { "phases" };
            let problem = format!("a stream can have {LONGEST_STREAM} frames; set max_frames");
            return Err(StreamError::new(key, problem));
        }
        Ok(layout)
    }

    pub fn len(&self) -> usize {
        self.segments.last().map_or(0, |segment| segment.end)
    }

    fn push(&mut self, content: Content, frames: usize, config: &StreamConfig) {
        let start = self.len();
        let end = start.saturating_add(frames).min(config.max_frames.unwrap_or(usize::MAX));
        if end > start {
            self.segments.push(Segment { start, end, content });
        }
    }

    fn add_classes_in_turn(
        &mut self,
        count: usize,
        config: &StreamConfig,
        sources: &Sources<'a>,
    ) -> Result<(), StreamError> {
        let data = stills_if_chained(sources.own, config)?;
        let classes: BTreeSet<u32> = clips_of(data).filter_map(|(_, class)| class).collect();
        if classes.is_empty() {
            let problem = "the data has no labels; give it some, or leave this out";
            return Err(StreamError::new("classes_at_a_time", problem));
        }
        let mut turns = vec![Vec::new(); classes.len().div_ceil(count)];
        let turn_of: BTreeMap<_, _> =
            classes.into_iter().enumerate().map(|(rank, class)| (class, rank / count)).collect();
        // Clips with no label are dealt out evenly, so that none is lost.
        let mut deal = (0..turns.len()).cycle();
        for (clip, class) in clips_of(data) {
            let turn = class.map(|class| turn_of[&class]).or_else(|| deal.next());
            turns[turn.unwrap_or(0)].push(clip);
        }
        for clips in turns {
            let clips = repeated(clips.into_iter(), sources.weights, &data.labels);
            let list = ClipList::new(data, clips.into_iter(), config, sources.cache.as_deref());
            let frames = list.frames().saturating_mul(config.passes);
            self.push(Content::Clips { list: self.lists.len(), offset: 0 }, frames, config);
            self.lists.push(list);
        }
        Ok(())
    }

    fn add_phases(
        &mut self,
        phases: &[Phase],
        config: &StreamConfig,
        sources: &Sources<'a>,
    ) -> Result<(), StreamError> {
        // For each choice of data and classes: its list, and how many frames of it have been shown.
        let mut progress = BTreeMap::new();
        for (index, phase) in phases.iter().enumerate() {
            let refuse = |key, problem| StreamError::new(format!("phases.{index}.{key}"), problem);
            let data = match phase.data.as_deref() {
                Some(filler @ (Phase::NOISE | Phase::BLACK)) => {
                    let content =
                        if filler == Phase::NOISE { Content::Noise } else { Content::Black };
                    self.push(content, phase.frames.unwrap_or(0), config);
                    continue;
                }
                Some(name) => named_set(name, sources).map_err(|why| refuse("data", why))?,
                None => sources.own,
            };
            let data = stills_if_chained(data, config)?;
            let classes = classes(phase, data, sources).map_err(|why| refuse("classes", why))?;
            let choice = (phase.data.as_deref(), classes.clone());
            let (list, shown) = progress.entry(choice).or_insert_with(|| {
                let wanted = |class: Option<u32>| {
                    classes.is_empty() || class.is_some_and(|class| classes.contains(&class))
                };
                let clips = clips_of(data).filter(|clip| wanted(clip.1)).map(|clip| clip.0);
                let weights = if phase.data.is_none() { sources.weights } else { &[] };
                let clips = repeated(clips, weights, &data.labels).into_iter();
                self.lists.push(ClipList::new(data, clips, config, sources.cache.as_deref()));
                (self.lists.len() - 1, 0)
            });
            let all_passes = self.lists[*list].frames().saturating_mul(config.passes);
            if all_passes > 0 {
                let frames = phase.frames.unwrap_or(all_passes - *shown % all_passes);
                self.push(Content::Clips { list: *list, offset: *shown }, frames, config);
                *shown = shown.saturating_add(frames);
            } else if phase.frames.is_some() {
                return Err(refuse("frames", "the data is empty, so it has none to show".into()));
            }
        }
        Ok(())
    }
}

fn stills_if_chained<'a>(
    data: &'a Frames<'a>,
    config: &StreamConfig,
) -> Result<&'a Frames<'a>, StreamError> {
    if config.animations.is_some() && clips_of(data).any(|(items, _)| items.len() > 1) {
        let problem = "the data is made of clips already; leave this out";
        return Err(StreamError::new("animations", problem));
    }
    Ok(data)
}

fn named_set<'a>(name: &str, sources: &Sources<'a>) -> Result<&'a Frames<'a>, String> {
    let found = sources.named.iter().find(|(known, _)| *known == name);
    let (_, data) = found.ok_or_else(|| format!("the data set {name:?} was not loaded"))?;
    if data.shape != sources.own.shape {
        let [found, own] = [data.shape, sources.own.shape]
            .map(|shape| format!("{}×{}×{}", shape.height, shape.width, shape.channels));
        return Err(format!("{name} has frames of {found}, but the run's own are {own}"));
    }
    Ok(data)
}

/// The indices of the classes that a phase names.
fn classes(phase: &Phase, data: &Frames, sources: &Sources) -> Result<BTreeSet<u32>, String> {
    if phase.classes.is_empty() {
        return Ok(BTreeSet::new());
    }
    let present: BTreeSet<u32> = clips_of(data).filter_map(|(_, class)| class).collect();
    let known: BTreeMap<&str, u32> = present
        .into_iter()
        .filter_map(|class| Some((sources.class_names.get(class as usize)?.as_str(), class)))
        .collect();
    let find = |name: String| {
        known.get(name.as_str()).copied().ok_or_else(|| {
            let some: Vec<_> = known.keys().take(20).collect();
            format!("the data has no class {name:?}; its classes include {some:?}")
        })
    };
    phase.classes.iter().map(|name| find(name.to_string())).collect()
}
