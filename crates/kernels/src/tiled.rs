//! Takes the main kernel over many areas, in the shape that suits their moves and their size.

use std::ops::Range;

use areanet_graph::Fields;
use fearless_simd::Simd;

use crate::codes::Precision;
use crate::memory::{CROWD, LOOK_AHEAD};
use crate::pool::Pooler;
use crate::push::{Active, Push};
use crate::runs::Runs;
use crate::simd::{Isa, LANES, Vector, registers, vectors_mut};
use crate::tile::Tile;
use crate::up::UpScratch;
use crate::view::View;

/// One projection's tiles, and what they see.
#[derive(Clone, Copy)]
pub struct Tiled<'a> {
    /// One for each area, or one for all.
    pub tiles: &'a [Tile],
    /// The projection's fields.
    pub fields: &'a Fields,
    /// The measured source.
    pub view: &'a View,
}

/// Where the matches of neighbouring areas go.
pub(crate) struct Matches<'a> {
    /// The first area's place in its grid, and how many there are.
    pub first: usize,
    pub count: usize,
    /// The vectors that each has.
    pub blocks: usize,
    /// By area, the best matches and their moves. Either may be empty.
    pub up: &'a mut [Vector],
    pub best_moves: &'a mut [Vector],
    /// How many vectors lie between two areas' best moves.
    pub moves_apart: usize,
    /// For one area, in place of those: every move's matches.
    pub every_move: &'a mut [Vector],
}

impl Tiled<'_> {
    /// For each of `areas` that is `within` the arrays, writes each neuron's `up`. Unless
    /// `best_moves` is empty, it gets the first best move as a whole float, with so many floats from one
    /// area to the next. Areas whose tile is not [whole](Tile::is_whole) are left out.
    #[inline]
    pub fn best(
        &self,
        isa: Isa,
        (areas, within): (&[u32], Range<usize>),
        up: &mut [f32],
        (best_moves, apart): (&mut [f32], usize),
        scratch: &mut UpScratch,
    ) {
        let best_moves = if self.fields.moves().len() > 1 { best_moves } else { &mut [] };
        let mut out = Matches {
            first: within.start,
            count: within.len(),
            blocks: up.len() / LANES / within.len(),
            up: vectors_mut(up),
            best_moves: vectors_mut(best_moves),
            moves_apart: apart / LANES,
            every_move: &mut [],
        };
        self.run(isa, &self.view.runs, areas, &mut out, &mut scratch.active);
    }

    pub(crate) fn run(
        &self,
        isa: Isa,
        runs: &Runs,
        areas: &[u32],
        out: &mut Matches,
        active: &mut Active,
    ) {
        let job = Job { tiled: self, runs, areas, out, active };
        with_token!(isa, simd => match self.tiles[0].precision {
            Precision::Byte => job.run::<_, true>(simd),
            Precision::Float => job.run::<_, false>(simd),
        });
    }
}

struct Job<'a, 'b> {
    tiled: &'a Tiled<'a>,
    runs: &'a Runs,
    areas: &'a [u32],
    out: &'a mut Matches<'b>,
    active: &'a mut Active,
}

impl Job<'_, '_> {
    #[inline(always)]
    fn run<S: Simd, const BYTES: bool>(mut self, simd: S) {
        macro_rules! run_each_length {
            ($($moves:literal)*) => {
                match self.runs.length {
                    $($moves => self.run_widest::<S, BYTES, $moves>(simd),)*
                    _ => unreachable!("no run is longer"),
                }
            };
        }
        run_each_length!(1 2 3 4 5 6 7)
    }

    /// Takes as many blocks of 16 neurons at a time as the registers hold.
    #[inline(always)]
    fn run_widest<S: Simd, const BYTES: bool, const MOVES: usize>(&mut self, simd: S) {
        let (blocks, mut first) = (self.out.blocks, 0);
        macro_rules! run_each_width {
            ($($width:literal)*) => {$(
                // A constant, so that no shape is compiled that is never used.
                if const { $width == 1 || fits::<S>(BYTES, MOVES, $width) } && blocks - first >= $width {
                    first = self.run_apart::<S, BYTES, MOVES, $width>(simd, first);
                }
            )*};
        }
        run_each_width!(4 3 2 1);
        debug_assert_eq!(first, blocks);
    }

    /// Takes each area's blocks from `start` on, `WIDTH` at a time, and gives the first that is left.
    /// Each shape is a function of its own, so that it has all the registers to itself.
    #[inline(never)]
    fn run_apart<S: Simd, const BYTES: bool, const MOVES: usize, const WIDTH: usize>(
        &mut self,
        simd: S,
        start: usize,
    ) -> usize {
        let end = start + (self.out.blocks - start) / WIDTH * WIDTH;
        let (Tiled { tiles, fields, view }, runs, areas) = (*self.tiled, self.runs, self.areas);
        let (out, active) = (&mut *self.out, &mut *self.active);
        simd.vectorize(
            #[inline(always)]
            move || {
                let cell_bytes = fields.source().size * if BYTES { 1 } else { 4 };
                for (place, &area) in areas.iter().enumerate() {
                    let (area, last) = (area as usize, tiles.len() - 1);
                    let (row, tile) = (area.wrapping_sub(out.first), &tiles[area.min(last)]);
                    if row >= out.count || tile.lines.len() != out.blocks * tile.rows.len().max(1) {
                        continue;
                    }
                    if let Some(&next) = areas.get(place + LOOK_AHEAD).filter(|_| last > CROWD) {
                        tiles[next as usize].prefetch();
                    }
                    let source = &view.codes.bytes()[fields.origin(area) * cell_bytes..];
                    let push =
                        Push::new::<MOVES>((source, view.is_dense), cell_bytes, runs, tile, active);
                    let mut pool = Pooler::new(tile, view, View::spot(fields, area), out, row);
                    let mut first = start;
                    while first < end {
                        push.run_blocks::<S, BYTES, MOVES, WIDTH>(
                            simd,
                            &tile.lines,
                            first,
                            &mut pool,
                        );
                        first += WIDTH;
                    }
                }
            },
        );
        end
    }
}

/// Whether the sums of so many moves and blocks fit in registers. Floats with moves are too rare to get wide shapes.
const fn fits<S: Simd>(is_bytes: bool, moves: usize, width: usize) -> bool {
    moves * width <= registers::<S>() && (is_bytes || moves == 1)
}
