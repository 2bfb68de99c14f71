//! `${NAME}` in commands and in `env`.

/// Fills in each `${NAME}`. `$${` stands for a literal `${`, and any other `$` is itself.
pub fn expand<E>(text: &str, mut lookup: impl FnMut(&str) -> Result<String, E>) -> Result<String, E> {
    let mut expanded = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("${") {
        let is_name = |name: &str| {
            !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        match (before.strip_suffix('$'), after.split_once('}').filter(|(name, _)| is_name(name))) {
            (None, Some((name, following))) => {
                expanded.extend([before, &lookup(name)?]);
                rest = following;
            }
            (escaped, _) => {
                expanded.extend([escaped.unwrap_or(before), "${"]);
                rest = after;
            }
        }
    }
    Ok(expanded + rest)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_plain_names_are_filled_in() {
        let expanded = super::expand("${A}:$B:$${A}:${A:-x}:${", |name| Ok::<_, ()>(format!("<{name}>")));
        assert_eq!(expanded.unwrap(), "<A>:$B:${A}:${A:-x}:${");
    }
}
