//! Turns an areanet run folder into a page and pictures.
//!
//! `run` and `sweep` each read a folder into a `page::Report`, whose figures `chart` draws. A new
//! plot is a function that returns a `page::Figure`, and a line in its section's list.

mod chart;
mod compare;
mod course;
mod diagram;
mod error;
mod files;
mod page;
mod picture;
mod run;
mod sheet;
mod stream;
mod sweep;
mod table;
mod text;

use std::path::{Path, PathBuf};

pub use compare::Comparison;
pub use diagram::diagram_svg;
pub use error::Error;
pub use run::kernels::kernels_png;
pub use sheet::sheet_png;
pub use stream::StreamReport;

/// Writes `report.html` for the run, finished or not, or the sweep in `dir`, and returns its path.
///
/// Each chart is also saved as `charts/NAME.svg`, and a sweep's main ones together as
/// `charts/overview.svg`. Every file is replaced in one step, and none before all inputs are read.
pub fn write(dir: &Path) -> Result<PathBuf, Error> {
    let full_path = dir.canonicalize().map_err(|cause| Error::Read { path: dir.into(), cause })?;
    let holds = |name| dir.join(name).exists();
    let report = if holds("results.csv") {
        sweep::report(dir)?
    } else if run::Folder::is_at(dir) {
        run::report(dir)?
    } else {
        return Err(Error::NothingToReport(dir.to_owned()));
    };

    let charts = dir.join("charts");
    for figure in report.figures() {
        files::replace(&charts, &figure.file_name(), &figure.drawing.standalone(&figure.title))?;
    }
    if let Some(overview) = &report.overview {
        files::replace(&charts, "overview.svg", &overview.standalone("Overview of the sweep"))?;
    }
    let name = full_path.file_name().unwrap_or_default().to_string_lossy();
    files::replace(dir, "report.html", &report.html(&name))?;
    Ok(dir.join("report.html"))
}
