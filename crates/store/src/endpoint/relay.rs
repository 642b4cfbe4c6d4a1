//! A private socket that leads to a server, for sqlx.
//!
//! sqlx cannot be handed a connection, and its own TLS reads a URL otherwise than libpq: it takes only the first
//! certificate of `sslrootcert`, and trusts the system's authorities beside it. So it speaks plainly to this relay.

use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use tempfile::TempDir;
use tokio::net::{UnixListener, UnixStream};
use tokio::task::JoinHandle;
use tokio_postgres::config::ChannelBinding;

use super::dialer::{Dialer, Route};
use super::fault::{Fault, FaultKind};

const PORT: u16 = 5432;

pub(crate) struct Relay {
    pub(crate) options: PgConnectOptions,
    listener: JoinHandle<()>,
    _folder: TempDir,
}

impl Relay {
    /// `route` has just led to a login.
    pub(super) fn start(dialer: Arc<Dialer>, route: Route) -> io::Result<Self> {
        let folder = tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir()?;
        let listener = UnixListener::bind(folder.path().join(format!(".s.PGSQL.{PORT}")))?;
        let login = &route.login;
        // Only a URL can give sqlx the options as they are.
        let url =
            login.get_options().map(|options| format!("?options={}", utf8_percent_encode(options, NON_ALPHANUMERIC)));
        let options = format!("postgres://{}", url.unwrap_or_default())
            .parse::<PgConnectOptions>()
            .map_err(io::Error::other)?
            .socket(folder.path())
            .port(PORT)
            .ssl_mode(PgSslMode::Disable)
            .username(login.get_user().unwrap_or_default())
            .password(&String::from_utf8_lossy(login.get_password().unwrap_or_default()))
            .database(login.get_dbname().unwrap_or_default())
            .application_name(login.get_application_name().unwrap_or_default())
            // PgBouncer refuses this parameter.
            .extra_float_digits(None);
        let listener = tokio::spawn(async move {
            while let Ok((near, _)) = listener.accept().await {
                let (dialer, route) = (Arc::clone(&dialer), route.clone());
                tokio::spawn(async move {
                    if let Err(fault) = forward(near, &dialer, &route).await {
                        tracing::warn!("cannot connect to Postgres at {}: {fault}", dialer.place());
                    }
                });
            }
        });
        Ok(Self { options, listener, _folder: folder })
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.listener.abort();
    }
}

async fn forward(mut near: UnixStream, dialer: &Dialer, route: &Route) -> Result<(), Fault> {
    let mut far = dialer.open(route).await?;
    // sqlx binds no channel. The first login did, and so vouches for its certificate.
    if route.login.get_channel_binding() == ChannelBinding::Require && far.binding != route.binding {
        return Err(FaultKind::Method.because("its certificate changed, under channel_binding=require"));
    }
    // sqlx reports an end that came too soon.
    if let Err(error) = tokio::io::copy_bidirectional(&mut near, &mut far).await {
        tracing::debug!(%error, "a relayed connection ended");
    }
    Ok(())
}
