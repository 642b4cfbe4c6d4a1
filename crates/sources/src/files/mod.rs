//! What repositories and folders have in common: which files are documents, and how their URLs are spelled.

mod choice;
mod generated;
mod housekeeping;
mod secrets;
mod skip;
mod url;

pub use choice::{check_folder, check_name, content_type};
pub(crate) use choice::{check_path, check_text, names_code, suffix, tool_folders};
pub use generated::is_minified;
pub(crate) use generated::names_generated;
pub use skip::Skip;
pub(crate) use url::unescape;
pub use url::{as_url, escape, file_url, path_of};
