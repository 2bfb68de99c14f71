//! An aggregated API server that keeps each memo in two ConfigMaps, and two controllers that use it.

use std::thread::{sleep, spawn};
use std::time::Duration;

use rustls::{ServerConnection, StreamOwned};
use shakedown_objects::{Value, list, object};

use super::kit::{Kit, MAPS};
use super::webhook::{answer, listen, tls_config};

const MEMOS: &str = "/apis/archive.example.com/v1/namespaces/default/memos";

pub fn serve() -> ! {
    let (config, listener) = (tls_config(), listen("PORT"));
    Kit::new().list(MAPS);
    loop {
        let stream =
            StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), listener.accept().unwrap().0);
        spawn(|| {
            answer(stream, |line, body| respond(line, &body).map_or((500, Value::Null), |it| (200, it)))
        });
    }
}

fn respond(line: &str, memo: &Value) -> Option<Value> {
    if !line.contains(MEMOS) {
        let memos = object! { "name" => "memos", "kind" => "Memo", "namespaced" => true, "verbs" => list!["create", "list"] };
        return Some(object! { "kind" => "APIResourceList", "resources" => list![memos] });
    }
    let mut kit = Kit::new();
    if line.starts_with("GET") {
        let maps = kit.list(MAPS)?;
        let names = maps.iter().filter_map(|map| map.name().strip_prefix("entry-"));
        return Some(
            object! { "items" => Value::from_iter(names.map(|name| object! { "metadata" => object! { "name" => name } })) },
        );
    }
    // Until its entry is there, a text looks abandoned.
    for part in if kit.fixed { ["entry", "text"] } else { ["text", "entry"] } {
        kit.make(&format!("{part}-{}", memo.name()))?;
    }
    Some(memo.clone())
}

pub fn file_a_memo(kit: &mut Kit, widget: &Value) -> Option<()> {
    if widget["status"].is_null() {
        kit.create(MEMOS, object! { "metadata" => object! { "name" => widget.name() } })?;
        kit.report(widget, object! { "ready" => true }, false)?;
    }
    Some(())
}

pub fn shred_abandoned_texts(kit: &mut Kit) -> Option<()> {
    for map in kit.cached(MAPS) {
        let Some(name) = map.name().strip_prefix("text-") else { continue };
        sleep(Duration::from_secs(1));
        if kit.list(MEMOS)?.iter().all(|memo| memo.name() != name) {
            kit.delete(MAPS, map.name())?;
        }
    }
    Some(())
}
