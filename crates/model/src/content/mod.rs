//! What a body holds: its type, its encoding and its text.

pub(crate) mod charset;
pub(crate) mod media;
pub(crate) mod plain_text;
pub(crate) mod secret_files;
pub(crate) mod secrets;
pub(crate) mod signature;
pub(crate) mod text;
