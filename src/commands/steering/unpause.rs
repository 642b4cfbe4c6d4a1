//! `pgtrawl unpause`.

use pgtrawl_settings::units;

use crate::console;
use crate::exit::Error;
use crate::flags::DatabaseFlags;

#[derive(Debug, clap::Args)]
#[command(after_help = "A run that has given the host up stays so; `pgtrawl retry` asks for its pages again.")]
pub(crate) struct Args {
    /// A host name, such as docs.example.org
    #[arg(value_parser = units::host)]
    host: String,
    #[command(flatten)]
    database: DatabaseFlags,
}

pub(crate) async fn run(Args { host, database }: Args) -> Result<(), Error> {
    if database.open_existing().await?.unpause(&host).await? {
        console::say(format_args!("{host} may be asked again now; its robots.txt still holds"))
    } else {
        console::say(format_args!("{host} is not paused"))
    }
}
