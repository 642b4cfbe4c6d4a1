//! Prints the Markdown of HTML and PDF files, on one thread: `markdown FILE...`.

use std::error::Error;
use std::io::{self, BufWriter, Write};
use std::{env, fs, path};

use url::Url;

fn main() -> Result<(), Box<dyn Error>> {
    pgtrawl_export::serve_pdf_extraction();

    let mut out = BufWriter::new(io::stdout().lock());
    for file in env::args_os().skip(1) {
        let file = path::absolute(file)?;
        let body = fs::read(&file).map_err(|error| format!("cannot read {}: {error}", file.display()))?;
        let url = Url::from_file_path(&file).map_err(|()| format!("{} has no URL", file.display()))?;
        let content_type = pgtrawl_model::sniff_content_type("text/html", url.path(), &body);
        match pgtrawl_export::extract_text(url.as_str(), &content_type, &body)? {
            Ok(text) => writeln!(out, "{}", text.markdown)?,
            Err(reason) => eprintln!("{}: {reason}", file.display()),
        }
    }
    Ok(out.flush()?)
}
