//! A ZIP file. Its reply's body lists the members, and each that is a document is a part of the reply.
//!
//! Members are unpacked in memory, so no name ever becomes a path.

use std::collections::{BTreeMap, HashSet};
use std::io::{Cursor, Read};

use pgtrawl_model::{Attempt, BodyRef, Failure, FailureKind, FetchError, PackedBody, Reading, Reply};
use serde::{Deserialize, Serialize};
use zip::ZipArchive;
use zip::result::ZipError;

use super::choice::check_folder;
use super::drive::{check_drive_name, check_picture, drive_content_type, names_archive, names_image};
use super::generated::is_minified;
use super::skip::Skip;
use super::url::{escape, unescape};
use crate::Exclusion;
use crate::engine::visit::Visitor;

/// Between the URL of an archive and the path of a member.
pub(crate) const SEPARATOR: &str = "!/";
const LISTING_TYPE: &str = "application/x-zip-listing+json";

// The same as for an office file.
const MAX_MEMBER_BYTES: u64 = 128 << 20;
const MAX_TOTAL_BYTES: u64 = 512 << 20;
const MAX_MEMBERS: usize = 100_000;

#[derive(Debug, thiserror::Error)]
pub(super) enum ArchiveError {
    #[error("the ZIP file cannot be read ({0}); pack it again, or exclude it")]
    Damaged(#[from] ZipError),
    #[error("it unpacks to over 512 MiB or 100,000 files; unpack it, or exclude it")]
    OverLimit,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Content {
    File {
        body: BodyRef,
        content_type: String,
        is_minified: bool,
    },
    Skipped(Skip),
    /// With the reason.
    Unreadable(String),
}

/// By their paths, as in a URL.
type Listing = BTreeMap<String, Content>;

/// A member that is a document.
pub(crate) struct Member {
    pub url: String,
    pub body: BodyRef,
    pub content_type: String,
}

pub(super) fn unpack(file: &[u8], max_bytes: u64) -> Result<Attempt, ArchiveError> {
    let mut archive = ZipArchive::new(Cursor::new(file))?;
    if archive.len() > MAX_MEMBERS {
        return Err(ArchiveError::OverLimit);
    }
    let mut listing = Listing::new();
    let mut paths = HashSet::new();
    let mut wanted = Vec::new();
    let mut total: u64 = 0;
    for index in 0..archive.len() {
        let member = archive.by_index_raw(index)?;
        // Many packers write UTF-8 without saying so.
        let written = str::from_utf8(member.name_raw()).unwrap_or(member.name());
        let segments: Vec<&str> =
            written.split(['/', '\\']).filter(|segment| !matches!(*segment, "" | "." | "..")).collect();
        let Some((name, folders)) = segments.split_last().filter(|_| !member.is_dir()) else { continue };
        let mut path = segments.join("/");
        // `a/b` and `a\b` are two members with one path.
        if !paths.insert(path.clone()) {
            path = format!("{index}/{path}");
        }
        let verdict = folders
            .iter()
            .try_for_each(|folder| check_folder(folder))
            .and_then(|()| check_drive_name(name, member.size()));
        let refusal = match verdict {
            Err(skip) => Content::Skipped(skip),
            Ok(()) if member.is_symlink() => Content::Skipped(Skip::Symlink),
            Ok(()) if names_archive(name) || names_image(name) => Content::Skipped(Skip::Binary),
            Ok(()) if member.encrypted() => Content::Unreadable("it needs a password".to_owned()),
            Ok(()) if member.size() > max_bytes.min(MAX_MEMBER_BYTES) => {
                Content::Unreadable("it unpacks to more than --max-bytes or 128 MiB".to_owned())
            }
            Ok(()) => {
                total += member.size();
                wanted.push((index, path));
                continue;
            }
        };
        listing.insert(escape(path.as_bytes()), refusal);
    }
    if total > MAX_TOTAL_BYTES {
        return Err(ArchiveError::OverLimit);
    }

    let mut bodies = Vec::new();
    for (index, path) in wanted {
        let content = match read(&mut archive, index).map(|bytes| (drive_content_type(&path, &bytes), bytes)) {
            Ok((Ok(content_type), bytes)) => {
                let packed = bodies.push_mut(PackedBody::new(&bytes));
                Content::File { body: packed.id, content_type, is_minified: is_minified(&path, &bytes) }
            }
            Ok((Err(skip), _)) => Content::Skipped(skip),
            Err(error) => Content::Unreadable(format!("it cannot be unpacked: {error}")),
        };
        listing.insert(escape(path.as_bytes()), content);
    }
    let parts = bodies.iter().map(|body| body.id.sha256).collect();
    let listing = bodies.push_mut(PackedBody::new(&serde_json::to_vec(&listing).expect("a listing is plain data")));
    let reply = Reply {
        status: 200,
        content_type: LISTING_TYPE.to_owned(),
        body: Some(listing.id),
        parts,
        reading: Some(Reading { version: Reading::VERSION, ..Reading::default() }),
        ..Reply::default()
    };
    Ok(Attempt::new(reply.into(), bodies))
}

/// A member that is longer than it says fails, so the sizes that were added up hold.
fn read(archive: &mut ZipArchive<Cursor<&[u8]>>, index: usize) -> Result<Vec<u8>, ZipError> {
    let member = archive.by_index(index)?;
    let size = member.size();
    let mut bytes = Vec::new();
    member.take(size + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 == size {
        Ok(bytes)
    } else {
        Err(ZipError::InvalidArchive("its size is not the stated one".into()))
    }
}

pub(crate) fn is_archive(reply: &Reply) -> bool {
    reply.content_type == LISTING_TYPE
}

impl Visitor {
    /// The members of the archive at `url` that this source wants. The others are counted or reported.
    pub(crate) async fn members(&mut self, url: &str, reply: &Reply) -> Vec<Member> {
        let listing: Listing = serde_json::from_slice(&self.body(reply).await).unwrap_or_else(|error| {
            let reason = format!("its stored listing is unreadable ({error}); ingest again");
            self.fail(url, &FetchError::new(FailureKind::Internal, reason), false);
            Listing::new()
        });
        let mut members = Vec::new();
        for (path, content) in listing {
            let url = format!("{url}{SEPARATOR}{path}");
            let name = unescape(path.rsplit('/').next().unwrap_or(&path));
            match (content, check_picture(&name, &self.source.seed.text.ocr)) {
                (Content::Skipped(skip), _) | (_, Err(skip)) => self.exclude_file(&url, Exclusion::File(skip)),
                _ if !self.admits_file(&url) => {}
                (Content::Unreadable(reason), _) => {
                    self.step.shortfalls.push(Failure::of(
                        &url,
                        &FetchError::new(FailureKind::Unreadable, reason),
                        false,
                    ));
                }
                (Content::File { body, content_type, is_minified }, _) => {
                    if !self.leaves_out_generated(&url, &name, is_minified) {
                        members.push(Member { url, body, content_type });
                    }
                }
            }
        }
        members
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use zip::ZipWriter;
    use zip::write::SimpleFileOptions;

    use super::*;

    fn zip(members: &[(&str, &str)]) -> Vec<u8> {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for (name, content) in members {
            zip.start_file(*name, SimpleFileOptions::default()).unwrap();
            zip.write_all(content.as_bytes()).unwrap();
        }
        zip.finish().unwrap().into_inner()
    }

    fn listing(file: &[u8], max_bytes: u64) -> Listing {
        serde_json::from_slice(&unpack(file, max_bytes).unwrap().bodies.pop().unwrap().unpack().unwrap()).unwrap()
    }

    #[test]
    fn members_follow_the_rules_for_files_and_their_names_lead_nowhere_else() {
        let listing =
            listing(&zip(&[("../../a b.md", "A"), ("x\\.env", "B"), ("in.zip", "C"), ("long.md", "Too long")]), 5);
        assert!(
            matches!(listing["a%20b.md"], Content::File { .. }) && matches!(listing["long.md"], Content::Unreadable(_))
        );
        assert_eq!(
            (&listing["x/.env"], &listing["in.zip"]),
            (&Content::Skipped(Skip::Secret), &Content::Skipped(Skip::Binary))
        );
    }

    #[test]
    fn a_member_that_understates_its_size_costs_only_itself() {
        const UNPACKED_SIZE_AT: usize = 24;
        let mut file = zip(&[("a.md", &"A".repeat(9000)), ("b.md", "B")]);
        let entry = file.windows(4).position(|signature| signature == b"PK\x01\x02").unwrap();
        file[entry + UNPACKED_SIZE_AT..][..4].copy_from_slice(&10_u32.to_le_bytes());
        let listing = listing(&file, 1 << 20);
        assert!(matches!((&listing["a.md"], &listing["b.md"]), (Content::Unreadable(_), Content::File { .. })));
        assert!(matches!(unpack(&file[..40], 1 << 20), Err(ArchiveError::Damaged(_))));
    }
}
