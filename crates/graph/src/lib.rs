//! areanet's neurons, areas, connection lists and shared weights.
