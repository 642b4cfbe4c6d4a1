//! What every request must pass, and what every response carries.

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use pgtrawl_model::is_loopback_host;

/// Should crawled text ever get through as markup, it could neither run nor load anything.
const POLICY: &str =
    "default-src 'none'; style-src 'self'; img-src data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

pub(crate) async fn guard(State(is_loopback): State<bool>, request: Request, next: Next) -> Response {
    // A web page could otherwise read the dashboard, by pointing a name of its own at 127.0.0.1.
    let mut response = if is_loopback && !names_this_machine(&request) {
        let advice =
            "this server listens on loopback, and answers only to localhost or a loopback address as the Host\n";
        (StatusCode::FORBIDDEN, advice).into_response()
    } else {
        next.run(request).await
    };
    let headers = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

fn names_this_machine(request: &Request) -> bool {
    let authority = request.headers().get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    authority.is_some_and(|authority| is_loopback_host(&authority.host().to_ascii_lowercase()))
}
