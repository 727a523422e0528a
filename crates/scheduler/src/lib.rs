//! Runs an areanet network over frames, in random order and on threads.
