//! Lists a folder or reads a file, for a `dir-` source.
//!
//! No failure here has a status, so none counts as "gone": what is missing may only be unmounted.

use std::fs::{self, DirEntry, File, Metadata};
use std::io::{self, ErrorKind, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use pgtrawl_model::{Attempt, FailureKind, Flaw, PackedBody, Reading, Reply};
use pgtrawl_sources::dir::{Item, Listed, MINIFIED_HEADER, skipped_reply};
use pgtrawl_sources::files::{self, Skip};
use pgtrawl_sources::is_cut_short;
use rustix::fs::{Mode, OFlags};
use tokio::task::spawn_blocking;

use crate::http::{Deadline, too_large};
use crate::memory_budget::MemoryBudget;
use crate::{FetchContext, Fetched, Reservation, final_failure, transient_failure};

/// The header of a listing whose folder is a mount point.
const MOUNT: &str = "mount-point";
/// A folder with both is an export, which must not come back in as a source.
const EXPORT_FILES: [&str; 2] = ["manifest.jsonl", "changes.jsonl"];
/// Within a `--state-dir`, whose database changes with every run.
const STATE_FILE: &str = "postgres/data/PG_VERSION";

type Outcome<T> = Result<T, Box<Attempt>>;

/// A path within a source's folder.
struct Place {
    root: PathBuf,
    path: PathBuf,
}

pub(crate) async fn fetch(budget: &MemoryBudget, context: FetchContext<'_>) -> Fetched {
    answer(budget, context).await.unwrap_or_else(|attempt| (*attempt).into())
}

async fn answer(budget: &MemoryBudget, context: FetchContext<'_>) -> Outcome<Fetched> {
    let FetchContext { request, config, .. } = context;
    let paths = request.variant.as_deref().and_then(files::path_of).zip(files::path_of(&request.url));
    let (root, path) = paths.ok_or_else(|| final_failure(FailureKind::Internal, "it is no path"))?;
    let place = Place { root, path };
    let max_bytes = config.limits.max_bytes;
    if request.url.ends_with('/') {
        let was_mounted = context.had_header(MOUNT);
        return Ok(blocking(context, move || list(&place, was_mounted)).await?.into());
    }
    let name = place.path.to_string_lossy().into_owned();
    let free_bytes = budget.free_bytes as u64;
    let (file, bytes, early) = blocking(context, move || {
        let (file, bytes) = open(&place).map_err(unreadable)?;
        if bytes > max_bytes {
            return Err(too_large(max_bytes));
        }
        let early = (bytes <= free_bytes).then(|| read(&file, bytes)).transpose()?;
        Ok((file, bytes, early))
    })
    .await?;
    let (content, reservation) = match early {
        Some(content) => (content, Reservation::default()),
        None => {
            let reservation = budget.reserve(bytes).await;
            (blocking(context, move || read(&file, bytes)).await?, reservation)
        }
    };
    Ok(judge_file(name, content, reservation, max_bytes))
}

/// The answer for a file with these bytes, under the rules for files.
pub(crate) fn judge_file(name: String, content: Vec<u8>, reservation: Reservation, max_bytes: u64) -> Fetched {
    // An archive is never light work, however small it is.
    let work = if files::names_archive(&name) { usize::MAX } else { content.len() };
    Fetched::deferred(work, reservation, move || {
        files::unpack(&name, &content, max_bytes).unwrap_or_else(|| whole_file(&name, &content))
    })
}

fn whole_file(name: &str, content: &[u8]) -> Attempt {
    match files::drive_content_type(name, content) {
        Ok(content_type) => {
            // Only a reply of today's reader is spared by its `lastmod`.
            let flaw = is_cut_short(&content_type, content).then_some(Flaw::CutShort);
            let reading = Some(Reading { version: Reading::VERSION, flaw, ..Reading::default() });
            let headers =
                Vec::from_iter(files::is_minified(name, content).then(|| (MINIFIED_HEADER.to_owned(), String::new())));
            with_body(Reply { content_type, reading, headers, ..Reply::default() }, content)
        }
        Err(skip) => Attempt::new(skipped_reply(skip).into(), Vec::new()),
    }
}

/// A network drive may hang.
async fn blocking<T: Send + 'static>(
    context: FetchContext<'_>,
    work: impl FnOnce() -> Outcome<T> + Send + 'static,
) -> Outcome<T> {
    let deadline = Deadline::start(Duration::from_millis(context.config.limits.timeout_ms));
    deadline
        .within(spawn_blocking(work))
        .await?
        .map_err(|error| final_failure(FailureKind::Internal, error.to_string()))?
}

