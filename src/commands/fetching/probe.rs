//! `pgtrawl probe`.

use pgtrawl_pipeline::humanize::count;
use pgtrawl_pipeline::{Probe, probe};
use pgtrawl_settings::SettingsFile;

use crate::console;
use crate::exit::Error;
use crate::flags::{FetchFlags, LimitFlags, SourceFlags};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Print a JSON object for each source
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    sources: SourceFlags,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    fetch: FetchFlags,
}

pub(crate) async fn run(args: Args, file: &SettingsFile) -> Result<(), Error> {
    if args.sources.dry_run {
        return args.sources.explain(file);
    }
    let lines = args.sources.lines(file)?;
    let seeds = args.sources.seeds_in(&lines, file).await?;
    let config = args.sources.config(file, &seeds, args.limits.limits(file));
    let mut probes = probe(seeds, &config, &args.fetch.fetcher(config.limits.per_host as usize)?).await?;
    probes.extend(lines.iter().filter_map(|line| {
        let detail = format!("{}: {}", line.origin, line.meaning.as_ref().err()?);
        Some(Probe { source: line.text.clone(), ok: false, detail })
    }));
    for probe @ Probe { source, ok, detail } in &probes {
        let verdict = if *ok { "ok" } else { "failed" };
        console::say(if args.json {
            serde_json::json!(probe).to_string()
        } else {
            format!("{verdict:8}{source}: {detail}")
        })?;
    }
    match probes.iter().filter(|probe| !probe.ok).count() {
        0 => Ok(()),
        failed => Err(Error::Failed(format!("{failed} of {} failed", count(probes.len() as u64, "source")))),
    }
}
