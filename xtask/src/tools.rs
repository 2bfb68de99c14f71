//! The outside programs that the chores use, installed on first use.

use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use rustix::process::{Pid, Signal, kill_process};
use shakedown_objects::{Kubernetes, json};

/// The one version that conda-forge has built.
pub const PACKAGED: Kubernetes = Kubernetes::V1_34;
const NODE: &str = "24";
const STARTUP: Duration = Duration::from_secs(120);

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the repository")
}

/// The files that git tracks, or would.
pub fn files(pattern: &str) -> Result<Vec<String>> {
    let mut git = Command::new("git");
    git.args(["ls-files", "--cached", "--others", "--exclude-standard", pattern]).current_dir(repository());
    Ok(String::from_utf8(output(&mut git)?)?.lines().map(String::from).collect())
}

/// Where tools are installed: `$SHAKEDOWN_TOOLS`, or else `~/.cache/shakedown`.
pub fn cache() -> Result<PathBuf> {
    match env::var_os("SHAKEDOWN_TOOLS") {
        Some(folder) => Ok(folder.into()),
        None => Ok(env::home_dir().context("set HOME or SHAKEDOWN_TOOLS")?.join(".cache/shakedown")),
    }
}

/// Chores that run side by side take turns at installing a tool. The turn lasts as long as the file is open.
pub fn turn_to_install(tool: &str) -> Result<File> {
    std::fs::create_dir_all(cache()?)?;
    let file = File::create(cache()?.join(format!("{tool}.lock")))?;
    file.lock()?;
    Ok(file)
}

/// The path of `kube-apiserver`, `kube-controller-manager`, `kubectl` or `helm`, from conda-forge.
pub fn kubernetes(program: &str) -> Result<PathBuf> {
    let release = PACKAGED.release();
    let [server, client] = ["server", "client"].map(|part| format!("kubernetes-{part}={release}"));
    from_conda(program, &format!("kubernetes-{release}"), &[&server, &client, "kubernetes-helm"])
}

/// The path of a program that has a package of its name on conda-forge.
pub fn conda(program: &str) -> Result<PathBuf> {
    from_conda(program, program, &[program])
}

fn from_conda(program: &str, folder: &str, packages: &[&str]) -> Result<PathBuf> {
    let (_turn, prefix) = (turn_to_install("conda")?, cache()?.join(folder));
    let path = prefix.join("bin").join(program);
    if !path.exists() {
        run(Command::new("micromamba")
            .args(["create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"])
            .arg(&prefix)
            .args(packages))?;
    }
    Ok(path)
}

/// The path of a program in a virtual environment, which holds the chores' tools and what the Python example needs.
pub fn python(program: &str) -> Result<PathBuf> {
    let (_turn, environment) = (turn_to_install("python")?, cache()?.join("python"));
    let read = |folder| std::fs::read_to_string(repository().join(folder).join("requirements.txt"));
    let (wanted, installed) =
        (read("xtask")? + &read("examples/passwords")?, environment.join("requirements.txt"));
    if std::fs::read_to_string(&installed).ok().as_ref() != Some(&wanted) {
        run(Command::new("python3").args(["-m", "venv", "--clear"]).arg(&environment))?;
        run(Command::new(environment.join("bin/pip"))
            .args(["install", "--quiet", "--no-compile"])
            .args(wanted.lines()))?;
        std::fs::write(installed, wanted)?;
    }
    Ok(environment.join("bin").join(program))
}

/// This process's `PATH`, after some folders.
pub fn path_with(folders: impl IntoIterator<Item = PathBuf>) -> Result<OsString> {
    let inherited = env::var_os("PATH").unwrap_or_default();
    Ok(env::join_paths(folders.into_iter().chain(env::split_paths(&inherited)))?)
}

/// Builds the Go program in a folder of the repository, and returns its path.
pub fn go_program(folder: &str) -> Result<PathBuf> {
    let path = cache()?.join(folder.replace('/', "-"));
    run(Command::new("go")
        .args(["build", "-buildvcs=false", "-o"])
        .arg(&path)
        .current_dir(repository().join(folder)))?;
    Ok(path)
}

/// Maven, with no chatter, in a folder of the repository.
pub fn maven(folder: &str, arguments: &[&str]) -> Result<()> {
    let _turn = turn_to_install("maven")?;
    let mut maven = Command::new("mvn");
    run(maven.args(["--quiet", "--batch-mode"]).args(arguments).current_dir(repository().join(folder)))
}

