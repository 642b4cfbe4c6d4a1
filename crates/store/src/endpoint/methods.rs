//! The ways to log in that a server may ask for: libpq's `require_auth`.

use super::fault::{Fault, FaultKind};
use crate::StoreError;
use crate::libpq::Settings;

/// By their codes in the server's first message.
const METHODS: [(&str, u32); 6] =
    [("none", 0), ("password", 3), ("md5", 5), ("gss", 7), ("sspi", 9), ("scram-sha-256", 10)];

#[derive(Clone)]
pub(super) struct Methods {
    allowed: Vec<&'static str>,
    pub(super) has_password: bool,
}

impl Methods {
    pub(super) fn new(settings: &Settings) -> Result<Self, StoreError> {
        let listed = settings.list("require_auth");
        let is_denial = listed.first().is_none_or(|first| first.starts_with('!'));
        let named: Vec<Option<&str>> =
            listed.iter().map(|&word| if is_denial { word.strip_prefix('!') } else { Some(word) }).collect();
        let names = METHODS.map(|(name, _)| name);
        if !named.iter().all(|word| word.is_some_and(|word| names.contains(&word))) {
            let names = names.join(", ");
            return Err(StoreError::Setting(format!("require_auth must list some of {names}, all or none with a '!'")));
        }
        let allowed = names.into_iter().filter(|name| named.contains(&Some(name)) != is_denial).collect();
        Ok(Self { allowed, has_password: false })
    }

    /// Judges the code of the server's request, before any password is sent.
    pub(super) fn admit(&self, code: u32) -> Result<(), Fault> {
        match METHODS.iter().find(|(_, known)| *known == code).map(|(name, _)| *name) {
            Some(name) if !self.allowed.contains(&name) => {
                Err(FaultKind::Method.because(format_args!("the server's login method is \"{name}\"")))
            }
            Some("gss" | "sspi") | None => {
                Err(FaultKind::Method.because("the server asks for a login that pgtrawl lacks, such as Kerberos"))
            }
            Some("none") => Ok(()),
            Some(_) if self.has_password => Ok(()),
            Some(_) => Err(FaultKind::Login.because("the server asks for a password, and none was given")),
        }
    }
}
