//! Where the documents go, and how the result is told.

use std::path::PathBuf;

use pgtrawl_export::{Format, check_writable};
use pgtrawl_pipeline::phrases::count;
use pgtrawl_pipeline::{Outcome, Output};
use pgtrawl_store::{ArchiCatalog, Endpoint};

use crate::console;
use crate::exit::Error;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct OutputFlags {
    /// The folder to write the documents and their manifest to
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// raw, markdown, jsonl, warc or archi
    #[arg(long, default_value = "raw")]
    format: Format,
}

impl OutputFlags {
    pub(crate) fn output(&self) -> Option<Output> {
        self.out.clone().map(|folder| Output { folder, format: self.format, archi: None })
    }

    /// Fails now rather than after the crawl.
    pub(crate) fn checked(&self) -> Result<Option<Output>, Error> {
        if self.out.is_none() && self.format != Format::Raw {
            console::tell("warning: --format does nothing without --out; `pgtrawl export` can write the files later");
        }
        self.out.as_deref().map_or(Ok(()), check_writable)?;
        Ok(self.output())
    }
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct ArchiFlag {
    /// With --format archi, also update the `documents` table there; also read from ARCHI_DATABASE_URL
    #[arg(long, value_name = "URL")]
    archi_database_url: Option<String>,
}

impl ArchiFlag {
    pub(crate) async fn add_to(&self, mut output: Option<Output>, corpus: &str) -> Result<Option<Output>, Error> {
        if let (Some(url), Some(Output { format: Format::Archi, archi, .. })) = (&self.archi_database_url, &mut output)
        {
            *archi = Some(ArchiCatalog::open(Endpoint::from_url(url)?, corpus).await?);
        }
        Ok(output)
    }
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct SummaryFlags {
    /// Print the summary as one JSON object
    #[arg(long)]
    pub(crate) json: bool,
    /// Exit with 1 if any seed or page failed
    #[arg(long)]
    strict: bool,
}

impl SummaryFlags {
    /// Prints the summary, and gives the command's result.
    pub(crate) fn print(&self, Outcome { summary, published }: Outcome) -> Result<(), Error> {
        summary.warnings.iter().for_each(|warning| console::tell(format_args!("warning: {warning}")));
        let printed =
            console::say(if self.json { serde_json::json!(summary).to_string() } else { summary.to_string() });
        published?;
        if self.strict && summary.failed + summary.failed_seeds > 0 {
            let failed = count(summary.failed, "URL");
            return Err(Error::Failed(format!(
                "{failed} failed, which --strict forbids; the view pgtrawl.failures lists them"
            )));
        }
        printed
    }
}
