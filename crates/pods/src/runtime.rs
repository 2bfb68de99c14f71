//! The pods of one run, as the kubelet, the server and the run itself see them.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::{fs, io};

use futures::future::{BoxFuture, FutureExt, ready};
use futures::{StreamExt, stream};
use parking_lot::Mutex;
use shakedown_apiserver::{Change, Execution, Logs};
use shakedown_cluster::{Cluster, Programs};
use shakedown_objects::Value;
use shakedown_process::Transcript;
use shakedown_process::isolation::Network;
use shakedown_workloads::{ProgramState, Reach, Runtime, Wake};
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::container::Container;
use crate::context::{Context, Overseer, Settings};
use crate::environment::environment;
use crate::network::{self, Port, Switch};
use crate::resident::{Failure, Resident, Run};
use crate::volumes::{Mount, Volumes};

/// That takes more than a minute of back-off, which is time enough for what it may be waiting for.
const EXITS_THAT_ARE_A_LOOP: u32 = 5;

/// A namespace and a name.
type Key = (String, String);

fn key_of(pod: &Value) -> Key {
    (pod.namespace().to_owned(), pod.name().to_owned())
}

/// Dropping it kills the programs.
pub struct Pods {
    context: Arc<Context>,
    residents: Mutex<BTreeMap<Key, Resident>>,
    /// What was printed in the pods that have gone.
    transcripts: Mutex<Vec<(Key, Transcript)>>,
    failure_to_start: Mutex<Option<Failure>>,
    tasks: Mutex<JoinSet<()>>,
    own_network: Network,
    /// It costs a run several milliseconds, so it is made when something needs it.
    switch: Mutex<Option<Arc<Switch>>>,
}

impl Pods {
    /// The calling thread must be in a network that was made for it. That becomes part of the cluster's.
    pub fn start(
        cluster: &Cluster,
        settings: Settings,
        overseer: Arc<dyn Overseer>,
    ) -> io::Result<Arc<Pods>> {
        let (server, rules) = (cluster.server().clone(), cluster.pods().clone());
        let context = Arc::new(Context { settings, server, rules, overseer, changed_at: Arc::default() });
        let (own_network, mut tasks) = (Network::current()?, JoinSet::new());
        tasks.spawn(network::serve_names(context.clone())?);
        let (residents, transcripts, failure_to_start, switch) = Default::default();
        Ok(Arc::new(Pods {
            context,
            residents,
            transcripts,
            failure_to_start,
            tasks: tasks.into(),
            own_network,
            switch,
        }))
    }

    /// Gives the run's own network its route to all other addresses. Any thread of the run may call it.
    pub fn plug_in(&self) -> io::Result<()> {
        self.switch().map(drop)
    }

    fn switch(&self) -> io::Result<Arc<Switch>> {
        match &mut *self.switch.lock() {
            Some(switch) => Ok(switch.clone()),
            none => Ok(none.insert(Switch::create(self.own_network.clone())?.into()).clone()),
        }
    }

    /// Runs the programs and the HTTP answers of the cluster's rules from now on, and serves its Services.
    pub fn run(self: &Arc<Self>, cluster: &Cluster) -> io::Result<()> {
        let Context { server, changed_at, settings, .. } = &*self.context;
        fs::create_dir_all(&settings.store)?;
        let ((routes, of_routes), (files, mut of_files)) = (watch::channel(()), watch::channel(()));
        let (changed_at, clock) = (changed_at.clone(), server.clock().clone());
        server.observe(move |Change { before, after, .. }| {
            match after.as_ref().or(before.as_ref()).map_or("", Value::kind) {
                "Lease" | "Event" => return,
                "Service" | "EndpointSlice" => routes.send_replace(()),
                "ConfigMap" | "Secret" => files.send_replace(()),
                _ => {}
            }
            *changed_at.lock() = clock.elapsed();
        });
        let (this, tasks) = (Arc::downgrade(self), &mut *self.tasks.lock());
        cluster.run_pods_with(this.clone());
        tasks.spawn(network::serve_services(server.clone(), self.switch()?.network.clone(), of_routes));
        tasks.spawn(async move {
            while of_files.changed().await.is_ok() {
                this.upgrade().inspect(|this| this.refresh_volumes());
            }
        });
        Ok(())
    }

    /// Makes another network part of the cluster's.
    pub fn admit(&self, network: Network) -> io::Result<Port> {
        self.switch()?.add_guest(network)
    }

    /// For a container that the caller runs itself.
    pub fn environment_of(&self, pod: &Value, container: &Value) -> BTreeMap<String, String> {
        environment(&self.context.server, pod, container)
    }

    /// The ConfigMaps, Secrets and the like that are mounted in such a container.
    pub fn files_of(&self, pod: &Value, container: &Value) -> io::Result<Vec<Mount>> {
        fs::create_dir_all(&self.context.settings.store)?;
        let variables = self.environment_of(pod, container);
        Volumes::default().mounts(&self.context, pod, container, &variables, true)
    }

    pub fn are_idle(&self) -> bool {
        self.find(|run| (!run.container.process.lock().is_idle()).then_some(())).is_none()
    }

    pub fn failure_to_start(&self) -> Option<Failure> {
        self.failure_to_start.lock().clone()
    }

    /// A program that has exited again and again. A Job's own limit says how often one of its pods may.
    pub fn crash_loop(&self) -> Option<Failure> {
        let loops = |run: &Run| {
            run.container.pod.at("spec.restartPolicy") == "Always" && run.exits() >= EXITS_THAT_ARE_A_LOOP
        };
        self.find(|run| (loops(run) && run.container.exit().is_some()).then(|| run.failure())?)
    }

