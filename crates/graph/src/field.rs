//! What each area sees of a source layer, and the move table.

use std::ops::Range;
use std::sync::OnceLock;

use rand::seq::index;
use rand::{Rng, RngExt};

use crate::scatter::Scatter;

/// The shape of a layer. Each position of the input is an area, with its channels as neurons.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    /// Rows of areas.
    pub height: usize,
    /// Areas in a row.
    pub width: usize,
    /// Neurons in an area.
    pub size: usize,
}

impl Grid {
    /// How many areas it has.
    pub fn areas(self) -> usize {
        self.height * self.width
    }

    /// How many neurons it has.
    pub fn neurons(self) -> usize {
        self.areas() * self.size
    }
}

/// A kernel that moves within a window. Each pair is `[down, across]`, in source areas.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// The size of a kernel.
    pub kernel: [usize; 2],
    /// How many places it tries.
    pub moves: [usize; 2],
    /// How far one move shifts it.
    pub step: usize,
    /// The distance between the windows of neighbouring areas.
    pub stride: [usize; 2],
}

impl Window {
    /// The rows and columns that the windows of all the areas in `grid` cover together.
    pub fn extent(self, grid: Grid) -> [usize; 2] {
        let (Self { kernel, moves, step, stride }, areas) = (self, [grid.height, grid.width]);
        [0, 1]
            .map(|axis| (areas[axis] - 1) * stride[axis] + kernel[axis] + (moves[axis] - 1) * step)
    }
}

/// The part of a source layer that an area sees. It sees a source area whole, unless it is sparse.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Field {
    /// All of it.
    All,
    /// A window. The grid of windows is centred on the source and padded with zeros.
    Window(Window),
    /// So many source areas, drawn evenly.
    Random(usize),
    /// `count` source areas drawn around the area's own place in its grid.
    Gaussian {
        /// How many.
        count: usize,
        /// The standard deviation, as a share of the source's side.
        spread: f32,
    },
    /// So many single neurons, drawn for each of the area's neurons apart.
    Sparse(usize),
}

impl Field {
    /// How many sources a kernel has.
    pub fn slots(self, source: Grid) -> usize {
        match self {
            Self::All => source.neurons(),
            Self::Window(window) => window.kernel[0] * window.kernel[1] * source.size,
            Self::Random(count) | Self::Gaussian { count, .. } => count * source.size,
            Self::Sparse(count) => count,
        }
    }

    /// How many places a kernel tries.
    pub fn moves(self) -> usize {
        if let Self::Window(window) = self { window.moves[0] * window.moves[1] } else { 1 }
    }
}

/// The fields of all areas of one projection.
///
/// A *cell* is a position in the padded source. An area's slot `rank · size + neuron` reads that
/// neuron of the cell `origin(area) + cells(area)[rank] + moves()[move]`.
///
/// A sparse field has no cells, and so no readers: its [`Scatter`] says what a slot reads for each
/// neuron. Each neuron of its source counts as a position.
#[derive(Clone, Debug, PartialEq)]
pub struct Fields {
    field: Field,
    source: Grid,
    padded: Grid,
    /// The rows and columns of padding before the source.
    margin: [usize; 2],
    origins: Vec<u32>,
    /// Ascending cell offsets: one list for all areas, or one for each.
    cells: Vec<Vec<u32>>,
    moves: Vec<u32>,
    slots: usize,
    /// With the neurons in a destination area.
    scatter: Option<(Scatter, usize)>,
    readers: Readers,
}

/// For each source area, the areas that see it. Most projections never need them.
#[derive(Clone, Debug, Default)]
struct Readers(OnceLock<Vec<Vec<u32>>>);

/// They follow from the rest, whether or not they have been worked out.
impl PartialEq for Readers {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Fields {
    /// Lays `field` over `source` for each area of `destination`. Panics if a subset is larger
    /// than the source.
    pub fn new(field: Field, source: Grid, destination: Grid, rng: &mut impl Rng) -> Self {
        let areas = 0..destination.areas();
        let mut cells: Vec<Vec<u32>> = match field {
            Field::Window(window) => return Self::windows(window, source, destination),
            Field::All => return Self::all(source, destination),
            Field::Sparse(count) => return Self::sparse(count, source, destination, rng),
            Field::Random(count) => {
                let draw = |_| index::sample(rng, source.areas(), count);
                areas
                    .map(draw)
                    .map(|drawn| drawn.iter().map(|cell| cell as u32).collect())
                    .collect()
            }
            Field::Gaussian { count, spread } => areas
                .map(|area| focus(source, place(destination, area), count, spread, rng))
                .collect(),
        };
        cells.iter_mut().for_each(|cells| cells.sort_unstable());
        Self::of_cells(field, source, destination, cells)
    }

