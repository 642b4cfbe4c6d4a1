//! A folder on the workers' disks. Each of its folders is listed by a request, and each file read by one.
//!
//! So a folder is a tree of sitemaps: a file's time of change is its `lastmod`, and what cannot be read keeps its last
//! good answer. A file goes only when its folder is listed without it.

mod listing;

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use pgtrawl_model::{
    Answer, BodyRef, Document, Earlier, Failure, FailureKind, FetchError, FetchKind, Flaw, Reply, Request, Seed,
    SourceKind,
};
use serde::{Deserialize, Serialize};

use crate::engine::visit::Visitor;
use crate::files::{Skip, archive, check_picture, file_url, names_archive, path_of, tool_folders, unescape};
use crate::kinds::kind::Kind;
use crate::outage::denial::{self, Access};
use crate::outage::evidence::{Evidence, Refusal, is_refusal};
use crate::{BadLine, Entry, Exclusion, Lead, Profile};
pub(crate) use listing::skip_in;
pub use listing::{Item, Listed, MINIFIED_HEADER, skipped_reply};

/// Gives the reads of all folders their slots.
pub const HOST: &str = pgtrawl_model::Limits::FOLDER_HOST;
/// Each level makes every path below it slower to check, and no tree that people use comes near this.
const MAX_LEVELS: usize = 200;

#[derive(Serialize, Deserialize)]
pub(crate) struct Folder {
    /// With a final slash, as the URL of every folder has.
    url: String,
}

/// What its folder's listing says of an entry.
#[derive(Default)]
struct Found {
    /// None for a folder.
    changed: Option<i64>,
    /// Why the listing is an earlier run's. All that it names then is too.
    stale_because: Option<String>,
    /// That is because the permissions of a folder above it forbid listing that.
    is_refused: bool,
}

impl Kind for Folder {
    const NAME: &str = "dir";
    const PREFIX: Option<&str> = Some("dir-");

    /// `dir-spec.example.org/page` is a URL without its scheme.
    fn owns(text: &str) -> bool {
        let first = text.split('/').next().unwrap_or_default();
        first.starts_with(['.', '"', '\'']) || !first.contains('.')
    }

    fn parse(text: &str) -> Result<Self, BadLine> {
        let text = ['"', '\''].iter().find_map(|quote| text.strip_prefix(*quote)?.strip_suffix(*quote)).unwrap_or(text);
        let path = match text.strip_prefix("~/") {
            _ if text.contains(char::is_control) => None,
            _ if text.contains("://") => path_of(text),
            // A shell expands no tilde in the middle of a word.
            Some(rest) => std::env::home_dir().map(|home| home.join(rest)),
            None => Some(PathBuf::from(text)),
        };
        // Workers have other working directories.
        let path = path.and_then(|path| std::path::absolute(path).ok()).ok_or(BadLine::Form("dir-/path/to/folder"))?;
        Ok(Self { url: format!("{}/", file_url(&path)) })
    }

    fn normal_form(&self) -> String {
        self.url.clone()
    }

    fn profile(&self, _: &Seed) -> Profile {
        Profile { label: "folder", address: self.url.clone(), leads_by: Lead::Files, ..Profile::default() }
    }

    async fn visit(&self, visit: &mut Visitor, entry: Entry) {
        match entry.named_part::<Found>() {
            Some(found) if found.changed.is_some() => self.read(visit, entry.url(), found).await,
            Some(found) => self.list(visit, entry.url(), found).await,
            None => {
                self.list(visit, &self.url, &Found::default()).await;
                visit.fail_seed_on_failure();
            }
        }
    }
}

/// Where a `dir-` source is on disk.
pub fn folder_of(seed: &Seed) -> Option<PathBuf> {
    path_of(seed.name.strip_prefix(Folder::PREFIX?)?)
}

/// `url` and the folders that lead to it, if it lies in one of `seeds`. Their listings say whether it is there.
pub fn way_to(url: &str, seeds: &[Seed]) -> Vec<String> {
    let mut files = url.match_indices(archive::SEPARATOR).map(|(at, _)| &url[..at]);
    let url = files.find(|file| names_archive(file)).unwrap_or(url);
    let roots = seeds.iter().filter_map(|seed| seed.name.strip_prefix(Folder::PREFIX?));
    let Some(root) = roots.filter(|root| url.starts_with(root)).min() else { return Vec::new() };
    let folders = url.match_indices('/').map(|(at, _)| &url[..=at]).filter(|folder| folder.starts_with(root));
    folders.chain([url]).map(str::to_owned).collect()
}

