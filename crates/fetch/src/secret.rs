//! Secrets, which come from the environment and go nowhere but into a request.

use std::{env, fmt, fs, io};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reqwest::header::HeaderValue;

/// A value that never prints.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(String);

/// A `NAME_FILE` variable that names no readable file.
#[derive(Debug, thiserror::Error)]
#[error("cannot read the file that {variable} names: {cause}; correct the path or unset the variable")]
pub struct SecretError {
    variable: String,
    cause: io::Error,
}

impl Secret {
    /// The contents of the file that `NAME_FILE` names, or else the value of `NAME`. An empty one is none.
    pub fn from_env(name: &str) -> Result<Option<Self>, SecretError> {
        let variable = format!("{name}_FILE");
        let value = match env::var_os(&variable).filter(|path| !path.is_empty()) {
            Some(path) => {
                let text = fs::read_to_string(path).map_err(|cause| SecretError { variable, cause })?;
                text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned()
            }
            None => env::var(name).unwrap_or_default(),
        };
        Ok((!value.is_empty()).then_some(Self(value)))
    }

    /// The value, for the one place that sends it.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}

/// A header's value for the Basic scheme, in UTF-8 (RFC 7617).
pub(crate) fn basic_authorization(user: &str, password: &str) -> HeaderValue {
    let encoded = STANDARD.encode(format!("{user}:{password}"));
    let mut value = HeaderValue::try_from(format!("Basic {encoded}")).expect("base64 is ASCII");
    value.set_sensitive(true);
    value
}
