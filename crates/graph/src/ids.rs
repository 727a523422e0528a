//! Typed numbers for the parts of a graph.

use std::ops::{Index, IndexMut};

/// A neuron: layers are numbered in order, then their areas, then each area's neurons.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NeuronId(pub u32);

impl NeuronId {
    /// The source of a connection that lies over the padding at its kernel's home move.
    pub const PADDING: Self = Self(u32::MAX);
}

/// A weight. It keeps its id through sorting, pruning and regrowth; tied kernels share ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WeightId(pub u32);

/// Defines an id that indexes any vector with an entry for each such part.
macro_rules! index_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            /// Its place in order, from 0.
            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl From<usize> for $name {
            #[inline]
            fn from(index: usize) -> Self {
                Self(u32::try_from(index).unwrap_or(u32::MAX))
            }
        }

        impl<T> Index<$name> for Vec<T> {
            type Output = T;

            #[inline]
            fn index(&self, id: $name) -> &T {
                &self[id.index()]
            }
        }

        impl<T> IndexMut<$name> for Vec<T> {
            #[inline]
            fn index_mut(&mut self, id: $name) -> &mut T {
                &mut self[id.index()]
            }
        }
    };
}

index_type! {
    /// A layer, counted from the input.
    LayerId
}

index_type! {
    /// A projection, counted in the order of the layers that they end at.
    ProjectionId
}

impl LayerId {
    /// The input layer.
    pub const INPUT: Self = Self(0);
}
