//! Image references.

/// Whether a reference is well formed and means the tag `latest`, as it does with neither tag nor digest.
pub(super) fn is_latest(reference: &str) -> bool {
    let (named, digest) =
        reference.split_once('@').map_or((reference, None), |(name, digest)| (name, Some(digest)));
    let (name, tag) = match named.rsplit_once(':') {
        Some((name, tag)) if !tag.contains('/') => (name, Some(tag)),
        _ => (named, None),
    };
    tag.map_or(digest.is_none(), |tag| tag == "latest") && is_name(name) && digest.is_none_or(is_digest)
}

fn is_name(name: &str) -> bool {
    let path = match name.split_once('/') {
        Some((registry, path)) if is_registry(registry) => path,
        _ => name,
    };
    let looks_like_an_id = name.len() == 64 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    path.len() <= 255 && !looks_like_an_id && path.split('/').all(is_component)
}

fn is_registry(registry: &str) -> bool {
    !registry.is_empty()
        && registry.chars().all(|letter| letter.is_ascii_alphanumeric() || ".-:[]".contains(letter))
}

fn is_component(component: &str) -> bool {
    let plain = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit();
    let joins = |run: &str| matches!(run, "." | "_" | "__") || run.bytes().all(|byte| byte == b'-');
    component.starts_with(plain) && component.ends_with(plain) && component.split(plain).all(joins)
}

fn is_digest(digest: &str) -> bool {
    digest.split_once(':').is_some_and(|(algorithm, hex)| {
        matches!((algorithm, hex.len()), ("sha256", 64) | ("sha384", 96) | ("sha512", 128))
            && hex.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
    })
}
