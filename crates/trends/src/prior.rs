//! Finds the stars that this week's are compared with.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use pgtrawl_pipeline::Caller;
use serde_json::Value;

use crate::crawl::{Crawl, GENERAL_RAW, WEEK, week_of};

/// What a snapshot or payload of an earlier week says.
pub(crate) struct EarlierWeek {
    pub(crate) week: String,
    pub(crate) path: PathBuf,
    pub(crate) stars: BTreeMap<String, i64>,
}

impl Crawl {
    /// The latest week before this one. Of its files a snapshot comes first, as it also has the filtered repositories.
    pub(crate) fn earlier_week(&self, output_folder: &Path, caller: Caller<'_>) -> Option<EarlierWeek> {
        let mut places = vec![
            (self.snapshots(), "-stars.json"),
            (output_folder.to_owned(), ".json"),
            (self.folder(GENERAL_RAW), ".json"),
            (GENERAL_RAW.into(), ".json"),
        ];
        places.dedup();
        let last_week = week_of(self.until - WEEK);
        let mut latest = None::<EarlierWeek>;
        for found in places.iter().flat_map(|(folder, suffix)| files_in(folder, suffix)).filter_map(read) {
            if found.week == last_week {
                return Some(found);
            }
            if found.week < self.week && latest.as_ref().is_none_or(|latest| latest.week < found.week) {
                latest = Some(found);
            }
        }
        if let Some(EarlierWeek { week, path, .. }) = latest.as_ref().filter(|_| self.search.trending.is_some()) {
            let path = path.display();
            caller.warn(format_args!("{last_week} has no snapshot, so stars_gained counts from {week} ({path})"));
        }
        latest
    }
}

/// By name, descending.
fn files_in(folder: &Path, suffix: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut paths: Vec<PathBuf> =
        paths.filter(|path| path.to_string_lossy().ends_with(suffix) && path.is_file()).collect();
    paths.sort_unstable_by(|a, b| b.cmp(a));
    paths
}

/// None for a file that has no stars, or tells its week neither inside nor by its name.
fn read(path: PathBuf) -> Option<EarlierWeek> {
    let file: Value = serde_json::from_slice(&fs::read(&path).ok()?).ok()?;
    let week = file["week"].as_str().or_else(|| path.file_name()?.to_str()?.get(..8)).filter(|week| is_week(week))?;
    let entry = |name: &str, stars: &Value| Some((name.to_owned(), stars.as_i64()?));
    let stars: BTreeMap<String, i64> = match file["stars"].as_object() {
        Some(stars) => stars.iter().filter_map(|(name, stars)| entry(name, stars)).collect(),
        None => {
            let records = ["new_repos", "trending_repos"].into_iter().filter_map(|key| file[key].as_array()).flatten();
            records.filter_map(|record| entry(record["full_name"].as_str()?, &record["stars"])).collect()
        }
    };
    (!stars.is_empty()).then_some(EarlierWeek { week: week.to_owned(), path, stars })
}

/// Weeks of this form sort as text.
fn is_week(text: &str) -> bool {
    let has_digits = |part: &str, count| part.len() == count && part.bytes().all(|byte| byte.is_ascii_digit());
    text.split_once("-W").is_some_and(|(year, week)| has_digits(year, 4) && has_digits(week, 2))
}
