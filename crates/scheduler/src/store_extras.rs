//! Saving and loading what lies beside the graph: whiteners, solo labels and the profile's counts.

use areanet_graph::Bank;
use areanet_rules::Whitener;

use crate::arrays::{Array, Arrays, joined, put_moments, take_moments};
use crate::engine::Engine;
use crate::solo::{Judge, Solo};
use crate::tally::Share;

const RETINA: &str = "retina";
/// Each with a bound that no learning can pass.
const WHITENER_PARTS: [(&str, f32); 4] =
    [("means", 1e7), ("covariance", 1e15), ("filter", 1e9), ("offsets", 1e18)];

impl Engine {
    pub(crate) fn save_whiteners(&self, arrays: &mut Arrays) {
        if let Some(retina) = &self.network.retina {
            put_whiteners(arrays, RETINA, std::slice::from_ref(&retina.whitener), retina.frames);
        }
        for (link, normaliser) in self.network.normalisers.iter().enumerate() {
            if let Some(it) = normaliser {
                put_whiteners(arrays, &self.projection_name(link), &it.whiteners, it.frames);
            }
        }
    }

    pub(crate) fn load_whiteners(&mut self, arrays: &mut Arrays) -> Result<(), String> {
        if let Some(retina) = &mut self.network.retina {
            retina.frames =
                take_whiteners(arrays, RETINA, std::slice::from_mut(&mut retina.whitener))?;
        }
        for link in 0..self.network.normalisers.len() {
            let name = self.projection_name(link);
            if let Some(it) = &mut self.network.normalisers[link] {
                it.frames = take_whiteners(arrays, &name, &mut it.whiteners)?;
            }
        }
        Ok(())
    }

    /// What has been counted since the layers were last measured, so that a resumed run measures the same.
    pub(crate) fn save_open_counts(&self, arrays: &mut Arrays) {
        let counts = &self.tally.counts;
        for ((tally, active), layer) in self.tally.layers.iter().zip(&counts.active).zip(1..) {
            let shares = [*active, tally.right, counts.right].map(|share| [share.some, share.all]);
            let values = [shares.as_flattened(), &tally.measured].concat();
            arrays.insert(
                format!("state.{}.open_counts", self.layer_name(layer)),
                Array::U64(values),
            );
        }
    }

    /// Where they were not saved, the counts start from here.
    pub(crate) fn load_open_counts(&mut self, arrays: &mut Arrays) -> Result<(), String> {
        for layer in self.network.plan.hidden_layers() {
            let name = format!("state.{}.open_counts", self.layer_name(layer));
            let (counts, tally) = (&mut self.tally.counts, &mut self.tally.layers[layer - 1]);
            let wins = &counts.wins[layer - 1];
            let values = match arrays.contains_key(&name) {
                true => take!(arrays, U64, name.clone(), 6 + wins.len()),
                false => [&[0; 6], &wins[..]].concat(),
            };
            let shares = [0, 2, 4].map(|at| Share { some: values[at], all: values[at + 1] });
            if shares.iter().any(|share| share.some > share.all || share.all >= 1 << 62)
                || values[6..].iter().zip(wins).any(|(measured, wins)| measured > wins)
            {
                return Err(format!("`{name}` has a count out of range"));
            }
            [counts.active[layer - 1], tally.right, counts.right] = shares;
            tally.measured = values[6..].to_vec();
        }
        Ok(())
    }

    fn solo_name(&self, layer: usize) -> String {
        format!("state.{}.solo", self.layer_name(layer))
    }

    pub(crate) fn save_solo_labels(&self, arrays: &mut Arrays) {
        for (tally, layer) in self.tally.layers.iter().zip(1..) {
            let (Some(solo), name) = (tally.judge.solo(), self.solo_name(layer)) else { continue };
            arrays.extend([
                (format!("{name}.lessons"), Array::U64(vec![solo.lessons])),
                (format!("{name}.weights"), Array::F32(solo.bank.parts().weights.clone())),
                (format!("{name}.working"), Array::F32(solo.pupil.working.clone())),
            ]);
            put_moments(arrays, &name, &solo.pupil.moments);
        }
    }

    /// A solo label only measures, so one that was not saved starts anew, and one that is no longer
    /// wanted is dropped.
    pub(crate) fn load_solo_labels(&mut self, arrays: &mut Arrays) -> Result<(), String> {
        for layer in self.network.plan.hidden_layers() {
            let (name, mut judge) = (self.solo_name(layer), Judge::new(&self.network, layer));
            if let Judge::Solo(solo) = &mut judge
                && arrays.contains_key(&format!("{name}.lessons"))
            {
                let (classes, sources) = (solo.bank.neurons(), solo.bank.slots());
                let lessons = take!(arrays, U64, format!("{name}.lessons"), 1)[0];
                let weights = take!(arrays, F32, format!("{name}.weights"), classes * sources);
                let working = take!(arrays, F32, format!("{name}.working"), classes * sources);
                if lessons >= 1 << 54
                    || !weights.iter().all(|weight| (0.0..1e18).contains(weight))
                    || !working.iter().all(|value| value.abs() < 1e18)
                {
                    return Err(format!("`{name}` has a value out of range"));
                }
                let mut bank = Bank::full(classes, sources, false);
                for (class, weights) in weights.chunks_exact(sources).enumerate() {
                    bank.weights_mut(class).copy_from_slice(weights);
                }
                bank.put_working(working);
                **solo =
                    Solo::new(&self.network, bank, take_moments(arrays, &name, sources)?, lessons);
            }
            arrays.retain(|key, _| !key.starts_with(&name));
            self.tally.layers[layer - 1].judge = judge;
        }
        Ok(())
    }
}

fn put_whiteners(arrays: &mut Arrays, name: &str, whiteners: &[Whitener], frames: u64) {
    arrays.insert(format!("{name}.whitener.frames"), Array::U64(vec![frames]));
    for (index, (part, _)) in WHITENER_PARTS.iter().enumerate() {
        let values = joined(whiteners.iter(), |whitener| whitener.parts()[index]);
        arrays.insert(format!("{name}.whitener.{part}"), Array::F32(values));
    }
}

/// Fills `whiteners`, and gives the frames that they have learned from.
fn take_whiteners(
    arrays: &mut Arrays,
    name: &str,
    whiteners: &mut [Whitener],
) -> Result<u64, String> {
    let frames = take!(arrays, U64, format!("{name}.whitener.frames"), 1)[0];
    for (index, (part, bound)) in WHITENER_PARTS.into_iter().enumerate() {
        let each = whiteners[0].parts()[index].len();
        let values = take!(arrays, F32, format!("{name}.whitener.{part}"), each * whiteners.len());
        if frames >= 1 << 54 || !values.iter().all(|value| value.abs() < bound) {
            return Err(format!("`{name}.whitener` has a value out of range"));
        }
        for (whitener, values) in whiteners.iter_mut().zip(values.chunks_exact(each)) {
            whitener.parts_mut()[index].copy_from_slice(values);
        }
    }
    Ok(frames)
}
