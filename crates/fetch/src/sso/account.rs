//! Who signs in, and through which fields.

use pgtrawl_model::WebUrl;
use serde::Serialize;

use crate::{Secret, SetupError};

/// CSS selectors for the parts of a login form.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Selectors {
    /// The field for the user name.
    pub username: Option<String>,
    /// The field for the password.
    pub password: Option<String>,
    /// The button that sends each step.
    pub submit: Option<String>,
}

pub(super) struct Account {
    pub(super) username: Secret,
    pub(super) password: Secret,
    pub(super) login_hosts: Vec<String>,
}

impl Account {
    pub(super) fn from_env() -> Result<Option<Self>, SetupError> {
        let hosts = std::env::var("SSO_LOGIN_HOSTS").unwrap_or_default();
        let host = |word: &str| WebUrl::parse(word).or_else(|_| WebUrl::parse(&format!("https://{word}"))).ok();
        let login_hosts = hosts.split([',', ' ']).filter_map(host).map(|url| url.host().to_owned()).collect();
        let pair = Secret::from_env("SSO_USERNAME")?.zip(Secret::from_env("SSO_PASSWORD")?);
        Ok(pair.map(|(username, password)| Self { username, password, login_hosts }))
    }

    pub(super) fn is_login_host(&self, host: &str) -> bool {
        self.login_hosts.iter().any(|listed| listed == host)
    }
}
