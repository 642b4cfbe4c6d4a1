//! The `pgtrawl` command. Each file in `commands/` parses its flags, calls the crates and prints.

mod cli;
mod commands;
mod console;
mod exit;
mod flags;
mod input_files;
mod interrupt;
mod logging;
mod progress;
mod report;
mod settings;

use std::num::NonZero;
use std::process::ExitCode;

use pgtrawl_pipeline::Caller;

use cli::Cli;
use exit::Error;

const MAX_LISTED_DIFFERENCES: usize = 1000;

fn main() -> ExitCode {
    pgtrawl_pipeline::allocator::tune();
    let _converters = pgtrawl_convert::serve_conversions();
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            if let Error::Differs(_, differences) = &error {
                differences.iter().take(MAX_LISTED_DIFFERENCES).for_each(console::tell);
            }
            console::tell(format_args!("error: {error}"));
            ExitCode::from(error.code(interrupt::received()))
        }
    }
}

fn run() -> Result<(), Error> {
    let (cli, file) = settings::parse::<Cli>()?;
    logging::init(&cli.logging);
    #[expect(unsafe_code, reason = "only this function knows that the runtime has yet to start")]
    // SAFETY: no thread has been started.
    unsafe {
        pgtrawl_fetch::prepare_tls();
    }
    // With a single thread, one long parse could keep a lease from being renewed.
    let threads = std::thread::available_parallelism().map_or(1, NonZero::get).max(2);
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build();
    let runtime = runtime.map_err(|error| Error::Failed(format!("cannot start threads: {error}; raise ulimit -u")))?;
    let result = runtime.block_on(async {
        let caller = Caller { observer: &progress::Display::default(), stop: &interrupt::listen()? };
        cli.command.run(&file, caller).await
    });
    // A DNS lookup that hangs must not hold up the exit.
    runtime.shutdown_background();
    result
}
