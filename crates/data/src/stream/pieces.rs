//! Cuts long unlabelled clips into the short pieces that are shown.

use std::ops::Range;

use crate::Frames;

const LONGEST_WHOLE: usize = 8;
/// The steps from frame to frame in a piece.
const STEPS: usize = 3;
/// At a cut, the picture changes so many times as much as at any of so many steps on either side.
const JUMP: f32 = 2.5;
const AROUND: usize = 4;

/// Pieces share their end frames, so that no step is lost but that over a cut, which would make two
/// things one. Shuffled, they show a network a little of every video before its neurons are all taken.
pub(super) fn pieces(data: &Frames, clip: Range<usize>) -> Vec<Range<usize>> {
    if clip.len() <= LONGEST_WHOLE {
        return vec![clip];
    }
    let change = |frame: usize| -> f32 {
        let [before, now] = [frame - 1, frame].map(|at| data.frame(at).values);
        (0..data.shape.size()).map(|at| (now.stored(at) - before.stored(at)).powi(2)).sum()
    };
    let changes = Vec::from_iter((clip.start + 1..clip.end).map(change));
    let is_cut = |step: usize| {
        let mut near = step.saturating_sub(AROUND)..changes.len().min(step + AROUND + 1);
        near.all(|other| other == step || changes[step] > JUMP * changes[other])
    };
    let (mut pieces, mut start) = (Vec::new(), clip.start);
    for (step, frame) in (clip.start + 1..clip.end).enumerate() {
        if is_cut(step) {
            pieces.push(start..frame);
            start = frame;
        } else if frame - start > STEPS {
            pieces.push(start..frame);
            start = frame - 1;
        }
    }
    pieces.push(start..clip.end);
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Shape, Values};

    #[test]
    fn every_step_is_in_one_piece_but_for_that_over_a_cut() {
        let values = Values::Bytes(vec![0, 2, 4, 6, 8, 10, 200, 202, 204, 206, 208].into());
        let shape = Shape { height: 1, width: 1, channels: 1 };
        let data = Frames { shape, values, labels: vec![None; 11], clip_starts: vec![0] };
        assert_eq!(pieces(&data, 0..11), [0..4, 3..6, 6..10, 9..11]);
    }
}
