//! Recognises bot checks, login forms and "not found" pages that come with status 200.
//!
//! No list of words is complete, so this covers only short pages and first nights. Most protection comes from comparing
//! with the last night. Each rule needs the page to say little else, so that an article on the subject is a document.

use htmlize::unescape;
use pgtrawl_model::Flaw;

use super::markup::StartTag;
use super::text::{PageText, Position};

/// Characters of prose in a page that is one sentence, one notice, or a wall with its explanations and small print.
const SENTENCE: u32 = 200;
const NOTICE: u32 = 400;
pub(super) const WALL: u32 = 2500;
/// A page whose content has more links is a portal or an index, whatever else it holds.
const MAX_WALL_LINKS: u32 = 10;

/// In the address, id or text of what runs a challenge.
const CHALLENGE_CODE: &str = "/orchestrate/|_cf_chl_opt|cf-browser-verification|anubis_challenge|captcha-delivery.com|gokuProps|\
    px-captcha|/.well-known/ddos-guard|sucuri_cloudproxy|/.well-known/sgcaptcha|/_sec/cp_challenge";
/// What a firewall adds to every page that it lets through, and to its challenges too.
const FIREWALL_CODE: &str = "/cdn-cgi/challenge-platform/|/.within.website/|awswaf.com|AwsWafIntegration|_Incapsula_Resource|\
    /_fs-ch-|perfdrive.com";
const CAPTCHA_CODE: &str = "recaptcha|hcaptcha|turnstile|captcha|challenge";
const CHALLENGES: &str = "just a moment|one moment please|checking your browser|checking if the site connection|\
    attention required|making sure you're not a bot|verify you are human|verifying you are human|verify that you are human|\
    verify you are a human|confirm you are human|are you a robot|are you human|you're not a robot|you are not a robot|\
    human verification|bot verification|pardon our interruption|ddos protection by|enable javascript and cookies|\
    unusual traffic from your|einen moment|ihr browser wird überprüft|dass sie ein mensch sind|kein roboter|un instant|\
    vérification de votre navigateur|que vous êtes humain|pas un robot|un momento|comprobando su navegador|que eres humano|\
    verificando seu navegador|проверка браузера|вы не робот|请稍候|人机验证|しばらくお待ちください";
const LOGINS: &str = "login|log in|log on|logon|sign in|sign-in|signin|sign on|single sign-on|authentication|anmelden|anmeldung|\
    einloggen|connexion|se connecter|identification|iniciar sesión|inicio de sesión|accedi|entrar|inloggen|aanmelden|logga in|\
    logowanie|zaloguj|přihlášení|вход|войти|登录|登入|ログイン|로그인";
const NOT_FOUND: &str = "404|not found|page not found|file not found|nothing found|page cannot be found|page can't be found|\
    page could not be found|page does not exist|page doesn't exist|page no longer exists|page is no longer available|\
    no such page|couldn't find that page|can't find that page|can't find the page|couldn't find the page|\
    nicht gefunden|seite nicht gefunden|seite wurde nicht gefunden|seite existiert nicht|page introuvable|page non trouvée|\
    page n'existe pas|página no encontrada|página no existe|pagina non trovata|página não encontrada|pagina niet gevonden|\
    sidan hittades inte|siden blev ikke fundet|nie znaleziono strony|stránka nenalezena|sayfa bulunamadı|страница не найдена|\
    页面不存在|页面未找到|找不到页面|ページが見つかりません|페이지를 찾을 수 없습니다";
const NOT_FOUND_SENTENCES: &str = "page you requested|page you are looking for|page you're looking for|page you were looking for|\
    requested page|requested url";
const DENIALS: &str = "not found|not be found|n't be found|not exist|n't exist|no longer|n't find|not find";
/// What an error page's heading has around its phrase.
const FILLERS: &str = "404|error|oops|sorry|http|we|the|this|that|was|fehler|erreur|die|diese|cette|la|ошибка";

#[derive(Default)]
pub(super) struct Signs<'a> {
    content_links: u32,
    has_login_field: bool,
    /// The same beside the content.
    has_login_box: bool,
    has_code_sample: bool,
    /// The addresses, ids and beginnings of scripts and frames.
    code: Vec<&'a str>,
    is_missing_wiki_page: bool,
}

impl<'a> Signs<'a> {
    #[inline]
    pub(super) fn see(&mut self, tag: &StartTag<'a>, position: &Position) {
        match tag.name.as_bytes() {
            b"a" => self.content_links += u32::from(position.is_content()),
            b"input" => {
                let is =
                    |attribute, word: &str| tag.attribute(attribute).is_some_and(|own| own.eq_ignore_ascii_case(word));
                let sign = if position.is_content() { &mut self.has_login_field } else { &mut self.has_login_box };
                *sign |= is("type", "password") || is("autocomplete", "username") || is("name", "samlrequest");
            }
            b"pre" => self.has_code_sample = true,
            // Past this many links the page is no wall, and its scripts need no search.
            b"script" | b"iframe" if self.content_links <= MAX_WALL_LINKS => {
                let start = &tag.content[..tag.content.floor_char_boundary(1000)];
                self.code.extend([tag.attribute("src"), tag.attribute("id"), Some(start)].into_iter().flatten());
            }
            b"div" if self.content_links == 0 => {
                let classes = tag.attribute("class").unwrap_or_default();
                self.is_missing_wiki_page |= classes.contains("dokuwiki") && classes.contains("notFound");
            }
            _ => {}
        }
    }