    /// The same for [`Field::All`].
    pub fn all(source: Grid, destination: Grid) -> Self {
        Self::of_cells(Field::All, source, destination, vec![(0..source.areas() as u32).collect()])
    }

    fn of_cells(field: Field, source: Grid, destination: Grid, cells: Vec<Vec<u32>>) -> Self {
        let (origins, moves, readers) = (vec![0; destination.areas()], vec![0], Readers::default());
        let (slots, padded, margin) = (field.slots(source), source, [0; 2]);
        Self { field, source, padded, margin, origins, cells, moves, slots, scatter: None, readers }
    }

    fn sparse(count: usize, source: Grid, destination: Grid, rng: &mut impl Rng) -> Self {
        let source = Grid { width: source.width * source.size, size: 1, ..source };
        Self {
            padded: Grid { height: 0, ..source },
            scatter: Some((Scatter::new(count, source.neurons(), rng), destination.size)),
            ..Self::of_cells(Field::Sparse(count), source, destination, vec![Vec::new()])
        }
    }

    /// The same for a window, which needs no random numbers.
    pub fn windows(window: Window, source: Grid, destination: Grid) -> Self {
        let Window { kernel, moves, step, stride } = window;
        let (sides, areas) =
            ([source.height, source.width], [destination.height, destination.width]);
        let extent = window.extent(destination);
        let [height, width] = [0, 1].map(|axis| extent[axis].max(sides[axis]));
        let lattice = |counts: [usize; 2], gaps: [usize; 2], first: usize| -> Vec<u32> {
            let row =
                move |y| (0..counts[1]).map(move |x| first + y * gaps[0] * width + x * gaps[1]);
            (0..counts[0]).flat_map(row).map(|cell| cell as u32).collect()
        };
        Self {
            field: Field::Window(window),
            source,
            padded: Grid { height, width, size: source.size },
            margin: [(height - sides[0]) / 2, (width - sides[1]) / 2],
            origins: lattice(
                areas,
                stride,
                (height - extent[0]) / 2 * width + (width - extent[1]) / 2,
            ),
            cells: vec![lattice(kernel, [1; 2], 0)],
            moves: lattice(moves, [step; 2], 0),
            slots: Field::Window(window).slots(source),
            scatter: None,
            readers: Readers::default(),
        }
    }

    /// The kind of field.
    #[inline]
    pub fn field(&self) -> Field {
        self.field
    }

    /// The source layer's shape.
    #[inline]
    pub fn source(&self) -> Grid {
        self.source
    }

    /// The source with its padding.
    #[inline]
    pub fn padded(&self) -> Grid {
        self.padded
    }

    /// How many areas look at the source.
    #[inline]
    pub fn areas(&self) -> usize {
        self.origins.len()
    }

    /// How many sources a kernel has before pruning.
    #[inline]
    pub fn slots(&self) -> usize {
        self.slots
    }

    /// Each neuron's own sources, if the field is sparse.
    #[inline]
    pub fn scatter(&self) -> Option<&Scatter> {
        self.scatter.as_ref().map(|it| &it.0)
    }

    /// The first cell of an area's window.
    #[inline]
    pub fn origin(&self, area: usize) -> usize {
        self.origins[area] as usize
    }

    /// The cells of an area's kernels, as ascending offsets.
    #[inline]
    pub fn cells(&self, area: usize) -> &[u32] {
        &self.cells[area.min(self.cells.len() - 1)]
    }

    /// The move table: each move's offset in cells, row by row.
    #[inline]
    pub fn moves(&self) -> &[u32] {
        &self.moves
    }

    /// The moves in one row of the table, and the cells between them.
    #[inline]
    pub fn move_row(&self) -> (usize, usize) {
        match self.field {
            Field::Window(window) => (window.moves[1], window.step),
            _ => (1, 1),
        }
    }

    /// The move in the middle of the window. It gives a connection its source neuron.
    pub fn home_move(&self) -> usize {
        let across = self.move_row().0;
        (self.moves.len() / across - 1) / 2 * across + (across - 1) / 2
    }

    /// The cell that holds a source area.
    #[inline]
    pub fn cell_of(&self, source_area: usize) -> usize {
        let (y, x) = (source_area / self.source.width, source_area % self.source.width);
        (y + self.margin[0]) * self.padded.width + x + self.margin[1]
    }

    /// The source that a slot of one neuron of an area reads under a move, or `None` for padding.
    pub fn source_of(
        &self,
        (area, neuron): (usize, usize),
        shift: usize,
        slot: usize,
    ) -> Option<usize> {
        match &self.scatter {
            Some((scatter, size)) => Some(scatter.source(area * size + neuron, slot)),
            None => self.source_neuron(area, shift, slot),
        }
    }

