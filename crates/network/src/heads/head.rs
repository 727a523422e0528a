//! What a head is.

use areanet_graph::{Bank, Lateral};
use areanet_kernels::{Codes, Isa, Precision, Readout};

use crate::arrays::Arrays;
use crate::error::Result;
use crate::registry::{Named, Settings};

/// Reads layers, and gives a score for each class.
///
/// The engine keeps a [`Bank`] for each layer that it reads, with a weight from every neuron there
/// to every class. It saves those, and prunes the label's. They start at zero, and [`Bank::update`]
/// keeps them finite and non-negative. Any other state is the head's own.
///
/// Only the first two methods are needed. The next three are for a head with state of its own,
/// those from `answer_keeping` on make a head faster, and those from `attend` on serve the label of a
/// stream that drifts.
#[allow(unused_variables)]
pub trait Head: Send + Sync {
    /// Writes the scores, which start at zero. `sources` has the activations for each bank.
    fn answer(&self, banks: &[Bank], sources: &[&Codes], scores: &mut [f32]);

    /// Learns from a labelled frame, after it was answered.
    fn learn(&mut self, banks: &mut [Bank], sample: &Sample);

    /// Makes room for new classes after the known ones, `classes` in all.
    fn grow(&mut self, banks: &mut [Bank], classes: usize) {
        grow_with_zeros(banks, classes);
    }

    /// Adds its own state to `arrays`, under names that start with one of `names`.
    fn save(&self, names: &ArrayNames, arrays: &mut Arrays) {}

    /// Takes back what [`Head::save`] added.
    fn load(&mut self, banks: &[Bank], names: &ArrayNames, arrays: &mut Arrays) -> Result<()> {
        Ok(())
    }

    /// As [`Head::answer`], which the label's head is asked in this way. What it leaves in `kept`
    /// comes back in the frame's [`Sample`].
    fn answer_keeping(
        &self,
        banks: &[Bank],
        sources: &[&Codes],
        scores: &mut [f32],
        kept: &mut Vec<f32>,
    ) {
        self.answer(banks, sources, scores);
    }

    /// Whether [`Head::learn`] is called on the sample with this number. Between two that are
    /// due its answers cannot change, so those frames settle side by side.
    fn is_due(&self, number: u64) -> bool {
        true
    }

    /// Whether [`Head::accumulate`] is called on a frame that it gave these scores.
    fn wants(&self, scores: &[f32], label: u32) -> bool {
        false
    }

    /// Takes note of a frame, in the stream's order and before [`Head::learn`] sees it. Later
    /// frames are being answered meanwhile, so it must change nothing that [`Head::answer`] reads.
    fn accumulate(&self, banks: &[Bank], sources: &[&Codes], label: u32) {}

    /// Whether [`Head::note`] is called on the labelled frame with this number. Only the label's
    /// head is asked, and only it is [protected](Head::protect).
    fn notes(&self, frame: u64) -> bool {
        false
    }

    /// Keeps of a frame what it will need once it is protected. It is called as
    /// [`Head::accumulate`] is, and just before.
    fn note(&self, sources: &[&Codes], label: u32) {}

    /// Says that frames may come in any order from now on. It has had so many `samples` since
    /// classes were last added.
    fn protect(&mut self, banks: &[Bank], samples: u64) {}

    /// Whether, once protected, it will keep a class while that is absent.
    fn keeps(&self, class: usize) -> bool {
        false
    }

    /// Whether the layers must not learn from the latest labelled frame, because classes that it
    /// knows by their activations are absent.
    fn holds_layers(&self) -> bool {
        false
    }

    /// By class, the share that it answers rightly of what it remembers, where it does remember.
    fn recollection(&self, banks: &[Bank]) -> Vec<Option<f32>> {
        Vec::new()
    }

    /// Lets its answers take in all that it has had, where it otherwise waits for more.
    fn catch_up(&mut self, banks: &mut [Bank]) {}

    /// Whether [`Head::nearness`] can be below 1 for some frame.
    fn doubts(&self) -> bool {
        false
    }

    /// From 0 to 1, how near a frame lies to what it has had of `class`. Under ½ it is unknown.
    fn nearness(&self, sources: &[&Codes], class: usize) -> f32 {
        1.0
    }

    /// Says that connections of the bank at `port` were cut or regrown.
    fn rewired(&mut self, port: usize, before: &Bank, after: &Bank) {}

    /// Whether its answers come from the bank at `port`. If not, that can be neither written nor cut.
    fn answers_by(&self, port: usize) -> bool {
        true
    }

