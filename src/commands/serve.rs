//! `pgtrawl serve`.

use std::net::{Ipv4Addr, SocketAddr};

use pgtrawl_pipeline::Caller;
use pgtrawl_store::Store;
use tokio::net::TcpListener;

use crate::console;
use crate::exit::Error;
use crate::flags::DatabaseFlags;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// An address and port, or a port on loopback. There is no login, so whoever reaches it can read it
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080", value_parser = address)]
    listen: SocketAddr,
    #[command(flatten)]
    database: DatabaseFlags,
}

pub(crate) async fn run(args: Args, caller: Caller<'_>) -> Result<(), Error> {
    let cannot_listen = |error| {
        Error::Failed(format!("cannot listen on {}: {error}; choose another address with --listen", args.listen))
    };
    let database = caller.unless_stopped(args.database.open_existing()).await?;
    let listener = TcpListener::bind(args.listen).await.map_err(cannot_listen)?;
    let address = listener.local_addr().map_err(cannot_listen)?;
    console::tell(format_args!("the dashboard is at http://{address}/"));
    let served = caller.stop.run_until_cancelled(pgtrawl_web::serve(Store::clone(&database), listener)).await;
    served.unwrap_or(Ok(())).map_err(cannot_listen)
}

fn address(text: &str) -> Result<SocketAddr, String> {
    let on_loopback =
        text.strip_prefix("localhost:").unwrap_or(text).parse().map(|port| (Ipv4Addr::LOCALHOST, port).into());
    let address = on_loopback.ok().or_else(|| text.parse().ok());
    address.ok_or_else(|| "write a port, or an address and a port, such as 8080, 0.0.0.0:8080 or [::1]:8080".to_owned())
}
