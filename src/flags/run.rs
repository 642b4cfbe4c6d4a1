//! Which corpus a command is about, and what a run may do to it.

use pgtrawl_enqueuer::EnqueueOptions;
use pgtrawl_model::Webhook;
use pgtrawl_pipeline::{Output, PublishOptions, latest_run};
use pgtrawl_settings::units;
use pgtrawl_store::{Run, RunState, Store};

use super::SummaryFlags;
use super::text::TextFlags;
use crate::exit::Error;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Corpus")]
pub(crate) struct CorpusFlag {
    /// The name of the document set that is ingested again and again
    #[arg(long = "corpus", value_name = "NAME", default_value = "default", value_parser = units::label)]
    pub(crate) name: String,
}

impl CorpusFlag {
    pub(crate) async fn latest_run(&self, store: &Store) -> Result<Run, Error> {
        Ok(latest_run(store, &self.name).await?)
    }

    /// For a command that does not apply to a latest run in this state.
    pub(crate) fn has_nothing_to(&self, verb: &str, state: RunState) -> Error {
        Error::Failed(format!(
            "there is nothing to {verb}: the latest run of the corpus '{}' is {state}; `pgtrawl status` shows every corpus",
            self.name
        ))
    }
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Corpus")]
pub(crate) struct RestartFlags {
    /// Drop the corpus's unfinished run, if it has one, and start anew
    #[arg(long)]
    restart: bool,
}

impl RestartFlags {
    pub(crate) fn enqueue_options<'a>(
        &self,
        corpus: &'a CorpusFlag,
        allow_removals: bool,
        writes_files: bool,
    ) -> EnqueueOptions<'a> {
        EnqueueOptions { corpus: &corpus.name, restart: self.restart, allow_removals, writes_files }
    }
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Corpus")]
pub(crate) struct PublishFlags {
    /// Publish even if that removes over half of the corpus
    #[arg(long)]
    allow_removals: bool,
    /// How many published runs to keep; older ones are pruned [default: 7; for retry and refresh, the corpus's]
    #[arg(long, value_name = "N", value_parser = units::positive)]
    keep_runs: Option<u32>,
    #[command(flatten)]
    text: TextFlags,
}

impl PublishFlags {
    pub(crate) fn options(
        &self,
        mut output: Option<Output>,
        webhook: Option<Webhook>,
        summary: &SummaryFlags,
    ) -> Result<PublishOptions, Error> {
        let mut text = self.text.request()?;
        if let Some(output) = &mut output {
            output.cut = text.cut.clone();
            text = text.implied_by(output.format);
        }
        Ok(PublishOptions {
            against: None,
            allow_removals: self.allow_removals,
            keep_runs: self.keep_runs,
            webhook,
            alarm: summary.alarm(),
            text,
            output,
        })
    }
}
