//! The manifests that a page of Markdown or reStructuredText shows. Many projects have no other samples.

use shakedown_objects::{Value, yaml};

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// The objects of each block of code that has any, also where a shell reads them up to `EOF`.
pub(crate) fn blocks(page: &str) -> Vec<Vec<Value>> {
    let starts_with =
        |line: &str, words: &[&str]| words.iter().any(|word| line.trim_start().starts_with(word));
    let (mut lines, mut blocks) = (page.lines().peekable(), Vec::new());
    while let Some(first) = lines.find(|line| starts_with(line, &["apiVersion:", "kind:"])) {
        let (indent, mut text) = (indent_of(first), format!("{}\n", first.trim_start()));
        let goes_on = |line: &&str| {
            line.trim().is_empty() || indent_of(line) >= indent && !starts_with(line, &["```", "EOF"])
        };
        while let Some(line) = lines.next_if(goes_on) {
            text.extend([line.get(indent..).unwrap_or(""), "\n"]);
        }
        let documents =
            yaml::parse_file(text.into_bytes()).unwrap_or_default().into_iter().map(|it| it.value);
        let is_whole =
            |it: &Value| [it.api_version(), it.kind(), it.name()].iter().all(|text| !text.is_empty());
        blocks.extend(Some(Vec::from_iter(documents.filter(is_whole))).filter(|objects| !objects.is_empty()));
    }
    blocks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn objects_are_read_from_fences_from_indented_blocks_and_from_a_shells_input() {
        let secret = |indent: &str, name: &str| {
            format!(
                "{indent}apiVersion: v1\n{indent}kind: Secret\n\n{indent}metadata:\n{indent}  name: {name}\n"
            )
        };
        let page = format!(
            "```yaml\n{}```\nOr::\n\n{}\nOr:\n ```sh\n kubectl apply -f - <<EOF\n{} EOF\n ```\n```\nkind: Secret\nmetadata: [\n```",
            secret("", "a"),
            secret("    ", "b"),
            secret(" ", "c")
        );
        assert_eq!(Vec::from_iter(blocks(&page).concat().iter().map(Value::name)), ["a", "b", "c"]);
    }
}
