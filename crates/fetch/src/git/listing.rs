//! Reads what `git ls-remote` and `git ls-tree` print.

use pgtrawl_sources::files::{self, Skip};
use pgtrawl_sources::git::DEFAULT_BRANCH;

/// Where a ref points.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Tip {
    pub(super) full_name: String,
    /// What a document's URL holds.
    pub(super) name: String,
    pub(super) commit: String,
}

/// A regular file of a commit.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Blob {
    pub(super) id: String,
    pub(super) bytes: u64,
    pub(super) path: String,
    /// As in a URL, if `path` had to be changed to be text.
    pub(super) escaped_path: Option<String>,
}

/// Finds `wanted` in the output of `ls-remote --symref`. A branch wins over a tag, as it does in `git clone`.
pub(super) fn tip(output: &[u8], wanted: &str) -> Option<Tip> {
    let output = String::from_utf8_lossy(output);
    let rows = || output.lines().filter_map(|line| line.split_once('\t'));
    let id = |name: &str| rows().find(|(id, row)| *row == name && !id.starts_with("ref:")).map(|(id, _)| id.to_owned());
    let full_names = match wanted {
        DEFAULT_BRANCH => vec![wanted.to_owned()],
        _ => vec![format!("refs/heads/{wanted}"), format!("refs/tags/{wanted}")],
    };
    full_names.into_iter().find_map(|full_name| {
        let commit = id(&format!("{full_name}^{{}}")).or_else(|| id(&full_name))?;
        let branch = rows().filter(|(_, row)| *row == wanted).find_map(|(to, _)| to.strip_prefix("ref: refs/heads/"));
        Some(Tip { full_name, name: escape(branch.unwrap_or(wanted).as_bytes()), commit })
    })
}

/// The regular files in the output of `ls-tree -r -l -z`, and the paths of its symlinks and submodules.
pub(super) fn tree(output: &[u8]) -> (Vec<Blob>, Vec<(String, Skip)>) {
    let mut blobs = Vec::new();
    let mut others = Vec::new();
    for record in output.split(|byte| *byte == 0) {
        let Some(tab) = record.iter().position(|byte| *byte == b'\t') else { continue };
        let head = String::from_utf8_lossy(&record[..tab]);
        let name = &record[tab + 1..];
        let path = escape(name);
        // git never checks out such a path, but a tree can be made to hold one.
        if path.split('/').any(|part| matches!(part, "" | "." | "..")) {
            continue;
        }
        match head.split_whitespace().collect::<Vec<_>>()[..] {
            [mode, "blob", id, bytes]
                if mode.starts_with("100")
                    && let Ok(bytes) = bytes.parse() =>
            {
                let escaped_path = (path.as_bytes() != name).then(|| files::escape(name));
                blobs.push(Blob { id: id.to_owned(), bytes, path, escaped_path });
            }
            ["120000", ..] => others.push((path, Skip::Symlink)),
            ["160000", ..] => others.push((path, Skip::Submodule)),
            _ => {}
        }
    }
    (blobs, others)
}

/// A name as text, with control characters and bytes that are not UTF-8 written as in a URL.
fn escape(name: &[u8]) -> String {
    let percent = |bytes: &[u8]| bytes.iter().map(|byte| format!("%{byte:02X}")).collect::<String>();
    let mut text = String::with_capacity(name.len());
    for chunk in name.utf8_chunks() {
        for c in chunk.valid().chars() {
            if c.is_control() { text += &percent(c.to_string().as_bytes()) } else { text.push(c) }
        }
        text += &percent(chunk.invalid());
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ref_is_found_by_its_exact_name_and_a_tag_is_peeled() {
        let output = b"ref: refs/heads/trunk\tHEAD\n1\tHEAD\n2\trefs/heads/x/v1\n3\trefs/tags/v1\n4\trefs/tags/v1^{}\n\
            5\trefs/heads/both\n6\trefs/tags/both\n";
        let found = |wanted| tip(output, wanted).map(|tip| format!("{} {} {}", tip.full_name, tip.name, tip.commit));
        assert_eq!(found("HEAD").unwrap(), "HEAD trunk 1");
        assert_eq!(found("v1").unwrap(), "refs/tags/v1 v1 4");
        assert_eq!(found("both").unwrap(), "refs/heads/both both 5");
        assert_eq!(found("x"), None);
    }

    #[test]
    fn only_regular_files_inside_the_tree_are_listed_and_their_names_stay_text() {
        let output = b"100644 blob a   3\tcaf\xe9\n.md\x00120000 blob b 9\tlink.md\x00160000 commit c -\tsub\x00\
            100755 blob d 1\t../up.sh\x00";
        let (path, (blobs, others)) = ("caf%E9%0A.md".to_owned(), tree(output));
        assert_eq!(blobs, [Blob { id: "a".into(), bytes: 3, escaped_path: Some(path.clone()), path }]);
        assert_eq!(others, [("link.md".to_owned(), Skip::Symlink), ("sub".to_owned(), Skip::Submodule)]);
    }
}
