//! Why a file is no document.

use serde::{Deserialize, Serialize};

/// The names are stored with answers, so they must not change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "kebab-case")]
pub enum Skip {
    #[error("it lies in a folder of dependencies or of a tool's state; an --include that names the folder keeps it")]
    Folder,
    #[error("it is a lock file, minified code or a source map; an --include that names it keeps it")]
    Generated,
    #[error("it lies in a recycle bin or a snapshot, or is a desktop's own file, such as a lock")]
    Housekeeping,
    #[error("it lies in a folder that pgtrawl exported to")]
    Export,
    #[error("files of its name, or in its folder, usually hold secrets")]
    Secret,
    #[error("it holds a private key")]
    PrivateKey,
    #[error("it is empty or blank")]
    Empty,
    #[error("it is neither text nor a document that can be converted")]
    Binary,
    #[error("it is a picture; OCR reads TIFF unless --no-ocr is set, and PNG and JPEG with --ocr-images")]
    Picture,
    #[error("it is larger than the 1,000,000 bytes that a file of code or data may have")]
    TooLarge,
    #[error("it is a Git LFS pointer, whose content is not in the repository")]
    LfsPointer,
    #[error("it is a symbolic link, and those are never followed")]
    Symlink,
    #[error("it is a submodule; list that repository as a source of its own")]
    Submodule,
    #[error("it is a device, a pipe or a socket")]
    Special,
    #[error("the repository's other files leave it no room; raise --max-bytes to keep it")]
    NoRoom,
}
