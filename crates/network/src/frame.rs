//! A frame on its way through a step.

use areanet_kernels::Codes;
use areanet_kernels::memory::prefetch;
use areanet_scheduler::Clipped;

/// The values of a frame, row by row with a position's channels side by side.
#[derive(Clone, Copy, Debug)]
pub enum Values<'a> {
    /// 0..=255, standing for 0..=1.
    Bytes(&'a [u8]),
    /// 0..=1.
    Floats(&'a [f32]),
}

/// One frame.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    /// One value for each neuron of the input layer.
    pub values: Values<'a>,
    /// Its class.
    pub label: Option<u32>,
    /// Whether the state is cleared first.
    pub reset: bool,
}

impl Input<'_> {
    /// Starts to load the frame, as shuffled frames lie far apart in memory.
    pub(crate) fn prefetch(&self) {
        match self.values {
            Values::Bytes(bytes) => prefetch(bytes),
            Values::Floats(floats) => prefetch(floats),
        }
    }
}

/// An input, with what the stages pass on to each other.
pub(crate) struct Frame<'a> {
    /// It has no label unless it is learned.
    pub input: Input<'a>,
    /// Its number in the training stream, if it is learned.
    pub number: Option<u64>,
    /// A bit for each head that wants to accumulate it.
    pub wanted: u128,
    pub record: &'a mut Record,
    /// The caller's row.
    pub output: &'a mut [f32],
}

/// What learning needs of a frame once its state has gone on to the next. Only the parts that will
/// be read are filled in, because each line that another core has written takes long to fetch.
#[derive(Default)]
pub(crate) struct Record {
    /// By layer, its activations.
    pub activations: Vec<Option<Codes>>,
    /// By layer and area, its free winner and then the neuron that learned.
    pub winners: Vec<Vec<Option<u32>>>,
}

impl Clipped for Frame<'_> {
    fn starts_clip(&self) -> bool {
        self.input.reset
    }

    fn prefetch(frames: &[Self]) {
        prefetch(frames);
        frames.first().inspect(|frame| frame.input.prefetch());
    }
}
