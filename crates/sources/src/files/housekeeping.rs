//! What file servers and desktops keep on a shared drive. A recycle bin would bring back deleted documents, and a
//! snapshot would double them all.

const FOLDERS: [&str; 14] = [
    "#recycle",
    "#snapshot",
    "$recycle.bin",
    ".recycle",
    ".snapshot",
    ".snapshots",
    ".trash",
    ".trashes",
    ".zfs",
    "@eadir",
    "@recently-snapshot",
    "@recycle",
    "system volume information",
    "~snapshot",
];
const NAMES: [&str; 3] = [".ds_store", "desktop.ini", "thumbs.db"];
/// The locks of Microsoft Office and LibreOffice, and the attributes of macOS.
const BEGINNINGS: [&str; 3] = ["~$", ".~lock.", "._"];

pub(super) fn is_housekeeping_folder(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    FOLDERS.contains(&&*name) || name.strip_prefix(".trash-").is_some_and(|user| user.parse::<u32>().is_ok())
}

pub(super) fn is_housekeeping_name(name: &str) -> bool {
    NAMES.iter().any(|known| name.eq_ignore_ascii_case(known))
        || BEGINNINGS.iter().any(|beginning| name.starts_with(beginning))
        || name.ends_with(":Zone.Identifier")
}
