//! Calls a collection's server: where a call may go, what it carries, and what its answer means.

use std::collections::HashSet;

use jiff::Timestamp;
use pgtrawl_model::{
    Answer, ApiCall, BadUrl, FailureKind, FetchError, FetchKind, Keep, Recall, Reply, Request, WebUrl,
};
use serde_json::Value;

use super::{Fault, Outcome};
use crate::Exclusion;
use crate::engine::visit::Visitor;
use crate::files::{Skip, check_picture, names_generated, tool_folders};
use crate::http::redirects::chase;
use crate::http::robots;
use crate::kinds::dir::{MINIFIED_HEADER, skip_in};

/// For one listing or one item.
const MAX_PAGES: usize = 10_000;

/// Where a collection's calls go, and what they carry beside the credentials of the host's section.
pub(crate) struct Endpoint {
    /// Calls are relative to it, and never leave its origin.
    pub(crate) root: WebUrl,
    pub(crate) headers: &'static [(&'static str, &'static str)],
    /// The name of a bearer token's variable, without the host.
    pub(crate) token: Option<&'static str>,
    pub(crate) aws_region: Option<String>,
    /// For a server that answers a bad token with the public view.
    pub(crate) identity: Option<Identity>,
    /// Calls then keep the `Crawl-delay`, and files obey all of robots.txt.
    pub(crate) heeds_robots: bool,
}

/// A call that an anonymous reader is refused, or that gives `"anonymous"` at the pointer.
pub(crate) struct Identity {
    pub(crate) call: &'static str,
    pub(crate) pointer: &'static str,
}

impl Endpoint {
    pub(crate) fn at(root: &WebUrl) -> Self {
        let headers = &[("accept", "application/json")];
        Self { root: root.clone(), headers, token: None, aws_region: None, identity: None, heeds_robots: false }
    }
}

/// Which answers an [`Api`] gives.
#[derive(Clone, Copy)]
pub(super) enum Answers<'a> {
    Tonight,
    /// The last good ones, which take the place of tonight's for this reason.
    StandIn(&'a str),
    /// The last good ones, only to look at.
    Earlier,
}

pub(crate) struct Api<'a> {
    visit: &'a Visitor,
    endpoint: Endpoint,
    answers: Answers<'a>,
    /// That of the item which is being read. While it is unchanged, a call is answered without a request.
    pub(crate) version: Option<String>,
    /// Makes a call again that the run has answered already.
    pub(super) variant: Option<String>,
    pages: HashSet<WebUrl>,
}

/// A reply with its bytes.
pub(crate) struct Response {
    pub(crate) url: WebUrl,
    pub(crate) reply: Reply,
    pub(crate) body: Vec<u8>,
}

impl<'a> Api<'a> {
    pub(super) fn new(visit: &'a Visitor, endpoint: Endpoint, answers: Answers<'a>) -> Self {
        Self { visit, endpoint, answers, version: None, variant: None, pages: HashSet::new() }
    }

    /// The most rows that a listing may have.
    pub(super) fn row_limit(&self) -> usize {
        self.visit.source.entry_limit()
    }

    /// The folders of tools that the source's globs ask for.
    pub(crate) fn tool_folders(&self) -> Vec<String> {
        tool_folders().filter(|name| self.visit.asks_for(name)).map(str::to_owned).collect()
    }

    pub(crate) fn host(&self) -> &str {
        self.endpoint.root.host()
    }

    pub(crate) fn url(&self, call: &str) -> Outcome<WebUrl> {
        Ok(self.endpoint.root.join(call)?)
    }

    pub(crate) async fn get(&self, call: &str) -> Outcome<Response> {
        self.respond(self.url(call)?, Keep::Body).await
    }

    pub(crate) async fn json(&self, call: &str) -> Outcome<Value> {
        self.get(call).await?.json()
    }

    /// Asks for what the line names. `missing` says what a 403 or a 404 means.
    pub(crate) async fn find(&self, call: &str, missing: &str) -> Outcome<Value> {
        self.json(call).await.map_err(|fault| fault.meaning(missing))
    }

    /// One page of a listing, which fails if it comes back to a page or has no end.
    pub(crate) async fn page(&mut self, url: WebUrl, keep: Keep) -> Outcome<Response> {
        if !self.pages.insert(url.clone()) {
            return Err(Fault::unreadable(format!("its pages form a loop at {url}; check how they are turned")));
        } else if self.pages.len() > MAX_PAGES {
            return Err(Fault::unreadable(format!("it has over {MAX_PAGES} pages; narrow it, or ask for larger ones")));
        }
        self.respond(url, keep).await
    }

    /// Downloads a file under the rules for files. The reply has a body.
    pub(crate) async fn download(&self, url: &WebUrl, name: &str) -> Outcome<Reply> {
        check_picture(name, &self.visit.source.seed.text.ocr).map_err(|skip| Fault::Excluded(Exclusion::File(skip)))?;
        let is_asked_for = self.visit.asks_for(name);
        if names_generated(name) && !is_asked_for {
            return Err(Fault::Excluded(Exclusion::File(Skip::Generated)));
        }
        let public_only = self.visit.source.guards_other_hosts();
        let reply = self.call(url, Keep::File { name: name.to_owned(), public_only }).await?;
        match skip_in(&reply) {
            Some(skip) => Err(Fault::Excluded(Exclusion::File(skip))),
            None if reply.header(MINIFIED_HEADER).is_some() && !is_asked_for => {
                Err(Fault::Excluded(Exclusion::File(Skip::Generated)))
            }
            None if reply.body.is_none() => Err(Fault::Excluded(Exclusion::Type(reply.content_type))),
            None => Ok(reply),
        }
    }

