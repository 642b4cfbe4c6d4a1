//! libpq's two ways to write parameters: a URL, and `name=value` pairs.

use percent_encoding::percent_decode_str;

use crate::StoreError;

type Pairs = Vec<(String, String)>;

pub(super) fn parse(text: &str) -> Result<Pairs, StoreError> {
    match text.split_once("://").filter(|(scheme, _)| !scheme.contains('=')) {
        // Also SQLAlchemy's postgresql+driver://.
        Some((scheme, rest)) if scheme.to_ascii_lowercase().starts_with("postgres") => url(rest),
        None if text.contains('=') => keywords(text),
        _ => Err(StoreError::Url("it does not begin with postgres://".into())),
    }
}

/// libpq allows what a general URL parser refuses, such as several hosts, or a user without a host.
fn url(rest: &str) -> Result<Pairs, StoreError> {
    let authority = rest.split('/').next().unwrap_or_default();
    // A password may hold a '?', and a parameter an '@'.
    let is_in_query = |at: &usize| authority[..*at].split_once('?').is_some_and(|(_, query)| query.contains('='));
    let (credentials, rest) = match authority.rmatch_indices('@').map(|(at, _)| at).find(|at| !is_in_query(at)) {
        Some(at) => (&rest[..at], &rest[at + 1..]),
        None => ("", rest),
    };
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (addresses, database) = rest.split_once('/').unwrap_or((rest, ""));
    if credentials.is_empty() && database.contains('@') {
        return Err(StoreError::Url("a '/' in its password must be written %2F".into()));
    }
    let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
    let (hosts, ports): (Vec<&str>, Vec<&str>) = addresses
        .split(',')
        .map(|address| address.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).unwrap_or((address, "")))
        .map(|(host, port)| (host.trim_matches(['[', ']']), port))
        .unzip();
    let hosts = hosts.join(",");
    let ports = ports.join(",");
    let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let mut pairs: Pairs =
        [("host", &*hosts), ("port", &ports), ("user", user), ("password", password), ("dbname", database)]
            .into_iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|(name, value)| (name.to_owned(), decode(value)))
            .collect();

    let mut options = Vec::new();
    for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
        let (name, value) =
            parameter.split_once('=').ok_or_else(|| StoreError::Url("a parameter after its '?' has no '='".into()))?;
        // To libpq a '+' is no space. Options need spaces, though, and other clients write them so.
        let name = decode(name);
        let spaced = decode(&value.replace('+', " "));
        match name.strip_prefix("options[").and_then(|name| name.strip_suffix(']')) {
            Some(setting) => options.push(format!("-c {setting}={}", spaced.replace(' ', "\\ "))),
            None if name == "options" => options.push(spaced),
            None => pairs.push((name, decode(value))),
        }
    }
    pairs.extend((!options.is_empty()).then(|| ("options".to_owned(), options.join(" "))));
    Ok(pairs)
}

fn keywords(mut text: &str) -> Result<Pairs, StoreError> {
    let mut pairs = Pairs::new();
    while !text.is_empty() {
        let (name, rest) = text
            .split_once('=')
            .filter(|(name, _)| name.trim_end().chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))
            .ok_or_else(|| StoreError::Url("it is neither a URL nor name=value pairs".into()))?;
        let rest = rest.trim_start();
        let is_quoted = rest.starts_with('\'');
        let mut characters = rest[usize::from(is_quoted)..].chars();
        let mut value = String::new();
        loop {
            match characters.next() {
                None if is_quoted => return Err(StoreError::Url("a quote in it is not closed".into())),
                None => break,
                Some('\'') if is_quoted => break,
                Some(space) if space.is_whitespace() && !is_quoted => break,
                Some('\\') => value.extend(characters.next()),
                Some(other) => value.push(other),
            }
        }
        pairs.push((name.trim_end().to_owned(), value));
        text = characters.as_str().trim_start();
    }
    Ok(pairs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_libpq_and_other_clients_write_is_understood() {
        let cases = [
            ("postgresql://me:p%40ss@[::1]:6432/db", "host=::1 port=6432 user=me password=p@ss dbname=db"),
            ("postgres://me@/db?host=/run/pg", "user=me dbname=db host=/run/pg"),
            ("postgres://%2Frun%2Fpg/db", "host=/run/pg dbname=db"),
            ("postgres://a:1,[::1],c:3/db", "host=a,::1,c port=1,,3 dbname=db"),
            ("postgres://me:why?@h", "host=h user=me password=why?"),
            ("postgres://h?user=me@org&password=a+b", "host=h user=me@org password=a+b"),
            ("postgres://h?options[work_mem]=8MB&options=-c+a=b", "host=h options=-c work_mem=8MB -c a=b"),
            (r"host = h password='it\'s a://b'  user=me", "host=h password=it's a://b user=me"),
        ];
        for (text, wanted) in cases {
            let pairs: Vec<String> = parse(text).unwrap().iter().map(|(k, v)| format!("{k}={v}")).collect();
            assert_eq!(pairs.join(" "), wanted);
        }
    }
}
