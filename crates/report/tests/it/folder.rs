//! Folders to report on, and ways to read what comes out.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

pub const SCRIPT: &str = "<script>";

pub struct Folder(TempDir);

impl Folder {
    pub fn empty() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A pruned run on clips, which fills every section.
    pub fn run() -> Self {
        let folder = Self::empty();
        folder.put("config.json", json!({"seed": 1, "note": "</pre><script>"}));
        let summary = json!({
            "accuracy": 0.9871, "test_items": 10000, "train_frames": 3000, "train_seconds": 0.25,
            "initial_connections": 1000, "live_connections": 400, "graph_bytes": 4800, "seed": 1,
        });
        folder.put("summary.json", summary);
        folder.put(
            "metrics.csv",
            "frame,seconds,accuracy,live_connections,frames_per_second,in-out.live,in-out.cut,\
             in-out.regrown,in-out.sorted,in-out.sorted_established,in-out.bytes,layer0.in_use\n\
             1000,0.1,0.5,1000,9000,1000,0,0,0.5,,9000,1\n\
             2000,0.2,,700,9500,700,300,0,0.8,0.95,7000,0.9\n\
             3000,0.3,0.97,400,9900,400,310,10,0.9,0.99,4800,0.9\n",
        );
        folder.put(
            "histograms.csv",
            "frame,projection,from,to,count\n1000,in-out,0,0.5,600\n1000,in-out,0.5,1,400\n\
             3000,in-out,0,0.5,0\n3000,in-out,0.5,1,400\n",
        );
        folder.put("details.json", details(4, 1));
        folder
    }

    pub fn sweep(paths: &[&str], results: &str) -> Self {
        let folder = Self::empty();
        folder.put("sweep.json", json!({ "paths": paths }));
        folder.put("results.csv", results);
        folder
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn put(&self, name: &str, contents: impl ToString) {
        fs::write(self.path().join(name), contents.to_string()).unwrap();
    }

    pub fn get(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap()
    }

    /// Writes the report and returns the page, having checked that each chart is sound XML.
    pub fn report(&self) -> String {
        let page = areanet_report::write(self.path()).unwrap();
        for name in self.charts() {
            let chart = self.get(&format!("charts/{name}.svg"));
            roxmltree::Document::parse(&chart).unwrap();
            let drawn = chart.split("base64").next().unwrap();
            assert!(!drawn.contains("NaN") && !drawn.contains("inf"), "{name}: {chart}");
        }
        fs::read_to_string(page).unwrap()
    }

    pub fn error(&self) -> String {
        let error = areanet_report::write(self.path()).unwrap_err();
        assert!(error.is_bad_input());
        error.to_string()
    }

    /// The charts' names, sorted.
    pub fn charts(&self) -> Vec<String> {
        let files = fs::read_dir(self.path().join("charts")).into_iter().flatten();
        let name = |file: fs::DirEntry| file.path().file_stem().unwrap().to_str().unwrap().into();
        let mut names: Vec<String> = files.map(Result::unwrap).map(name).collect();
        names.sort();
        names
    }

    /// What a chart says.
    pub fn texts(&self, chart: &str) -> Vec<String> {
        self.each(chart, "text", |node| node.text().unwrap_or_default().into())
    }

    /// Where a chart's dots are, line by line.
    pub fn dots(&self, chart: &str) -> Vec<(f64, f64)> {
        self.each(chart, "circle", |node| {
            let number = |name| node.attribute(name).unwrap().parse().unwrap();
            (number("cx"), number("cy"))
        })
    }

    fn each<T>(&self, chart: &str, tag: &str, read: impl Fn(roxmltree::Node) -> T) -> Vec<T> {
        let file = self.get(&format!("charts/{chart}.svg"));
        let chart = roxmltree::Document::parse(&file).unwrap();
        chart.descendants().filter(|node| node.has_tag_name(tag)).map(read).collect()
    }
}

/// Details with square pictures of noise, which compresses worst.
pub fn details(side: usize, channels: usize) -> Value {
    let mut state = 1_u32;
    let noise = std::iter::repeat_with(|| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        state >> 24
    });
    let picture = json!({
        "shape": {"height": side, "width": side, "channels": channels},
        "pixels": noise.take(side * side * channels).collect::<Vec<_>>(),
    });
    let example = json!({
        "item": "\"><img src=x>", "picture": picture, "label": 1, "predicted": 0, "confidence": 0.9,
    });
    let sheet = |cut| json!([{"title": "layer0", "kernels": [picture, picture], "cut": cut}]);
    json!({
        "classes": [SCRIPT, "cat & dog", "bell\u{7}"],
        "confusion": [[0, 0, 50], [1, 0, 7], [1, 1, 43]],
        "mistakes": [example],
        "kernels": sheet(json!(vec![vec![true; side * side]; 1])),
        "kernels_before_pruning": sheet(json!([])),
        "wins": [{"name": "layer0", "shares": [1.5, 1.0, 0.5]}],
        "clip": [example, example],
    })
}
