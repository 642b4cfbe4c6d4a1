//! Tells a login page from the page that was asked for, where a site answers 200 with either.

use htmlize::unescape_attribute;
use pgtrawl_model::WebUrl;

use super::links::{refresh_delay, refresh_target};
use super::markup::{StartTag, Token, tokens};
use crate::http::sign_in::leads_to_login;

/// A page with more text than this does more than forward.
const MAX_FORWARDER_BYTES: usize = 200;
/// A later refresh is a session's timeout, which ordinary pages carry.
const MAX_FORWARDER_SECONDS: u32 = 10;

#[derive(Default)]
struct Signs {
    name_fields: u32,
    password_fields: u32,
    asks_for_username: bool,
    sets_password: bool,
    posts_saml: bool,
    text_bytes: usize,
    /// Where a refresh or a script sends the reader.
    forwards: Vec<String>,
}

/// Whether the page at `url` asks for a name and one password, is the first of two such steps, or forwards to a login.
pub fn is_login_page(url: &WebUrl, html: &[u8]) -> bool {
    let signs = Signs::of(html);
    let has_form =
        matches!((signs.name_fields, signs.password_fields, signs.asks_for_username), (1.., 1, _) | (1, 0, true));
    let forwards = || signs.forwards.iter().filter_map(|to| url.join(to).ok()).any(|to| leads_to_login(url, &to));
    (has_form && !signs.sets_password) || signs.posts_saml || (signs.text_bytes <= MAX_FORWARDER_BYTES && forwards())
}

impl Signs {
    fn of(html: &[u8]) -> Self {
        let mut signs = Self::default();
        for token in tokens(&String::from_utf8_lossy(html)) {
            match token {
                Token::Start(tag) => signs.take_from(&tag),
                Token::Text(text) => signs.text_bytes += text.len(),
                Token::End(_) => {}
            }
        }
        signs
    }

    fn take_from(&mut self, tag: &StartTag<'_>) {
        let attribute = |name: &str| tag.attribute(name).map(unescape_attribute);
        let keyword = |name| attribute(name).unwrap_or_default().to_ascii_lowercase();
        match tag.name.as_bytes() {
            b"script" => self.forwards.extend(scripted_targets(tag.content).map(str::to_owned)),
            b"input" => match keyword("type").as_str() {
                "hidden" => self.posts_saml |= keyword("name") == "samlrequest",
                "password" => {
                    self.password_fields += 1;
                    self.sets_password |= keyword("autocomplete") == "new-password";
                }
                "" | "text" | "email" => {
                    self.name_fields += 1;
                    self.asks_for_username |= keyword("autocomplete").starts_with("username");
                }
                _ => {}
            },
            b"meta" if keyword("http-equiv") == "refresh" => {
                let content = attribute("content").unwrap_or_default();
                let is_prompt = refresh_delay(&content) <= MAX_FORWARDER_SECONDS;
                self.forwards.extend(refresh_target(&content).filter(|_| is_prompt).map(str::to_owned));
            }
            _ => {}
        }
    }
}

/// The literals in `location = "..."`, `location.replace("...")` and the like.
fn scripted_targets(script: &str) -> impl Iterator<Item = &str> {
    script.split("location").skip(1).filter_map(|rest| {
        let rest = [".href", ".replace", ".assign"].iter().find_map(|member| rest.strip_prefix(member)).unwrap_or(rest);
        let quotes = ['"', '\'', '`'];
        rest.trim_start().strip_prefix(['=', '('])?.trim_start().strip_prefix(quotes)?.split(quotes).next()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_login(html: &str) -> bool {
        is_login_page(&WebUrl::parse("https://a.org/p").unwrap(), html.as_bytes())
    }

    #[test]
    fn a_form_that_signs_in_or_a_page_that_forwards_to_one_is_a_login_page() {
        for html in [
            "<input name=u><INPUT TYPE=Password>",
            "<input autocomplete=username>",
            "<input type=hidden name=SAMLRequest>",
            "<meta http-equiv=Refresh content='0; url=https://id.org/x?client_id=a'>",
            "Wait...<script>top.location.replace( \"/sso/start\")</script>",
        ] {
            assert!(is_login(html), "{html}");
        }
    }

    #[test]
    fn other_forms_timeouts_and_pages_with_text_are_not() {
        for html in [
            "<input name=q>",
            "<input type=password name=confirm>",
            "<input name=q><input type=password><input type=password>",
            "<input name=u><input type=password autocomplete=new-password>",
            "<textarea><input name=u><input type=password></textarea>",
            "<meta http-equiv=refresh content='1800; url=/login'>",
            "<script>location = '/new'</script>",
            &format!("{}<script>onidle = () => location = '/login'</script>", "text ".repeat(50)),
        ] {
            assert!(!is_login(html), "{html}");
        }
    }
}
