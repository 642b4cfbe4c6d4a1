//! `pgtrawl serve`.

use std::net::{Ipv4Addr, SocketAddr};

use pgtrawl_api::Workers;
use pgtrawl_pipeline::{Caller, with_fleet_tasks};
use pgtrawl_settings::SettingsFile;
use pgtrawl_web::Access;
use tokio::net::TcpListener;

use crate::console;
use crate::exit::Error;
use crate::flags::{ApiFlags, DatabaseFlags, WorkerFlags};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// An address and port, or a port on loopback. Without --api there is no login, so whoever reaches it can read it
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080", value_parser = address)]
    listen: SocketAddr,
    /// Let browsers, programs and agents search and read the documents without a key. Only on loopback
    #[arg(long)]
    documents: bool,
    #[command(flatten)]
    api: ApiFlags,
    #[command(flatten)]
    worker: WorkerFlags,
    #[command(flatten)]
    database: DatabaseFlags,
}

pub(crate) async fn run(args: Args, file: &SettingsFile, caller: Caller<'_>) -> Result<(), Error> {
    let cannot_listen = |error| {
        Error::Failed(format!("cannot listen on {}: {error}; choose another address with --listen", args.listen))
    };
    let api = args.api.options(file)?.map(|options| Ok::<_, Error>((options, workers(&args.worker)?))).transpose()?;
    let is_loopback = args.listen.ip().to_canonical().is_loopback();
    if args.documents && api.is_none() && !is_loopback {
        return Err(Error::Usage(format!(
            "--documents asks for no key, so it cannot listen on {}; use a loopback address, or --api, which has a key",
            args.listen
        )));
    }
    let database = match api {
        Some(_) => caller.unless_stopped(args.database.open()).await?,
        None => caller.unless_stopped(args.database.open_existing()).await?,
    };
    let listener = TcpListener::bind(args.listen).await.map_err(cannot_listen)?;
    let address = listener.local_addr().map_err(cannot_listen)?;
    if let Some((options, workers)) = api {
        console::tell(format_args!("the API and the dashboard are at http://{address}/"));
        return Ok(pgtrawl_api::serve(&database, listener, options, workers, caller.stop).await?);
    }
    console::tell(format_args!("the dashboard is at http://{address}/"));
    let access = if args.documents { Access::Documents } else { Access::Dashboard { is_loopback } };
    caller.stop.run_until_cancelled(pgtrawl_web::serve(listener, pgtrawl_web::router(&database, access))).await;
    Ok(())
}

fn workers(flags: &WorkerFlags) -> Result<Workers, Error> {
    let for_all = flags.fetcher()?;
    Ok(Workers { options: with_fleet_tasks(flags.options(false), &for_all), for_all, for_calls: flags.fetcher()? })
}

fn address(text: &str) -> Result<SocketAddr, String> {
    let on_loopback =
        text.strip_prefix("localhost:").unwrap_or(text).parse().map(|port| (Ipv4Addr::LOCALHOST, port).into());
    let address = on_loopback.ok().or_else(|| text.parse().ok());
    address.ok_or_else(|| "write a port, or an address and a port, such as 8080, 0.0.0.0:8080 or [::1]:8080".to_owned())
}
