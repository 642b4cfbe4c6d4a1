//! What repositories and folders have in common: which files are documents, and how their URLs are spelled.

pub(crate) mod archive;
mod choice;
mod drive;
mod generated;
mod housekeeping;
mod skip;
mod url;

pub use choice::{check_folder, check_name, content_type};
pub(crate) use choice::{check_path, check_text, names_code, suffix, tool_folders};
pub(crate) use drive::check_picture;
pub use drive::{check_drive_name, drive_content_type, names_archive, unpack};
pub use generated::is_minified;
pub(crate) use generated::names_generated;
pub use skip::Skip;
pub(crate) use url::unescape;
pub use url::{as_url, escape, file_url, path_of};
