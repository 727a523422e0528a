//! Turns an areanet run folder into a page and pictures.
