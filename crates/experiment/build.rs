//! Lists every `configs/*.json`, so that adding a file there adds a built-in config.
//!
//! `configs` is a link to the folder at the project's root; `cargo package` copies what it
//! points to.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let variable = |name| PathBuf::from(env::var_os(name).expect("cargo sets it"));
    let mut folder = variable("CARGO_MANIFEST_DIR").join("configs");
    if !folder.is_dir() {
        // A checkout that has no symbolic links, as on Windows.
        folder = variable("CARGO_MANIFEST_DIR").join("../../configs");
    }
    println!("cargo::rerun-if-changed={}", folder.display());

    let mut configs = Vec::new();
    for entry in fs::read_dir(&folder)? {
        let path = entry?.path();
        if let Some(name) = name_of(&path) {
            configs.push((name.to_owned(), fs::read_to_string(&path)?));
        }
    }
    configs.sort();
    fs::write(variable("OUT_DIR").join("built_in.rs"), format!("&{configs:?}"))
}

fn name_of(path: &Path) -> Option<&str> {
    path.file_name()?.to_str()?.strip_suffix(".json")
}
