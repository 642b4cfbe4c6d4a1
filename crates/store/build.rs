//! Lists the migrations, functions and views for `src/schema`, so that adding a file is all it takes.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

const MIGRATIONS: &str = "../../migrations";
const DEFINITIONS: &str = "sql";
const VIEWS: &str = "sql/views";

fn main() -> io::Result<()> {
    // In full, or checkouts that share a build directory would take each other's lists.
    for folder in [MIGRATIONS, DEFINITIONS] {
        println!("cargo::rerun-if-changed={}", env::current_dir()?.join(folder).display());
    }

    let migrations = sql_files(MIGRATIONS)?;
    for (number, path) in (1..).zip(&migrations) {
        if !name(path).starts_with(&format!("{number:04}_")) {
            println!("cargo::error=migration {} is out of sequence; number {number:04} comes next", name(path));
        }
    }
    let mut functions = Vec::new();
    for topic in entries(DEFINITIONS)?.iter().filter(|topic| topic.is_dir() && *topic != Path::new(VIEWS)) {
        functions.extend(sql_files(topic)?);
    }
    let lists = [list("MIGRATIONS", &migrations), list("FUNCTIONS", &functions), list("VIEWS", &sql_files(VIEWS)?)];
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("sql_files.rs"), lists.concat())
}

fn entries(folder: impl AsRef<Path>) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

/// Without the hidden ones that editors leave.
fn sql_files(folder: impl AsRef<Path>) -> io::Result<Vec<PathBuf>> {
    let is_sql = |path: &PathBuf| path.extension().is_some_and(|it| it == "sql") && !name(path).starts_with('.');
    Ok(entries(folder)?.into_iter().filter(is_sql).collect())
}

fn name(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn list(constant: &str, paths: &[PathBuf]) -> String {
    let file = |path: &PathBuf| {
        let name = name(path);
        format!(
            r#"SqlFile {{ name: {name:?}, sql: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", {path:?})) }},"#
        )
    };
    format!("pub(super) const {constant}: &[SqlFile] = &[{}];\n", paths.iter().map(file).collect::<String>())
}