    /// Says that the `lateral` links of the first layer that it reads have had a round of cuts.
    fn relinked(&mut self, banks: &mut [Bank], lateral: &Lateral) {}

    /// The cache of a bank in which only the differences between classes mean anything. Drive from
    /// above is then read from it.
    fn readout(&self, port: usize) -> Option<&Readout> {
        None
    }

    /// The memory that it holds beside the bank at `port`.
    fn bytes(&self, port: usize) -> usize {
        0
    }

    /// Hears of a labelled frame before anything learns from it. `was_right` holds only for a
    /// head that is due on every sample.
    fn attend(&mut self, label: u32, was_right: bool) {}

    /// Whether the frame that it has just attended is to be learned as if it had no label.
    fn is_habituated(&self) -> bool {
        false
    }

    /// The classes that the neurons at `port` stand for, if it keeps them.
    fn voters(&self, port: usize) -> Option<Voters<'_>> {
        None
    }

    /// Says that the input now has so many values, and its bank as many slots. A head that can
    /// follow that answers true.
    fn widen(&mut self, inputs: usize) -> bool {
        false
    }
}

/// A labelled frame, as a head learns it.
pub struct Sample<'a> {
    /// For each bank, its layer's activations with the label free.
    pub sources: &'a [&'a Codes],
    /// The true class.
    pub label: u32,
    /// How many samples there have been since classes were last added, this one included.
    pub number: u64,
    /// The free winners of those layers, each as its bank's port and its slot there.
    pub winners: &'a [(usize, usize)],
    /// Likewise the neurons that have just taken this frame whole.
    pub recruits: &'a [(usize, usize)],
    /// What [`Head::answer_keeping`] left, if it was asked on this frame.
    pub kept: &'a [f32],
    /// The lateral links of the first of those layers, if it has any.
    pub lateral: Option<&'a Lateral>,
    /// In that case, the best `up` there. Otherwise 1.
    pub best_match: f32,
}

/// The classes that a layer's neurons stand for.
pub struct Voters<'a> {
    /// By neuron, its class, or `u32::MAX` for none.
    pub classes: &'a [u32],
    /// By class, how many neurons it has.
    pub neurons: &'a [u32],
    /// By class, whether it is absent from the stream and must be kept.
    pub resting: &'a [bool],
}

/// What a head's saved arrays are named after.
pub struct ArrayNames {
    /// The head, such as `label`.
    pub head: String,
    /// Each of its banks, such as `layer0-label`.
    pub banks: Vec<String>,
}

/// What a head is made from. To check a config, it is made on one neuron.
pub struct HeadSetup<'a> {
    /// Its banks.
    pub banks: &'a [Bank],
    /// For each, whether drive flows down through it.
    pub flows_down: &'a [bool],
    /// The bank that reads the input, if one does.
    pub input: Option<usize>,
    /// Whether the input is a table's row, and not a picture.
    pub is_table: bool,
    /// How many values the input has at each position.
    pub channels: usize,
    /// How many classes there are.
    pub classes: usize,
    /// The config's `standardise`.
    pub standardise: bool,
    /// The config's `enough`.
    pub enough: Option<f32>,
    /// The network's precision.
    pub precision: Precision,
    /// The instruction set to use.
    pub isa: Isa,
}

impl<'a> HeadSetup<'a> {
    pub(crate) fn new(
        banks: &'a [Bank],
        flows_down: &'a [bool],
        classes: usize,
        precision: Precision,
        isa: Isa,
    ) -> Self {
        let (input, is_table, standardise, enough) = Default::default();
        Self {
            banks,
            flows_down,
            input,
            is_table,
            channels: 1,
            classes,
            standardise,
            enough,
            precision,
            isa,
        }
    }
}

/// Makes a head from its `rule_settings`.
pub type NewHead = fn(&HeadSetup, &mut Settings) -> Result<Box<dyn Head>>;

inventory::collect!(Named<NewHead>);

impl Named<NewHead> {
    /// A head for `label.rule`, or the `rule` of one of `heads`, to name.
    pub const fn head(name: &'static str, about: &'static str, new: NewHead) -> Self {
        Self { name, about, value: new }
    }
}

/// Gives each bank so many `classes`, the new ones with weights of zero.
pub(super) fn grow_with_zeros(banks: &mut [Bank], classes: usize) {
    banks.iter_mut().for_each(|bank| bank.add_neurons(classes, &vec![0.0; bank.slots()]));
}
