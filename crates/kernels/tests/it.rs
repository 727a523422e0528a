//! The formulas' exact cases, which a comparison with `f64` has to excuse: ties, silence and rounding.

use areanet_kernels::*;

const FORMS: [Activation; 3] = [Activation::Graded, Activation::Scaled, Activation::Softmax];

fn padded(values: &[f32]) -> Floats {
    let mut floats = Floats::zeros(values.len());
    floats[..values.len()].copy_from_slice(values);
    floats
}

/// An area's winner and activations, which every instruction set must agree on.
fn compete(
    activation: Activation,
    scores: &[f32],
    bias: Option<&[f32]>,
) -> (Option<u32>, Vec<f32>) {
    let competition = Competition { activation, threshold: Some(0.5), temperature: 1.0 };
    let run = |isa| {
        let (mut out, bias) = (Codes::zeros(scores.len(), Precision::Float), bias.map(padded));
        let (size, scores, mut winners) = (scores.len(), &mut padded(scores), [None]);
        let activations = (out.words_mut(), Precision::Float);
        let area = &mut Contestants { first: 0, size, scores, activations, winners: &mut winners };
        competition.run(isa, None, bias.as_deref(), area, &[0]);
        (winners[0], out.iter().collect())
    };
    let mut outcomes: Vec<_> = Isa::available().into_iter().map(run).collect();
    outcomes.dedup();
    assert_eq!(outcomes.len(), 1);
    outcomes.remove(0)
}

#[test]
fn tied_scores_go_to_the_lowest_index() {
    for (size, first, second) in [(5, 1, 4), (16, 0, 15), (33, 15, 16), (64, 20, 36), (83, 70, 82)]
    {
        let mut scores = vec![0.25; size];
        (scores[first], scores[second]) = (0.75, 0.75);
        for form in FORMS {
            let (winner, activations) = compete(form, &scores, None);
            assert_eq!(winner, Some(first as u32));
            assert!(activations[first] > 0.0 && activations[first] == activations[second]);
            assert_eq!(activations.iter().filter(|&&activation| activation > 0.0).count(), 2);
        }
    }
}

#[test]
fn level_scores_keep_a_winner() {
    for (form, activation) in FORMS.into_iter().zip([0.0, 1.0, 0.25]) {
        assert_eq!(compete(form, &[0.5; 4], None), (Some(0), vec![activation; 4]));
    }
}

#[test]
fn a_bias_wakes_no_silent_area_and_lets_no_padding_win() {
    for form in FORMS {
        for bias in [None, Some(&[1.0, 2.0, 3.0][..])] {
            assert_eq!(compete(form, &[0.0; 3], bias), (None, vec![0.0; 3]));
        }
        assert_eq!(compete(form, &[0.5, 0.25, 0.0], Some(&[-9.0, -2.0, -3.0])).0, Some(1));
    }
}

#[test]
fn bytes_and_floats_round_to_the_nearest_127th() {
    let bytes: Vec<u8> = (0..=255).collect();
    let floats: Vec<f32> = bytes.iter().map(|&byte| f32::from(byte) / 255.0).collect();
    for isa in Isa::available() {
        let [mut one, mut other] = [(); 2].map(|()| Codes::zeros(256, Precision::Byte));
        one.set_bytes(isa, &bytes);
        other.set_floats(isa, &floats);
        assert_eq!(one, other);
        assert!(one.iter().zip(&floats).all(|(code, value)| (code - value).abs() < 0.5 / 127.0));
        other.set_floats(isa, &[7.0; 256]);
        assert!(other.iter().all(|code| code == 1.0));
    }
}

#[test]
fn a_function_sees_the_whole_area_and_leaves_only_valid_activations() {
    let unruly = Activation::Function(|scores, Levels { max, theta, .. }| {
        scores.copy_from_slice(&[-1.0, f32::NAN, f32::INFINITY, scores[3] + max + theta]);
    });
    assert_eq!(compete(unruly, &[0.0, 4.0, 3.0, 1.0], None), (Some(1), vec![0.0, 0.0, 1e6, 8.0]));
    assert_eq!(compete(unruly, &[0.0; 4], None), (None, vec![0.0; 4]));
}

#[test]
fn the_margin_average_never_stalls() {
    let intervals = [1, 31, 32, 63, 64, 4096, 1 << 40].map(margin::interval);
    assert_eq!(intervals, [1, 1, 2, 2, 4, 256, 256]);
    assert_eq!([1, 6, 33].map(margin::averaging_rate), [Some(1.0), Some(0.5), None]);
    assert_eq!([1 << 18, 1 << 40].map(margin::averaging_rate), [Some(3.0 / 1024.0); 2]);
}
