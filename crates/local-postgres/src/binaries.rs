//! Finds installed Postgres server programs.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::error::LocalError;

const MIN_MAJOR: u32 = 14;

/// Folders whose children are installations, each with a `bin`.
const INSTALL_ROOTS: [&str; 5] = [
    "/usr/lib/postgresql",
    "/usr",
    "/opt/homebrew/opt",
    "/usr/local/opt",
    "/Applications/Postgres.app/Contents/Versions",
];

/// The folder of the programs of version `major`, which existing data needs, or else of the newest version.
pub(crate) fn find(chosen: Option<&Path>, major: Option<u32>) -> Result<PathBuf, LocalError> {
    let mut folders = chosen.map_or_else(usual_folders, |folder| vec![folder.to_owned()]);
    folders.retain(|folder| folder.join("initdb").is_file());
    let mut versions =
        folders.into_iter().filter_map(|folder| Some((major_in(&folder)?, fs::canonicalize(folder).ok()?)));
    let found = match major {
        Some(major) => versions.find(|(version, _)| *version == major),
        None => versions.rev().filter(|(version, _)| *version >= MIN_MAJOR).max_by_key(|(version, _)| *version),
    };
    found.map(|(_, folder)| folder).ok_or_else(|| LocalError::NotInstalled {
        wanted: match major {
            Some(major) => format!("Postgres {major}, the version of the existing data,"),
            None => format!("Postgres {MIN_MAJOR} or later"),
        },
        place: chosen.map(|folder| format!(" in {}", folder.display())).unwrap_or_default(),
        install: install_command(major),
    })
}

fn usual_folders() -> Vec<PathBuf> {
    let installations =
        INSTALL_ROOTS.iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path().join("bin"));
    let mut folders: Vec<PathBuf> = installations.collect();
    folders.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
    folders.extend(["/usr/bin", "/usr/local/bin"].map(PathBuf::from));
    if !folders.iter().any(|folder| folder.join("initdb").is_file()) {
        folders.extend(output_of(Path::new("pg_config"), "--bindir").map(PathBuf::from));
    }
    folders
}

fn major_in(folder: &Path) -> Option<u32> {
    let banner = output_of(&folder.join("postgres"), "--version")?;
    banner.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())?.parse().ok()
}

fn output_of(program: &Path, flag: &str) -> Option<String> {
    Some(String::from_utf8(Command::new(program).arg(flag).output().ok()?.stdout).ok()?.trim().to_owned())
}

fn install_command(major: Option<u32>) -> String {
    let suffix = |separator| major.map(|major| format!("{separator}{major}")).unwrap_or_default();
    if cfg!(target_os = "macos") {
        format!("brew install postgresql@{}", major.unwrap_or(17))
    } else if Path::new("/usr/bin/dnf").exists() {
        format!("sudo dnf install postgresql{}-server", suffix(""))
    } else {
        format!("sudo apt-get install postgresql{}", suffix("-"))
    }
}
