//! Takes a run from its opening to its published files.

pub(crate) mod announcement;
pub(crate) mod archi_embed;
pub(crate) mod export;
pub(crate) mod finalize;
pub(crate) mod in_process_worker;
pub(crate) mod ingest;
pub(crate) mod partial;
pub(crate) mod publish;
pub(crate) mod sequential;
pub(crate) mod summary;
pub(crate) mod text_request;
