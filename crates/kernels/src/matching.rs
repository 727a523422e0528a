//! How well weights fit activations: `match = (Σ a·w − offset) · weight scale · activation scale`.

/// The form of `match`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Match {
    /// `Σ a·w / (|w| · sqrt(|a|² + ε))`.
    #[default]
    Cosine,
    /// The cosine after each side's mean over the kernel is taken away, and at least zero.
    /// Drive from above uses the plain cosine.
    Centred,
    /// `Σ a·w / Σ w`, times the area size on that side.
    Sum,
    /// `ε / (ε + Σ relevance · (a − w)²)`, which [`closeness`](crate::distance::closeness) computes.
    Distance,
}

/// A [`Match`] and its constant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Matching {
    /// The form.
    pub form: Match,
    /// Keeps faint activations from matching well.
    pub epsilon: f32,
}

impl Matching {
    /// `1 / |w|` or `1 / Σ w`, from the sum and the squares of `slots` weights; zero for no weights.
    #[inline(always)]
    pub(crate) fn weight_scale(self, sum: f32, squares: f32, slots: usize) -> f32 {
        let size = match self.form {
            Match::Cosine => squares.sqrt(),
            Match::Sum => sum,
            Match::Distance => f32::from(sum > 0.0),
            Match::Centred => {
                // A flat kernel has no shape, and what rounding leaves of it must not be magnified.
                let centred = centred_energy(sum, squares, slots as f32);
                if centred > 1e-4 * squares { centred.sqrt() } else { 0.0 }
            }
        };
        if size > 1e-15 { 1.0 / size } else { 0.0 }
    }

    /// `1 / sqrt(|a|² + ε)`, or the area size, from the sum and the squares of `slots` activations.
    #[inline(always)]
    pub(crate) fn activation_scale(
        self,
        sum: f32,
        squares: f32,
        slots: f32,
        area_size: f32,
    ) -> f32 {
        match self.form {
            Match::Cosine => 1.0 / (squares + self.epsilon).sqrt(),
            Match::Centred => {
                // What rounding leaves of a flat patch would pick a winner at random.
                let centred = centred_energy(sum, squares, slots);
                if centred > 1e-5 * squares { 1.0 / (centred + self.epsilon).sqrt() } else { 0.0 }
            }
            Match::Sum | Match::Distance => area_size,
        }
    }

    /// The same for many spots. The form is settled first, so that each loop vectorises.
    #[inline(always)]
    pub(crate) fn activation_scales(
        self,
        sums: &[f32],
        squares: &[f32],
        slots: f32,
        area_size: f32,
        scales: &mut [f32],
    ) {
        macro_rules! for_each_form {
            ($($form:ident)*) => {
                match self.form {$(
                    Match::$form => for ((scale, &sum), &squares) in scales.iter_mut().zip(sums).zip(squares) {
                        *scale = Self { form: Match::$form, ..self }.activation_scale(sum, squares, slots, area_size);
                    },
                )* Match::Distance => {} }
            };
        }
        for_each_form!(Cosine Centred Sum)
    }

    /// What a pattern with `Σ a² = squares` is multiplied by before it is learned.
    #[inline(always)]
    pub fn pattern_scale(self, squares: f32) -> f32 {
        match self.form {
            Match::Cosine | Match::Centred => 1.0 / squares.sqrt(),
            Match::Sum | Match::Distance => 1.0,
        }
    }

    /// The match for drive from above.
    pub(crate) fn downward(self) -> Self {
        Self { form: if self.form == Match::Sum { Match::Sum } else { Match::Cosine }, ..self }
    }
}

/// `Σ (x − mean)²`.
#[inline(always)]
fn centred_energy(sum: f32, squares: f32, count: f32) -> f32 {
    let energy = squares - sum * sum * (1.0 / count);
    if energy > 0.0 { energy } else { 0.0 }
}
