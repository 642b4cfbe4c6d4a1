//! Fetches a redirect's target with the cookies that its earlier hops set.
//!
//! Each hop is a job of its own, and no cookie is stored. So this job asks those hops again.

use std::time::Duration;

use hyper::header::{COOKIE, HeaderMap};
use pgtrawl_model::{Attempt, Retry, WebUrl};

use crate::http::{Exchange, Http, Message};
use crate::jar::Jar;
use crate::relay::Relay;
use crate::{FetchContext, Fetched, web};

pub(crate) async fn fetch(http: &Http, context: FetchContext<'_>) -> Fetched {
    let mut relay = Relay::new(http, context);
    let result = get(&mut relay, web::validators(context.prior())).await;
    relay.finish(result.map(|(exchange, _)| web::interpret(context, exchange)))
}

/// The answer at the job's URL, and the cookies that came with the hops before it.
pub(crate) async fn get(relay: &mut Relay<'_>, headers: HeaderMap) -> Result<(Exchange, Jar), Box<Attempt>> {
    let (request, mut jar) = (relay.context.request, Jar::default());
    for hop in &request.cookie_hops {
        let exchange = send(relay, hop, &jar, HeaderMap::new()).await?;
        // A hop that has changed for good leaves the verdict to the target.
        let failure = (exchange.status.as_u16() >= 400).then(|| relay.verdict(hop, &exchange));
        if let Some(outage) = failure.filter(|failure| failure.retry != Retry::Never) {
            return Err(outage);
        }
        jar.update(hop, &exchange.headers);
    }
    Ok((send(relay, &relay.url()?, &jar, headers).await?, jar))
}

async fn send(
    relay: &mut Relay<'_>,
    url: &WebUrl,
    jar: &Jar,
    mut headers: HeaderMap,
) -> Result<Exchange, Box<Attempt>> {
    headers.extend(jar.header(url).map(|cookies| (COOKIE, cookies)));
    let request = relay.context.request;
    let crawl_delay = request.crawl_delay_ms.filter(|_| !request.cookie_hops.is_empty()).unwrap_or_default();
    relay.send_apart(url, Message { headers, ..Message::default() }, Duration::from_millis(crawl_delay)).await
}
