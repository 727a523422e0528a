//! The activations that have SIMD kernels of their own. Any other is an [`Activation::Function`].

use areanet_kernels::{Activation, Levels};

use crate::registry::Named;

inventory::collect!(Named<Activation>);

impl Named<Activation> {
    /// An activation that overwrites an area's scores with their activations.
    pub const fn activation(
        name: &'static str,
        about: &'static str,
        function: fn(&mut [f32], Levels),
    ) -> Self {
        Self { name, about, value: Activation::Function(function) }
    }
}

inventory::submit!(Named {
    name: "graded",
    about: "`max(0, score − θ)`, which keeps how good the match was.",
    value: Activation::Graded,
});

inventory::submit!(Named {
    name: "scaled",
    about: "`max(0, score − θ) / (max − θ)`, so the winner is 1.",
    value: Activation::Scaled,
});

inventory::submit!(Named {
    name: "softmax",
    about: "`exp(score / temperature)` for the best score and those above `θ`, scaled to sum to 1.",
    value: Activation::Softmax,
});
