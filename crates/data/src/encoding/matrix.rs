//! The little linear algebra that derived columns need.
//!
//! Sums have a fixed order and no fused steps, so every machine fits the same encoding. A tuned
//! matrix library would not promise that.

/// A list of rows. Those of a lower triangle end at the diagonal.
pub(super) type Matrix = Vec<Vec<f32>>;

/// Rounds of orthogonal iteration. Directions that need more are nearly tied, and either will do.
const ROUNDS: usize = 24;

/// Over the length of the shorter.
pub(super) fn dot(a: &[f32], b: &[f32]) -> f32 {
    let length = a.len().min(b.len());
    let ((a, a_rest), (b, b_rest)) = (a[..length].as_chunks::<8>(), b[..length].as_chunks::<8>());
    let mut lanes = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        lanes = std::array::from_fn(|lane| lanes[lane] + a[lane] * b[lane]);
    }
    lanes.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

/// The symmetric matrix whose lower triangle `entry` gives.
pub(super) fn symmetric(side: usize, entry: impl Fn(usize, usize) -> f32) -> Matrix {
    let lower: Matrix = (0..side).map(|row| (0..=row).map(|at| entry(row, at)).collect()).collect();
    (0..side).map(|row| (0..side).map(|at| lower[row.max(at)][row.min(at)]).collect()).collect()
}

/// `matrix · vector`.
pub(super) fn times(matrix: &Matrix, vector: &[f32]) -> Vec<f32> {
    matrix.iter().map(|row| dot(row, vector)).collect()
}

/// `matrixᵀ · vector`, for a square matrix or a triangle.
pub(super) fn transposed_times(matrix: &Matrix, vector: &[f32]) -> Vec<f32> {
    let mut sum = vec![0.0; matrix.len()];
    matrix.iter().zip(vector).for_each(|(row, &factor)| add(&mut sum, factor, row));
    sum
}

/// The lower triangle `W` with `W · covariance · Wᵀ = I`: the inverse of the Cholesky factor.
pub(super) fn whitener(covariance: &Matrix) -> Matrix {
    let mut rows = Matrix::new();
    for (index, column) in covariance.iter().enumerate() {
        let explained = times(&rows, column);
        let left = (column[index] - dot(&explained, &explained)).max(1e-4).sqrt();
        let row = transposed_times(&rows, &explained).into_iter().map(|value| -value);
        rows.push(row.chain([1.0]).map(|value| value / left).collect());
    }
    rows
}

/// The `count` largest eigenvalues of a positive semi-definite matrix, each with its vector.
pub(super) fn leading(matrix: &Matrix, count: usize) -> Vec<(f32, Vec<f32>)> {
    let mut starts: Vec<_> = (0..matrix.len()).collect();
    starts.sort_by(|&a, &b| matrix[b][b].total_cmp(&matrix[a][a]));
    let unit = |&axis: &usize| (0..matrix.len()).map(|at| f32::from(at == axis)).collect();
    let mut pairs: Vec<_> = starts.iter().take(count).map(|axis| (0.0, unit(axis))).collect();
    for index in (0..ROUNDS).flat_map(|_| 0..count.min(matrix.len())) {
        let (earlier, [(value, vector), ..]) = pairs.split_at_mut(index) else { continue };
        let mut next = times(matrix, Vec::as_slice(vector));
        for (_, other) in earlier {
            let overlap = dot(&next, other);
            add(&mut next, -overlap, other);
        }
        *value = dot(&next, &next).sqrt();
        *vector = next.iter().map(|entry| entry / value.max(1e-12)).collect();
    }
    pairs
}

fn add(sum: &mut [f32], factor: f32, vector: &[f32]) {
    sum.iter_mut().zip(vector).for_each(|(sum, value)| *sum += factor * value);
}
