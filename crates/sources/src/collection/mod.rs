//! A source that lists items through an API: a tracker, a wiki, a bucket.
//!
//! A kind says how to list its items and how to read one. In return this module keeps four promises for it:
//!
//! - A listing counts only if it is whole, and the server knew the account before and after it. Otherwise the source
//!   stands as it was.
//! - An item whose version is unchanged costs no request.
//! - A document that the listing lacks is asked for before it goes.
//! - What is restricted is left out or labelled, and so are its files.
//!
//! Both methods run again over the last good answers when tonight's fail, so they must not depend on anything else.

mod api;
mod article;
mod configured;
mod content;
mod item;
pub(crate) mod paging;
mod record;
mod settings;
mod survey;

use pgtrawl_model::{FailureKind, FetchError, SourceKind};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::kinds::address::BadLine;
use crate::{Exclusion, Lead, Profile};
pub(crate) use api::{Api, Endpoint, Identity};
pub(crate) use article::{Article, Comment, Markup};
pub(crate) use configured::Configured;
pub(crate) use content::{Content, Draft, File, Metadata, metadata, one_line, with};
pub(crate) use paging::Paging;
pub(crate) use record::{Record, encode, version_of};
pub(crate) use settings::Root;

/// The implementing struct is what one line says. What a [`crate::kinds::kind::Kind`] has too means the same here.
pub(crate) trait Collection: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// What listing learns of the server, and reading needs.
    type Server: Default + Send + Sync + 'static;
    /// What reading needs to know of one item.
    type Item: Send + Sync + 'static;
    const NAME: &str;
    const PREFIX: &str;
    /// What a line names, for people.
    const LABEL: &str;
    /// `restricted-labels` needs no field.
    const SETTINGS: &[&str] = &[];
    const SOURCE: SourceKind;
    const CONFIRMATION: Confirmation;

    fn owns(text: &str) -> bool {
        settings::has_scheme(text)
    }

    fn parse(text: &str) -> Result<Self, BadLine>;

    fn normal_form(&self) -> String;

    fn configure(&mut self) {}

    fn profile(&self) -> Profile {
        let profile = Profile::at(&self.endpoint().root, Self::LABEL);
        Profile { address: self.normal_form(), leads_by: Lead::Listing, ..profile }
    }

    fn endpoint(&self) -> Endpoint;

    /// Lists every item, in the order in which a page limit should take them.
    fn list(&self, api: &mut Api<'_>, listing: &mut Listing<Self>) -> impl Future<Output = Outcome> + Send;

    /// Reads one item. A restriction that it notes in `content` holds even if a later call fails.
    fn read(
        &self,
        api: &mut Api<'_>,
        server: &Self::Server,
        listed: &Listed<Self::Item>,
        content: &mut Content,
    ) -> impl Future<Output = Outcome> + Send;

    /// The item whose document has this URL, if the server can be asked for it alone.
    fn item_at(&self, _url: &str) -> Option<Self::Item> {
        None
    }
}

/// How to make sure that a document which the listing lacks is gone. Pages shift, and search indexes lag.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Confirmation {
    /// Read the item that [`Collection::item_at`] gives.
    Read,
    ListAgain,
    /// The listing is exact, or the server cannot tell more.
    None,
}

pub(crate) struct Listing<C: Collection> {
    pub(crate) server: C::Server,
    pub(crate) items: Vec<Listed<C::Item>>,
    /// What the listing gives by itself.
    pub(crate) content: Content,
}

pub(crate) struct Listed<I> {
    /// That of its document.
    pub(crate) url: String,
    /// It changes whenever the item does. Without one, the item's calls are made each night, conditionally.
    pub(crate) version: Option<String>,
    pub(crate) is_restricted: bool,
    /// The listing lacks it, and it is read to see whether it is gone.
    pub(crate) has_vanished: bool,
    pub(crate) item: I,
}

impl<I> Listed<I> {
    pub(crate) fn new(url: String, item: I) -> Self {
        Self { url, version: None, is_restricted: false, has_vanished: false, item }
    }
}

pub(crate) type Outcome<T = ()> = Result<T, Fault>;

/// Why a call, a listing or an item gave nothing.
#[derive(Debug)]
pub(crate) enum Fault {
    Gone(FetchError),
    Denied(FetchError),
    Excluded(Exclusion),
    /// The last good answers stand in.
    Outage(FetchError),
}

impl Fault {
    pub(crate) fn unreadable(reason: impl AsRef<str>) -> Self {
        Self::Outage(FetchError::new(FailureKind::Unreadable, reason))
    }

    /// An item that the server still has, outside what the line names.
    pub(crate) fn moved_out(place: &str) -> Self {
        Self::Excluded(Exclusion::Gone(format!("it is no longer in {place}")))
    }

    /// Says what a 403 or a 404 means for this call.
    pub(crate) fn meaning(self, meaning: &str) -> Self {
        let explained = |error: FetchError| FetchError { reason: format!("{meaning} ({})", error.reason), ..error };
        match self {
            Self::Gone(error) => Self::Gone(explained(error)),
            Self::Denied(error) => Self::Denied(explained(error)),
            other => other,
        }
    }

    fn into_error(self) -> FetchError {
        match self {
            Self::Gone(error) | Self::Denied(error) | Self::Outage(error) => error,
            Self::Excluded(rule) => FetchError::new(FailureKind::Excluded, rule.to_string()),
        }
    }
}

/// None for what the server lacks or withholds, such as a module that is switched off.
pub(crate) fn optional<T>(outcome: Outcome<T>) -> Outcome<Option<T>> {
    match outcome {
        Err(Fault::Gone(_) | Fault::Denied(_)) => Ok(None),
        other => other.map(Some),
    }
}
