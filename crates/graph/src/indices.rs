//! Index lists stored as narrowly as their range allows.

use std::ops::Range;

/// Indices of one, two or four bytes each.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Indices {
    /// All below 2⁸.
    U8(Vec<u8>),
    /// All below 2¹⁶.
    U16(Vec<u16>),
    /// The rest.
    U32(Vec<u32>),
}

/// Runs `$body` on the vector inside, so that a hot loop is compiled once for each width.
macro_rules! at_its_width {
    ($indices:expr, $list:ident => $body:expr) => {
        match $indices {
            Indices::U8($list) => $body,
            Indices::U16($list) => $body,
            Indices::U32($list) => $body,
        }
    };
}
pub(crate) use at_its_width;

impl Indices {
    /// An empty list with room for `capacity` indices below `bound`.
    pub fn with_capacity(bound: usize, capacity: usize) -> Self {
        match bound {
            ..=0x100 => Self::U8(Vec::with_capacity(capacity)),
            0x101..=0x1_0000 => Self::U16(Vec::with_capacity(capacity)),
            _ => Self::U32(Vec::with_capacity(capacity)),
        }
    }

    /// `0..bound`, `times` over.
    pub(crate) fn counting(bound: usize, times: usize) -> Self {
        let mut once = Self::with_capacity(bound, bound);
        once.extend(0..bound);
        at_its_width!(&mut once, list => *list = list.repeat(times));
        once
    }

    /// Appends indices, which must be below the bound that the list was made for.
    pub fn extend(&mut self, indices: impl IntoIterator<Item = usize>) {
        match self {
            Self::U8(list) => list.extend(indices.into_iter().map(|index| index as u8)),
            Self::U16(list) => list.extend(indices.into_iter().map(|index| index as u16)),
            Self::U32(list) => list.extend(indices.into_iter().map(|index| index as u32)),
        }
    }

    /// Appends all of `other`. Panics if its width differs.
    pub fn append(&mut self, other: &Self) {
        match (self, other) {
            (Self::U8(list), Self::U8(more)) => list.extend_from_slice(more),
            (Self::U16(list), Self::U16(more)) => list.extend_from_slice(more),
            (Self::U32(list), Self::U32(more)) => list.extend_from_slice(more),
            _ => panic!("index lists of different widths"),
        }
    }

    /// A copy of a part, or `None` if it reaches past the end.
    pub fn part(&self, range: Range<usize>) -> Option<Self> {
        Some(match self {
            Self::U8(list) => Self::U8(list.get(range)?.to_vec()),
            Self::U16(list) => Self::U16(list.get(range)?.to_vec()),
            Self::U32(list) => Self::U32(list.get(range)?.to_vec()),
        })
    }

    /// How many indices there are.
    pub fn len(&self) -> usize {
        at_its_width!(self, list => list.len())
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The index at `place`. Panics past the end.
    #[inline]
    pub fn get(&self, place: usize) -> usize {
        at_its_width!(self, list => list[place] as usize)
    }

    /// The indices in `range`.
    pub fn iter(&self, range: Range<usize>) -> impl DoubleEndedIterator<Item = usize> + Clone {
        range.map(|place| self.get(place))
    }

    /// How many of the ascending indices in `range` are below `index`.
    pub(crate) fn rank(&self, range: Range<usize>, index: usize) -> usize {
        at_its_width!(self, list => list[range].partition_point(|&other| (other as usize) < index))
    }

    /// Whether this is the width that indices below `bound` are stored in.
    pub(crate) fn fits(&self, bound: usize) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(&Self::with_capacity(bound, 0))
    }

    pub(crate) fn bytes(&self) -> usize {
        at_its_width!(self, list => heap_bytes(list))
    }
}

/// What a vector has allocated.
pub(crate) fn heap_bytes<T>(list: &Vec<T>) -> usize {
    list.capacity() * size_of::<T>()
}
