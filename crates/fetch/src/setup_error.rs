//! What can be wrong with the environment of a process that fetches.

use crate::{BundleError, CookieFileError, ProxyError, SecretError};

/// Why a process cannot fetch at all.
#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error(transparent)]
    Certificates(#[from] BundleError),
    #[error(transparent)]
    Proxy(#[from] ProxyError),
    #[error(transparent)]
    Secret(#[from] SecretError),
    #[error("the browser {} is no program; correct --browser, or leave it out to use Chromium from PATH", .0.display())]
    Browser(std::path::PathBuf),
    #[error(transparent)]
    Cookies(#[from] CookieFileError),
}
