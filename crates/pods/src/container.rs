//! One start of a pod's program, and the commands that run beside it.

use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, fs, io};

use parking_lot::Mutex;
use shakedown_apiserver::{Connection, Execution};
use shakedown_clock::Timing;
use shakedown_objects::Value;
use shakedown_process::Process;
use shakedown_process::isolation::{Network, Root, RootPlan};
use shakedown_workloads::PodProgram;
use tokio::sync::SetOnce;

use crate::context::Context;
use crate::environment::{Variables, environment, expand};
use crate::network::name_files;
use crate::volumes::Volumes;

/// Where an image has room for a program's own files.
const OPEN: [&str; 4] = ["/tmp", "/run", "/opt", "/home"];
const EMPTY: [&str; 4] = ["/var/lib", "/var/log", "/var/cache", "/var/tmp"];
const HOME: &str = "/home/container";
/// What a shell gives for a command that it cannot find.
const NOT_FOUND: u8 = 127;
/// A program that is busy for longer is taken to have started.
const LONGEST_START: Duration = Duration::from_secs(5);

/// Where the commands of a container run.
struct Setting {
    root: Root,
    variables: Variables,
    folder: PathBuf,
}

pub(crate) struct Container {
    pub context: Arc<Context>,
    /// As they were at its start.
    pub pod: Value,
    pub spec: Value,
    pub network: Network,
    pub process: Mutex<Process>,
    pub has_started: SetOnce<()>,
    /// With the time by the cluster's clock.
    exit: SetOnce<(i32, Duration)>,
    setting: Setting,
}

fn code_of(status: ExitStatus) -> i32 {
    status.code().unwrap_or(128 + status.signal().unwrap_or(0))
}

fn host_name(pod: &Value) -> &str {
    let name = pod.at("spec.hostname").as_str().unwrap_or(pod.name());
    name[..name.len().min(63)].trim_end_matches(['-', '.'])
}

fn hosts(pod: &Value) -> String {
    let (name, address) = (host_name(pod), pod.at("status.podIP").text());
    let whole = pod
        .at("spec.subdomain")
        .as_str()
        .map(|it| format!("{name}.{it}.{}.svc.cluster.local ", pod.namespace()));
    let mut text =
        format!("127.0.0.1 localhost\n::1 localhost\n{address} {}{name}\n", whole.unwrap_or_default());
    for alias in pod.at("spec.hostAliases").items() {
        text += &format!("{} {}\n", alias["ip"].text(), Vec::from_iter(alias["hostnames"].texts()).join(" "));
    }
    text
}

impl Setting {
    fn of(
        context: &Context,
        pod: &Value,
        spec: &Value,
        program: &PodProgram,
        network: &Network,
        volumes: &mut Volumes,
    ) -> io::Result<Setting> {
        let (settings, mut variables) = (&context.settings, environment(&context.server, pod, spec));
        variables.entry("HOSTNAME".to_owned()).or_insert(host_name(pod).to_owned());
        variables.extend(
            program
                .env
                .iter()
                .map(|(name, value)| (name.clone(), expand(value, &variables)))
                .collect::<Vec<_>>(),
        );
        let own_folder = spec["workingDir"].as_str().filter(|_| program.takes_container_args);
        let folder = own_folder.map_or(settings.working_folder.clone(), |own| Path::new("/").join(own));
        let mut mounts = volumes.mounts(context, pod, spec, &variables, false)?;
        mounts.push((settings.shared_folder.clone(), settings.shared_folder.clone(), false));
        let tools =
            env::split_paths(&env::var_os("PATH").unwrap_or_default()).chain(env::home_dir()).collect();
        let plan = RootPlan {
            host_name: host_name(pod).to_owned(),
            is_writable: false,
            open: OPEN.iter().chain([&HOME]).map(PathBuf::from).chain([folder.clone()]).collect(),
            empty: EMPTY.map(PathBuf::from).into(),
            needed: [tools, vec![settings.working_folder.clone()]].concat(),
            files: name_files(pod.namespace()).into_iter().chain([("/etc/hosts", hosts(pod))]).collect(),
            mounts,
        };
        let top = settings.store.join("root");
        fs::create_dir_all(&top)?;
        Ok(Setting { root: network.within(|| Root::create(&plan, &top))??, variables, folder })
    }

