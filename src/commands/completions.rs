//! `pgtrawl completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use crate::cli::Cli;
use crate::exit::Error;
use crate::report;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The shell to complete for
    shell: Shell,
}

pub(crate) fn run(args: &Args) -> Result<(), Error> {
    // The generator panics on a closed pipe, so it gets a buffer.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "pgtrawl", &mut script);
    report::say(String::from_utf8_lossy(&script).trim_end());
    Ok(())
}
