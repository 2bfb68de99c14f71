//! Runs a client as a user would, and checks what it prints.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::tools;

/// A fresh namespace, and a home folder that holds nothing of the user's.
pub struct Shell {
    pub namespace: String,
    kubeconfig: PathBuf,
    home: PathBuf,
}

/// What a command printed on both of its outputs.
pub struct Printed {
    line: String,
    pub text: String,
}

impl Shell {
    pub fn new(kubeconfig: &Path, home: &Path) -> Result<Self> {
        let namespace = format!("clients-{:08x}", rand::random::<u32>());
        let shell = Self { namespace, kubeconfig: std::path::absolute(kubeconfig)?, home: home.into() };
        shell.run(&format!("kubectl create namespace {}", shell.namespace))?;
        Ok(shell)
    }

    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.env("HOME", &self.home).env("KUBECONFIG", &self.kubeconfig).current_dir(&self.home);
        command
    }

    /// A `kubectl` or `helm` command line, whose words are separated by spaces and never quoted. It may
    /// start with `NAME=value` words for its environment.
    pub fn parse(&self, line: &str) -> Result<Command> {
        let mut words = line.split_whitespace().peekable();
        let variables: Vec<_> =
            std::iter::from_fn(|| words.next_if(|word| word.contains('='))?.split_once('=')).collect();
        let mut command = self.command(&tools::kubernetes(words.next().unwrap_or_default())?);
        command.envs(variables).args(["--namespace", &self.namespace]).args(words);
        Ok(command)
    }

    /// Writes a file into the folder in which commands run.
    pub fn write(&self, name: &str, text: &str) -> Result<()> {
        let path = self.home.join(name);
        fs::create_dir_all(path.parent().expect("it is inside the home folder"))?;
        Ok(fs::write(path, text)?)
    }

    /// The command must succeed, without a warning.
    pub fn run(&self, line: &str) -> Result<Printed> {
        self.finish(line, 0, |_| false)
    }

    /// The command must succeed, and may print a warning with those words.
    pub fn run_with_warning(&self, line: &str, words: &str) -> Result<Printed> {
        self.finish(line, 0, |complaint| complaint.contains(words))
    }

    /// The command must exit with status 1.
    pub fn fail(&self, line: &str) -> Result<Printed> {
        self.finish(line, 1, |_| true)
    }

    fn finish(&self, line: &str, expected: i32, is_allowed: impl Fn(&str) -> bool) -> Result<Printed> {
        let output = self.parse(line)?.output()?;
        let text =
            String::from_utf8_lossy(&[output.stdout.as_slice(), &output.stderr].concat()).trim().to_owned();
        ensure!(output.status.code() == Some(expected), "`{line}` ended with {}:\n{text}", output.status);
        ensure!(
            String::from_utf8_lossy(&output.stderr).lines().all(is_allowed),
            "`{line}` complained:\n{text}"
        );
        Ok(Printed { line: line.into(), text })
    }
}

/// Both checks take any run of white space for one space, since columns are padded.
impl Printed {
    pub fn is(&self, expected: &str) -> Result<&Self> {
        ensure!(self.words() == expected, "`{}` printed, instead of {expected:?}:\n{}", self.line, self.text);
        Ok(self)
    }

    pub fn has(&self, part: &str) -> Result<&Self> {
        ensure!(self.words().contains(part), "`{}` did not print {part:?}:\n{}", self.line, self.text);
        Ok(self)
    }

    fn words(&self) -> String {
        self.text.split_whitespace().collect::<Vec<_>>().join(" ")
    }
}
