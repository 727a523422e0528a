//! Turns an areanet run folder into a page and pictures.

mod error;
mod files;

use std::path::{Path, PathBuf};

pub use error::Error;

/// Writes `report.html` for the run or sweep in `dir`, and returns its path.
pub fn write(dir: &Path) -> Result<PathBuf, Error> {
    let source = ["sweep.json", "summary.json"].map(|name| dir.join(name));
    let source = source.iter().find(|path| path.exists());
    let source = source.ok_or_else(|| Error::NothingToReport(dir.to_owned()))?;
    let figures: serde_json::Value = files::read_json(source)?;
    let page =
        maud::html! { (maud::DOCTYPE) meta charset="utf-8"; pre { (format!("{figures:#}")) } };
    files::replace(dir, "report.html", &page.0)?;
    Ok(dir.join("report.html"))
}
