//! `areanet watch`: a page on which a network learns, and on which another is taught by hand.
//!
//! Each of the two models belongs to one thread. The page's requests wait in that thread's queue, and
//! are answered between frames, so no learner ever waits for a browser.

mod command;
mod curves;
mod dials;
mod guard;
mod items;
mod neuron;
mod pace;
mod player;
mod portraits;
mod recent;
mod scene;
mod server;
mod subject;
mod teacher;
mod tiles;

use std::sync::mpsc;
use std::thread;

use areanet_experiment::{Control, Recipe, Result};
pub use pace::Rate;
pub use player::Finished;
use player::Player;
use server::Server;
use subject::Subject;
use teacher::Teacher;

/// A page that is ready to be served.
pub struct Watch {
    server: Server,
    subject: Subject,
    teacher: Teacher,
    threads: usize,
}

impl Watch {
    /// Listens on `port` of the loopback address, or on a free one for 0, and reads what `recipe`
    /// names. Its `config` may also be a model file or a run's folder.
    pub fn open(recipe: &Recipe, port: u16, threads: usize, control: Control) -> Result<Self> {
        let server = Server::bind(port)?;
        let subject = Subject::of(recipe, threads, control)?;
        let teacher = Teacher::new(subject.model())?;
        Ok(Self { server, subject, teacher, threads })
    }

    /// The page's address, with its token.
    pub fn url(&self) -> String {
        self.server.url()
    }

    /// Learns and serves until the process ends. With no `rate`, a training takes about two minutes.
    pub fn run(
        self,
        rate: Option<Rate>,
        on_note: &(dyn Fn(&str) + Sync),
        on_finish: &dyn Fn(Finished),
    ) -> Result<()> {
        let Self { server, subject, teacher, threads } = self;
        let ((to_player, for_player), (to_teacher, for_teacher)) =
            (mpsc::channel(), mpsc::channel());
        thread::spawn(move || server.serve(&to_player, &to_teacher));
        thread::spawn(move || teacher.serve(&for_teacher));
        Player::new(for_player, rate, threads).play(subject, on_note, on_finish)
    }
}
