//! A file that is still being written.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use serde::Serialize;

use crate::ExportError;

/// A file in the workshop. Its errors name it.
pub(crate) struct Draft {
    path: PathBuf,
    file: BufWriter<File>,
}

impl Draft {
    pub(super) fn create(path: PathBuf) -> Result<Self, ExportError> {
        let file = File::create_new(&path).map_err(ExportError::writing(&path))?;
        Ok(Self { path, file: BufWriter::with_capacity(1 << 16, file) })
    }

    pub(crate) fn write(&mut self, bytes: &[u8]) -> Result<(), ExportError> {
        self.file.write_all(bytes).map_err(ExportError::writing(&self.path))
    }

    /// Appends `row` as a line of JSON.
    pub(crate) fn write_line(&mut self, row: &impl Serialize) -> Result<(), ExportError> {
        serde_json::to_writer(&mut self.file, row)
            .map_err(io::Error::from)
            .map_err(ExportError::writing(&self.path))?;
        self.write(b"\n")
    }

    pub(super) fn finish(mut self) -> Result<PathBuf, ExportError> {
        self.file.flush().map_err(ExportError::writing(&self.path))?;
        Ok(self.path)
    }
}
