//! URLs as Go's `net/url` reads them, which is not as browsers or the `url` crate do.

use shakedown_objects::quoted;

use super::network;

#[derive(Debug, Default, PartialEq)]
pub struct Url {
    pub scheme: String,
    /// The name and password.
    pub user: Option<String>,
    /// All of a URL such as `mailto:a@b`.
    opaque: String,
    pub host: String,
    pub(crate) escaped_path: String,
    pub query: Option<String>,
    pub fragment: String,
}

/// Whether the text is an absolute URL or an absolute path.
pub fn check_request_uri(text: &str) -> Result<(), String> {
    parse(text, true).map(drop).map_err(|cause| format!("parse {}: {cause}", quoted(text)))
}

/// Reads an absolute or relative URL, or gives Go's error.
pub fn parse_url(text: &str) -> Result<Url, String> {
    let (main, fragment) = text.split_once('#').unwrap_or((text, ""));
    let url = unescape(fragment).and_then(|_| parse(main, false));
    Ok(Url { fragment: fragment.into(), ..url.map_err(|cause| format!("parse {}: {cause}", quoted(text)))? })
}

fn parse(text: &str, is_request: bool) -> Result<Url, String> {
    if text.bytes().any(|byte| byte.is_ascii_control()) {
        return Err("net/url: invalid control character in URL".into());
    }
    let is_scheme = |scheme: &str| {
        scheme.starts_with(|first: char| first.is_ascii_alphabetic()) && consists_of(scheme, "+-.")
    };
    let (scheme, rest) = match text.split_once(':') {
        _ if text.is_empty() && is_request => return Err("empty url".into()),
        _ if text == "*" => return Ok(Url { escaped_path: text.into(), ..Url::default() }),
        Some(("", _)) => return Err("missing protocol scheme".into()),
        parts => parts.filter(|(scheme, _)| is_scheme(scheme)).unwrap_or(("", text)),
    };
    let (mut path, query) =
        rest.split_once('?').map_or((rest, None), |(path, query)| (path, Some(query.into())));
    let mut url = Url { scheme: scheme.to_ascii_lowercase(), query, ..Url::default() };
    if !path.starts_with('/') {
        return if scheme.is_empty() && is_request {
            Err("invalid URI for request".into())
        } else if scheme.is_empty() && path.split('/').next().is_some_and(|first| first.contains(':')) {
            Err("first path segment in URL cannot contain colon".into())
        } else {
            Ok(Url { opaque: path.into(), ..url })
        };
    }
    if let Some(rest) =
        path.strip_prefix("//").filter(|rest| !scheme.is_empty() || !is_request && !rest.starts_with('/'))
    {
        let authority;
        (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
        url.host = parse_host(host)?;
        if !consists_of(user, "-._:~!$&'()*+,;=%@") {
            return Err("net/url: invalid userinfo".into());
        }
        url.user = authority.contains('@').then_some(String::from_utf8_lossy(&unescape(user)?).into());
    }
    let plain = unescape(path)?;
    let escape = |byte: &u8| match char::from(*byte).to_string() {
        kept if consists_of(&kept, "-_.~$&+,/:;=@") => kept,
        _ => format!("%{byte:02X}"),
    };
    let is_escaped = consists_of(path, "-_.~$&+,/:;=@!'()*[]%");
    url.escaped_path = if is_escaped { path.into() } else { plain.iter().map(escape).collect() };
    Ok(url)
}

fn consists_of(text: &str, symbols: &str) -> bool {
    text.chars().all(|character| character.is_ascii_alphanumeric() || symbols.contains(character))
}

fn parse_host(host: &str) -> Result<String, String> {
    let port = match host.starts_with('[') {
        true => host.rsplit_once(']').ok_or("missing ']' in host")?.1,
        false => host.rfind(':').map_or("", |colon| &host[colon..]),
    };
    if !port.is_empty()
        && !port.strip_prefix(':').is_some_and(|digits| digits.bytes().all(|digit| digit.is_ascii_digit()))
    {
        return Err(format!("invalid port {} after host", quoted(port)));
    }
    if let Some((address, _)) = host.strip_prefix('[').and_then(|rest| rest.rsplit_once(']')) {
        match network::parse_address(address).map_err(|cause| format!("invalid host: {cause}"))? {
            Some(address) if address.is_ipv4() => return Err("invalid IP-literal".into()),
            _ => {}
        }
    }
    for (offset, character) in host.char_indices().filter(|(_, character)| character.is_ascii()) {
        let escape = &host[offset..host.ceil_char_boundary(offset + 3)];
        if character == '%' && escape != "%25" && unescape(escape)?.is_ascii() {
            return Err(format!("invalid URL escape {}", quoted(escape)));
        }
        if !consists_of(&escape[..1], "-_.~!$&'()*+,;=:[]<>\"%") {
            return Err(format!("invalid character {} in host name", quoted(&escape[..1])));
        }
    }
    Ok(String::from_utf8_lossy(&unescape(host)?).into())
}

pub(crate) fn unescape(text: &str) -> Result<Vec<u8>, String> {
    for (offset, _) in text.match_indices('%') {
        let escape = &text[offset..text.ceil_char_boundary(offset + 3)];
        if escape.bytes().filter(u8::is_ascii_hexdigit).count() < 2 {
            return Err(format!("invalid URL escape {}", quoted(escape)));
        }
    }
    Ok(percent_encoding::percent_decode_str(text).collect())
}
