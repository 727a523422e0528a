//! The latest frames that were sampled, and who won them.

use std::collections::VecDeque;

use areanet_data::Picture;

use crate::neuron::Neuron;

pub const MOST_FRAMES: usize = 600;
const MOST_BYTES: usize = 32 << 20;

pub struct Sample {
    pub picture: Picture,
    pub label: Option<u32>,
    /// By layer and area.
    pub winners: Vec<Vec<Option<u32>>>,
}

#[derive(Default)]
pub struct Recent(VecDeque<Sample>);

impl Recent {
    pub fn add(&mut self, sample: Sample) {
        let winners: usize = sample.winners.iter().map(|areas| size_of_val(&areas[..])).sum();
        let room = MOST_FRAMES.min(MOST_BYTES / (sample.picture.pixels.len() + winners));
        self.0.push_front(sample);
        self.0.truncate(room);
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The latest first.
    pub fn won_by(&self, Neuron { layer, area, index }: Neuron) -> impl Iterator<Item = &Sample> {
        self.0.iter().filter(move |it| it.winners[layer][area] == Some(index as u32))
    }
}
