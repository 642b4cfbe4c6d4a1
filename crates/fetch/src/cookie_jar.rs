//! The cookies of a login, or of one chain of redirects. They live in this process's memory and nowhere else.

use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};
use std::{fs, io};

use cookie_store::{CookieDomain, CookieStore, RawCookie};
use pgtrawl_model::{WebUrl, decode};
use reqwest::header::{HeaderMap, HeaderValue, SET_COOKIE};
use url::Url;

use crate::browser::Cookie;

/// Shorter values, and those without a digit, are settings such as a language.
const MIN_SECRET_CHARS: usize = 16;

/// Why `--cookies` cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum CookieFileError {
    #[error("cannot read the cookie file {}: {cause}; correct --cookies", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{}:{line} is no cookie; export the file in Netscape format, with tabs between its seven fields", path.display())]
    Malformed {
        path: PathBuf,
        /// Counted from 1.
        line: usize,
    },
}

#[derive(Default)]
pub(crate) struct CookieJar(CookieStore);

impl CookieJar {
    pub(crate) fn from_file(path: &Path) -> Result<Self, CookieFileError> {
        let bytes = fs::read(path).map_err(|cause| CookieFileError::Unreadable { path: path.to_owned(), cause })?;
        let jar = Self::parse(&decode(&bytes, "text/plain"))
            .map_err(|line| CookieFileError::Malformed { path: path.to_owned(), line })?;
        if jar.0.iter_unexpired().next().is_none() {
            tracing::warn!("{} holds no cookie that has not expired; sign in, and export it again", path.display());
        }
        Ok(jar)
    }

    /// The error is the number of a malformed line.
    fn parse(text: &str) -> Result<Self, usize> {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64();
        let mut jar = Self::default();
        for (number, line) in (1..).zip(text.replace("\r\n", "\n").split(['\n', '\r'])) {
            let (line, http_only) = line.strip_prefix("#HttpOnly_").map_or((line, false), |rest| (rest, true));
            if line.trim().is_empty() || line.starts_with('#') {
                continue;
            }
            let fields: Vec<&str> = line.splitn(7, '\t').map(str::trim).collect();
            let [domain, subdomains, path, secure, expiry, name, ref value @ ..] = fields[..] else {
                return Err(number);
            };
            if domain.contains(['"', ' ']) || name.chars().chain(value.concat().chars()).any(char::is_control) {
                return Err(number);
            }
            let [subdomains, secure] = [subdomains, secure].map(|flag| flag.eq_ignore_ascii_case("true"));
            let domain = format!("{}{}", if subdomains { "." } else { "" }, domain.trim_start_matches('.'));
            // No expiry, or 0, marks a session cookie.
            if !expiry.parse::<f64>().is_ok_and(|expiry| expiry > 0.0 && expiry < now) {
                jar.add([Cookie {
                    name: name.into(),
                    value: value.concat(),
                    domain,
                    path: path.into(),
                    secure,
                    http_only,
                }]);
            }
        }
        Ok(jar)
    }

    pub(crate) fn add(&mut self, cookies: impl IntoIterator<Item = Cookie>) {
        for Cookie { name, value, domain, path, secure, http_only } in cookies {
            let Ok(origin) = Url::parse(&format!("https://{}/", domain.trim_start_matches('.'))) else { continue };
            let mut cookie = RawCookie::build((name, value)).path(path).secure(secure).http_only(http_only).build();
            if domain.starts_with('.') {
                cookie.set_domain(domain);
            }
            // A cookie that no site could have set is of no use either.
            let _ = self.0.insert_raw(&cookie, &origin);
        }
    }

