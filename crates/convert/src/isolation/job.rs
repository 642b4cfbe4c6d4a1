//! What a child can be asked to do with a document.

use std::panic;

use serde::{Deserialize, Serialize};

use crate::converter::convert;
use crate::ocr::{self, Recognitions, Scan};
use crate::text::{ConverterFailure, Input, Text, Unconvertible};

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Job {
    Convert(Recognitions),
    Recognize { scan: Scan, language: String },
}

#[derive(Serialize, Deserialize)]
pub(super) enum Product {
    Text(Text),
    /// Tesseract's table of words.
    Words(String),
}

pub(super) type Outcome = Result<Product, Unconvertible>;

impl Job {
    /// Runs on this thread, which contains a panic and nothing worse.
    pub(super) fn run(&self, input: Input) -> Outcome {
        let work = || match self {
            Self::Convert(recognitions) => convert(input, recognitions).map(Product::Text),
            Self::Recognize { scan, language } => ocr::read(input, scan, language).map(Product::Words),
        };
        panic::catch_unwind(work).unwrap_or(Err(ConverterFailure::Crashed.into()))
    }
}