    /// The programs that have failed or are not ready.
    pub fn failures(&self) -> Vec<Failure> {
        let has_failed = |run: &&Run| run.container.exit().is_none_or(|(code, _)| code != 0);
        self.residents
            .lock()
            .values()
            .filter_map(|it| it.current.as_ref().filter(has_failed)?.failure())
            .collect()
    }

    /// Kills the programs. Gives what they have printed, with the namespace and the name of each pod.
    pub fn end(&self) -> Vec<(Key, Transcript)> {
        let all = std::mem::take(&mut *self.residents.lock());
        all.into_iter().for_each(|gone| self.bury(gone));
        std::mem::take(&mut self.transcripts.lock())
    }

    fn find<T>(&self, read: impl Fn(&Run) -> Option<T>) -> Option<T> {
        self.residents.lock().values().find_map(|resident| read(resident.current.as_ref()?))
    }

    fn container_of(&self, pod: &Value) -> Option<Arc<Container>> {
        Some(self.residents.lock().get(&key_of(pod))?.current.as_ref()?.container.clone())
    }

    fn bury(&self, (key, resident): (Key, Resident)) {
        self.transcripts.lock().extend(resident.into_transcripts().into_iter().map(|it| (key.clone(), it)));
    }

    fn refresh_volumes(&self) {
        for ((namespace, name), resident) in self.residents.lock().iter_mut() {
            if let Some(pod) =
                self.context.server.object("pods", namespace, name).filter(|it| it.uid() == resident.uid)
            {
                self.unless_failed(&pod, resident.refresh(&self.context, &pod));
            }
        }
    }

    fn unless_failed<T>(&self, pod: &Value, result: io::Result<T>) -> Option<T> {
        let failure = |error| Failure {
            pod: pod.clone(),
            deed: format!("cannot be started: {error}"),
            output: String::new(),
        };
        result.map_err(|error| _ = self.failure_to_start.lock().get_or_insert(failure(error))).ok()
    }
}

impl Runtime for Pods {
    fn tend(&self, pod: &Value, reach: Reach, wake: Wake) -> Option<ProgramState> {
        let (key, address, residents) =
            (key_of(pod), pod.at("status.podIP").text().parse().ok(), &mut *self.residents.lock());
        if residents.get(&key).is_some_and(|it| it.uid != pod.uid() || Some(it.address) != address) {
            self.bury(residents.remove_entry(&key)?);
        }
        if !residents.contains_key(&key) {
            let address = address.filter(|_| self.context.rules.answers(pod))?;
            let resident =
                self.switch().and_then(|switch| Resident::new(&self.context, &switch, pod, address));
            residents.insert(key.clone(), self.unless_failed(pod, resident)?);
        }
        self.unless_failed(pod, residents.get_mut(&key)?.tend(&self.context, pod, reach, wake))?
    }

    fn until_started(&self, pod: &Value) -> BoxFuture<'static, ()> {
        let container = self.container_of(pod);
        Box::pin(async move {
            if let Some(container) = container {
                container.has_started.wait().await;
            }
        })
    }

    fn remove(&self, namespace: &str, name: &str) {
        let gone = self.residents.lock().remove_entry(&(namespace.to_owned(), name.to_owned()));
        gone.into_iter().for_each(|gone| self.bury(gone));
    }
}

impl Programs for Pods {
    fn logs(&self, pod: &Value, container: &str, previous: bool) -> Option<Logs> {
        let (residents, clock) = (self.residents.lock(), self.context.server.clock().clone());
        let Resident { current, previous: earlier, .. } = residents.get(&key_of(pod))?;
        let run = if previous && current.as_ref()?.container.exit().is_none() { earlier } else { current };
        let own = Some(&run.as_ref()?.container).filter(|it| it.spec["name"] == container)?;
        let (transcript, chunks) = own.process.lock().follow();
        let began = clock.now().checked_sub(clock.elapsed()).ok()?;
        let so_far =
            transcript.lines().into_iter().map(|(time, line)| (began.checked_add(time).ok(), line + "\n"));
        let later = stream::unfold((chunks, clock), async |(mut chunks, clock)| {
            let text = String::from_utf8_lossy(&chunks.recv().await.ok()?).into_owned();
            let lines =
                Vec::from_iter(text.split_inclusive('\n').map(|line| (Some(clock.now()), line.to_owned())));
            Some((stream::iter(lines), (chunks, clock)))
        });
        Some(Logs { so_far: so_far.collect(), later: Some(later.flatten().boxed()) })
    }

    fn exec(&self, pod: &Value, command: Vec<String>) -> Option<BoxFuture<'static, Execution>> {
        self.container_of(pod).map(|container| async move { container.exec(command) }.boxed())
    }

    fn connect(&self, pod: &Value, address: SocketAddr) -> BoxFuture<'static, io::Result<TcpStream>> {
        match self.residents.lock().get(&key_of(pod)) {
            Some(resident) if address.ip().is_loopback() => {
                network::connect(&resident.port.network, address).boxed()
            }
            Some(_) => match self.switch() {
                Ok(switch) => network::connect(&switch.network, address).boxed(),
                Err(error) => ready(Err(error)).boxed(),
            },
            None => ready(Err(io::ErrorKind::ConnectionRefused.into())).boxed(),
        }
    }
}
