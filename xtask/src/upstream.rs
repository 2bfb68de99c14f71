//! Kubernetes' own programs and Go types, at the version that the chore was given.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use shakedown_objects::{Features, Kubernetes, json};

use crate::tools::{self, PACKAGED};

const GENERATORS: &str = "xtask/go";

pub fn version() -> Kubernetes {
    Features::current().kubernetes
}

/// The path of `kube-apiserver` or `kube-controller-manager`. Building them takes minutes.
pub fn server(program: &str) -> Result<PathBuf> {
    if version() == PACKAGED {
        return tools::kubernetes(program);
    }
    let (_turn, path) = (tools::turn_to_install("upstream")?, folder()?.join("bin").join(program));
    if !path.exists() {
        let facts = [("gitVersion", format!("v{}", version().release())), ("gitMajor", "1".into())];
        let facts = facts.into_iter().chain([("gitMinor", version().minor().to_string())]);
        let flags: Vec<_> =
            facts.map(|(name, it)| format!("-X k8s.io/component-base/version.{name}={it}")).collect();
        let package = format!("k8s.io/kubernetes/cmd/{program}");
        tools::run(go_build(&module()?, &path).args(["-ldflags", &flags.join(" "), &package]))?;
    }
    Ok(path)
}

/// Builds a program of `xtask/go` against this version's types, and returns its path.
pub fn generator(name: &str) -> Result<PathBuf> {
    if version() == PACKAGED {
        return tools::go_program(&format!("{GENERATORS}/{name}"));
    }
    let (_turn, module) = (tools::turn_to_install("upstream")?, module()?);
    for file in tools::files(&format!("{GENERATORS}/*.go"))? {
        let copy = module.join(Path::new(&file).strip_prefix(GENERATORS)?);
        fs::create_dir_all(copy.with_file_name(""))?;
        fs::copy(tools::repository().join(file), copy)?;
    }
    let path = folder()?.join("bin").join(name);
    tools::run(go_build(&module, &path).arg(format!("./{name}")))?;
    Ok(path)
}

fn folder() -> Result<PathBuf> {
    Ok(tools::cache()?.join(format!("kubernetes-{}", version().release())))
}

fn go_build(module: &Path, program: &Path) -> Command {
    let mut go = Command::new("go");
    go.args(["build", "-mod=mod", "-buildvcs=false", "-gcflags=all=-dwarf=false", "-o"]).arg(program);
    go.current_dir(module);
    go
}

/// A Go module that depends on Kubernetes. That names its own parts by folders, which must become versions.
fn module() -> Result<PathBuf> {
    let (module, release) = (folder()?.join("module"), version().release());
    if !module.join("go.mod").exists() {
        fs::create_dir_all(&module)?;
        let mut download = Command::new("go");
        download.args(["mod", "download", "-json", &format!("k8s.io/kubernetes@v{release}")]);
        let found = json::parse(&tools::output(download.current_dir(&module))?)?;
        let mut text = format!("module shakedown/xtask\nrequire k8s.io/kubernetes v{release}\n");
        for line in fs::read_to_string(found["GoMod"].text())?.lines() {
            if let Some((part, _)) = line.trim().split_once(" => ./staging/") {
                writeln!(text, "replace {part} => {part} v0{}", &release[1..])?;
            } else if line.starts_with("go ") || line.starts_with("godebug ") {
                writeln!(text, "{line}")?;
            }
        }
        fs::write(module.join("go.mod"), text)?;
    }
    Ok(module)
}
