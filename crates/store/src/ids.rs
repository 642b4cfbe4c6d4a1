//! The numbers by which the database knows runs, workers and queues.

use serde::{Deserialize, Serialize};

/// A run's short name within one database. Users see its UUID.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RunNo(pub(crate) i32);

/// A fencing token: one life of one worker. Once it expires, it can write nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Token(pub i64);

/// Names the jobs of one run that share a host, fetch kind, lane and shard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct QueueId(i64);