    fn command(
        &self,
        context: &Context,
        executable: &Path,
        arguments: impl IntoIterator<Item = String>,
    ) -> Command {
        let mut command = Command::new(executable);
        command.args(arguments).current_dir(&self.folder).envs(context.settings.env.iter().cloned());
        ["KUBECONFIG", "KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT"]
            .iter()
            .for_each(|it| _ = command.env_remove(it));
        command.env("HOME", HOME).env("TMPDIR", "/tmp").envs(&self.variables);
        command
    }
}

impl Container {
    pub fn start(
        context: &Arc<Context>,
        pod: &Value,
        program: &PodProgram,
        network: &Network,
        volumes: &mut Volumes,
    ) -> io::Result<Container> {
        let is_meant =
            |it: &&Value| program.container.as_ref().is_none_or(|name| it["name"] == name.as_str());
        let spec = pod.at("spec.containers").items().iter().find(is_meant).cloned();
        let missing = || {
            io::Error::other(format!("it has no container `{}`", program.container.as_deref().unwrap_or("")))
        };
        let spec = spec.ok_or_else(missing)?;
        let setting = Setting::of(context, pod, &spec, program, network, volumes)?;
        let own = spec["command"]
            .texts()
            .skip(1)
            .chain(spec["args"].texts())
            .filter(|_| program.takes_container_args);
        let arguments =
            program.arguments.iter().map(String::as_str).chain(own).map(|it| expand(it, &setting.variables));
        let command = setting.command(context, &Root::path_of(&program.executable), arguments);
        let process = Process::start_on(command, Some(&setting.root), context.overseer.tracing(pod))?;
        context.overseer.follow(&process);
        Ok(Container {
            context: context.clone(),
            pod: pod.clone(),
            spec,
            network: network.clone(),
            process: process.into(),
            has_started: SetOnce::new(),
            exit: SetOnce::new(),
            setting,
        })
    }

    /// Its code, and its time by the cluster's clock.
    pub fn exit(&self) -> Option<(i32, Duration)> {
        if let Some(status) = self.process.lock().exit_status() {
            let _ = self.exit.set((code_of(status), self.context.server.clock().elapsed()));
        }
        self.exit.get().copied()
    }

    pub async fn ended(&self) {
        while self.exit().is_none() {
            let stirred = self.process.lock().stirred();
            let _ = stirred.await;
        }
    }

    pub fn kill(&self) {
        self.process.lock().kill();
        self.exit();
        let _ = self.has_started.set(());
    }

    /// SIGTERM, and SIGKILL after the grace period.
    pub async fn stop(&self, grace_seconds: i64) {
        self.process.lock().terminate();
        self.context
            .server
            .clock()
            .sleep(Duration::from_secs(grace_seconds.unsigned_abs()), Timing::Exact)
            .await;
        self.kill();
    }

    /// It has started once it has nothing to do.
    pub async fn wait_for_its_start(&self) {
        let (began, mut idle_looks) = (Instant::now(), 0);
        while idle_looks < 2 && began.elapsed() < LONGEST_START {
            self.context.server.clock().sleep(Duration::from_micros(500), Timing::Exact).await;
            idle_looks = if self.process.lock().is_idle() { idle_looks + 1 } else { 0 };
        }
        let _ = self.has_started.set(());
    }

    /// The command ends with the container at the latest.
    pub fn exec(self: &Arc<Self>, words: Vec<String>) -> Execution {
        let (mut words, Container { context, setting, pod, .. }) = (words.into_iter(), &**self);
        let name = words.next().unwrap_or_default();
        let command = setting.command(context, Path::new(&name), words);
        let (mut process, input, [output, errors]) =
            match Process::start_piped(command, Some(&setting.root), context.overseer.tracing(pod)) {
                Ok(started) => started,
                Err(error) => {
                    return Execution::done(
                        String::new(),
                        format!("cannot start `{name}`: {error}\n"),
                        NOT_FOUND,
                    );
                }
            };
        context.overseer.follow(&process);
        let this = self.clone();
        let status = Box::pin(async move {
            tokio::select! {
                _ = process.finished() => {}
                _ = this.exit.wait() => process.kill(),
            }
            process.exit_status().map_or(NOT_FOUND, |status| code_of(status) as u8)
        });
        Execution {
            streams: Connection { input: Box::pin(input), output: Box::pin(output) },
            errors: Box::pin(errors),
            status,
        }
    }
}
