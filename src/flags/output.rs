//! Where the documents go, and how the result is told.

use std::path::PathBuf;

use pgtrawl_export::{Format, check_writable};
use pgtrawl_store::{ArchiCatalog, Endpoint};

use crate::exit::Error;
use crate::report;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct OutputFlags {
    /// The folder to write the documents and their manifest to
    #[arg(long, value_name = "DIR")]
    pub(crate) out: Option<PathBuf>,
    /// raw, markdown, jsonl, warc or archi
    #[arg(long, default_value = "raw")]
    pub(crate) format: Format,
}

impl OutputFlags {
    /// Fails now rather than after the crawl.
    pub(crate) fn check(&self) -> Result<(), Error> {
        if self.out.is_none() && self.format != Format::Raw {
            report::tell("warning: --format does nothing without --out; `pgtrawl export` can write the files later");
        }
        Ok(self.out.as_deref().map_or(Ok(()), check_writable)?)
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
    pub(crate) async fn open(&self, output: &OutputFlags, corpus: &str) -> Result<Option<ArchiCatalog>, Error> {
        match &self.archi_database_url {
            Some(url) if output.format == Format::Archi && output.out.is_some() => {
                Ok(Some(ArchiCatalog::open(Endpoint::from_url(url)?, corpus).await?))
            }
            _ => Ok(None),
        }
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
    pub(crate) strict: bool,
}
