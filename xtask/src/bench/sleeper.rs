//! A controller that spends its life asleep, as most do. It polls every 5 s, and sleeps for 3 s in each reconcile.

use std::thread::sleep;
use std::time::Duration;
use std::{env, fs};

use anyhow::Result;
use shakedown_objects::{Value, object};
use shakedown_parity::{Client, Request};

const MAPS: &str = "/api/v1/namespaces/default/configmaps";

pub const SCENARIO: &str = "
version: 1
timeout: 30s
controllers: [{name: sleeper, command: ['${XTASK}', sleeper]}]
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: wanted}, data: {size: '1'}}
  - wait: get('ConfigMap', 'done').data.size == '1'
  - {patch: ConfigMap/wanted, merge: {data: {size: '2'}}}
  - wait: get('ConfigMap', 'done').data.size == '2'
";

pub fn run() -> Result<()> {
    let mut client = Client::new(&fs::read_to_string(env::var("KUBECONFIG")?)?)?;
    loop {
        // The next poll makes up for a failure.
        reconcile(&mut client);
        sleep(Duration::from_secs(5));
    }
}

fn reconcile(client: &mut Client) -> Option<()> {
    let mut send = |request: Request| {
        client.send(&request).ok().filter(|answer| answer.code < 300 || answer.code == 404)
    };
    let mut read =
        |name: &str| Some(send(Request::new("GET", format!("{MAPS}/{name}")))?.body["data"].clone());
    let (wanted, done) = (read("wanted")?, read("done")?);
    let mut write = |name: &str, data: &Value| {
        let metadata = object! { "name" => name };
        let map =
            object! { "apiVersion" => "v1", "kind" => "ConfigMap", "metadata" => metadata, "data" => data };
        send(Request::new("PATCH", format!("{MAPS}/{name}?fieldManager=sleeper")).with_body("apply", map))
    };
    if wanted != done {
        write("begun", &wanted)?;
        sleep(Duration::from_secs(3));
        write("done", &wanted)?;
    }
    Some(())
}
