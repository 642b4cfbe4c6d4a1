//! The connection service file.

use std::path::PathBuf;
use std::{env, fs, io};

use crate::StoreError;

/// Where Debian's libpq looks, unless PGSYSCONFDIR says otherwise.
const SYSTEM_FOLDER: &str = "/etc/postgresql-common";

/// A service's parameters, from the user's file or else the system's.
pub(super) fn parameters(service: &str) -> Result<Vec<(String, String)>, StoreError> {
    let own =
        env::var_os("PGSERVICEFILE").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".pg_service.conf")));
    let system =
        env::var_os("PGSYSCONFDIR").map_or_else(|| SYSTEM_FOLDER.into(), PathBuf::from).join("pg_service.conf");
    let files: Vec<PathBuf> = own.into_iter().chain([system]).collect();
    for path in &files {
        let text = match fs::read_to_string(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            text => text.map_err(|error| StoreError::Setting(format!("cannot read {} ({error})", path.display())))?,
        };
        let bad_line = |line| StoreError::Setting(format!("line {line} of {} is not name=value", path.display()));
        if let Some(pairs) = section(&text, service).map_err(bad_line)? {
            return Ok(pairs);
        }
    }
    let files: Vec<String> = files.iter().map(|path| path.display().to_string()).collect();
    Err(StoreError::Setting(format!("the service {service} is not defined in {}", files.join(" or "))))
}

/// The error is the number of a bad line.
fn section(text: &str, service: &str) -> Result<Option<Vec<(String, String)>>, usize> {
    let heading = format!("[{service}]");
    let mut lines = (1_usize..).zip(text.trim_start_matches('\u{feff}').lines().map(str::trim));
    if !lines.any(|(_, line)| line.starts_with(&heading)) {
        return Ok(None);
    }
    let pairs = lines
        .take_while(|(_, line)| !line.starts_with('['))
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
        .map(|(number, line)| line.split_once('=').ok_or(number))
        .map(|pair| pair.map(|(name, value)| (name.trim_end().to_owned(), value.trim_start().to_owned())));
    // Reversed, since here the first of two values counts.
    Ok(Some(pairs.collect::<Result<Vec<_>, _>>()?.into_iter().rev().collect()))
}
