//! How answers are read off layers. A new head is a file here, and a line in this list.

mod margin;

mod head;

pub use head::{ArrayNames, Head, HeadSetup, NewHead, Sample};