    /// Fails unless the server knows the account, if the host's section names one. Each occasion has a call of its own.
    pub(super) async fn prove_identity(mut self, occasion: &str) -> Outcome {
        let host = self.visit.source.context.rules.hosts.get(self.endpoint.root.host());
        let identity = self.endpoint.identity.take().filter(|_| host.is_some_and(|host| host.names_an_account()));
        let Some(Identity { call, pointer }) = identity else { return Ok(()) };
        self.variant = Some(format!("identity {occasion}"));
        let answer = self.respond(self.url(call)?, Keep::Field(pointer.to_owned())).await;
        let reason = match answer.and_then(|response| response.json()) {
            Ok(value) if value != "anonymous" => return Ok(()),
            Ok(_) => "the server takes the account for anonymous; check that its token has not expired".to_owned(),
            Err(Fault::Denied(error)) => format!("{}; check the token, and that the API is enabled", error.reason),
            Err(Fault::Gone(error)) => format!("{}; check the address", error.reason),
            Err(other) => return Err(other),
        };
        Err(Fault::Outage(FetchError::new(FailureKind::Credentials, reason)))
    }

    async fn respond(&self, url: WebUrl, keep: Keep) -> Outcome<Response> {
        let reply = self.call(&url, keep).await?;
        let body = self.visit.body(&reply).await;
        Ok(Response { url, reply, body })
    }

    async fn call(&self, url: &WebUrl, keep: Keep) -> Outcome<Reply> {
        let is_file = matches!(keep, Keep::File { .. });
        let mut crawl_delay_ms = None;
        let rules = &self.visit.source.context.rules;
        if self.endpoint.heeds_robots && !rules.hosts.get(url.host()).is_some_and(|host| host.ignore_robots) {
            let robots = robots::of(self.visit, url).await;
            if is_file && !robots.file.allows(url) {
                return Err(Fault::Excluded(Exclusion::Robots));
            }
            crawl_delay_ms = robots.file.crawl_delay_ms;
        }
        let request = |to: &WebUrl| {
            if !is_file && to.origin() != self.endpoint.root.origin() {
                let reason = format!("it leads to another server, {}; check the address and the account", to.origin());
                return Err(FetchError::new(FailureKind::Redirect, reason));
            }
            Ok(Box::new(Request { crawl_delay_ms, ..self.request(to, &keep) }))
        };
        let answer = chase(self.visit, request(url).map_err(Fault::Outage)?, request).await;
        self.judge(url, answer)
    }

    fn request(&self, url: &WebUrl, keep: &Keep) -> Request {
        let mut request = *self.visit.source.request(url, FetchKind::Anonymous);
        let mut call = ApiCall { keep: keep.clone(), aws_region: None };
        if url.site() == self.endpoint.root.site() {
            let header = |(name, value): &(&str, &str)| ((*name).to_owned(), (*value).to_owned());
            request.headers = self.endpoint.headers.iter().map(header).collect();
            request.token = self.endpoint.token.map(str::to_owned);
            call.aws_region.clone_from(&self.endpoint.aws_region);
        }
        request.api = Some(Box::new(call));
        request.variant.clone_from(&self.variant);
        request.lastmod.clone_from(&self.version);
        // A version names no moment, so any reply that was recorded with it is current.
        request.lastmod_at = self.version.as_ref().map(|_| Timestamp::UNIX_EPOCH);
        match self.answers {
            Answers::Tonight => {}
            Answers::StandIn(reason) => request.fallback_reason = Some(reason.to_owned()),
            Answers::Earlier => request.recall = Some(Recall::Reply),
        }
        request
    }

    /// One call's old reply never stands in by itself. Among tonight's, it would describe a state that never was.
    fn judge(&self, url: &WebUrl, answer: Answer) -> Outcome<Reply> {
        let is_tonight = matches!(self.answers, Answers::Tonight);
        match (answer.error, answer.reply) {
            (Some(mut error), _) if is_tonight => {
                if error.kind == FailureKind::Status {
                    error.reason = format!("{}: {}", url.path(), error.reason);
                }
                Err(match error.status {
                    _ if error.kind != FailureKind::Status => Fault::Outage(error),
                    Some(404 | 410) => Fault::Gone(error),
                    Some(403) => Fault::Denied(error),
                    _ => Fault::Outage(error),
                })
            }
            (_, Some(reply)) => Ok(reply),
            (_, None) => Err(Fault::Gone(FetchError::new(FailureKind::Skipped, "no earlier run has an answer"))),
        }
    }
}

impl Response {
    pub(crate) fn json(&self) -> Outcome<Value> {
        serde_json::from_slice(self.body.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&self.body)).map_err(|error| {
            let call = self.url.path();
            let served = &self.reply.content_type;
            Fault::unreadable(format!(
                "{call} gives {served}, and no JSON ({error}); check the address and the account"
            ))
        })
    }
}

impl From<BadUrl> for Fault {
    fn from(error: BadUrl) -> Self {
        Self::unreadable(format!("the server names an address that is of no use: {error}"))
    }
}
