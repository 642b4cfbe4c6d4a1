//! What the GitHub trend crawl searches for.

use std::path::PathBuf;

use jiff::civil::Date;
use pgtrawl_model::{WebUrl, is_loopback_host};
use pgtrawl_settings::units;
use pgtrawl_trends::{Crawl, Topic, TrendError, TrendOptions};

/// The default of `--max-wait` here, since GitHub's core quota comes back once an hour.
pub(crate) const LONGEST_QUOTA_WAIT: &str = "65m";
pub(crate) const RATE_HELP: &str =
    "Requests a second to one host, over the whole fleet; 0 is no limit [default: 10 for GitHub, none for loopback]";
/// Each shard has database connections of its own.
const MAX_SHARDS: u32 = 32;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "GitHub")]
pub(crate) struct TrendFlags {
    /// The first day of the window [default: seven days before its end]
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = day)]
    pub(crate) since: Option<Date>,
    /// The last day of the window, which also names the week [default: now]
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = day)]
    pub(crate) as_of: Option<Date>,
    /// Results for each query, held within 1 to 1000
    #[arg(long, value_name = "N", default_value_t = 250, allow_negative_numbers = true)]
    max_results: i64,
    /// Keep the files in folders of this name under data/; it changes no query
    #[arg(long, value_name = "ID", value_parser = topic)]
    topic: Option<Topic>,
    /// A YAML file of queries to run instead of the two usual ones
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The root of the REST API; for GitHub Enterprise Server, https://HOST/api/v3
    #[arg(long, value_name = "URL", default_value = "https://api.github.com", value_parser = api_url)]
    api_url: WebUrl,
    /// Workers in this process: one for each search, and the rest to check READMEs
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = shards)]
    pub(crate) shards: u32,
}

impl TrendFlags {
    pub(crate) fn crawl(&self) -> Result<Crawl, TrendError> {
        Crawl::new(&TrendOptions {
            since: self.since,
            as_of: self.as_of,
            max_results: self.max_results,
            topic: self.topic.clone(),
            config: self.config.clone(),
            api_url: self.api_url.clone(),
        })
    }
}

fn day(text: &str) -> Result<Date, String> {
    let day = text.parse::<Date>().ok().filter(|day| day.to_string() == text && (1970..9999).contains(&day.year()));
    day.ok_or_else(|| "write a day such as 2026-06-13".to_owned())
}

fn topic(text: &str) -> Result<Topic, String> {
    let id = text.trim().to_lowercase();
    let is_plain = id.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'));
    if !is_plain || !id.starts_with(|c: char| c.is_ascii_alphanumeric()) || id.len() > 64 {
        return Err("write up to 64 letters, digits, hyphens and underscores, starting with a letter or digit".into());
    }
    Ok(Topic { typed: text.to_owned(), folder: Some(id).filter(|id| id != "general") })
}

fn api_url(text: &str) -> Result<WebUrl, String> {
    let url = WebUrl::parse(&format!("{}/", text.trim().trim_end_matches('/'))).map_err(|fault| fault.to_string())?;
    if url.query().is_some() || !url.path().ends_with('/') {
        Err("write the API's root, without a query or a fragment".to_owned())
    } else if url.origin().starts_with("http:") && !is_loopback_host(url.host()) {
        Err("the token would travel unencrypted; use https".to_owned())
    } else {
        Ok(url)
    }
}

fn shards(text: &str) -> Result<u32, String> {
    let count = units::positive(text).ok().filter(|count| (3..=MAX_SHARDS).contains(count));
    count.ok_or_else(|| format!("write a whole number from 3 to {MAX_SHARDS}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_api_is_https_or_on_this_machine() {
        assert_eq!(api_url("https://git.a.org/api/v3").unwrap().as_str(), "https://git.a.org/api/v3/");
        assert!(api_url("http://127.0.0.1:8080/").is_ok());
        assert!(api_url("http://git.a.org").unwrap_err().contains("https"));
        assert!(api_url("https://git.a.org/api?x").is_err() && api_url("https://git.a.org/api#x").is_err());
    }
}
