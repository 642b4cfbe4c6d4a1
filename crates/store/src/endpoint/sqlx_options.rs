//! Options with which sqlx connects by itself.
//!
//! sqlx knows no service files, lists of hosts or bundles of authorities. So the dialer logs in once by libpq's rules,
//! and sqlx is given the server, the password and the authority with which that worked.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use tokio_postgres::config::ChannelBinding;

use super::Endpoint;
use super::dialer::Route;
use super::fault::{Fault, FaultKind};
use super::server::Address;
use super::tls::Tls;
use crate::StoreError;

impl Endpoint {
    pub(crate) async fn sqlx_options(&self) -> Result<PgConnectOptions, StoreError> {
        let (_, route) = self.dialer.connect().await.map_err(|fault| self.explain(fault))?;
        options(&route, &self.dialer.tls).map_err(|fault| self.explain(fault))
    }
}

fn options(
    Route { server, address, login, is_encrypted, authority, .. }: &Route,
    tls: &Tls,
) -> Result<PgConnectOptions, Fault> {
    // Only a URL can give sqlx the startup options as they are.
    let query =
        login.get_options().map(|options| format!("?options={}", utf8_percent_encode(options, NON_ALPHANUMERIC)));
    let mut options = format!("postgres://{}", query.unwrap_or_default())
        .parse::<PgConnectOptions>()
        .map_err(|error| FaultKind::Refused.because(error))?
        .host(&server.host)
        .port(server.port)
        .username(login.get_user().unwrap_or_default())
        .password(&String::from_utf8_lossy(login.get_password().unwrap_or_default()))
        .database(login.get_dbname().unwrap_or_default())
        .application_name(login.get_application_name().unwrap_or_default())
        // PgBouncer refuses this parameter.
        .extra_float_digits(None);
    if let Address::Tcp(address) = address {
        options = options.hostaddr(address.ip());
    }
    if !is_encrypted {
        return Ok(options.ssl_mode(PgSslMode::Disable));
    }
    // sqlx binds no channel, so only the certificate can keep the password from an impostor.
    if login.get_channel_binding() == ChannelBinding::Require && !tls.checks_name() {
        return Err(FaultKind::Tls.because("for archi's database, channel_binding=require needs sslmode=verify-full"));
    }
    if let Some([chain, key]) = tls.identity_pem()? {
        options = options.ssl_client_cert_from_pem(chain).ssl_client_key_from_pem(key);
    }
    let Some(authority) = authority else { return Ok(options.ssl_mode(PgSslMode::Require)) };
    let mode = if tls.checks_name() { PgSslMode::VerifyFull } else { PgSslMode::VerifyCa };
    Ok(options.ssl_mode(mode).ssl_root_cert_from_pem(authority.to_pem()?))
}
