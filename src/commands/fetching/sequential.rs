//! `pgtrawl sequential`: the reference loop on the live network.

use pgtrawl_pipeline::{Caller, Output, sequential};
use pgtrawl_settings::SettingsFile;

use crate::exit::Error;
use crate::flags::{ChunkFlags, FetchFlags, LimitFlags, OutputFlags, SourceFlags, SummaryFlags};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    sources: SourceFlags,
    #[command(flatten)]
    output: OutputFlags,
    /// Write the folder even if that removes over half of its documents
    #[arg(long, help_heading = "Output")]
    allow_removals: bool,
    #[command(flatten)]
    summary: SummaryFlags,
    #[command(flatten)]
    cut: ChunkFlags,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    fetch: FetchFlags,
}

pub(crate) async fn run(args: Args, file: &SettingsFile, caller: Caller<'_>) -> Result<(), Error> {
    if args.sources.dry_run {
        return args.sources.explain(file);
    }
    let seeds = args.sources.seeds(file).await?;
    let output = args.output.checked()?;
    let cut = args.cut.request()?;
    let output = output.map(|output| Output { cut, ..output });
    let config = args.sources.config(file, &seeds, args.limits.limits(file));
    args.summary
        .print(sequential(seeds, &config, &args.fetch.fetcher(1)?, output.as_ref(), args.allow_removals, caller).await?)
}
