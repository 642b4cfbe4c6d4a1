//! Connection settings, read as libpq 16 reads them: the URL first, then its service, then the `PG*` variables.
//!
//! tokio-postgres's parser refuses half of libpq's parameters, and sqlx's knows one host, so neither can read a whole URL.

mod passfile;
mod service;
mod syntax;

use std::collections::HashMap;
use std::path::PathBuf;
use std::str::FromStr;

use crate::StoreError;
pub(crate) use passfile::saved_password;

/// Every parameter, and the variable that supplies it if there is one.
const PARAMETERS: [(&str, &str); 42] = [
    ("application_name", "PGAPPNAME"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("client_encoding", ""),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("dbname", "PGDATABASE"),
    ("fallback_application_name", ""),
    ("gssdelegation", ""),
    ("gssencmode", "PGGSSENCMODE"),
    ("gsslib", ""),
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("keepalives", ""),
    ("keepalives_count", ""),
    ("keepalives_idle", ""),
    ("keepalives_interval", ""),
    ("krbsrvname", ""),
    ("load_balance_hosts", "PGLOADBALANCEHOSTS"),
    ("options", "PGOPTIONS"),
    ("passfile", "PGPASSFILE"),
    ("password", "PGPASSWORD"),
    ("port", "PGPORT"),
    ("replication", ""),
    ("require_auth", "PGREQUIREAUTH"),
    ("requirepeer", "PGREQUIREPEER"),
    ("requiressl", "PGREQUIRESSL"),
    ("service", "PGSERVICE"),
    ("ssl_max_protocol_version", "PGSSLMAXPROTOCOLVERSION"),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION"),
    ("sslcert", "PGSSLCERT"),
    ("sslcertmode", "PGSSLCERTMODE"),
    ("sslcompression", ""),
    ("sslcrl", "PGSSLCRL"),
    ("sslcrldir", "PGSSLCRLDIR"),
    ("sslkey", "PGSSLKEY"),
    ("sslmode", "PGSSLMODE"),
    ("sslnegotiation", "PGSSLNEGOTIATION"),
    ("sslpassword", ""),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslsni", "PGSSLSNI"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
    ("tcp_user_timeout", ""),
    ("user", "PGUSER"),
];

/// Values by libpq's names. No message repeats one, since a mistyped URL can put its password anywhere.
#[derive(Default)]
pub(crate) struct Settings {
    values: HashMap<&'static str, String>,
    /// Parameters that libpq does not know.
    pub(crate) ignored: Vec<String>,
}

impl Settings {
    /// From a URL or a string of `name=value` pairs, and whatever the environment adds.
    pub(crate) fn read(text: &str) -> Result<Self, StoreError> {
        let variable = |name: &str| std::env::var(name).ok();
        let mut settings = Self::of(syntax::parse(text.trim())?)?;
        if let Some(name) = settings.get("service").map(str::to_owned).or_else(|| variable("PGSERVICE")) {
            settings.fill_from(Self::of(service::parameters(&name)?)?);
        }
        let supplied = PARAMETERS.iter().filter_map(|(name, source)| Some((name.to_string(), variable(source)?)));
        // Reversed, so that PGREQUIRESSL yields to PGSSLMODE.
        for pair in supplied.rev() {
            settings.fill_from(Self::of([pair])?);
        }
        Ok(settings)
    }

    /// A later pair overrides an earlier one.
    pub(crate) fn of(pairs: impl IntoIterator<Item = (String, String)>) -> Result<Self, StoreError> {
        let mut settings = Self::default();
        // Other clients write ssl-mode and ssl-root-cert.
        let plain = |name: &str| name.replace(['-', '_'], "");
        for (name, value) in pairs {
            let (name, value) = match (plain(&name).as_str(), value.as_str()) {
                ("ssl", "true") | ("requiressl", "1") => ("sslmode".to_owned(), "require".to_owned()),
                ("sslca", _) => ("sslrootcert".to_owned(), value),
                _ => (name, value),
            };
            match PARAMETERS.iter().find(|(known, _)| plain(known) == plain(&name)) {
                Some((known, _)) => drop(settings.values.insert(known, value)),
                // To ignore it might send in clear text what was meant to be encrypted.
                None if name.to_ascii_lowercase().starts_with("ssl") => {
                    return Err(StoreError::Setting(format!("{name} is no parameter of libpq; did you mean sslmode?")));
                }
                None => settings.ignored.push(name),
            }
        }
        Ok(settings)
    }

    fn fill_from(&mut self, mut weaker: Self) {
        weaker.values.extend(self.values.drain());
        self.values = weaker.values;
        self.ignored.extend(weaker.ignored);
    }

    /// An empty value asks for the default.
    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub(crate) fn list(&self, name: &str) -> Vec<&str> {
        self.get(name).map_or_else(Vec::new, |values| values.split(',').collect())
    }

    pub(crate) fn number<T: FromStr>(&self, name: &str) -> Result<Option<T>, StoreError> {
        let number = self.get(name).map(|value| value.trim().parse()).transpose();
        number.map_err(|_| StoreError::Setting(format!("{name} must be a whole number")))
    }

    pub(crate) fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<Option<T>, StoreError> {
        let Some(value) = self.get(name) else { return Ok(None) };
        let chosen = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(value));
        chosen.map(|(_, meaning)| Some(*meaning)).ok_or_else(|| {
            let words: Vec<&str> = choices.iter().map(|(word, _)| *word).collect();
            StoreError::Setting(format!("{name} must be one of {}", words.join(", ")))
        })
    }

    /// The file that a parameter names, or else the usual one in the home folder, if that exists.
    pub(crate) fn file(&self, name: &str, usual: &str) -> Option<PathBuf> {
        let usual = || Some(std::env::home_dir()?.join(usual)).filter(|path| path.exists());
        self.get(name).map(PathBuf::from).or_else(usual)
    }
}
