//! What a kubelet would give the operator's container.

use shakedown_objects::Value;

use super::{account_of, is_named_like_an_operator};
use crate::install::Install;
use crate::tree::{Tree, file_name};

/// Stands for the replica's number until the manifest's own `${` have been escaped. No variable can hold a NUL.
const REPLICA: &str = "\0";

pub(super) struct Container<'a> {
    pub workload: &'a Value,
    spec: &'a Value,
    install: &'a Install,
}

impl<'a> Container<'a> {
    /// The operator's own, among sidecars.
    pub fn of(workload: &'a Value, install: &'a Install) -> Self {
        let containers = workload.at("spec.template.spec.containers");
        let rank = |spec: &&Value| {
            (spec["name"].text().contains("proxy"), !is_named_like_an_operator(spec["name"].text()))
        };
        Container {
            workload,
            spec: containers.items().iter().min_by_key(rank).unwrap_or(containers),
            install,
        }
    }

    pub fn env(&self, doubts: &mut Vec<String>) -> Vec<(String, String)> {
        let mut env = Vec::new();
        for source in self.spec["envFrom"].items() {
            let (kind, reference) = match source.get("secretRef") {
                Some(reference) => ("Secret", reference),
                None => ("ConfigMap", &source["configMapRef"]),
            };
            let name = reference["name"].text();
            match self.install.named(kind, name).filter(|_| kind == "ConfigMap") {
                Some(map) => env.extend(map["data"].entries().map(|(key, value)| {
                    (format!("{}{key}", source["prefix"].text()), value.text().to_owned())
                })),
                None if reference["optional"].is_true() => {}
                None => {
                    doubts.push(format!("The variables of {kind}/{name} are left out. Add them under `env`."))
                }
            }
        }
        for variable in self.spec["env"].items() {
            let (name, source) = (variable["name"].text(), &variable["valueFrom"]);
            let value = if source.is_set() {
                self.look_up(source)
            } else {
                Some(filled(variable["value"].text(), &env))
            };
            env.retain(|(earlier, _)| earlier != name);
            match value {
                Some(value) => env.push((name.to_owned(), value)),
                None if source
                    .entries()
                    .any(|(key, from)| key == "resourceFieldRef" || from["optional"].is_true()) => {}
                None => doubts
                    .push(format!("The variable {name} is left out, since its value comes from {source}.")),
            }
        }
        env
    }

    /// Secrets are not copied into a scenario.
    fn look_up(&self, source: &Value) -> Option<String> {
        let (namespace, account) = account_of(self.workload);
        match source.at("fieldRef.fieldPath").text() {
            "metadata.namespace" => Some(namespace),
            "metadata.name" => Some(format!("{}-{REPLICA}", self.workload.name())),
            "spec.serviceAccountName" => Some(account),
            "spec.nodeName" => Some("node-1".to_owned()),
            "status.podIP" | "status.hostIP" => Some("127.0.0.1".to_owned()),
            path if let Some((map, key)) = path.strip_suffix("']").and_then(|it| it.split_once("['")) => {
                Some(self.workload.at("spec.template").at(map)[key].text().to_owned())
            }
            _ => {
                let reference = &source["configMapKeyRef"];
                let map = self.install.named("ConfigMap", reference["name"].text())?;
                map["data"][reference["key"].text()].as_str().map(str::to_owned)
            }
        }
    }

    /// All that follows the program's name. A shell's arguments are of no use without the image.
    pub fn args(&self, env: &[(String, String)]) -> Vec<String> {
        if ["sh", "bash"].contains(&file_name(self.spec["command"][0].text())) {
            return Vec::new();
        }
        self.spec["command"]
            .texts()
            .skip(1)
            .chain(self.spec["args"].texts())
            .map(|word| filled(word, env))
            .collect()
    }

    pub fn ready(&self) -> Option<String> {
        let probe = self.spec.at("readinessProbe.httpGet");
        let port = probe["port"].as_int().or_else(|| self.port(&probe["port"]))?;
        let path = probe["path"].text().trim_start_matches('/');
        (probe["scheme"] != "HTTPS").then(|| format!("http://127.0.0.1:{port}/{path}"))
    }

    pub fn port(&self, name: &Value) -> Option<i64> {
        self.spec["ports"].items().iter().find(|port| name.is_set() && port["name"] == *name)?["containerPort"].as_int()
    }

    /// Where it mounts a ConfigMap or a Secret of the setup.
    pub fn filled_paths(&self) -> Vec<String> {
        let mounts = self.spec["volumeMounts"].items().iter().filter(|mount| self.is_filled(mount));
        mounts.map(|mount| mount["mountPath"].text().trim_end_matches('/').to_owned()).collect()
    }

    fn is_filled(&self, mount: &Value) -> bool {
        let is_in_the_setup =
            |(kind, field)| self.install.named(kind, self.volume_of(mount).at(field).text()).is_some();
        self.workload.kind() == "Deployment"
            && [("ConfigMap", "configMap.name"), ("Secret", "secret.secretName")]
                .into_iter()
                .any(is_in_the_setup)
    }

    fn volume_of(&self, mount: &Value) -> &Value {
        let mut volumes = self.workload.at("spec.template.spec.volumes").items().iter();
        volumes.find(|volume| volume["name"] == mount["name"]).unwrap_or(&Value::Null)
    }

    /// An argument or a variable as a scenario writes it. A path into a volume leads to what stands in for that.
    pub fn on_this_machine(&self, word: &str, tree: &Tree, serves: bool, doubts: &mut Vec<String>) -> String {
        let word = word.replace("${", "$${").replace(REPLICA, "${REPLICA}");
        let (flag, path) = word.split_at(word.find("=/").map_or(0, |position| position + 1));
        let mounts = self.spec["volumeMounts"].items().iter().filter_map(|mount| {
            let rest = path.strip_prefix(mount["mountPath"].text().trim_end_matches('/'))?;
            (!path.is_empty() && (rest.is_empty() || rest.starts_with('/'))).then_some((mount, rest))
        });
        let Some((mount, rest)) = mounts.min_by_key(|(_, rest)| rest.len()) else { return word };
        let volume = self.volume_of(mount);
        let local = if volume["configMap"].is_set() {
            let key = mount["subPath"].as_str().unwrap_or(file_name(rest));
            let map = self.install.named("ConfigMap", volume.at("configMap.name").text());
            let contents = map.and_then(|map| map["data"][key].as_str());
            tree.named(&[key])
                .find(|file| contents.map(str::trim) == Some(tree.text(file).trim()))
                .map(str::to_owned)
        } else if volume["secret"].is_set() {
            (serves && ["", "/tls.crt", "/tls.key", "/ca.crt"].contains(&rest))
                .then(|| format!("${{CERT_DIR}}{rest}"))
        } else {
            let is_storage = volume.get("emptyDir").is_some() || volume["persistentVolumeClaim"].is_set();
            is_storage.then(|| format!("${{RUN_DIR}}{rest}"))
        };
        local.map(|local| format!("{flag}{local}")).unwrap_or_else(|| {
            let name = mount["name"].text();
            let doubt = format!("{path} is in the pod's volume `{name}`. Name a file of yours in its place.");
            doubts.extend((!self.is_filled(mount)).then_some(doubt));
            word.clone()
        })
    }
}

/// Fills in `$(NAME)`.
fn filled(text: &str, env: &[(String, String)]) -> String {
    env.iter().fold(text.to_owned(), |text, (name, value)| text.replace(&format!("$({name})"), value))
}
