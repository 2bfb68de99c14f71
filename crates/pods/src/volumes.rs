//! The folders behind a pod's volumes. None is the machine's, whatever a `hostPath` says.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use shakedown_objects::Value;
use tempfile::NamedTempFile;

use crate::context::Context;
use crate::environment::{Variables, contents, downward, expand};

/// Each with its mode.
type Files = BTreeMap<PathBuf, (Vec<u8>, u32)>;
/// A path in the container, what shows there, and whether it is read-only.
pub type Mount = (PathBuf, PathBuf, bool);

const WRITTEN_BY_THE_KUBELET: [&str; 4] = ["configMap", "secret", "downwardAPI", "projected"];

/// Those of one pod.
#[derive(Default)]
pub(crate) struct Volumes {
    written: Files,
}

fn within(folder: PathBuf, path: &str) -> PathBuf {
    Path::new(path)
        .components()
        .filter(|part| matches!(part, Component::Normal(_)))
        .fold(folder, |path, part| path.join(part))
}

fn is_written(volume: &Value) -> bool {
    WRITTEN_BY_THE_KUBELET.iter().any(|field| volume[*field].is_set())
}

fn folder_of(Context { settings, server, .. }: &Context, pod: &Value, volume: &Value) -> PathBuf {
    let claim = volume.at("persistentVolumeClaim.claimName").as_str();
    let claim = claim.and_then(|name| server.object("persistentvolumeclaims", pod.namespace(), name));
    let path = match (claim, volume.at("hostPath.path").as_str()) {
        (Some(claim), _) => format!("volumes/{}", claim.at("spec.volumeName").text()),
        (_, Some(path)) => format!("nodes/{}/{path}", pod.at("spec.nodeName").text()),
        _ => format!("pods/{}/{}", pod.uid(), volume["name"].text()),
    };
    within(settings.store.clone(), &path)
}

impl Volumes {
    /// With `only_written`, claims and empty folders are left out.
    pub fn mounts(
        &mut self,
        context: &Context,
        pod: &Value,
        container: &Value,
        variables: &Variables,
        only_written: bool,
    ) -> io::Result<Vec<Mount>> {
        self.refresh(context, pod)?;
        let mut mounts = Vec::new();
        for mount in container["volumeMounts"].items() {
            let volume = pod.at("spec.volumes").items().iter().find(|volume| volume["name"] == mount["name"]);
            let Some(volume) = volume.filter(|volume| !only_written || is_written(volume)) else { continue };
            let part = mount["subPathExpr"]
                .as_str()
                .map_or(mount["subPath"].text().to_owned(), |it| expand(it, variables));
            let source = within(folder_of(context, pod, volume), &part);
            if !source.exists() {
                fs::create_dir_all(&source)?;
            }
            mounts.push((
                Path::new("/").join(mount["mountPath"].text()),
                source,
                mount["readOnly"].is_true() || is_written(volume),
            ));
        }
        Ok(mounts)
    }

    /// Each file is replaced in one step, so a mount with a `subPath` keeps the old one, as with a real kubelet.
    pub fn refresh(&mut self, context: &Context, pod: &Value) -> io::Result<()> {
        for volume in pod.at("spec.volumes").items().iter().filter(|volume| is_written(volume)) {
            let folder = folder_of(context, pod, volume);
            // What has lost its source stays as it is.
            let Some(wanted) = files(context, pod, volume, &folder) else { continue };
            for (path, _) in
                self.written.extract_if(.., |path, _| path.starts_with(&folder) && !wanted.contains_key(path))
            {
                fs::remove_file(path)?;
            }
            for (path, file) in wanted {
                if self.written.get(&path) != Some(&file) {
                    fs::create_dir_all(path.parent().unwrap_or(&folder))?;
                    let mut new = NamedTempFile::new_in(&context.settings.store)?;
                    new.write_all(&file.0)?;
                    new.as_file().set_permissions(Permissions::from_mode(file.1))?;
                    new.persist(&path)?;
                    self.written.insert(path, file);
                }
            }
        }
        Ok(())
    }
}

fn files(context: &Context, pod: &Value, volume: &Value, folder: &Path) -> Option<Files> {
    let usual_mode = WRITTEN_BY_THE_KUBELET
        .iter()
        .find_map(|field| volume[*field]["defaultMode"].as_int())
        .unwrap_or(0o644);
    let mut files = Files::new();
    let mut add = |path: &str, bytes: Vec<u8>, mode: &Value| {
        // Whoever runs the programs owns the files, and must be able to read them.
        files.insert(
            within(folder.to_owned(), path),
            (bytes, mode.as_int().unwrap_or(usual_mode) as u32 | 0o400),
        );
    };
    for source in volume.at("projected.sources").items().iter().chain([volume]) {
        for item in source.at("downwardAPI.items").items() {
            add(
                item["path"].text(),
                downward(pod, &Value::Null, item).unwrap_or_default().into(),
                &item["mode"],
            );
        }
        for (reference, collection) in [(&source["configMap"], "configmaps"), (&source["secret"], "secrets")]
        {
            let may_lack = reference.is_null() || reference["optional"].is_true();
            let all =
                contents(&context.server, collection, pod, reference).or(may_lack.then(BTreeMap::new))?;
            for (key, bytes) in all {
                match reference["items"].items() {
                    [] => add(&key, bytes, &Value::Null),
                    items => {
                        let named = items.iter().filter(|item| item["key"] == key.as_str());
                        named.for_each(|item| add(item["path"].text(), bytes.clone(), &item["mode"]))
                    }
                }
            }
        }
    }
    Some(files)
}
