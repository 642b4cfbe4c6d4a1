//! The password file.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::{fs, io};

/// The password for this host, port, database and user.
pub(crate) fn saved_password(file: &Path, wanted: [&str; 4]) -> Option<String> {
    let text = match fs::read(file) {
        Ok(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
        Err(error) if error.kind() == io::ErrorKind::NotFound => return None,
        Err(error) => {
            tracing::warn!("cannot read the password file {}: {error}", file.display());
            return None;
        }
    };
    let password = find(&text, wanted)?;
    if fs::metadata(file).is_ok_and(|file| file.mode() & 0o077 != 0) {
        tracing::warn!("others can read {0}, so psql would ignore it; run chmod 600 {0}", file.display());
    }
    Some(password)
}

fn find(text: &str, wanted: [&str; 4]) -> Option<String> {
    text.trim_start_matches('\u{feff}').lines().filter(|line| !line.starts_with('#')).find_map(|line| {
        let fields = fields(line);
        let fits = fields.iter().zip(wanted).all(|(field, value)| field == "*" || field == value);
        fields.get(4).filter(|_| fits).cloned()
    })
}

fn fields(line: &str) -> Vec<String> {
    let mut fields = Vec::new();
    let mut field = String::new();
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => field.push(characters.next().unwrap_or('\\')),
            ':' if fields.len() < 4 => fields.push(std::mem::take(&mut field)),
            other => field.push(other),
        }
    }
    fields.push(field);
    fields
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_line_that_fits_gives_the_password() {
        let text = "#*:*:*:*:comment\r\nother:*:*:*:wrong\r\n\\:\\:1:5432:*:me:a\\:b\\\\\r\n*:*:*:*:late\r\n";
        assert_eq!(find(text, ["::1", "5432", "db", "me"]).unwrap(), r"a:b\");
        assert_eq!(find(text, ["::1", "5433", "db", "me"]).unwrap(), "late");
    }
}
