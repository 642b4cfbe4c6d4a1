//! `pgtrawl completions`.

use clap_complete::Shell;

use crate::console;
use crate::exit::Error;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The shell to complete for
    shell: Shell,
}

pub(crate) fn run(args: &Args, mut root: clap::Command) -> Result<(), Error> {
    // The generator panics on a closed pipe, so it gets a buffer.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut root, "pgtrawl", &mut script);
    console::say(String::from_utf8_lossy(&script).trim_end())
}
