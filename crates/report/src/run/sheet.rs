//! One sheet of kernels as a picture of its own.

use areanet_experiment::record::{Details, KernelSheet};

/// The SVG that a report has of `sheet`, unless it holds no kernels.
pub fn kernels_svg(sheet: KernelSheet) -> Option<String> {
    let details = Details { kernels: vec![sheet], ..Details::default() };
    let figure = super::kernels::figures(&details).pop()?;
    Some(figure.drawing.standalone(&figure.title))
}
