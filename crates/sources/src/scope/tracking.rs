//! Drops from a link what names the visitor or the campaign, and not the page.

use pgtrawl_model::WebUrl;

const PREFIXES: [&str; 6] = ["utm_", "mtm_", "_hs", "__hs", "matomo_", "aspsessionid"];
const NAMES: &str = "gclid gclsrc gbraid wbraid dclid gad_source srsltid _ga _gl fbclid igshid msclkid yclid twclid ttclid \
    li_fat_id mc_cid mc_eid mkt_tok pk_campaign pk_kwd pk_source pk_medium pk_content pk_cid vero_id oly_anon_id oly_enc_id \
    jsessionid phpsessid cfid cftoken oscsid zenid";
/// These also name sections and conference sessions, so they go only with a value that looks random.
const VAGUE_NAMES: [&str; 4] = ["sid", "sessid", "sessionid", "session_id"];
const MIN_SESSION_ID_LENGTH: usize = 20;

/// The link without the `known` parameters and the operator's `own`, of which `*` is all. What stays is left byte for byte.
pub fn without_tracking(link: WebUrl, known: bool, own: &[String]) -> WebUrl {
    if !has_parameters(link.as_str()) {
        return link;
    }
    let stays = |pair: &&str| {
        let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
        !(own.iter().any(|own| own == "*" || own.eq_ignore_ascii_case(name))
            || (known && is_known(&name.to_ascii_lowercase(), value)))
    };
    let segment = |segment: &str| {
        let mut parts = segment.split(';');
        parts.next().into_iter().chain(parts.filter(stays)).collect::<Vec<_>>().join(";")
    };
    let path = link.path().split('/').map(segment).collect::<Vec<_>>().join("/");
    let pairs: Vec<&str> = link.query().iter().flat_map(|query| query.split('&')).filter(stays).collect();
    let query = if pairs.is_empty() { String::new() } else { format!("?{}", pairs.join("&")) };
    let clean = format!("{}{path}{query}", link.origin());
    if clean == link.as_str() { link } else { WebUrl::parse(&clean).unwrap_or(link) }
}

pub(crate) fn has_parameters(link: &str) -> bool {
    before_parameters(link).len() < link.len()
}

/// What [`without_tracking`] leaves of a link in any case.
pub fn before_parameters(link: &str) -> &str {
    &link[..memchr::memchr2(b'?', b';', link.as_bytes()).unwrap_or(link.len())]
}

fn is_known(name: &str, value: &str) -> bool {
    let is_random = || value.len() >= MIN_SESSION_ID_LENGTH && value.bytes().all(|byte| byte.is_ascii_alphanumeric());
    PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || NAMES.split(' ').any(|known| known == name)
        || (VAGUE_NAMES.contains(&name) && is_random())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_tracking_and_session_parameters_go() {
        for (link, clean) in [
            ("/a?utm_source=x&id=7&FBCLID=y", "/a?id=7"),
            ("/a;JSESSIONID=0A1B/b;v=2?gclid=1", "/a/b;v=2"),
            ("/a?sid=0123456789abcdef0123456789abcdef&t=5", "/a?t=5"),
            ("/a?sessionId=3&q=a%20b+c&&x", "/a?sessionId=3&q=a%20b+c&&x"),
            ("/a?", "/a?"),
            ("/a?From=menu", "/a"),
        ] {
            let link = WebUrl::parse(&format!("http://a.org{link}")).unwrap();
            assert_eq!(without_tracking(link, true, &["from".into()]).as_str(), format!("http://a.org{clean}"));
        }
    }
}
