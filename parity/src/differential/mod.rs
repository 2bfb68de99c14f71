//! Sends seeded random sequences of writes to the real server and to ours, and compares the answers.

mod dice;
mod noise;
mod patches;
mod sequence;
mod shrink;

use anyhow::{Result, ensure};
use shakedown_objects::{Value, object};

use crate::{Case, Client, difference};
use sequence::{Sequence, TEMPLATES, Write};

/// Go's map order and the clock vary some answers, so a difference counts only if it shows in every try.
const TRIES: usize = 6;

pub struct Servers {
    pub real: Client,
    pub ours: Client,
}

pub enum Outcome {
    /// The status code of each request, on which both agreed.
    Agreed(Vec<i64>),
    /// Where the answers part, and a short parity case that shows it.
    Differed { difference: String, case: String },
}

/// The first step of some writes to which the servers give different answers.
struct Disagreement {
    step: usize,
    difference: String,
}

impl Servers {
    /// Defines the custom resource that some sequences write.
    pub fn prepare(&mut self) -> Result<()> {
        for client in [&mut self.real, &mut self.ours] {
            let answers = case(definition_steps())?.play(client)?;
            ensure!(answers[0]["code"].int() < 300, "cannot define the custom resource: {}", answers[0]);
        }
        Ok(())
    }

    pub fn compare(&mut self, seed: u64) -> Result<Outcome> {
        let mut sequence = Sequence::generate(seed);
        Ok(match self.play(&sequence, TRIES)? {
            Ok(codes) => Outcome::Agreed(codes),
            Err(found) => {
                let difference = self.shrink(&mut sequence, found)?.difference;
                Outcome::Differed { difference, case: printed(&sequence, seed) }
            }
        })
    }

    fn play(&mut self, sequence: &Sequence, tries: usize) -> Result<Result<Vec<i64>, Disagreement>> {
        let count = sequence.writes.iter().map(Vec::len).sum();
        let case = case([sequence.writes.concat(), sequence.cleanup.clone()].concat())?;
        let answers = |client: &mut Client| {
            anyhow::Ok(case.play(client)?.into_iter().map(noise::removed).collect::<Vec<_>>())
        };
        let (mut real, mut ours) = (Vec::new(), Vec::new());
        loop {
            real.push(answers(&mut self.real)?);
            ours.push(answers(&mut self.ours)?);
            let agrees =
                |step: usize| real.iter().any(|real| ours.iter().any(|ours| real[step] == ours[step]));
            match (0..count).find(|step| !agrees(*step)) {
                None => return Ok(Ok(real[0][..count].iter().map(|answer| answer["code"].int()).collect())),
                Some(step) if real.len() >= tries => {
                    let difference = difference(&real[0][step], &ours[0][step]).unwrap_or_default();
                    return Ok(Err(Disagreement { step, difference }));
                }
                Some(_) => {}
            }
        }
    }
}

fn case(steps: Vec<Value>) -> Result<Case> {
    Ok(serde_json::from_str(&object! { "name" => "generated", "steps" => steps }.to_string())?)
}

fn definition_steps() -> Write {
    let mut definition = TEMPLATES["definition"].clone();
    definition.set("apiVersion", "apiextensions.k8s.io/v1");
    definition.set("kind", "CustomResourceDefinition");
    let path = format!(
        "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{}?fieldManager=test",
        definition.name()
    );
    let objects = format!(
        "/apis/{}/v1/{}",
        definition.at("spec.group").text(),
        definition.at("spec.names.plural").text()
    );
    vec![
        object! { "PATCH" => path, "type" => "apply", "body" => definition, "quiet" => true },
        object! { "GET" => objects, "until" => object! { "code" => 200 }, "within" => 30, "quiet" => true },
    ]
}

/// A sequence as an entry of a file of parity cases.
fn printed(sequence: &Sequence, seed: u64) -> String {
    let definition = &TEMPLATES["definition"]["spec"];
    let setup = if definition["names"].kind() == sequence.kind { definition_steps() } else { Vec::new() };
    let steps: String =
        setup.iter().chain(sequence.writes.iter().flatten()).map(|step| format!("  - {step}\n")).collect();
    let steps = steps.replace(definition["group"].text(), "${id}.example.com");
    format!("- name: {} of seed {seed}\n  steps:\n{steps}", sequence.kind)
}
