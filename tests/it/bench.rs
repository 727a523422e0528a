//! A folder to run the command in, and the data that the tests write there.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_areanet");

/// Settings that make the sample's network small and its test short.
pub const SMALL: &str = "--set layers.0.area_size=8 --set test.max_frames=300";

pub type Row = BTreeMap<String, String>;

pub struct Bench(TempDir);

impl Bench {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// `program` in this folder, with no way to a download or to the user's cache.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command.env("AREANET_OFFLINE", "1").env("AREANET_DATA", self.path("named"));
        command.env("XDG_CACHE_HOME", self.path("cache"));
        command
    }

    /// Starts `areanet` with the words of `line`.
    pub fn start(&self, line: &str) -> Child {
        self.program(BINARY).args(line.split_whitespace()).spawn().unwrap()
    }

    /// Runs `line`, which must end with `status`, and gives its stdout and stderr.
    #[track_caller]
    pub fn expect(&self, status: i32, line: &str) -> (String, String) {
        ended(status, self.start(line).wait_with_output().unwrap())
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        self.expect(0, line).0
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{line} --json"))).unwrap()
    }

    /// Runs `line`, which must be refused as bad input with a message that has each of `words`.
    #[track_caller]
    pub fn refuses(&self, line: &str, words: &[&str]) {
        let (stdout, stderr) = self.expect(2, line);
        assert_eq!(stdout, "");
        for word in words {
            assert!(stderr.contains(word), "`{line}` does not say {word:?}: {stderr}");
        }
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    #[track_caller]
    pub fn read_json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    #[track_caller]
    pub fn read_csv(&self, name: &str) -> Vec<Row> {
        rows(&self.read(name))
    }

    /// The contents of each file in `folder`.
    pub fn snapshot(&self, folder: &str) -> BTreeMap<PathBuf, Vec<u8>> {
        let paths = fs::read_dir(self.path(folder)).unwrap().map(|entry| entry.unwrap().path());
        paths.filter_map(|path| Some((path.clone(), fs::read(path).ok()?))).collect()
    }

    /// Writes a CSV of `count` noisy 28×28 pictures. Class `(name, row)` has a bar near that row.
    pub fn write_bars(&self, name: &str, classes: &[(&str, usize)], count: usize, seed: u64) {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut csv = csv::Writer::from_path(self.path(name)).unwrap();
        let headings = (0..784).map(|pixel| format!("pixel{pixel}"));
        csv.write_record(["label".to_owned()].into_iter().chain(headings)).unwrap();
        for &(class, row) in classes.iter().cycle().take(count) {
            let (top, left) = (row + rng.random_range(0..3), rng.random_range(2..12));
            let right = left + rng.random_range(8..15);
            let pixels = (0..784).map(|pixel| {
                let lit =
                    (top..top + 2).contains(&(pixel / 28)) && (left..right).contains(&(pixel % 28));
                if lit { rng.random_range(128..256) } else { 0 }.to_string()
            });
            csv.write_record([class.to_owned()].into_iter().chain(pixels)).unwrap();
        }
    }
}

#[track_caller]
pub fn ended(status: i32, output: Output) -> (String, String) {
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert_eq!(output.status.code(), Some(status), "{stderr}");
    (stdout, stderr)
}

pub fn rows(csv: &[u8]) -> Vec<Row> {
    csv::Reader::from_reader(csv).deserialize().map(Result::unwrap).collect()
}

#[track_caller]
pub fn number(figures: &Value, name: &str) -> f64 {
    figures[name].as_f64().unwrap_or_else(|| panic!("no {name} in {figures}"))
}

/// Waits until `ready`, which `child` must bring about before it ends.
#[track_caller]
pub fn wait_for(child: &mut Child, mut ready: impl FnMut() -> bool) {
    let patience = Instant::now() + Duration::from_secs(300);
    while !ready() {
        assert!(child.try_wait().unwrap().is_none() || ready(), "it ended first");
        assert!(Instant::now() < patience, "it never happened");
        std::thread::sleep(Duration::from_millis(1));
    }
}

pub fn kill(mut child: Child) {
    child.kill().unwrap();
    child.wait().unwrap();
}
