//! What the programs of one run get: private folders, free ports and an environment.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsString;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::UNIX_EPOCH;
use std::{env, fs};

use shakedown_cluster::Client;
use shakedown_gateway::Credential;
use shakedown_pods::Pods;
use shakedown_process::isolation::PrivateFolder;
use shakedown_process::{Process, ScratchFolder};

use super::cluster::Cluster;
use super::machine::Furnishing;
use super::own_pod::{Deployed, OwnPods};
use super::pod_name;
use super::timekeeper::Timekeeper;
use super::witness::Witness;
use crate::model::THIRD_PARTY;
use crate::model::error::{Error, Result};
use crate::model::target::DEFAULT_NAMESPACE;
pub(super) use crate::scenario::SHOWN_LINES;
use crate::scenario::{Controller, Program, Scenario};

/// How a program in a pod finds its cluster.
const SERVICE_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";
const SERVER_HOST: &str = "KUBERNETES_SERVICE_HOST";
const SERVER_PORT: &str = "KUBERNETES_SERVICE_PORT";

/// Below the range from which the system hands out ports, so that no connection takes one in the meantime.
const PORTS: std::ops::Range<u16> = 15_000..32_000;

/// Under `TMPDIR`, where controller-runtime looks by default.
const CERTIFICATES: &str = "tmp/k8s-webhook-server/serving-certs";

/// What toolchains keep under the real home, and would otherwise fetch or build again.
const TOOLCHAIN_HOMES: [(&str, &str); 8] = [
    ("CARGO_HOME", ".cargo"),
    ("RUSTUP_HOME", ".rustup"),
    ("GOPATH", "go"),
    ("GRADLE_USER_HOME", ".gradle"),
    ("MAVEN_USER_HOME", ".m2"),
    ("PYENV_ROOT", ".pyenv"),
    ("PYTHONUSERBASE", ".local"),
    ("XDG_CACHE_HOME", ".cache"),
];

/// Every JVM reads its options from here too.
const JAVA_OPTIONS: &str = "JAVA_TOOL_OPTIONS";

/// One credential, in each form in which a controller may look for it.
pub(super) struct Identity {
    credential: Credential,
    kubeconfig: PathBuf,
    service_account: Option<PrivateFolder>,
    pub server: SocketAddr,
    deployed: Option<Deployed>,
}

pub(super) struct Sandbox<'a> {
    pub scenario: &'a Scenario,
    pub timekeeper: &'a Timekeeper,
    witness: &'a Witness,
    /// With a private network, on the embedded cluster.
    pub pods: Option<Arc<Pods>>,
    pub own_pods: Arc<OwnPods>,
    folder: ScratchFolder,
    /// Those that programs were given.
    tokens: RefCell<Vec<String>>,
    ports: RefCell<HashMap<(String, usize), u16>>,
}

/// The programs of pods end before their folder goes.
impl Drop for Sandbox<'_> {
    fn drop(&mut self) {
        self.pods.as_ref().map(|pods| pods.end());
    }
}

