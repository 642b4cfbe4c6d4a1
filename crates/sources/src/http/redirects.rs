//! Follows the redirects of a request that is no web page, and so carries no cookie and asks no robots.txt.

use pgtrawl_model::{Answer, FetchError, Request, WebUrl};

use crate::engine::visit::Visitor;
use crate::http::chain::MAX_HOPS;
use crate::outage::evidence::Evidence;

/// The answer at the end of `first`'s redirects. `next_hop` gives the request for where one leads, or refuses it.
///
/// Where a failed hop's last good reply stands in, the answer has that hop's error.
pub(crate) async fn chase(
    visit: &Visitor,
    first: Box<Request>,
    next_hop: impl Fn(&WebUrl) -> Result<Box<Request>, FetchError>,
) -> Answer {
    let mut request = first;
    let mut earlier_error = None;
    for _ in 0..=MAX_HOPS {
        let mut answer = Answer::clone(&*visit.answer(request).await);
        answer.error = answer.error.or(earlier_error);
        let Some(location) = answer.reply.as_ref().and_then(|reply| reply.location.as_ref()) else { return answer };
        match next_hop(location) {
            Ok(next) => request = next,
            Err(refusal) => return Answer::failed(answer.error.unwrap_or(refusal)),
        }
        earlier_error = answer.error;
    }
    Answer::failed(Evidence::RedirectLoop.error())
}
