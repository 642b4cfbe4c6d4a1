//! Notices that a list or the settings file has been edited since a run or a schedule was made of it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use pgtrawl_enqueuer::{Origin, SourceLine, read_sources};
use pgtrawl_model::{Digest, InputFile, printable};
use pgtrawl_settings::SettingsFile;

use crate::console;
use crate::exit::Error;

/// The lists that `lines` came from. Pipes are left out, since they cannot be read again.
pub(crate) fn lists_of(lines: &[SourceLine]) -> Vec<InputFile> {
    let mut lists = BTreeMap::<&str, BTreeSet<_>>::new();
    for line in lines {
        if let (Origin::List(name, _), Ok(source)) = (&line.origin, &line.meaning) {
            lists.entry(name).or_default().insert((&source.name, source.depth));
        }
    }
    let list = |(name, sources): (&str, BTreeSet<_>)| {
        let path = absolute(Path::new(name)).filter(|path| is_readable_again(path))?;
        Some(InputFile::List(path, Digest::of(serde_json::json!(sources).to_string().as_bytes())))
    };
    lists.into_iter().filter_map(list).collect()
}

/// A settings file that does not exist counts as empty, so that writing one is an edit too.
pub(crate) fn settings_at(path: &Path) -> Option<InputFile> {
    let path = absolute(path)?;
    let bytes = if is_readable_again(&path) { fs::read(&path).ok()? } else { Vec::new() };
    Some(InputFile::Settings(path, SettingsFile::digest(&bytes)))
}

/// Warns of each file that now says something else. One that this machine does not have cannot be compared.
pub(crate) fn warn_of_edits(stored: &[InputFile], advice: &str) {
    for file in stored {
        let (InputFile::List(path, _) | InputFile::Settings(path, _)) = file;
        let today = || match file {
            InputFile::List(..) => read_sources(&[path.into()]).ok().and_then(|lines| lists_of(&lines).pop()),
            InputFile::Settings(..) => settings_at(Path::new(path)),
        };
        if is_readable_again(path) && today().as_ref() != Some(file) {
            console::tell(format_args!("warning: {} has been edited, and {advice}", printable(path)));
        }
    }
}

/// For a partial `run`, such as "a retry".
pub(crate) fn advice_after(run: &str) -> String {
    format!("{run} uses what the last run was given; ingest or schedule again to apply the edit")
}

/// Refuses to go on without the settings file that a schedule was stored with, since that holds its sources' labels. Where
/// this machine does not have it, any other file will do.
pub(crate) fn check_settings(stored: &[InputFile], given: &Path) -> Result<(), Error> {
    for file in stored {
        let InputFile::Settings(path, digest) = file else { continue };
        let is_missed = if is_readable_again(path) {
            Path::new(path).canonicalize().ok() != given.canonicalize().ok()
        } else {
            *digest != SettingsFile::digest(b"") && !given.exists()
        };
        if is_missed {
            return Err(Error::Usage(format!(
                "the schedule was stored with {}, whose labels and rules the new sources would lack; name it with --settings",
                printable(path)
            )));
        }
    }
    Ok(())
}

fn absolute(path: &Path) -> Option<String> {
    std::path::absolute(path).ok()?.into_os_string().into_string().ok()
}

fn is_readable_again(path: &str) -> bool {
    Path::new(path).is_file() && !path.starts_with("/dev/fd/") && path != "/dev/stdin"
}