    /// `is_login_page` takes a pass of its own, so it is asked only where the answer could be yes.
    pub(super) fn flaw(&self, text: &PageText, is_login_page: impl FnOnce() -> bool) -> Option<Flaw> {
        if self.is_missing_wiki_page {
            return Some(Flaw::NotFound);
        } else if text.prose > WALL || self.has_code_sample {
            return None;
        }
        let headings = [plain(&text.title), plain(&text.heading)];
        // No rule looks at the words of a longer page.
        let content = if text.prose < NOTICE { plain(&text.content) } else { String::new() };
        let headings: Vec<&str> = headings.iter().flat_map(|heading| parts(heading)).collect();
        if self.is_bot_check(text, &headings, &content) {
            Some(Flaw::BotCheck)
        } else if self.may_be_login(text, &headings) && is_login_page() {
            Some(Flaw::LoginForm)
        } else if is_not_found(text, &headings, &content) {
            Some(Flaw::NotFound)
        } else {
            let asks_for_scripts = !self.code.is_empty() && text.chars < SENTENCE && content.contains("javascript");
            let is_empty = text.chars == 0 || asks_for_scripts && self.content_links <= 1;
            (is_empty && !text.is_in_noscript()).then_some(Flaw::Textless)
        }
    }

    fn is_bot_check(&self, text: &PageText, headings: &[&str], content: &str) -> bool {
        if self.content_links > MAX_WALL_LINKS {
            return false;
        }
        let is_titled = headings.iter().any(|heading| listed(CHALLENGES).any(|phrase| heading.starts_with(phrase)));
        let is_said = || mentions(content, CHALLENGES);
        let is_only_titled = || headings.iter().any(|heading| listed(CHALLENGES).any(|phrase| *heading == phrase));
        let runs = |list| self.code.iter().any(|code| mentions(code, list));
        ((is_titled || text.prose < NOTICE) && runs(CHALLENGE_CODE))
            || (text.free_prose == 0 && self.content_links == 0 && runs(FIREWALL_CODE))
            || ((is_titled || (text.prose < NOTICE && is_said())) && (runs(CAPTCHA_CODE) || runs(FIREWALL_CODE)))
            || (!self.code.is_empty() && text.prose < NOTICE && is_titled)
            || (text.prose < SENTENCE && is_only_titled())
    }

    fn may_be_login(&self, text: &PageText, headings: &[&str]) -> bool {
        let names_login = |heading: &&str| {
            let heading = heading.trim_start_matches("please ");
            listed(LOGINS).any(|word| heading.starts_with(word) || heading.ends_with(word))
        };
        let says_nothing_else =
            text.free_prose < SENTENCE / 5 && text.prose < NOTICE && self.content_links <= MAX_WALL_LINKS;
        // A page without a form may still forward to one.
        let is_bare = text.chars < if self.has_login_box { 1 } else { SENTENCE };
        (self.has_login_field && headings.iter().any(names_login))
            || says_nothing_else && !text.is_in_noscript() && (self.has_login_field || is_bare)
    }
}

fn is_not_found(text: &PageText, headings: &[&str], content: &str) -> bool {
    let only_says_so = |heading: &&str| {
        let is_filler = |word: &str| word.is_empty() || listed(FILLERS).any(|filler| filler == word);
        listed(NOT_FOUND).filter_map(|phrase| heading.split_once(phrase)).any(|(before, after)| {
            before
                .split(|c: char| !c.is_alphanumeric())
                .chain(after.split(|c: char| !c.is_alphanumeric()))
                .all(is_filler)
        })
    };
    let says_so = || only_says_so(&content) || (mentions(content, NOT_FOUND_SENTENCES) && mentions(content, DENIALS));
    // A title also names the section or the site, such as "404 | Lessons", so it counts only above a single sentence.
    let is_headed = || plain(&text.heading).len() > 2 && parts(&plain(&text.heading)).all(|part| only_says_so(&part));
    (text.prose < NOTICE && is_headed()) || (text.prose < SENTENCE && (headings.iter().any(only_says_so) || says_so()))
}

fn plain(html: &str) -> String {
    unescape(html).to_lowercase().replace('’', "'").split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A title's parts, without their punctuation.
fn parts(heading: &str) -> impl Iterator<Item = &str> {
    let parts = heading.split(['|', '–', '—', '·', '»']).flat_map(|part| part.split(" - "));
    parts.map(|part| part.trim_matches(|c: char| !c.is_alphanumeric())).filter(|part| !part.is_empty())
}

fn listed(list: &'static str) -> impl Iterator<Item = &'static str> {
    list.split('|')
}

fn mentions(text: &str, list: &'static str) -> bool {
    !text.is_empty() && listed(list).any(|phrase| text.contains(phrase))
}
