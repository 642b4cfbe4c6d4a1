//! Shares out the files that this process may have open, so that it never blames a host for running out of them.

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// macOS grants no more, whatever its hard limit says.
const WANTED: u64 = 10_240;
/// For the database, the export, child processes and the runtime.
const RESERVED: u64 = 64;

/// How many requests may be in flight, and how many connections may be kept between requests. It is a third of the
/// spare files, since a request holds two while it tries both IPv6 and IPv4.
pub(crate) fn share() -> usize {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.unwrap_or(WANTED).min(WANTED);
    if current.is_some_and(|current| current < wanted)
        && let Err(error) = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum })
    {
        tracing::debug!(%error, "cannot raise the limit on open files");
    }
    let limit = getrlimit(Resource::Nofile).current.unwrap_or(u32::MAX.into());
    (limit.saturating_sub(RESERVED) / 3).clamp(1, 1 << 24) as usize
}