impl Place {
    /// The root may be a symbolic link. Nothing below it may, even one that has appeared since the listing.
    fn resolve(&self) -> io::Result<PathBuf> {
        let below = self.path.strip_prefix(&self.root).map_err(io::Error::other)?;
        let path = self.root.canonicalize()?.join(below);
        if path.canonicalize()? == path { Ok(path) } else { Err(io::Error::other(Skip::Symlink)) }
    }
}

fn list(place: &Place, was_mounted: bool) -> Outcome<Attempt> {
    let path = place.resolve().map_err(unreadable)?;
    let mut listing = Vec::new();
    for entry in fs::read_dir(&path).map_err(unreadable)? {
        match entry.and_then(|entry| listed(&entry)) {
            Ok(listed) => listing.push(listed),
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(unreadable(error)),
        }
    }
    let device = |path: &Path| fs::metadata(path).map(|metadata| metadata.dev()).map_err(unreadable);
    let is_mounted = device(&path)? != device(&path.join(".."))?;
    let is_empty = listing.iter().all(|listed| matches!(listed.item, Item::Skipped(_)));
    if is_empty && (place.path == place.root || (was_mounted && !is_mounted)) {
        return Err(final_failure(
            FailureKind::Disk,
            "the folder has no file to read; check that its drive is mounted",
        ));
    }
    listing.sort_by(|a, b| a.name.cmp(&b.name));
    let headers = is_mounted.then(|| (MOUNT.to_owned(), String::new())).into_iter().collect();
    let head = Reply { content_type: "application/json".to_owned(), headers, ..Reply::default() };
    Ok(with_body(head, &serde_json::to_vec(&listing).expect("a listing is plain data")))
}

fn listed(entry: &DirEntry) -> io::Result<Listed> {
    let name = entry.file_name();
    let metadata = entry.metadata()?;
    let item = if metadata.is_file() {
        files::check_drive_name(&name.to_string_lossy(), metadata.len()).map(|()| Item::File(changed(&metadata)))
    } else if !metadata.is_dir() {
        Err(if metadata.is_symlink() { Skip::Symlink } else { Skip::Special })
    } else if EXPORT_FILES.iter().all(|name| entry.path().join(name).exists()) {
        Err(Skip::Export)
    } else if entry.path().join(STATE_FILE).exists() {
        Err(Skip::Folder)
    } else {
        files::check_folder(&name.to_string_lossy()).map(|()| Item::Folder)
    };
    Ok(Listed { name: files::escape(name.as_bytes()), item: item.unwrap_or_else(Item::Skipped) })
}

/// The inode's time catches a copy that keeps the old modification time. Some file systems keep only the latter.
fn changed(metadata: &Metadata) -> i64 {
    let nanoseconds = |seconds: i64, part: i64| seconds.saturating_mul(1_000_000_000).saturating_add(part);
    let inode = nanoseconds(metadata.ctime(), metadata.ctime_nsec());
    let is_past = metadata.modified().is_ok_and(|modified| modified <= SystemTime::now());
    if is_past { inode.max(nanoseconds(metadata.mtime(), metadata.mtime_nsec())) } else { inode }
}

/// The file and its size. A pipe that has taken its place cannot block this.
fn open(place: &Place) -> io::Result<(File, u64)> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(place.resolve()?, flags, Mode::empty())?);
    let metadata = file.metadata()?;
    if metadata.is_file() { Ok((file, metadata.len())) } else { Err(io::Error::other(Skip::Special)) }
}

fn read(file: &File, bytes: u64) -> Outcome<Vec<u8>> {
    let mut content = Vec::with_capacity(bytes as usize + 1);
    file.take(bytes + 1).read_to_end(&mut content).map_err(unreadable)?;
    if content.len() as u64 == bytes {
        Ok(content)
    } else {
        Err(transient_failure(FailureKind::Disk, "it changed while it was read; the next run reads it again"))
    }
}

fn with_body(head: Reply, body: &[u8]) -> Attempt {
    let packed = PackedBody::new(body);
    Attempt::new(Reply { status: 200, body: Some(packed.id), ..head }.into(), vec![packed])
}

fn unreadable(error: io::Error) -> Box<Attempt> {
    let reason = |advice: &str| format!("cannot read it: {error}; {advice}");
    match error.kind() {
        ErrorKind::NotFound => final_failure(FailureKind::Disk, reason("every worker must see it at this path")),
        ErrorKind::PermissionDenied => final_failure(FailureKind::Permission, reason("let the workers' user read it")),
        ErrorKind::NotADirectory => final_failure(FailureKind::Disk, reason("name a folder, not a file")),
        _ => transient_failure(FailureKind::Disk, reason("check its drive")),
    }
}
