//! The secrets that a scenario brings: those in its manifests, and what it takes from the user's environment.

use std::env;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::sources::Origin;
use super::{Action, Program, Scenario};
use crate::model::secrets::{Learned, Source};

/// `${NAME}`, or `$NAME` for a shell to fill in.
static MENTION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\{?(\w+)").expect("the pattern is valid"));
/// Programs inherit the whole environment, and some print it.
static CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("(?i)TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|(^|_)(PASS|AUTH|DSN)($|_)|KEY($|_)")
        .expect("the pattern is valid")
});

impl Scenario {
    /// A refusal may quote a Secret that was never stored.
    pub(crate) fn secrets(&self) -> Learned {
        let mut learned = self.secrets_of_the_environment();
        self.setup.iter().for_each(|manifest| learned.note(&manifest.object, &Source::Given));
        for step in &self.steps {
            match &step.action {
                Action::Apply(manifests) => {
                    manifests.iter().for_each(|manifest| learned.note(&manifest.object, &Source::Given))
                }
                Action::Patch { target, merge } if target.kind.to_lowercase().starts_with("secret") => {
                    learned.note_contents(merge, &Source::Given);
                }
                _ => {}
            }
        }
        self.certificate.iter().for_each(|serving| learned.add(serving.key.clone(), &Source::Given));
        learned
    }

    fn secrets_of_the_environment(&self) -> Learned {
        let texts = self.programs().flat_map(|program| program.command.iter().chain(program.env.values()));
        let texts = texts.chain(self.controllers.iter().filter_map(|controller| controller.ready.as_ref()));
        let mentioned: Vec<&str> = texts
            .flat_map(|text| MENTION.captures_iter(text))
            .map(|found| found.extract::<1>().1[0])
            .collect();
        let mut learned = Learned::default();
        for (name, value) in env::vars_os() {
            let (name, path) = (name.to_string_lossy(), Path::new(&value));
            // A file is the secret, and not the way to it.
            let is_a_path = path.is_absolute() && path.exists() || name.ends_with("PATH");
            if (mentioned.contains(&&*name) || CREDENTIAL.is_match(&name)) && !is_a_path {
                learned.add(value.as_encoded_bytes(), &Source::Variable(name.into()));
            }
        }
        learned
    }

    fn programs(&self) -> impl Iterator<Item = &Program> {
        let of_steps = self.steps.iter().filter_map(|step| match &step.action {
            Action::Run(program) => Some(program),
            _ => None,
        });
        let of_sources = self.sources.iter().filter_map(|(_, source)| match &source.origin {
            Origin::Command(program) => Some(program),
            _ => None,
        });
        let of_controllers = self.controllers.iter().map(|controller| &controller.program);
        let of_pods = self.pods.iter().flat_map(|setup| &setup.program);
        let others = self.helpers.iter().map(|helper| &helper.program).chain(of_pods);
        self.build.iter().chain(others).chain(of_controllers).chain(of_steps).chain(of_sources)
    }
}
