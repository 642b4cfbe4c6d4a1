//! Where the documents go, and how the result is told.

use std::path::PathBuf;

use pgtrawl_export::{Format, check_writable};
use pgtrawl_model::{Alarm, WebUrl};
use pgtrawl_pipeline::{Archi, ChunkRequest, Outcome, Output};
use pgtrawl_store::{ArchiCatalog, Endpoint};

use crate::console;
use crate::exit::Error;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct OutputFlags {
    /// The folder to write the documents and their manifest to
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// raw, markdown, jsonl, chunks, warc or archi
    #[arg(long, default_value = "raw")]
    format: Format,
}

impl OutputFlags {
    pub(crate) fn output(&self) -> Option<Output> {
        self.out.clone().map(|folder| Output { folder, format: self.format, cut: ChunkRequest::default(), archi: None })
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
    /// Then ask archi to embed the rows, with a POST to this URL; a bare address means its /api/upload/embed
    #[arg(long, value_name = "URL", value_parser = embed_url)]
    archi_embed_url: Option<WebUrl>,
}

fn embed_url(text: &str) -> Result<WebUrl, String> {
    let route =
        WebUrl::parse(text).and_then(|url| if url.path() == "/" { url.join("api/upload/embed") } else { Ok(url) });
    route.map_err(|fault| format!("{fault}; give the address at which archi takes uploads"))
}

impl ArchiFlag {
    pub(crate) async fn add_to(&self, mut output: Option<Output>, corpus: &str) -> Result<Option<Output>, Error> {
        let Some(Output { format: Format::Archi, archi, .. }) = &mut output else { return Ok(output) };
        if let Some(url) = &self.archi_database_url {
            let catalog = ArchiCatalog::open(Endpoint::from_url(url)?, corpus).await?;
            *archi = Some(Archi { catalog, embed_url: self.archi_embed_url.clone() });
        } else if self.archi_embed_url.is_some() {
            return Err(Error::Usage("archi embeds only files that have rows; give --archi-database-url too".into()));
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
    /// Exit with 1 if any seed or page failed, or anything is stale or suspect
    #[arg(long)]
    strict: bool,
    /// Exit with 1, after publishing the rest, if there is trouble of this kind
    #[arg(long, value_name = "WHAT", ignore_case = true)]
    fail_on: Option<FailOn>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum FailOn {
    /// A source failed or is suspect as a whole, or its seed page is; a dead link is no alarm
    Source,
    /// The same as --strict
    Any,
}

impl SummaryFlags {
    /// Prints the summary, and gives the command's result.
    pub(crate) fn print(&self, Outcome { summary, published, .. }: Outcome) -> Result<(), Error> {
        summary.warnings.iter().for_each(|warning| console::tell(format_args!("warning: {warning}")));
        let printed =
            console::say(if self.json { serde_json::json!(summary).to_string() } else { summary.to_string() });
        published?;
        if let Some(corpus) = &summary.new_corpus {
            let flag = if corpus == "default" { String::new() } else { format!(" --corpus '{corpus}'") };
            console::tell(format_args!("`pgtrawl report{flag}` shows what each source gave, and what to leave out"));
        }
        self.alarm().and_then(|alarm| summary.alarm(alarm)).map_or(printed, |alarm| Err(Error::Failed(alarm)))
    }

    pub(crate) fn alarm(&self) -> Option<Alarm> {
        match (self.strict, self.fail_on) {
            (true, _) | (_, Some(FailOn::Any)) => Some(Alarm::Any),
            (_, Some(FailOn::Source)) => Some(Alarm::Source),
            (_, None) => None,
        }
    }
}
