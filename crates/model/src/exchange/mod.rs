//! A request, and what came of it.

pub(crate) mod address;
pub(crate) mod answer;
pub(crate) mod attempt;
pub(crate) mod body;
pub(crate) mod credential;
pub(crate) mod fetch_error;
pub(crate) mod reading;
pub(crate) mod recorded;
pub(crate) mod request;
pub(crate) mod web_url;
