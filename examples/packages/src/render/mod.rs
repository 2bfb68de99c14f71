//! The render: the `Kptfile`'s pipeline, run over a package's files. Nothing here knows of the cluster.

mod functions;
mod yaml;

#[cfg(test)]
mod tests;

use anyhow::{Context, Result};

use self::functions::{Pass, Values};
use self::yaml::{Edit, Node};
use crate::api::Files;

pub const KPTFILE: &str = "Kptfile";
const LOCAL_CONFIG: [&str; 3] = ["metadata", "annotations", "config.kubernetes.io/local-config"];

/// Runs the mutators, then the validators. Rendering the output again changes nothing.
pub fn render(files: &Files) -> Result<Files> {
    let kptfile = first_document(files, KPTFILE)?;
    let pipeline = ["mutators", "validators"].map(|stage| kptfile.items(&["pipeline", stage]));
    let functions = || pipeline.iter().copied().flatten();
    let mut passes = Vec::new();
    for function in functions() {
        passes.extend(functions::passes(function.text(&["image"]), configuration(files, function)?)?);
    }

    let mut output = files.clone();
    for (path, text) in &mut output {
        let is_configuration = functions().any(|function| function.text(&["configPath"]) == path);
        if (path.ends_with(".yaml") || path.ends_with(".yml")) && !is_configuration {
            render_file(text, &passes).context(path.clone())?;
        }
    }
    mark_rendered(&mut output)?;
    Ok(output)
}

pub fn name_package(files: &mut Files, name: &str) -> Result<()> {
    edit_kptfile(files, |text, kptfile| kptfile.set(text, &["metadata", "name"], name))
}

fn render_file(text: &mut String, passes: &[Pass]) -> Result<()> {
    let mut documents = yaml::parse(text)?;
    for pass in passes {
        let mut edits = Vec::new();
        for resource in &documents {
            let (kind, name) = (resource.text(&["kind"]), resource.text(&["metadata", "name"]));
            if !kind.is_empty() && resource.text(&LOCAL_CONFIG) != "true" {
                edits.extend(pass.edits(text, resource).with_context(|| format!("{kind}/{name}"))?);
            }
        }
        yaml::apply(text, edits);
        documents = yaml::parse(text)?;
    }
    Ok(())
}

fn configuration(files: &Files, function: &Node) -> Result<Values> {
    let values = |entries: &[(Node, Node)]| {
        entries.iter().map(|(key, value)| (key.text(&[]).into(), value.text(&[]).into())).collect()
    };
    Ok(match function.text(&["configPath"]) {
        "" => values(function.entries(&["configMap"])),
        path => values(first_document(files, path)?.entries(&["data"])),
    })
}

/// As kpt does. The mark outlives later pushes, so it says nothing about the files that are there now.
fn mark_rendered(files: &mut Files) -> Result<()> {
    const CONDITIONS: [&str; 2] = ["status", "conditions"];
    for (field, value) in [("status", "True"), ("reason", "RenderSuccess")] {
        edit_kptfile(files, |text, kptfile| {
            match kptfile.items(&CONDITIONS).iter().find(|condition| condition.text(&["type"]) == "Rendered")
            {
                Some(condition) => condition.set(text, &[field], value),
                None => {
                    let condition = r#"{type: Rendered, status: "True", reason: RenderSuccess}"#;
                    kptfile.prepend(text, &CONDITIONS, condition).map(Some)
                }
            }
        })?;
    }
    Ok(())
}

fn edit_kptfile(files: &mut Files, change: impl Fn(&str, &Node) -> Result<Option<Edit>>) -> Result<()> {
    let kptfile = first_document(files, KPTFILE)?;
    let text = files.get_mut(KPTFILE).expect("it was just read");
    let edit = change(text, &kptfile).context(KPTFILE)?;
    yaml::apply(text, edit.into_iter().collect());
    Ok(())
}

fn first_document(files: &Files, path: &str) -> Result<Node> {
    let text = files.get(path).with_context(|| format!("{path} was not found"))?;
    yaml::parse(text).context(path.to_owned())?.into_iter().next().with_context(|| format!("{path} is empty"))
}
