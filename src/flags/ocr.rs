//! How scans are read.

use pgtrawl_model::OcrRules;
use pgtrawl_settings::{SourceSettings, units};

#[derive(Debug, Default, clap::Args, serde::Serialize, serde::Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Scans")]
pub(crate) struct OcrFlags {
    /// The languages of scans, as tesseract names them, such as deu+eng [default: eng]
    #[arg(long, value_name = "NAMES", value_parser = units::ocr_language)]
    ocr_language: Option<String>,
    /// Also read the PNG and JPEG files of folders
    #[arg(long)]
    ocr_images: bool,
    /// Read no scans, even if tesseract is installed
    #[arg(long)]
    no_ocr: bool,
}

impl OcrFlags {
    /// With what one source's section says instead.
    pub(crate) fn rules(&self, own: Option<&SourceSettings>) -> OcrRules {
        OcrRules {
            is_off: own.and_then(|own| own.no_ocr).unwrap_or(self.no_ocr),
            language: own.and_then(|own| own.ocr_language.clone()).or_else(|| self.ocr_language.clone()),
            images: own.and_then(|own| own.ocr_images).unwrap_or(self.ocr_images),
        }
    }
}
