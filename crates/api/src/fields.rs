//! A request's JSON body, read field by field so that a refusal names the field. Unknown fields are ignored.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::time::Duration;

use axum::body::to_bytes;
use axum::extract::{FromRequest, Request};
use pgtrawl_model::printable;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use tokio::time::timeout;

use crate::error::{ApiError, Code};

const MAX_BODY_BYTES: usize = 1 << 20;
const BODY_TIMEOUT: Duration = Duration::from_secs(30);
/// The most patterns or selectors in one field.
const MAX_LIST_LENGTH: usize = 100;
const MAX_TEXT_BYTES: usize = 1000;
const MAX_CAUSE_CHARS: usize = 400;

/// The name of an option that pgtrawl lacks, and the reason that is given when a caller turns it on.
pub(crate) type Unoffered = (&'static str, &'static str);

#[derive(Debug, Default)]
pub(crate) struct Fields(Map<String, Value>);

impl<S: Sync> FromRequest<S> for Fields {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> Result<Self, ApiError> {
        let body = timeout(BODY_TIMEOUT, to_bytes(request.into_body(), MAX_BODY_BYTES))
            .await
            .map_err(|_| ApiError::new(Code::Timeout, format!("the body did not arrive within {BODY_TIMEOUT:?}")))?
            .map_err(|_| {
                ApiError::new(Code::TooLarge, "the body is over 1 MiB, or broke off; send less in one call")
            })?;
        let json = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body);
        serde_json::from_slice(json).map(Self).map_err(|error| invalid("the body, which must be a JSON object", error))
    }
}

impl Fields {
    /// A null is no value.
    pub(crate) fn get<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, ApiError> {
        self.0
            .get(name)
            .map_or(Ok(None), |value| serde::Deserialize::deserialize(value).map_err(|error| invalid(name, error)))
    }

    pub(crate) fn required<T: DeserializeOwned>(&self, name: &str) -> Result<T, ApiError> {
        self.get(name)?.ok_or_else(|| invalid(name, "it is missing"))
    }

    pub(crate) fn flag(&self, name: &str, default: bool) -> Result<bool, ApiError> {
        Ok(self.get(name)?.unwrap_or(default))
    }

    pub(crate) fn number(&self, name: &str, range: RangeInclusive<u32>) -> Result<Option<u32>, ApiError> {
        let is_allowed = |number: f64| number.fract() == 0.0 && number >= 0.0 && range.contains(&(number as u32));
        match self.get::<f64>(name)? {
            Some(number) if !is_allowed(number) => {
                Err(invalid(name, format!("give a whole number from {} to {}", range.start(), range.end())))
            }
            number => Ok(number.map(|number| number as u32)),
        }
    }

    /// Forms send a blank text for an empty box, and that is no item.
    pub(crate) fn texts(&self, name: &str) -> Result<Vec<String>, ApiError> {
        let texts: Vec<String> = self.get(name)?.unwrap_or_default();
        if texts.len() > MAX_LIST_LENGTH || texts.iter().any(|text| text.len() > MAX_TEXT_BYTES || text.contains('\0'))
        {
            return Err(invalid(
                name,
                format!("give up to {MAX_LIST_LENGTH} texts of up to {MAX_TEXT_BYTES} bytes, without NULs"),
            ));
        }
        Ok(texts.iter().map(|text| text.trim().to_owned()).filter(|text| !text.is_empty()).collect())
    }

    pub(crate) fn object(&self, name: &str) -> Result<Self, ApiError> {
        Ok(Self(self.get(name)?.unwrap_or_default()))
    }

    pub(crate) fn refuse(&self, options: &[Unoffered]) -> Result<(), ApiError> {
        let is_on = |(name, _): &&Unoffered| self.0.get(*name).is_some_and(|value| !is_off(value));
        options.iter().find(is_on).map_or(Ok(()), |(name, instead)| Err(not_offered(name, instead)))
    }
}

fn is_off(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(is_on) => !is_on,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.trim().is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.values().all(is_off),
    }
}

pub(crate) fn invalid(name: &str, cause: impl Display) -> ApiError {
    ApiError::new(Code::BadRequest, format!("{name}: {}", shortened(cause)))
}

pub(crate) fn not_offered(what: impl Display, instead: &str) -> ApiError {
    ApiError::new(Code::NotOffered, format!("pgtrawl does not offer {}: {instead}; leave it out", shortened(what)))
}

fn shortened(text: impl Display) -> String {
    printable(&text.to_string()).chars().take(MAX_CAUSE_CHARS).collect()
}
