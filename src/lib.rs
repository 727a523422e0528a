//! areanet: a neural network that learns from a stream with no backpropagation.
