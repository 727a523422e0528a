//! Which requests are let in.

use constant_time_eq::constant_time_eq;
use tiny_http::Request;

/// A status, and the sentence that goes with it.
pub type Refusal = (u16, String);

pub struct Guard {
    pub port: u16,
    pub token: String,
}

impl Guard {
    pub fn new(port: u16) -> Result<Self, getrandom::Error> {
        let token = format!("{:016x}{:016x}", getrandom::u64()?, getrandom::u64()?);
        Ok(Self { port, token })
    }

    /// Another site can point its own name at the loopback address, or post to that. The first
    /// shows in `Host`, and the second in `Origin`.
    pub fn check_source(&self, request: &Request) -> Result<(), Refusal> {
        let values = |name: &'static str| {
            let headers = request.headers().iter().filter(move |it| it.field.equiv(name));
            headers.map(|it| it.value.as_str())
        };
        let host = match values("Host").collect::<Vec<_>>()[..] {
            [host] if self.is_own(host) => host,
            _ => return Err((403, "This server answers only to 127.0.0.1 and localhost.".into())),
        };
        match values("Origin").all(|origin| origin.strip_prefix("http://") == Some(host)) {
            true => Ok(()),
            false => Err((403, "This server answers only to its own page.".into())),
        }
    }

    fn is_own(&self, host: &str) -> bool {
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        ["127.0.0.1", "localhost"].contains(&name) && port.parse() == Ok(self.port)
    }

    /// Other users of the machine can reach the port, but not see the terminal.
    pub fn check_token(&self, query: &str) -> Result<(), Refusal> {
        let given = query.strip_prefix("token=").unwrap_or_default();
        match constant_time_eq(given.as_bytes(), self.token.as_bytes()) {
            true => Ok(()),
            false => Err((401, "Open the whole address that areanet watch printed.".into())),
        }
    }
}
