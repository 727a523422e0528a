//! The numeric head: ridge regression on the input and on areas' activations.
//!
//! It keeps only the sums of the normal equations, so its answer does not depend on the order of
//! the frames, and it has no learning rate.

use areanet_kernels::{Isa, Triangle, vectors};

use crate::arrays::{Arrays, Store};
use crate::error::Result;

/// `Σ f·fᵀ` and `Σ f·y` over rows of features `f` with targets `y`, and the weights that they gave.
#[derive(Clone, Debug)]
pub struct LeastSquares {
    isa: Isa,
    products: Triangle,
    moments: Vec<f32>,
    weights: Vec<f32>,
}

impl LeastSquares {
    /// One that has learned nothing, and answers zero.
    pub fn new(isa: Isa, features: usize) -> Self {
        let (moments, weights) = (vec![0.0; features], vec![0.0; features]);
        Self { isa, products: Triangle::new(features, 0.0), moments, weights }
    }

    /// As of the last [`solve`](Self::solve).
    pub fn weights(&self) -> &[f32] {
        &self.weights
    }

    /// `w·f`.
    pub fn answer(&self, features: &[f32]) -> f32 {
        vectors::dot(self.isa, &self.weights, features)
    }

    /// Adds rows of features, which lie one after another, each with its target.
    pub fn add(&mut self, rows: &[f32], targets: &[f32]) {
        self.products.add_outer_products(self.isa, rows);
        for (row, &target) in rows.chunks_exact(self.moments.len()).zip(targets) {
            vectors::add_scaled(self.isa, &mut self.moments, target, row);
        }
    }

    /// Adds what another of its size has summed.
    pub fn merge(&mut self, other: &Self) {
        vectors::add_scaled(self.isa, &mut self.products.entries, 1.0, &other.products.entries);
        vectors::add_scaled(self.isa, &mut self.moments, 1.0, &other.moments);
    }

    /// Lets all rows so far count by this `share` of what they did.
    pub fn fade(&mut self, share: f32) {
        for sum in self.products.entries.iter_mut().chain(&mut self.moments) {
            *sum = if sum.abs() > 1e-15 { share * *sum } else { 0.0 };
        }
    }

    /// `w = (Σ f·fᵀ + ridge · I)⁻¹ · Σ f·y`. Where rounding defeats so small a ridge, a larger is used.
    pub fn solve(&mut self, ridge: f32) {
        for ridge in std::iter::successors(Some(ridge), |ridge| Some(10.0 * ridge)).take(12) {
            let mut weights = [self.moments.clone()];
            self.products.cholesky(self.isa, 1.0, ridge).solve(self.isa, &mut weights);
            if weights[0].iter().all(|weight| weight.abs() < 1e4) {
                return [self.weights] = weights;
            }
        }
    }

    /// Adds its arrays, whose names start with `owner`.
    pub fn save(&self, owner: &str, arrays: &mut Arrays) {
        arrays.put(owner, "products", self.products.entries.clone());
        arrays.put(owner, "moments", self.moments.clone());
        arrays.put(owner, "weights", self.weights.clone());
    }

    /// Takes back what [`save`](Self::save) added for as many features.
    pub fn load(&mut self, owner: &str, arrays: &mut Arrays) -> Result<()> {
        let Self { products, moments, weights, .. } = self;
        let parts =
            [("products", &mut products.entries), ("moments", moments), ("weights", weights)];
        for (part, values) in parts {
            *values = arrays.take(owner, part, values.len(), |it: f32| it.abs() < 1e30)?;
        }
        Ok(())
    }
}
