//! The `pgtrawl` command. Each file in `commands/` parses its flags, calls the crates and prints.

mod cli;
mod commands;
mod conclusion;
mod crew;
mod dashboard;
mod exit;
mod experiment;
mod flags;
mod interrupt;
mod logging;
mod overview;
mod report;
mod settings;
mod story;
mod trend;
mod whole_file;

use std::num::NonZero;
use std::process::ExitCode;

use exit::Error;
use interrupt::Interrupt;

fn main() -> ExitCode {
    let _converters = pgtrawl_convert::serve_conversions();
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            report::tell(format_args!("error: {error}"));
            ExitCode::from(error.code())
        }
    }
}

fn run() -> Result<(), Error> {
    let (cli, file) = settings::parse()?;
    logging::init(&cli.logging);
    // With a single thread, one long parse could keep a lease from being renewed.
    let threads = std::thread::available_parallelism().map_or(1, NonZero::get).max(2);
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build();
    let runtime = runtime.map_err(|error| Error::Failed(format!("cannot start threads: {error}; raise ulimit -u")))?;
    let result = runtime.block_on(async { cli.command.run(&file, &Interrupt::listen()?).await });
    // A DNS lookup that hangs must not hold up the exit.
    runtime.shutdown_background();
    result
}
