//! A move table in the pieces that the main kernel takes at a time.

/// The most moves whose sums are held in registers together.
const MAX_MOVES: usize = 7;

/// A move table cut into runs of neighbouring moves, all of one length.
#[derive(Clone, Debug)]
pub(crate) struct Runs {
    pub length: usize,
    /// The cells from one move to the next.
    pub step: usize,
    /// In ascending order.
    pub starts: Vec<Run>,
}

/// Neighbouring moves.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    /// The first of them, and its offset in cells.
    pub shift: u32,
    pub cell: u32,
    /// Where its rows start and end in a list of them. The end may lie past the list's.
    pub rows: [u32; 2],
}

impl Runs {
    /// Where a row of the table does not divide evenly, its last run overlaps the one before.
    pub(crate) fn new(table: &[u32], (across, step): (usize, usize)) -> Self {
        let length = across.div_ceil(across.div_ceil(MAX_MOVES));
        let in_row =
            |row| (0..across).step_by(length).map(move |first| row + first.min(across - length));
        let firsts = (0..table.len()).step_by(across).flat_map(in_row);
        let run =
            |first: usize| Run { shift: first as u32, cell: table[first], rows: [0, u32::MAX] };
        Self { length, step, starts: firsts.map(run).collect() }
    }
}
