//! What the page may ask. A request's body is a line of JSON, and then a picture's pixels, if any.

use std::sync::mpsc::Sender;

use areanet_data::{Picture, Shape};
use areanet_experiment::{Error, Result};
use serde::Deserialize;
use serde_json::Value;

use crate::dials::Dials;
use crate::pace::Rate;

/// No command has a path.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Command {
    Look(Look),
    Pause(bool),
    Pace(Rate),
    Step,
    Tune(Dials),
    Restart,
    Save,
}

/// What to show.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Look {
    /// The width and height of the RGBA pixels that follow, to be shown in place of the stream's frame.
    size: Option<[u16; 2]>,
    #[serde(skip)]
    pub picture: Option<Picture>,
    /// The class to learn that picture as.
    pub teach: Option<String>,
    /// The sweeps after which the frame is stopped.
    pub sweeps: Option<u32>,
    pub layer: Option<usize>,
    /// With no area, it is the middle one, and with no neuron, that area's winner.
    pub area: Option<usize>,
    pub neuron: Option<usize>,
    /// The edition of the diagram that the page already has.
    pub diagram: String,
}

pub enum Reply {
    Done,
    View(Value),
    Model(Vec<u8>),
}

/// A command, and where its reply goes. Sending never blocks.
pub type Job = (Command, Sender<Result<Reply>>);

impl Command {
    pub fn parse(body: &[u8]) -> Result<Self> {
        let mut parts = body.splitn(2, |&byte| byte == b'\n');
        let (line, pixels) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        let mut command = serde_json::from_slice(line)
            .map_err(|problem| Error::Input(format!("the command is not understood: {problem}")))?;
        if let Self::Look(Look { size: Some(size), picture, .. }) = &mut command {
            let [width, height] = size.map(usize::from);
            if pixels.is_empty() || pixels.len() != 4 * width * height {
                let found = pixels.len();
                return Err(Error::Input(format!("{found} bytes are no {width}×{height} picture")));
            }
            // As in a file, only a picture that has transparency gets a ground to lie on.
            let rgba = pixels.as_chunks::<4>().0;
            let channels = if rgba.iter().all(|it| it[3] == u8::MAX) { 3 } else { 4 };
            let pixels = rgba.iter().flat_map(|it| &it[..channels]).copied().collect();
            *picture = Some(Picture { shape: Shape { height, width, channels }, pixels });
        }
        Ok(command)
    }
}
