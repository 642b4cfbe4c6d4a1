//! `pgtrawl mcp`.

use crate::exit::Error;
use crate::flags::{DatabaseFlags, ReaderFlags};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    reader: ReaderFlags,
    #[command(flatten)]
    database: DatabaseFlags,
}

pub(crate) async fn run(args: Args) -> Result<(), Error> {
    let store = args.database.open_existing().await?;
    pgtrawl_mcp::serve_stdio(args.reader.reader(&store)).await.map_err(|error| Error::Failed(error.to_string()))
}
