//! A host's section of `pgtrawl.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use pgtrawl_model::{BasicAuth, ClientCertificate, HeaderValue, HostLimits, HostRules};
use serde::Deserialize;

use crate::document::Mistake;
use crate::units;

/// A header whose name holds one of these carries a secret.
const SECRET_WORDS: [&str; 7] = ["auth", "cookie", "token", "key", "secret", "password", "session"];

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct HostSettings {
    #[serde(alias = "per-host")]
    cap: Option<u32>,
    rate: Option<f64>,
    #[serde(default)]
    ignore_robots: bool,
    #[serde(default)]
    headers: BTreeMap<String, HeaderValue>,
    basic_auth: Option<BasicAuth>,
    client_cert: Option<PathBuf>,
    client_key: Option<PathBuf>,
}

impl HostSettings {
    /// Paths are relative to `folder`, which holds the settings file.
    pub(crate) fn checked(self, folder: &Path) -> Result<(HostRules, HostLimits), Mistake> {
        let Self { cap, rate, ignore_robots, headers, basic_auth, client_cert, client_key } = self;
        cap.map(|cap| units::positive(&cap.to_string())).transpose().map_err(|cause| Mistake::at("cap", cause))?;
        rate.map(|rate| units::rate(&rate.to_string())).transpose().map_err(|cause| Mistake::at("rate", cause))?;
        for (name, value) in &headers {
            check_header(name, value).map_err(|cause| Mistake::at("headers", cause))?;
        }
        if let Some(account) = &basic_auth {
            check_account(account, &headers).map_err(|cause| Mistake::at("basic-auth", cause))?;
        }
        let absolute = |key, path: &PathBuf| {
            if path.to_string_lossy().contains("-----BEGIN") {
                return Err(Mistake::at(key, "settings are stored with the run; put this in a file, and name that"));
            }
            std::path::absolute(folder.join(path)).map_err(|cause| Mistake::at(key, cause.to_string()))
        };
        let client_certificate = match (&client_cert, &client_key) {
            (Some(cert), key) => Some(ClientCertificate {
                cert: absolute("client-cert", cert)?,
                key: absolute("client-key", key.as_ref().unwrap_or(cert))?,
            }),
            (None, Some(_)) => return Err(Mistake::at("client-key", "it needs a client-cert beside it")),
            (None, None) => None,
        };
        Ok((HostRules { ignore_robots, headers, basic_auth, client_certificate }, HostLimits { cap, rate }))
    }
}

fn check_header(name: &str, value: &HeaderValue) -> Result<(), String> {
    if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)) {
        return Err(format!("'{name}' is no header name; use letters, digits and hyphens"));
    }
    match value {
        HeaderValue::Literal(_) if SECRET_WORDS.iter().any(|word| name.to_ascii_lowercase().contains(word)) => {
            Err(format!("the header {name} looks like a secret, {}", name_a_variable(name)))
        }
        HeaderValue::Literal(text) if text.contains(char::is_control) => {
            Err(format!("the header {name} must be one line"))
        }
        _ => Ok(()),
    }
}

fn check_account(account: &BasicAuth, headers: &BTreeMap<String, HeaderValue>) -> Result<(), String> {
    if matches!(account.password, HeaderValue::Literal(_)) {
        Err(format!("the password is a secret, {}", name_a_variable("password")))
    } else if matches!(&account.user, HeaderValue::Literal(user) if user.contains(':')) {
        Err("HTTP allows no colon in a user's name; give the password under its own key".to_owned())
    } else if headers.keys().any(|name| name.eq_ignore_ascii_case("authorization")) {
        Err("it sets the Authorization header, and so does headers; keep one of them".to_owned())
    } else {
        Ok(())
    }
}

fn name_a_variable(key: &str) -> String {
    format!(
        r#"and settings are stored with the run; write {key} = {{ env = "VARIABLE" }}, and set that variable for every worker"#
    )
}