    /// The same for all the neurons of an area. Panics if the field is sparse.
    pub fn source_neuron(&self, area: usize, shift: usize, slot: usize) -> Option<usize> {
        let size = self.source.size;
        let cell = self.origin(area) + (self.cells(area)[slot / size] + self.moves[shift]) as usize;
        let y = (cell / self.padded.width).checked_sub(self.margin[0])?;
        let x = (cell % self.padded.width).checked_sub(self.margin[1])?;
        (y < self.source.height && x < self.source.width)
            .then(|| (y * self.source.width + x) * size + slot % size)
    }

    /// The slots that read a source area under a move, if any do. O(log cells).
    pub fn slots_on(&self, area: usize, shift: usize, source_area: usize) -> Option<Range<usize>> {
        let corner = self.origin(area) + self.moves[shift] as usize;
        let offset = self.cell_of(source_area).checked_sub(corner)?;
        let rank = self.cells(area).binary_search(&(offset as u32)).ok()?;
        Some(rank * self.source.size..(rank + 1) * self.source.size)
    }

    /// Calls `visit(move, first slot)` for each move under which an area's kernels lie on a source area.
    #[inline]
    pub fn for_each_landing(
        &self,
        area: usize,
        source_area: usize,
        mut visit: impl FnMut(usize, usize),
    ) {
        let Field::Window(Window { kernel, moves, step, .. }) = self.field else {
            return self
                .slots_on(area, 0, source_area)
                .into_iter()
                .for_each(|it| visit(0, it.start));
        };
        let Some(offset) = self.cell_of(source_area).checked_sub(self.origin(area)) else { return };
        // Along one side: each move that covers `at`, and the place in the kernel that does.
        let covering = |axis: usize, at: usize| {
            let place = move |shift| Some((shift, at.checked_sub(shift * step)?));
            (0..moves[axis]).map_while(place).filter(move |it| it.1 < kernel[axis])
        };
        for (down, y) in covering(0, offset / self.padded.width) {
            for (across, x) in covering(1, offset % self.padded.width) {
                visit(down * moves[1] + across, (y * kernel[1] + x) * self.source.size);
            }
        }
    }

    /// The areas that see a source area under some move, ascending. O(1) after the first call.
    pub fn readers(&self, source_area: usize) -> impl Iterator<Item = usize> {
        let readers = self.readers.0.get_or_init(|| self.find_readers());
        readers[source_area].iter().map(|&area| area as usize)
    }

    /// Each `(area, slot)` that reads a source neuron under the home move.
    pub fn slots_fed_by(&self, source_neuron: usize) -> impl Iterator<Item = (usize, usize)> {
        let (below, neuron) = (source_neuron / self.source.size, source_neuron % self.source.size);
        self.readers(below).filter_map(move |area| {
            Some((area, self.slots_on(area, self.home_move(), below)?.start + neuron))
        })
    }

    fn find_readers(&self) -> Vec<Vec<u32>> {
        let size = self.source.size;
        let mut readers = vec![Vec::new(); self.source.areas()];
        for area in (0..self.areas()).filter(|_| self.scatter.is_none()) {
            for shift in 0..self.moves.len() {
                let firsts = (0..self.slots()).step_by(size);
                for neuron in firsts.filter_map(|slot| self.source_neuron(area, shift, slot)) {
                    let list = &mut readers[neuron / size];
                    if list.last() != Some(&(area as u32)) {
                        list.push(area as u32);
                    }
                }
            }
        }
        readers
    }

    /// The memory it has allocated.
    pub fn bytes(&self) -> usize {
        let cells: usize = self.cells.iter().map(Vec::len).sum();
        (cells + self.origins.len() + self.moves.len()) * size_of::<u32>()
    }
}

/// The middle of an area, as shares of its grid's height and width.
fn place(grid: Grid, area: usize) -> [f32; 2] {
    let middle = |index: usize, side: usize| (index as f32 + 0.5) / side as f32;
    [middle(area / grid.width, grid.height), middle(area % grid.width, grid.width)]
}

/// Draws `count` source areas without replacement, each with a Gaussian weight around `centre`.
fn focus(
    source: Grid,
    centre: [f32; 2],
    count: usize,
    spread: f32,
    rng: &mut impl Rng,
) -> Vec<u32> {
    // The smallest of `exponential / weight` are such a draw; logarithms keep far weights above zero.
    let mut keys: Vec<(f32, u32)> = (0..source.areas())
        .map(|cell| {
            let [y, x] = place(source, cell);
            let distance = (y - centre[0]).powi(2) + (x - centre[1]).powi(2);
            let exponential = -libm::logf(1.0 - rng.random::<f32>());
            (libm::logf(exponential) + distance / (2.0 * spread * spread), cell as u32)
        })
        .collect();
    keys.sort_by(|one, other| one.0.total_cmp(&other.0));
    keys[..count].iter().map(|&(_, cell)| cell).collect()
}