/// Compiles the Maven project in a folder of the repository. The path that it returns holds `classes` and `dependency`.
pub fn java_project(folder: &str) -> Result<PathBuf> {
    let built = repository().join(folder).join("target");
    let (wanted, installed) = (std::fs::read(built.with_file_name("pom.xml"))?, built.join("pom.xml"));
    // Maven leaves the libraries of earlier versions beside the new ones.
    if built.exists() && std::fs::read(&installed).is_ok_and(|earlier| earlier != wanted) {
        std::fs::remove_dir_all(&built)?;
    }
    maven(folder, &["compile"])?;
    std::fs::write(installed, wanted)?;
    Ok(built)
}

/// The path of `node` or `npm`, from conda-forge. This Node runs TypeScript as it is.
pub fn node(program: &str) -> Result<PathBuf> {
    from_conda(program, &format!("nodejs-{NODE}"), &[&format!("nodejs={NODE}")])
}

/// That npm, in a folder of the repository.
pub fn npm(folder: &str, arguments: &[&str]) -> Result<()> {
    let path = node("npm")?;
    let mut npm = Command::new(&path);
    npm.env("PATH", path_with([path.with_file_name("")])?).arg("--loglevel=error").args(arguments);
    run(npm.current_dir(repository().join(folder)))
}

/// Installs what the lock file in a folder of the repository names, unless that has been done.
pub fn install_node_packages(folder: &str) -> Result<()> {
    let (_turn, project) = (turn_to_install("npm")?, repository().join(folder));
    let (wanted, installed) =
        (std::fs::read(project.join("package-lock.json"))?, project.join("node_modules/.installed"));
    if std::fs::read(&installed).ok().as_ref() != Some(&wanted) {
        npm(folder, &["ci", "--ignore-scripts", "--no-audit", "--no-fund"])?;
        std::fs::write(installed, wanted)?;
    }
    Ok(())
}

/// The one on the `PATH`: rustup's keeps a dependency's own toolchain file from choosing the compiler.
pub fn cargo() -> Command {
    Command::new("cargo")
}

/// Builds the workspace's programs, and gives the path of `shakedown`. The examples are beside it.
pub fn build_programs() -> Result<PathBuf> {
    let mut cargo = cargo();
    cargo.args(["build", "--quiet", "--workspace", "--bins", "--message-format=json-render-diagnostics"]);
    let messages = output(cargo.current_dir(repository()))?;
    let messages = messages.split(|&byte| byte == b'\n').filter_map(|line| json::parse(line).ok());
    let mut programs = messages.filter_map(|message| message["executable"].as_str().map(PathBuf::from));
    programs.find(|path| path.ends_with("shakedown")).context("cargo built no program")
}

/// Writes a generated file of the repository, or with `check` only fails if it would change.
pub fn write_or_check(file: &str, text: &str, check: bool, chore: &str) -> Result<()> {
    let path = repository().join(file);
    if !check {
        return Ok(std::fs::write(path, text)?);
    }
    ensure!(std::fs::read_to_string(path)? == text, "{file} is stale: run `cargo xtask {chore}`");
    Ok(())
}

/// Runs a command to its end, which must be a success.
pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot start {:?}", command.get_program()))?;
    ensure!(status.success(), "{command:?} failed: {status}");
    Ok(())
}

/// Like [`run`], and returns what the command printed.
pub fn output(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot start {:?}", command.get_program()))?;
    ensure!(output.status.success(), "{command:?} failed: {}", output.status);
    Ok(output.stdout)
}

/// A server process, which is killed on drop.
pub struct Daemon {
    child: Child,
    log: PathBuf,
    started: Instant,
}

impl Daemon {
    pub fn start(command: &mut Command, log: PathBuf) -> Result<Self> {
        let (file, started) = (File::create(&log)?, Instant::now());
        let child = command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file).spawn();
        Ok(Self {
            child: child.with_context(|| format!("cannot start {:?}", command.get_program()))?,
            log,
            started,
        })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn age(&self) -> Duration {
        self.started.elapsed()
    }

    /// Polls until `ready`. Fails, with the end of the log, if the process exits or takes too long.
    pub fn wait_until(&mut self, mut ready: impl FnMut() -> Result<bool>) -> Result<()> {
        let deadline = Instant::now() + STARTUP;
        while !ready()? {
            if self.child.try_wait()?.is_some() || Instant::now() > deadline {
                let log = std::fs::read_to_string(&self.log)?;
                let lines: Vec<&str> = log.lines().collect();
                bail!("the server did not start:\n{}", lines[lines.len().saturating_sub(20)..].join("\n"));
            }
            // The benchmark times starts by this, to a fiftieth.
            std::thread::sleep(self.age() / 50);
        }
        Ok(())
    }

    /// As Ctrl-C does. Waits for the process to end.
    pub fn interrupt(&mut self) -> Result<ExitStatus> {
        kill_process(Pid::from_child(&self.child), Signal::INT)?;
        Ok(self.child.wait()?)
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        // Either fails only if the process is already gone.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
