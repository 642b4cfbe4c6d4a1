//! `pgtrawl cap`.

use pgtrawl_settings::units;

use crate::console;
use crate::exit::Error;
use crate::flags::DatabaseFlags;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// A host name, such as docs.example.org
    #[arg(value_parser = units::host)]
    host: String,
    /// Requests in flight to it, over all workers
    #[arg(value_name = "N", value_parser = units::positive)]
    cap: u32,
    #[command(flatten)]
    database: DatabaseFlags,
}

pub(crate) async fn run(Args { host, cap, database }: Args) -> Result<(), Error> {
    let capped = database.open_existing().await?.set_cap(&host, cap).await?;
    if capped.corpora.is_empty() {
        return Err(Error::Failed(format!(
            "no run is open or stopped, so there is no cap to change; for later runs, pass --per-host, or give {host} \
             its own in pgtrawl.toml"
        )));
    }
    console::say(format_args!("the cap of {host} is now {cap} for: {}", capped.corpora.join(", ")))?;
    if !capped.is_used {
        console::tell(format_args!("warning: no run has met {host} so far; `pgtrawl status` lists the hosts in use"));
    }
    Ok(())
}
