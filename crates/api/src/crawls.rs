//! The calls that a caller comes back for: crawls and batches.

use std::convert::Infallible;
use std::sync::Arc;

use axum::Json;
use axum::extract::{FromRequestParts, Path, RawQuery, State};
use axum::http::HeaderMap;
use axum::http::request::Parts;
use pgtrawl_model::{Failure, Key};
use pgtrawl_pipeline::blocked_by_robots;
use pgtrawl_pipeline::humanize::count;
use pgtrawl_store::{CallOpening, CallState, CallStatus};
use serde_json::{Value, json};
use uuid::Uuid;

use crate::error::{ApiError, Code};
use crate::fields::Fields;
use crate::results::{self, Paging, ResultPage};
use crate::site_options;
use crate::state::{Api, Call, Version};
use crate::webhook::subscription;

type Reply = Result<Json<Value>, ApiError>;

pub(crate) async fn crawl(State(api): State<Arc<Api>>, url: RequestUrl, headers: HeaderMap, fields: Fields) -> Reply {
    start(&api, &site_options::crawl(&fields, &api.options)?, &fields, url, &headers).await
}

pub(crate) async fn batch(State(api): State<Arc<Api>>, url: RequestUrl, headers: HeaderMap, fields: Fields) -> Reply {
    let (call, refused) = site_options::batch(&fields, &api.options)?;
    let mut reply = start(&api, &call, &fields, url, &headers).await?;
    reply.0["invalidURLs"] = json!(refused);
    Ok(reply)
}

/// Answers before anything is fetched or resolved, since clients check a key by starting a crawl.
async fn start(api: &Api, call: &Call, fields: &Fields, RequestUrl(url): RequestUrl, headers: &HeaderMap) -> Reply {
    let key = ["x-idempotency-key", "idempotency-key"].iter().find_map(|name| headers.get(*name)?.to_str().ok());
    let new = Uuid::new_v4();
    let subscription = subscription(fields, &api.options)?;
    let id = match api.open(new, call, subscription.as_ref(), key.filter(|key| !key.is_empty())).await? {
        CallOpening::Started { .. } => new,
        CallOpening::Repeated { id } => id,
        CallOpening::Differs => {
            return Err(ApiError::new(Code::Conflict, "another request had this idempotency key; choose a new one"));
        }
        CallOpening::Full => {
            let open = api.options.max_crawls;
            let message =
                format!("the limit of {open} open crawls and batches is reached; wait for one, or cancel one");
            return Err(ApiError::new(Code::Busy, message));
        }
    };
    Ok(Json(json!({"success": true, "id": id, "url": format!("{url}/{id}")})))
}

/// The status has no documents until the whole set is verified.
pub(crate) async fn status(
    State(api): State<Arc<Api>>,
    Path(id): Path<String>,
    RawQuery(query): RawQuery,
    RequestUrl(url): RequestUrl,
) -> Reply {
    let (_, call) = find(&api, &id).await?;
    let mut reply = json!({
        "success": true,
        "status": call.state,
        "total": call.documents + call.pending,
        "completed": call.documents,
        "creditsUsed": 0,
        "expiresAt": call.expires_at,
        "data": [],
    });
    match call.state {
        CallState::Scraping | CallState::Cancelled => {}
        CallState::Failed => reply["error"] = json!(call.reason.as_deref().unwrap_or("it failed")),
        CallState::Completed => {
            let paging = Paging::read(query.as_deref().unwrap_or_default())?;
            let ResultPage { total, data } = results::page(&api, &call, paging).await?;
            if let Some(query) = paging.next(data.len(), total) {
                reply["next"] = json!(format!("{url}?{query}"));
            }
            reply["total"] = total.into();
            reply["completed"] = total.into();
            reply["data"] = data.into();
            if call.failed + call.left_out > 0 {
                let failed = count(call.failed, "page");
                let left_out = call.left_out;
                reply["warning"] =
                    json!(format!("{failed} failed (see /errors), and {left_out} were copies or said noindex"));
            }
        }
    }
    Ok(Json(reply))
}

pub(crate) async fn errors(State(api): State<Arc<Api>>, Path(id): Path<String>) -> Reply {
    let (_, CallStatus { run, .. }) = find(&api, &id).await?;
    let failures = api.store.call_failures(run).await?;
    let blocked = blocked_by_robots(&api.store, run).await?;
    let error = |Failure { url, reason, .. }: &Failure| json!({"id": Uuid::from_bytes(Key::of(url).0), "url": url, "error": reason});
    let errors: Vec<Value> = failures.iter().filter(|failure| !blocked.contains(&failure.url)).map(error).collect();
    Ok(Json(json!({"success": true, "errors": errors, "robotsBlocked": blocked})))
}

pub(crate) async fn cancel(State(api): State<Arc<Api>>, Path(id): Path<String>) -> Reply {
    let (id, call) = find(&api, &id).await?;
    if call.state == CallState::Cancelled || api.store.cancel_call(id).await? {
        Ok(Json(json!({"success": true, "status": CallState::Cancelled})))
    } else {
        Err(ApiError::new(Code::Conflict, "it has ended already, so there is nothing to cancel"))
    }
}

/// Finds only calls, so that a caller cannot read the operator's runs by their ids.
async fn find(api: &Api, id: &str) -> Result<(Uuid, CallStatus), ApiError> {
    let unknown = || ApiError::new(Code::NotFound, "no crawl or batch has this id, or it has expired; start it again");
    let id = id.parse().map_err(|_| unknown())?;
    Ok((id, api.store.call_status(id).await?.ok_or_else(unknown)?))
}

/// The request's URL as its sender knows it, without the query.
pub(crate) struct RequestUrl(String);

impl<S: Sync> FromRequestParts<S> for RequestUrl {
    type Rejection = Infallible;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self, Infallible> {
        let prefix = request.extensions.get::<Version>().map_or("", |version| version.prefix());
        Ok(Self(format!("{}{prefix}{}", pgtrawl_web::origin(&request.headers), request.uri.path())))
    }
}
