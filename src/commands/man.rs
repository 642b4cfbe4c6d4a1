//! `pgtrawl man`.

use clap_mangen::Man;

use crate::console;
use crate::exit::Error;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The command whose page to print, instead of pgtrawl's own
    command: Option<String>,
}

pub(crate) fn run(args: &Args, root: clap::Command) -> Result<(), Error> {
    let mut root = root.disable_help_subcommand(true);
    root.build();
    let subject = match &args.command {
        None => &root,
        Some(name) => root
            .find_subcommand(name)
            .ok_or_else(|| Error::Usage(format!("there is no command '{name}'; `pgtrawl --help` lists them")))?,
    };
    let mut page = Vec::new();
    let man = Man::new(subject.clone()).source(concat!("pgtrawl ", env!("CARGO_PKG_VERSION")));
    man.render(&mut page).expect("a buffer takes every write");
    console::say(String::from_utf8_lossy(&page).trim_end())
}
