//! What a caller may say of a single page: its address, and Firecrawl's scrape options.

use std::time::Duration;

use pgtrawl_convert::validate_selector;
use pgtrawl_model::{Seed, TextRules, WebUrl, is_private_host};
use pgtrawl_sources::Site;
use pgtrawl_store::PageFormat;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use crate::error::{ApiError, Code};
use crate::fields::{Fields, Unoffered, invalid, not_offered};

const DEFAULT_TIMEOUT_MS: u32 = 60_000;
const MAX_TIMEOUT_MS: u32 = 300_000;

const NO_BROWSER: &str = "a call runs no browser";
const NO_MODEL: &str = "it has no language model";
const STORED: &str = "pages are stored until the call expires";
const UNOFFERED: [Unoffered; 15] = [
    ("headers", "a call is stored in the database, where no secret may go"),
    ("waitFor", NO_BROWSER),
    ("actions", NO_BROWSER),
    ("mobile", NO_BROWSER),
    ("profile", NO_BROWSER),
    ("location", "pages are fetched from where the workers are"),
    ("minAge", "every call fetches anew"),
    ("lockdown", "every call fetches anew"),
    ("zeroDataRetention", STORED),
    ("redactPII", NO_MODEL),
    ("checkPromptInjection", NO_MODEL),
    ("onlyCleanContent", NO_MODEL),
    ("threatProtection", "it has no list of threats"),
    ("jsonOptions", NO_MODEL),
    ("extract", NO_MODEL),
];

pub(crate) struct PageOptions {
    pub(crate) formats: Vec<PageFormat>,
    pub(crate) timeout: Duration,
    text: TextRules,
}

impl PageOptions {
    pub(crate) fn read(fields: &Fields) -> Result<Self, ApiError> {
        refuse_unoffered(fields)?;
        let formats = formats(fields)?;
        let mut select = selectors(fields, "includeTags")?;
        let remove = selectors(fields, "excludeTags")?;
        if formats.contains(&PageFormat::Html) && select.len() + remove.len() > 0 {
            return Err(not_offered("the format html with includeTags or excludeTags", "html is the page as served"));
        }
        if !fields.flag("onlyMainContent", true)? && select.is_empty() {
            select.push("body".to_owned());
        }
        Ok(Self { formats, timeout: timeout(fields)?, text: TextRules { select, remove, ..TextRules::default() } })
    }

    pub(crate) fn seed(&self, site: &Site) -> Seed {
        Seed { text: self.text.clone(), ..site.seed() }
    }
}

pub(crate) fn timeout(fields: &Fields) -> Result<Duration, ApiError> {
    Ok(Duration::from_millis(fields.number("timeout", 1..=MAX_TIMEOUT_MS)?.unwrap_or(DEFAULT_TIMEOUT_MS).into()))
}

/// An http(s) URL, and never a source line. A name that leads to a private address is refused when it is connected to.
pub(crate) fn address(text: &str, allows_private: bool) -> Result<WebUrl, ApiError> {
    let text = text.trim();
    let is_bare = text.split_once("://").is_none_or(|(before, _)| before.contains(['/', '?']));
    let not_web = || invalid("url", "give the http or https address of a page, such as https://example.org/docs/");
    let url = Url::parse(&if is_bare { format!("https://{text}") } else { text.to_owned() }).map_err(|_| not_web())?;
    let is_name = |host: &str| host.trim_end_matches('.').contains(['.', ':']) || host == "localhost";
    if is_bare && (text.starts_with(['/', '.']) || !url.host_str().is_some_and(is_name)) {
        return Err(not_web());
    } else if !url.username().is_empty() || url.password().is_some() {
        return Err(invalid("url", "it holds a user name or a password, which a call cannot send; leave them out"));
    }
    let url = WebUrl::try_from(url).map_err(|error| invalid("url", error))?;
    if !allows_private && is_private_host(url.host()) { Err(private_address(url.as_str())) } else { Ok(url) }
}

pub(crate) fn private_address(url: &str) -> ApiError {
    let advice = "name a public one, or have the operator start `pgtrawl serve` with --allow-private";
    ApiError::new(Code::PrivateAddress, format!("{url} leads to a private address; {advice}"))
}

fn refuse_unoffered(fields: &Fields) -> Result<(), ApiError> {
    fields.refuse(&UNOFFERED)?;
    let is_pdf = |parser: &Value| {
        [json!("pdf"), json!({"type": "pdf"}), json!({"type": "pdf", "mode": "auto"})].contains(parser)
    };
    let parsers: Vec<Value> = fields.get("parsers")?.unwrap_or_else(|| vec![json!("pdf")]);
    if parsers.is_empty() || !parsers.iter().all(is_pdf) || !fields.flag("parsePDF", true)? {
        Err(not_offered("other parsers than [\"pdf\"]", "a PDF is converted whole, and without OCR"))
    } else if fields.get::<String>("proxy")?.is_some_and(|proxy| !matches!(proxy.as_str(), "basic" | "auto")) {
        Err(not_offered("this proxy", "it says who it is, and evades no block"))
    } else if !fields.flag("removeBase64Images", true)? {
        Err(not_offered("removeBase64Images: false", "its Markdown holds no embedded image"))
    } else {
        Ok(())
    }
}

/// Each is a name, or an object with the name as its `type`.
fn formats(fields: &Fields) -> Result<Vec<PageFormat>, ApiError> {
    let given: Vec<Value> = fields.get("formats")?.unwrap_or_default();
    let mut formats = Vec::new();
    for name in given.iter().map(|format| format.get("type").unwrap_or(format)) {
        let unknown = |_| not_offered(format!("the format {name}"), "it has markdown, html, rawHtml and links");
        let format = PageFormat::deserialize(name).map_err(unknown)?;
        if !formats.contains(&format) {
            formats.push(format);
        }
    }
    Ok(if formats.is_empty() { vec![PageFormat::Markdown] } else { formats })
}

fn selectors(fields: &Fields, name: &str) -> Result<Vec<String>, ApiError> {
    let selectors = fields.texts(name)?;
    selectors.iter().try_for_each(|css| validate_selector(css)).map_err(|error| invalid(name, error))?;
    Ok(selectors)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_public_web_address_is_taken() {
        let refused = "git-https://a.org/r dir-/etc dir-. /etc/hosts ./list file:///etc/hosts ftp://a.org sso-https://a.org \
                       sitemap-http://a.org git@a.org:r.git https://me:secret@a.org localhost:8080 http://10.0.0.1 \
                       http://[::1]/ http://0x7f.1/ word";
        for text in refused.split(' ').chain([""]) {
            assert!(address(text, false).is_err(), "{text}");
        }
        for (text, url) in [(" a.org/x,2 ", "https://a.org/x,2"), ("a.org/?u=http://b", "https://a.org/?u=http://b")] {
            assert_eq!(address(text, false).unwrap().as_str(), url);
        }
        assert!(address("http://10.0.0.1", true).is_ok());
    }
}
