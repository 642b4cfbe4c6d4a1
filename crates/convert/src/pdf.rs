//! Text from PDFs, each read by a process of its own.
//!
//! On a malformed file the PDF library may panic, overflow its stack, loop or allocate without end. Only a process
//! contains all four, so the program runs itself again with limits on its CPU time and memory.

use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{self, Command, Stdio};
use std::sync::OnceLock;
use std::{env, panic};

use pgtrawl_model::printable;
use rustix::process::{Resource, Rlimit, Signal, setrlimit};

use super::{Conversion, Text, Unconvertible};

/// The only argument of a process that is to read a PDF from its standard input.
const ARGUMENT: &str = "--extract-pdf-text";

/// CPU time, not wall time, so that a busy machine gives the same result.
const MAX_CPU_SECONDS: u64 = 60;
const MAX_MEMORY_BYTES: u64 = 2 << 30;
const MAX_REASON_CHARS: usize = 200;

static PROGRAM: OnceLock<PathBuf> = OnceLock::new();

/// Lets this program read PDFs. Call it first in `main`; without it, PDFs count as unconvertible.
///
/// In a process that was started to read a PDF, it does that and exits. In any other it returns at once.
pub fn serve_pdf_extraction() {
    if env::args_os().skip(1).eq([ARGUMENT]) {
        process::exit(serve().map_or(1, |()| 0));
    }
    // Linux's link still leads to this very program after an upgrade has replaced the file.
    let program = Some(PathBuf::from("/proc/self/exe")).filter(|link| link.exists());
    if let Some(program) = program.or_else(|| env::current_exe().ok()) {
        PROGRAM.get_or_init(|| program);
    }
}

pub(super) fn is_available() -> bool {
    PROGRAM.get().is_some()
}

pub(super) fn convert(pdf: &[u8]) -> io::Result<Conversion> {
    let Some(program) = PROGRAM.get() else { return Ok(Err(Unconvertible::OtherType)) };
    let mut command = Command::new(program);
    let mut reader =
        command.arg(ARGUMENT).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    // The reader takes all of its input before it writes, so the pipes cannot block each other.
    let sent = reader.stdin.take().map_or(Ok(()), |mut input| input.write_all(pdf));
    let output = reader.wait_with_output()?;
    sent?;
    match serde_json::from_slice(&output.stdout) {
        Ok(conversion) => Ok(conversion),
        Err(_) if gave_out(output.status) => Ok(Err(bad_pdf("it needs too much time, memory or stack"))),
        // Something else ended the reader, such as Ctrl-C. That must not be remembered against the PDF.
        Err(_) => Err(io::Error::new(ErrorKind::Interrupted, format!("it ended with {}", output.status))),
    }
}

fn gave_out(status: process::ExitStatus) -> bool {
    [Signal::XCPU, Signal::ABORT, Signal::SEGV, Signal::BUS]
        .iter()
        .any(|signal| status.signal() == Some(signal.as_raw()))
}

fn serve() -> io::Result<()> {
    for (resource, limit) in [(Resource::Cpu, MAX_CPU_SECONDS), (Resource::Data, MAX_MEMORY_BYTES), (Resource::Core, 0)]
    {
        // This fails where the limit is lower already. The hard one is higher, so that SIGXCPU comes before SIGKILL.
        let _ = setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(2 * limit) });
    }
    let mut pdf = Vec::new();
    io::stdin().read_to_end(&mut pdf)?;
    let conversion = panic::catch_unwind(|| read(&pdf)).unwrap_or_else(|_| Err(bad_pdf("it is malformed or unusual")));
    io::stdout().write_all(&serde_json::to_vec(&conversion)?)?;
    io::stdout().flush()
}

fn read(pdf: &[u8]) -> Conversion {
    let mut document = pdf_extract::Document::load_mem(pdf).map_err(bad_pdf)?;
    if document.is_encrypted() {
        document.decrypt("").map_err(|_| bad_pdf("it needs a password"))?;
    }
    let mut text = String::new();
    pdf_extract::output_doc(&document, &mut pdf_extract::PlainTextOutput::new(&mut text)).map_err(bad_pdf)?;
    Ok(Text { title: title(&document).unwrap_or_default(), markdown: tidy(&text) })
}

fn title(document: &pdf_extract::Document) -> Option<String> {
    let info = document.trailer.get_deref(b"Info", document).ok()?.as_dict().ok()?;
    let title = pdf_extract::decode_text_string(info.get_deref(b"Title", document).ok()?).ok()?;
    Some(printable(title.trim()))
}

/// Undoes typesetting that would hide words from a search: ligatures, hyphenation and runs of white space.
fn tidy(text: &str) -> String {
    const LIGATURES: [(char, &str); 5] = [('ﬀ', "ff"), ('ﬁ', "fi"), ('ﬂ', "fl"), ('ﬃ', "ffi"), ('ﬄ', "ffl")];
    let text = LIGATURES.into_iter().fold(text.to_owned(), |text, (ligature, letters)| text.replace(ligature, letters));
    let is_space = |c: char| c.is_whitespace() || c.is_control();
    let words = |line: &str| line.split(is_space).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    let mut lines: Vec<String> = text.lines().map(words).collect();
    lines.dedup_by(|line, before| line.is_empty() && before.is_empty());
    let mut tidy = String::new();
    for line in lines.iter().skip_while(|line| line.is_empty()) {
        let is_hyphenated = tidy.strip_suffix("-\n").is_some_and(|start| start.ends_with(char::is_lowercase));
        if is_hyphenated && line.starts_with(char::is_lowercase) {
            tidy.truncate(tidy.len() - "-\n".len());
        }
        tidy.extend([line, "\n"]);
    }
    tidy
}

fn bad_pdf(reason: impl ToString) -> Unconvertible {
    Unconvertible::BadPdf(printable(&reason.to_string()).chars().take(MAX_REASON_CHARS).collect())
}
