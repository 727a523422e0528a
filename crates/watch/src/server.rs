//! HTTP: the page's files, and a queue for each model.

use std::error::Error as StdError;
use std::io::Read;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::mpsc::{self, Sender};
use std::thread;

use areanet_experiment::{Error, Result};
use socket2::SockRef;
use tiny_http::{Header, Method, Request, Response};

use crate::command::{Command, Job, Reply};
use crate::guard::{Guard, Refusal};

/// The most bytes in a request's body. The page shrinks a picture to 512×512, which is half of that.
const MOST_BYTES: usize = 2 << 20;

macro_rules! files {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../page/", $name)))),*] };
}
static FILES: &[(&str, &str)] = &files![
    "index.html",
    "page.css",
    "icon.svg",
    "main.js",
    "api.js",
    "charts.js",
    "controls.js",
    "diagram.js",
    "dom.js",
    "neuron.js",
    "pad.js",
    "sources.js",
    "stage.js",
    "teach.js",
    "tiles.js",
    "tour.js"
];

const HEADERS: [(&str, &str); 4] = [
    (
        "Content-Security-Policy",
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    ("X-Content-Type-Options", "nosniff"),
    ("Referrer-Policy", "same-origin"),
    ("Cache-Control", "no-store"),
];

pub struct Server {
    http: tiny_http::Server,
    guard: Guard,
}

impl Server {
    pub fn bind(port: u16) -> Result<Self> {
        let bind = || -> Result<_, Box<dyn StdError + Send + Sync>> {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
            // Connections inherit this. Without it, a reply's body can wait 40 ms behind its header.
            SockRef::from(&listener).set_tcp_nodelay(true)?;
            let guard = Guard::new(listener.local_addr()?.port()).map_err(|it| it.to_string())?;
            Ok(Self { http: tiny_http::Server::from_listener(listener, None)?, guard })
        };
        bind().map_err(|cause| {
            Error::Input(format!("cannot listen on port {port}: {cause}; try another --port"))
        })
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.guard.port, self.guard.token)
    }

    /// Each request has a thread, so a slow one holds up no other.
    pub fn serve(&self, player: &Sender<Job>, teacher: &Sender<Job>) {
        thread::scope(|scope| {
            for mut request in self.http.incoming_requests() {
                scope.spawn(move || {
                    let (status, kind, body) = match self.answer(&mut request, player, teacher) {
                        Ok((kind, body)) => (200, kind, body),
                        Err((status, text)) => (status, "text/plain; charset=utf-8", text.into()),
                    };
                    let mut response = Response::from_data(body).with_chunked_threshold(usize::MAX);
                    for (name, value) in HEADERS.into_iter().chain([("Content-Type", kind)]) {
                        response.add_header(Header::from_bytes(name, value).expect("it is ASCII"));
                    }
                    // A page that was closed needs no reply.
                    request.respond(response.with_status_code(status)).ok();
                });
            }
        });
    }

    fn answer(
        &self,
        request: &mut Request,
        player: &Sender<Job>,
        teacher: &Sender<Job>,
    ) -> Result<(&'static str, Vec<u8>), Refusal> {
        self.guard.check_source(request)?;
        let (path, query) = request.url().split_once('?').unwrap_or((request.url(), ""));
        let queue = match (request.method(), path) {
            (Method::Post, "/watch") => player,
            (Method::Post, "/teach") => teacher,
            (Method::Get | Method::Head, _) => return file(path),
            _ => return Err((405, "There is nothing to do at this address.".into())),
        };
        self.guard.check_token(query)?;
        let refuse = |error: Error| (400, error.to_string());
        let command = Command::parse(&body(request)?).map_err(refuse)?;
        let (reply_to, reply) = mpsc::channel();
        queue.send((command, reply_to)).ok();
        let reply = reply.recv().map_err(|_| (500, "The network has stopped.".into()))?;
        Ok(match reply.map_err(refuse)? {
            Reply::Done => ("application/json", b"null".into()),
            Reply::View(view) => ("application/json", view.to_string().into()),
            Reply::Model(bytes) => ("application/octet-stream", bytes),
        })
    }
}

fn file(path: &str) -> Result<(&'static str, Vec<u8>), Refusal> {
    let wanted = if path == "/" { "/index.html" } else { path };
    let found = FILES.iter().find(|(name, _)| wanted.strip_prefix('/') == Some(name));
    let (name, text) = found.ok_or((404, "There is no such page.".into()))?;
    let kind = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    Ok((kind, text.as_bytes().into()))
}

fn body(request: &mut Request) -> Result<Vec<u8>, Refusal> {
    let too_large = || (413, format!("An upload may have at most {} MiB.", MOST_BYTES >> 20));
    if request.body_length().is_some_and(|length| length > MOST_BYTES) {
        return Err(too_large());
    }
    // A body in chunks states no length.
    let (mut reader, mut body) = (request.as_reader().take(MOST_BYTES as u64 + 1), Vec::new());
    reader
        .read_to_end(&mut body)
        .map_err(|cause| (400, format!("The upload broke off: {cause}")))?;
    if body.len() > MOST_BYTES { Err(too_large()) } else { Ok(body) }
}
