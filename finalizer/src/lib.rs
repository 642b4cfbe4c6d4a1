//! Replays a run, compares it and publishes it.
