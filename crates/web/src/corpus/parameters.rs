//! A request's query string, and the addresses of the pages that follow from it.

use std::convert::Infallible;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use pgtrawl_model::printable;
use pgtrawl_pipeline::reader::{self, Reader};
use pgtrawl_store::Store;
use url::form_urlencoded;

use super::address;
use crate::error::{ApiError, Code};

pub(super) struct Parameters {
    /// The request's URL up to its query, as the caller sees it.
    base: String,
    pairs: Vec<(String, String)>,
}

impl<S: Sync> FromRequestParts<S> for Parameters {
    type Rejection = Infallible;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self, Infallible> {
        let pairs = form_urlencoded::parse(request.uri.query().unwrap_or_default().as_bytes()).into_owned().collect();
        Ok(Self { base: crate::origin(&request.headers) + request.uri.path(), pairs })
    }
}

impl Parameters {
    /// An empty value is none, as a form means it.
    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.all(name).next().filter(|value| !value.is_empty())
    }

    pub(super) fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        self.pairs.iter().filter(move |(given, _)| given == name).map(|(_, value)| value.as_str())
    }

    pub(super) fn required(&self, name: &str) -> Result<&str, ApiError> {
        self.get(name)
            .ok_or_else(|| ApiError::new(Code::BadRequest, format!("{name} is missing; add ?{name}= to the URL")))
    }

    pub(super) fn number<T>(&self, name: &str, allowed: RangeInclusive<T>, default: T) -> Result<T, ApiError>
    where
        T: FromStr + PartialOrd + Display,
    {
        let Some(text) = self.get(name) else { return Ok(default) };
        let advice = || invalid(name, format!("give a number from {} to {}", allowed.start(), allowed.end()));
        text.parse().ok().filter(|number| allowed.contains(number)).ok_or_else(advice)
    }

    pub(super) fn flag(&self, name: &str) -> Result<bool, ApiError> {
        match self.get(name).map(str::to_ascii_lowercase).as_deref() {
            Some("true" | "1" | "yes") => Ok(true),
            Some("false" | "0" | "no") | None => Ok(false),
            Some(_) => Err(invalid(name, "give true or false")),
        }
    }

    /// Of the documents that have every `label`. A filter that is misspelled or empty must not mean all documents.
    pub(super) fn reader(&self, store: &Store, corpus: &str) -> Result<Reader, ApiError> {
        if let Some((name, _)) =
            self.pairs.iter().find(|(name, _)| name != "label" && name.to_lowercase().starts_with("label"))
        {
            return Err(invalid(&printable(name), "write label=NAME%3DVALUE, once for each label"));
        }
        let labels: Result<Vec<_>, _> = self.all("label").map(reader::label).collect();
        Ok(Reader::new(store, corpus).with_labels(labels.map_err(|advice| invalid("label", advice))?))
    }

    /// The same query with another value for `name`, from the `?` on.
    pub(super) fn with(&self, name: &str, value: impl Display) -> String {
        let mut query = form_urlencoded::Serializer::new(String::new());
        query.extend_pairs(self.pairs.iter().filter(|(given, _)| given != name)).append_pair(name, &value.to_string());
        format!("?{}", query.finish())
    }

    /// The same as a whole URL.
    pub(super) fn url_with(&self, name: &str, value: impl Display) -> String {
        self.base.clone() + &self.with(name, value)
    }

    /// The address of the corpus's page, under the same labels.
    pub(super) fn corpus_address(&self, corpus: &str) -> String {
        self.labelled(address(corpus), None)
    }

    /// Likewise for a document's page.
    pub(super) fn document_address(&self, corpus: &str, url: &str) -> String {
        self.labelled(address(corpus) + "/document", Some(("url", url)))
    }

    fn labelled(&self, path: String, own: Option<(&str, &str)>) -> String {
        let pairs = own.into_iter().chain(self.all("label").map(|label| ("label", label)));
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish();
        if query.is_empty() { path } else { format!("{path}?{query}") }
    }
}

pub(super) fn invalid(name: &str, advice: impl Display) -> ApiError {
    ApiError::new(Code::BadRequest, format!("{name} is unusable; {advice}"))
}
