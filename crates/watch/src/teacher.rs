//! The model that is taught by hand.

use std::collections::HashMap;
use std::sync::mpsc::Receiver;

use areanet_data::{Encoding, Kind, Picture, Shape, class_name};
use areanet_experiment::{Error, Model, Result};
use areanet_network::Engine;
use serde_json::json;

use crate::command::{Command, Job, Look, Reply};
use crate::curves::{Mean, Point};
use crate::scene::{Scene, Sight};

/// What `stream --new` makes of a square video in colour.
const FRAME: Shape = Shape { height: 32, width: 32, channels: 3 };
const LONGEST_NAME: usize = 60;
/// The frames that make a point of the curves.
const STRETCH: usize = 10;

pub struct Teacher {
    model: Model,
    scene: Scene,
    /// By class, the frames that the page has taught.
    taught: HashMap<u32, usize>,
    /// Whether the label's fit may lack the latest frames.
    is_behind: bool,
    /// Why the latest frame could not be learned, until the page has been told.
    problem: Option<Error>,
}

impl Teacher {
    /// Goes on from a copy of `saved` if that knows pictures, and otherwise starts from nothing.
    pub fn new(saved: Option<&Model>) -> Result<Self> {
        let model = match saved.filter(|it| it.encoding().kind() == Kind::Pictures) {
            Some(saved) => Model::from_bytes(&saved.to_bytes()?, 1),
            None => Model::for_stream(Encoding::for_picture_stream(FRAME)?, &[], 1),
        }?;
        let mut scene = Scene::default();
        scene.curves.stretch = STRETCH;
        Ok(Self { model, scene, taught: HashMap::new(), is_behind: false, problem: None })
    }

    pub fn serve(mut self, jobs: &Receiver<Job>) {
        for (command, reply_to) in jobs {
            let reply = |reply| _ = reply_to.send(reply);
            match command {
                Command::Look(look) => match self.look(&look) {
                    // The answer goes first, as learning now and then takes longer than a frame.
                    Ok((view, sight)) => {
                        reply(Ok(view));
                        if look.teach.is_none() {
                            self.end_lesson();
                        }
                        if let Some((sight, picture)) = sight.zip(look.picture) {
                            self.problem = self.take(sight, &picture, look.teach).err();
                        }
                    }
                    Err(error) => reply(Err(error)),
                },
                Command::Restart => reply(Self::new(None).map(|new| {
                    self = new;
                    Reply::Done
                })),
                Command::Save if self.model.classes().is_empty() => {
                    reply(Err(Error::Input("nothing has been taught yet".into())));
                }
                Command::Save => {
                    self.end_lesson();
                    reply(self.model.to_bytes().map(Reply::Model));
                }
                _ => reply(Err(Error::Input("a model that is taught has no stream".into()))),
            }
        }
    }

    /// No more frames may come to make the next fit due.
    fn end_lesson(&mut self) {
        if std::mem::take(&mut self.is_behind) {
            self.model.engine_mut().into_iter().for_each(Engine::catch_up);
        }
    }

    fn look(&mut self, look: &Look) -> Result<(Reply, Option<Sight>)> {
        self.problem.take().map_or(Ok(()), Err)?;
        look.teach.as_deref().map_or(Ok(()), check_name)?;
        let sight = look.picture.as_ref().map(|it| Sight::of_picture(&mut self.model, it, look));
        let sight = sight.transpose()?;
        let mut view = self.scene.view(&self.model, sight.as_ref(), look)?;
        // The latest hundred.
        let known = self.model.classes().iter().enumerate().rev().take(100).rev();
        let count = |class: usize| self.taught.get(&(class as u32));
        view["known"] = known.map(|(class, name)| json!([name, count(class)])).collect();
        view["status"] = json!({"phase": "teaching", "frames": self.scene.curves.frames()});
        Ok((Reply::View(view), sight))
    }

    fn take(&mut self, mut sight: Sight, picture: &Picture, name: Option<String>) -> Result<()> {
        let (surprise, connections) =
            (Mean::of(sight.surprise()), self.model.size().live_connections);
        let point = Point { frames: 1, surprise, connections, ..Point::default() };
        let Some(name) = name else {
            self.scene.curves.show(point);
            return Ok(());
        };
        let learned = self.model.learn_picture(picture, &name)?;
        self.is_behind = true;
        self.scene.curves.clear_latest();
        let is_right = learned.prediction.map(|it| it.class) == learned.label;
        self.scene.curves.learn(Point { accuracy: Mean::of(Some(is_right.into())), ..point });
        learned.label.inspect(|&class| *self.taught.entry(class).or_default() += 1);
        sight.label = learned.label;
        self.scene.remember(&self.model, sight);
        Ok(())
    }
}

fn check_name(name: &str) -> Result<()> {
    Err(Error::Input(match class_name(name) {
        _ if name.chars().count() > LONGEST_NAME || name.contains(char::is_control) => {
            format!("a name is one line of at most {LONGEST_NAME} characters")
        }
        None => format!("{name:?} stands for a missing label; give another name"),
        Some(_) => return Ok(()),
    }))
}