impl<'a> Sandbox<'a> {
    pub fn new(scenario: &'a Scenario, cluster: &Cluster, witness: &'a Witness) -> Result<Self> {
        let create = || {
            let folder = ScratchFolder::create()?;
            ["run", "tmp", "home"].iter().try_for_each(|name| fs::create_dir(folder.path().join(name)))?;
            if let Some(serving) = &scenario.certificate {
                let certificates = folder.path().join(CERTIFICATES);
                fs::create_dir_all(&certificates)?;
                let files = [
                    ("tls.crt", &serving.certificate),
                    ("tls.key", &serving.key),
                    ("ca.crt", &serving.authority),
                ];
                files.iter().try_for_each(|(name, pem)| fs::write(certificates.join(name), pem))?;
            }
            // Any use of the folder moves this on.
            fs::File::open(folder.path().join("run"))?.set_modified(UNIX_EPOCH)?;
            Ok(folder)
        };
        Ok(Sandbox {
            scenario,
            timekeeper: &witness.timekeeper,
            witness,
            pods: None,
            own_pods: OwnPods::new(cluster.actor(THIRD_PARTY)).into(),
            folder: create().map_err(Error::machine("make a temporary folder"))?,
            tokens: RefCell::default(),
            ports: RefCell::default(),
        })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Whether anything has been put into `RUN_DIR`, even if it has gone again.
    pub fn run_dir_was_used(&self) -> bool {
        fs::metadata(self.folder.path().join("run")).and_then(|folder| folder.modified()).ok()
            != Some(UNIX_EPOCH)
    }

    pub fn tokens(&self) -> Vec<String> {
        self.tokens.borrow().clone()
    }

    pub fn kubeconfig(&self, client: &Client) -> Result<PathBuf> {
        self.tokens.borrow_mut().push(client.token().to_owned());
        let path = self.folder.path().join(format!("kubeconfig-{:x}", rand::random::<u64>()));
        client.write_kubeconfig(&path).map_err(Error::machine("write a kubeconfig"))?;
        Ok(path)
    }

    /// With a private network, a controller also gets what a pod would.
    pub fn identity(&self, client: &Client, namespace: &str, deployed: Option<Deployed>) -> Result<Identity> {
        let kubeconfig = self.kubeconfig(client)?;
        let mount = || {
            let folder =
                PrivateFolder::create(Path::new(SERVICE_ACCOUNT), kubeconfig.with_extension("mount"))?;
            client.write_service_account(folder.contents(), namespace).map(|()| folder)
        };
        let service_account = self.scenario.is_isolated().then(mount).transpose();
        let service_account = service_account.map_err(Error::machine("write a service account's files"))?;
        Ok(Identity {
            credential: client.credential(),
            kubeconfig,
            service_account,
            server: client.address(),
            deployed,
        })
    }

    /// Starts a helper, or a command of the user's.
    pub fn start(&self, actor: &str, program: &Program, kubeconfig: &Path) -> Result<Process> {
        let furnishing = self.pods.as_ref().map(|_| Furnishing {
            host_name: pod_name::as_host_name(actor),
            namespace: Some(DEFAULT_NAMESPACE),
            store: kubeconfig,
            folders: Vec::new(),
            volumes: Vec::new(),
        });
        self.launch(program, self.command(program, kubeconfig, 0)?, furnishing, (actor, None))
    }

    fn launch(
        &self,
        program: &Program,
        command: Command,
        furnishing: Option<Furnishing>,
        (actor, credential): (&str, Option<Credential>),
    ) -> Result<Process> {
        let machine =
            furnishing.map(Furnishing::machine).transpose().map_err(|error| program.cannot_start(&error))?;
        let process =
            Process::start_on(command, machine.as_deref(), self.witness.tracing_of(actor, credential));
        process
            .inspect(|process| self.timekeeper.follow(process, credential))
            .map_err(|error| program.cannot_start(&error))
    }

    pub fn start_controller(
        &self,
        controller: &Controller,
        identity: &Identity,
        replica: usize,
    ) -> Result<Process> {
        let (program, Identity { credential, kubeconfig, service_account, server, deployed }) =
            (&controller.program, identity);
        let mut command = self.command(program, kubeconfig, replica)?;
        let [host_name, pod] =
            pod_name::give(&mut command, controller, replica, deployed.as_ref().map(|it| it.pod.name()));
        if service_account.is_some() {
            command.env(SERVER_HOST, server.ip().to_string()).env(SERVER_PORT, server.port().to_string());
        }
        let mut volumes = Vec::new();
        if let Some((pods, Deployed { pod, container })) = self.pods.as_ref().zip(deployed.as_ref()) {
            let is_set = |name: &String| command.get_envs().any(|(own, _)| own == name.as_str());
            let variables = Vec::from_iter(
                pods.environment_of(pod, container).into_iter().filter(|(name, _)| !is_set(name)),
            );
            command.envs(variables);
            volumes = pods.files_of(pod, container).map_err(|error| program.cannot_start(&error))?;
        }
        if self.pods.is_some() {
            self.own_pods.expect(controller, &pod, deployed.as_ref());
        }
        let certificates = service_account.as_ref().and_then(|_| self.certificates_at_the_usual_path());
        let usual = Path::new("/").join(CERTIFICATES);
        let folders = [(usual.as_path(), &certificates), (Path::new(SERVICE_ACCOUNT), service_account)];
        let furnishing = self.scenario.gives_a_host_to(controller).then(|| Furnishing {
            host_name,
            namespace: self.pods.as_ref().map(|_| controller.namespace()),
            store: kubeconfig,
            folders: folders
                .into_iter()
                .filter_map(|(path, folder)| Some((path, folder.as_ref()?)))
                .collect(),
            volumes,
        });
        self.launch(program, command, furnishing, (&controller.name, Some(*credential)))
    }

    /// Many operators spell out `/tmp`, whatever `TMPDIR` says. The machine gets an empty folder there to mount on.
    fn certificates_at_the_usual_path(&self) -> Option<PrivateFolder> {
        self.scenario.certificate.as_ref()?;
        let usual = Path::new("/").join(CERTIFICATES);
        fs::create_dir_all(&usual).ok()?;
        PrivateFolder::create(&usual, self.folder.path().join(CERTIFICATES)).ok()
    }

    /// What every program gets, in a pod too.
    pub fn surroundings(&self) -> Vec<(&'static str, OsString)> {
        let mut given = vec![("RUN_DIR", self.path().join("run").into())];
        if let Some(home) = env::home_dir() {
            let unset = TOOLCHAIN_HOMES.iter().filter(|(name, _)| env::var_os(name).is_none());
            given.extend(unset.map(|(name, folder)| (*name, home.join(folder).into())));
        }
        for name in ["NO_PROXY", "no_proxy"] {
            let direct = env::var(name).map_or("127.0.0.1".to_owned(), |hosts| format!("127.0.0.1,{hosts}"));
            // No proxy can be reached from a private network.
            given.push((name, if self.scenario.is_isolated() { "*".into() } else { direct.into() }));
        }
        given
    }

    fn command(&self, program: &Program, kubeconfig: &Path, replica: usize) -> Result<Command> {
        let (private, mut given) =
            (|name: &str| self.path().join(name).into_os_string(), self.surroundings());
        given.extend([("TMPDIR", private("tmp")), ("HOME", private("home"))]);
        given.extend([("KUBECONFIG", kubeconfig.into()), ("CERT_DIR", private(CERTIFICATES))]);
        given.push((JAVA_OPTIONS, self.java_options().into()));
        given.push(("REPLICA", replica.to_string().into()));
        let mut command = program.command(&self.scenario.folder, &given, |name| self.port(name, replica))?;
        // With these set, clients would prefer the cluster that shakedown itself runs in.
        command.env_remove(SERVER_HOST).env_remove(SERVER_PORT);
        Ok(command)
    }

    /// A JVM heeds neither `HOME` nor `TMPDIR`. The user's own options come last, and so win.
    fn java_options(&self) -> String {
        let private = |name: &str| Some(self.folder.path().join(name));
        let properties = [
            ("user.home", private("home")),
            ("java.io.tmpdir", private("tmp")),
            ("maven.repo.local", env::home_dir().map(|home| home.join(".m2/repository"))),
        ];
        let ours = properties
            .into_iter()
            .filter_map(|(name, path)| Some(format!("-D{name}=\"{}\"", path?.display())));
        ours.chain(env::var(JAVA_OPTIONS)).collect::<Vec<_>>().join(" ")
    }

    /// Fills in the ports and the variables of a text that belongs to a program.
    pub fn expand(&self, text: &str, program: &Program, replica: usize) -> Result<String> {
        program.expand(text, &[], |name| self.port(name, replica))
    }

    /// The same port for each mention of a name in one run, and another for each further replica.
    pub fn port(&self, name: &str, replica: usize) -> Option<u16> {
        static NEXT: LazyLock<AtomicUsize> = LazyLock::new(|| rand::random_range(0..PORTS.len()).into());
        let mut ports = self.ports.borrow_mut();
        let key = (name.to_owned(), replica);
        if !ports.contains_key(&key) {
            let mut candidates =
                PORTS.filter_map(|_| PORTS.clone().nth(NEXT.fetch_add(1, Ordering::Relaxed) % PORTS.len()));
            ports.insert(
                key.clone(),
                candidates.find(|port| TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok())?,
            );
        }
        ports.get(&key).copied()
    }
}
