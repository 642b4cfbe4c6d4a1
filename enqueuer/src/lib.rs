//! Turns source lists into a run and its deduplicated seed rows.
