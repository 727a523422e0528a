//! Pages in a real browser: `chromium` on the `PATH`, or the program that `CHROMIUM` names.
#![cfg(unix)]

use std::env;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

use crate::folder::{Folder, SCRIPT};

struct Visit {
    /// The document as the browser understood it.
    document: String,
    console: Vec<String>,
}

fn visit(folder: &Folder) -> Visit {
    let profile = Folder::empty();
    let is_root = profile.path().metadata().unwrap().uid() == 0;
    let output = Command::new(env::var_os("CHROMIUM").unwrap_or("chromium".into()))
        .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"])
        .args(["--disable-background-networking", "--disable-component-update"])
        .args(is_root.then_some("--no-sandbox"))
        .args(["--enable-logging=stderr", "--dump-dom"])
        .arg(format!("--user-data-dir={}", profile.path().display()))
        .arg(folder.path().join("report.html"))
        .output()
        .expect("chromium starts");
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{log}");
    let console = log.lines().filter(|line| line.contains(":CONSOLE")).map(String::from).collect();
    Visit { document: String::from_utf8(output.stdout).unwrap(), console }
}

#[test]
#[ignore = "needs chromium"]
fn pages_load_silently_and_show_names_as_text() {
    let sweep = Folder::sweep(&["a", "b"], "a,b,accuracy\n<script>,1,0.5\nplain,2,0.6\n");
    for folder in [Folder::run(), sweep] {
        folder.report();
        let visit = visit(&folder);
        assert_eq!(visit.console, [""; 0]);
        assert!(visit.document.contains(">&lt;script&gt;</text>"));
        assert!(visit.document.contains("</footer>") && !visit.document.contains(SCRIPT));
    }
}

/// The page's policy turns any request into a console error, so a silent console means none.
#[test]
#[ignore = "needs chromium"]
fn a_request_would_be_refused_and_reach_the_console() {
    let run = Folder::run();
    let page = run.report().replace("<footer>", "<img src=\"charts/speed.svg\"><footer>");
    run.put("report.html", page);
    let visit = visit(&run);
    assert!(visit.console.iter().any(|line| line.contains("Content Security Policy")));
}
