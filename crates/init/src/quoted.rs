//! The manifests that a page of Markdown shows. Many projects have no other samples.

use shakedown_objects::{Value, yaml};

/// The objects of each block of code that has any, also where a shell reads them up to `EOF`.
pub(crate) fn blocks(page: &str) -> impl Iterator<Item = Vec<Value>> {
    page.split("```").skip(1).step_by(2).filter_map(|block| {
        let starts_an_object =
            |line: &&str| ["apiVersion:", "kind:"].iter().any(|key| line.trim_start().starts_with(key));
        let mut lines = block.lines().skip_while(|line| !starts_an_object(line)).peekable();
        let indent = lines.peek().map(|first| first.len() - first.trim_start().len())?;
        let lines = lines.take_while(|line| !line.trim_start().starts_with("EOF"));
        let text = String::from_iter(lines.flat_map(|line| [line.get(indent..).unwrap_or(""), "\n"]));
        let documents = yaml::parse_file(text.into_bytes()).ok()?.into_iter().map(|document| document.value);
        let is_whole =
            |it: &Value| [it.api_version(), it.kind(), it.name()].iter().all(|text| !text.is_empty());
        Some(Vec::from_iter(documents.filter(is_whole))).filter(|objects| !objects.is_empty())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn objects_are_read_from_yaml_and_from_a_shells_input() {
        let page = "Try:\n```yaml\n{not: one}\n```\n1. Or:\n   ```sh\n   kubectl apply -f - <<EOF\n   apiVersion: v1\n   \
                    kind: Secret\n   metadata:\n     name: a\n   EOF\n   ```\n```\nkind: Secret\nmetadata: [\n```";
        assert_eq!(Vec::from_iter(blocks(page).flatten().map(|it| it.name().to_owned())), ["a"]);
    }
}