    pub(crate) fn all(&self) -> Vec<Cookie> {
        let convert = |cookie: &cookie_store::Cookie<'_>| {
            let dot = if matches!(cookie.domain, CookieDomain::Suffix(_)) { "." } else { "" };
            Some(Cookie {
                name: cookie.name().to_owned(),
                value: cookie.value().to_owned(),
                domain: format!("{dot}{}", cookie.domain.as_cow()?),
                path: String::from(&cookie.path),
                secure: cookie.secure().unwrap_or_default(),
                http_only: cookie.http_only().unwrap_or_default(),
            })
        };
        self.0.iter_unexpired().filter_map(convert).collect()
    }

    /// The `Cookie` header for `url`, if it gets one.
    pub(crate) fn header(&self, url: &WebUrl) -> Option<HeaderValue> {
        let mut cookies = self.0.matches(&Url::parse(url.as_str()).ok()?);
        cookies.sort_by_key(|cookie| (std::cmp::Reverse(cookie.path.len()), cookie.name()));
        let pairs = cookies.iter().map(|cookie| format!("{}={}", cookie.name(), cookie.value()));
        // One cookie that HTTP forbids must not take the others with it.
        let pairs: Vec<String> = pairs.filter(|pair| HeaderValue::from_bytes(pair.as_bytes()).is_ok()).collect();
        let mut header = HeaderValue::from_bytes(pairs.join("; ").as_bytes()).ok().filter(|all| !all.is_empty())?;
        header.set_sensitive(true);
        Some(header)
    }

    /// Takes in what an answer from `url` sets.
    pub(crate) fn update(&mut self, url: &WebUrl, headers: &HeaderMap) {
        let Ok(url) = Url::parse(url.as_str()) else { return };
        for header in headers.get_all(SET_COOKIE) {
            let _ = self.0.parse(&String::from_utf8_lossy(header.as_bytes()), &url);
        }
    }

    /// The values that could stand for a login at `url`.
    pub(crate) fn secrets(&self, url: &WebUrl) -> Vec<String> {
        let Ok(url) = Url::parse(url.as_str()) else { return Vec::new() };
        let values =
            self.0.iter_any().filter(|cookie| cookie.domain.matches(&url)).map(|cookie| cookie.value_trimmed());
        values
            .filter(|value| value.len() >= MIN_SECRET_CHARS && value.contains(|c: char| c.is_ascii_digit()))
            .map(str::to_owned)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = "# Netscape HTTP Cookie File\r\n\n.a.org\tTRUE\t/\tFALSE\t0\twide\t1\r\n\
        #HttpOnly_a.org\tFALSE\t/in\tTRUE\t99999999999\tnarrow\t2\na.org\tFALSE\t/\tFALSE\t1\told\t3\n";

    #[test]
    fn a_cookie_goes_only_to_its_own_domain_path_and_scheme_even_after_a_trip_through_the_browser() {
        let read = CookieJar::parse(FILE).unwrap();
        let mut returned = CookieJar::default();
        returned.add(read.all());
        for jar in [read, returned] {
            let sent = |url| jar.header(&WebUrl::parse(url).unwrap()).map(|header| header.to_str().unwrap().to_owned());
            assert_eq!(sent("https://a.org/in/x").unwrap(), "narrow=2; wide=1");
            for url in ["http://a.org/in/x", "https://a.org/out", "https://sub.a.org/in/x"] {
                assert_eq!(sent(url).unwrap(), "wide=1", "{url}");
            }
            assert_eq!(sent("https://nota.org/"), None);
        }
    }

    #[test]
    fn line_endings_and_stray_white_space_change_no_cookie() {
        let jar =
            CookieJar::parse("# Saved\ra.org\tFALSE\t/\tFALSE\t0\tid \t1\t\ra.org\tFALSE\t/\tFALSE\t0\tno\t2").unwrap();
        assert_eq!(jar.header(&WebUrl::parse("http://a.org/").unwrap()).unwrap(), "id=1; no=2");
        assert_eq!(CookieJar::parse("\"a.org\"\tFALSE\t/\tFALSE\t0\tid\t1").err(), Some(1));
    }

    #[test]
    fn a_file_of_another_format_is_refused_by_its_line() {
        assert_eq!(CookieJar::parse("# remark\n[{\"name\": \"id\"}]").err(), Some(2));
    }

    #[test]
    fn a_cookie_beyond_ascii_is_sent_with_the_rest_and_one_with_a_control_character_is_refused() {
        let line = |name: &str, value: &str| format!("a.org\tFALSE\t/\tFALSE\t0\t{name}\t{value}\n");
        let jar = CookieJar::parse(&(line("name", "Zoë") + &line("sid", "1"))).unwrap();
        let header = jar.header(&WebUrl::parse("http://a.org/").unwrap()).unwrap();
        assert_eq!(header.as_bytes(), "name=Zoë; sid=1".as_bytes());
        assert_eq!(CookieJar::parse(&line("sid", "1\0")).err(), Some(1));
    }
}