impl Folder {
    async fn list(&self, visit: &mut Visitor, folder: &str, found: &Found) {
        if folder[self.url.len()..].matches('/').count() > MAX_LEVELS {
            let reason = format!("it is over {MAX_LEVELS} levels deep; list a deeper folder as a source of its own");
            return visit.step.shortfalls.push(Failure::of(
                folder,
                &FetchError::new(FailureKind::TooLarge, reason),
                false,
            ));
        }
        let answer = visit.answer(self.request(folder, found)).await;
        answer.error.iter().for_each(|error| visit.fail(folder, error, answer.reply.is_some()));
        let Some(reply) = &answer.reply else { return };
        let stale_because = answer.error.as_ref().map(|error| error.reason.clone());
        let is_refused = found.is_refused || answer.error.as_ref().is_some_and(is_refusal);
        let listing: Vec<Listed> = match serde_json::from_slice(&visit.body(reply).await) {
            Ok(listing) => listing,
            Err(error) => {
                let reason = format!("its stored listing is unreadable ({error}); ingest again");
                return visit.fail(folder, &FetchError::new(FailureKind::Internal, reason), false);
            }
        };
        for Listed { name, item } in listing {
            let is_wanted =
                item == Item::Skipped(Skip::Folder) && tool_folders().any(|tool| tool == name && visit.asks_for(tool));
            let item = if is_wanted { Item::Folder } else { item };
            let url = format!("{folder}{name}{}", if item == Item::Folder { "/" } else { "" });
            let found = |changed| Found { changed, stale_because: stale_because.clone(), is_refused };
            match item {
                Item::Skipped(skip) => visit.exclude_file(&url, Exclusion::File(skip)),
                Item::File(_) if let Err(skip) = check_picture(&name, &visit.source.seed.text.ocr) => {
                    visit.exclude_file(&url, Exclusion::File(skip));
                }
                Item::Folder if visit.excludes_file(&url) => visit.exclude_file(&url, Exclusion::Glob),
                // Like a folder, an archive may hold what an `--include` names.
                Item::File(changed) if names_archive(&name) && !visit.excludes_file(&url) => {
                    visit.step.next.push(Entry::named(url, found(Some(changed))));
                }
                Item::Folder => visit.step.next.push(Entry::named(url, found(None))),
                Item::File(changed) => {
                    if visit.admits_file(&url) && !visit.leaves_out_generated(&url, &unescape(&name), false) {
                        visit.step.next.push(Entry::named(url, found(Some(changed))));
                    }
                }
            }
        }
    }

    async fn read(&self, visit: &mut Visitor, url: &str, found: &Found) {
        let Some(reply) = self.reply_that_counts(visit, url, found).await else { return };
        let name = unescape(url.rsplit('/').next().unwrap_or(url));
        if let Some(skip) = skip_in(&reply) {
            visit.exclude_file(url, Exclusion::File(skip));
        } else if archive::is_archive(&reply) {
            let members = visit.members(url, &reply).await.into_iter();
            visit
                .step
                .documents
                .extend(members.map(|member| self.document(&member.url, member.body, member.content_type)));
        } else if let Some(body) = reply.body
            && !visit.leaves_out_generated(url, &name, reply.header(MINIFIED_HEADER).is_some())
        {
            visit.step.documents.push(self.document(url, body, reply.content_type));
        }
    }

    fn document(&self, url: &str, body: BodyRef, content_type: String) -> Document {
        let parent = Path::new(&self.url).file_name().unwrap_or_default().to_string_lossy();
        let fields = [("parent", &*parent), ("path", &url[self.url.len()..])];
        Document {
            metadata: fields.map(|(key, value)| (key.to_owned(), unescape(value).into_owned())).into(),
            ..Document::new(url.to_owned(), body, content_type, SourceKind::Dir)
        }
    }

    /// Tonight's file, or its last good copy where tonight's is unreadable or half copied.
    async fn reply_that_counts(&self, visit: &mut Visitor, url: &str, found: &Found) -> Option<Reply> {
        let mut answer = visit.answer(self.request(url, found)).await;
        let evidence = Evidence::FileCutShort;
        let is_refreshed = visit.source.context.rules.refreshed.contains(url);
        if is_newly_cut_short(&answer) && !is_refreshed && visit.stays_suspect(url, &evidence.to_string()) {
            let request = Request { fallback_reason: Some(evidence.error().reason), ..*self.request(url, found) };
            answer = visit.answer(Box::new(request)).await;
        }
        if let Some(error) = &answer.error {
            if answer.reply.is_some() && self.is_denied(visit, url, found, error).await {
                denial::deny(visit, url, error);
                return None;
            }
            if answer.reply.is_none() && error.kind == FailureKind::Unreadable && names_archive(url) {
                // All its members are missing, which deserves a warning.
                visit.step.shortfalls.push(Failure::of(url, error, false));
            } else {
                visit.fail(url, error, answer.reply.is_some());
            }
        }
        answer.reply.clone()
    }

    async fn is_denied(&self, visit: &mut Visitor, url: &str, found: &Found, error: &FetchError) -> bool {
        let refusal = is_refusal(error).then_some(Refusal::Plain).or(found.is_refused.then_some(Refusal::Doubtful));
        match denial::access(visit, url, error, refusal) {
            Access::AskAgain => {
                let again = Request { is_repeat: true, ..*self.request(url, &Found::default()) };
                visit.answer(Box::new(again)).await.error.as_ref().is_some_and(is_refusal)
            }
            access => access == Access::Denied,
        }
    }

    fn request(&self, url: &str, found: &Found) -> Box<Request> {
        let changed = found.changed.and_then(|changed| Timestamp::from_nanosecond(changed.into()).ok());
        Box::new(Request {
            // The worker reads nothing outside it.
            variant: Some(self.url.clone()),
            lastmod: changed.map(|changed| changed.to_string()),
            lastmod_at: changed,
            fallback_reason: found.stale_because.clone(),
            ..Request::new(url.to_owned(), HOST.to_owned(), FetchKind::File)
        })
    }
}

fn is_newly_cut_short(answer: &Answer) -> bool {
    let is_cut = |reply: &Reply| reply.reading.as_ref().is_some_and(|reading| reading.flaw == Some(Flaw::CutShort));
    let Earlier::Other(earlier) = &answer.earlier else { return false };
    earlier.body.is_some() && !is_cut(earlier) && answer.reply.as_ref().is_some_and(is_cut)
}
