//! The functions of URLs.

use std::collections::BTreeMap;

use shakedown_objects::Value;

use super::{Table, content};
use crate::cost::Cost;
use crate::scalars::url::{check_request_uri, parse_url, unescape};
use crate::value::{Library, Outcome, Val};

pub(super) fn declare(table: &mut Table) {
    table.add("isURL", "(string) -> bool", Cost::Unit, |text| {
        Ok(check_request_uri(text[0].text()).is_ok().into())
    });
    table.add("url", "(string) -> URL", Cost::Copy, |text| {
        let url = check_request_uri(text[0].text()).and_then(|()| parse_url(text[0].text()));
        Ok(Library::Url(
            url.map_err(|error| format!("URL parse error during conversion from string: {error}"))?,
        )
        .into())
    });
    let part = "URL.() -> string";
    table.add("getScheme", part, Cost::Unit, |url| Ok(content!(Url, url[0]).scheme.as_str().into()));
    table.add("getHost", part, Cost::Unit, |url| Ok(content!(Url, url[0]).host.as_str().into()));
    table.add("getHostname", part, Cost::Unit, |url| Ok(split_port(&content!(Url, url[0]).host).0.into()));
    table.add("getPort", part, Cost::Unit, |url| Ok(split_port(&content!(Url, url[0]).host).1.into()));
    table.add("getEscapedPath", part, Cost::Unit, |url| {
        Ok(content!(Url, url[0]).escaped_path.as_str().into())
    });
    table.add("getQuery", "URL.() -> map(string, list(string))", Cost::Unit, |url| {
        parameters(content!(Url, url[0]).query.as_deref().unwrap_or_default())
    });
}

fn split_port(host: &str) -> (&str, &str) {
    let parts = host.rsplit_once(':').filter(|(_, port)| port.bytes().all(|digit| digit.is_ascii_digit()));
    let (name, port) = parts.unwrap_or((host, ""));
    (name.strip_prefix('[').and_then(|name| name.strip_suffix(']')).unwrap_or(name), port)
}

/// Pairs that are malformed are left out.
fn parameters(query: &str) -> Outcome {
    let decode = |text: &str| {
        unescape(&text.replace('+', " ")).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    };
    let mut values = BTreeMap::<String, Value>::new();
    for pair in query.split('&').filter(|pair| !pair.is_empty() && !pair.contains(';')) {
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        if let (Ok(key), Ok(value)) = (decode(key), decode(value)) {
            values.entry(key).or_default().push(value);
        }
    }
    Val::from_data(&Value::Map(values.into_iter().collect()), None)
}
