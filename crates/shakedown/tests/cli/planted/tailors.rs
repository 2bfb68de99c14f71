//! Controllers that make their children to the measure of a spec. The name of each says how it deals with a change.

use shakedown_objects::{Value, list, object};
use shakedown_parity::Request;

use super::kit::{Kit, MAPS, PODS, now};

pub const SECRETS: &str = "/api/v1/namespaces/default/secrets";

fn say(kit: &mut Kit, widget: &Value, phase: &str) -> Option<()> {
    if widget.at("status.phase") == phase {
        Some(())
    } else {
        kit.report(widget, object! { "phase" => phase }, true)
    }
}

pub fn tailor(kit: &mut Kit, widget: &Value, name: &str) -> Option<()> {
    let (spec, flaw) = (&widget["spec"], if kit.fixed { "" } else { name });
    assert!(flaw != "brittle" || spec["labels"].is_set(), "there are no labels");
    if spec["size"].int() < 1 || flaw == "grudger" && widget.at("status.phase") == "Invalid" {
        return say(kit, widget, "Invalid");
    }
    let found = kit.get(MAPS, "child-a")?;
    let mut data = if flaw == "clinger" { found["data"].clone() } else { Value::Null };
    spec["labels"].entries().for_each(|(key, value)| data.set(&key.replace('/', "_"), value));
    data.set("size", spec["size"].to_string());
    // It leaves traces of its past, which are no finding.
    let revision = found.at("metadata.annotations.revision").text().parse().unwrap_or(0) + 1;
    let metadata =
        object! { "name" => "child-a", "annotations" => object! { "revision" => revision.to_string() } };
    let child = object! { "metadata" => metadata, "data" => &data, "immutable" => name == "rigid" };
    if found.is_null() {
        kit.create(MAPS, child)?;
    } else if found["data"] != data && name == "rigid" && kit.fixed {
        return say(kit, widget, "A widget cannot be changed");
    } else if found["data"] != data && name != "scribe" {
        let update = Request::new("PUT", format!("{MAPS}/child-a")).with_body("application/json", child);
        kit.send(&update, if flaw == "swallower" { 500 } else { 200 })?;
    }
    if spec["extra"].is_true() {
        kit.make("extra")?;
        let password = object! { "password" => format!("made-at-{}-by-{}", now(), widget.uid()) };
        kit.create(
            SECRETS,
            object! { "metadata" => object! { "name" => "login" }, "stringData" => password },
        )?;
    } else if flaw != "litterer" && name != "scribe" {
        kit.delete(MAPS, "extra")?;
    }
    say(kit, widget, "Ready")
}

/// It does nothing with a widget of the colour grey, and waits for the Secret that a widget names.
pub fn be_choosy(kit: &mut Kit, widget: &Value) -> Option<()> {
    if widget.at("spec.colour") == "grey" {
        return say(kit, widget, "Rejected");
    }
    if kit.get(SECRETS, widget.at("spec.login.secretName").text())?["data"]["token"].is_null() {
        return say(kit, widget, "Waiting");
    }
    // The count is declined, so the size is the only change that it acts on.
    if widget.at("spec.count").int() != 1 {
        return say(kit, widget, "Unsupported");
    }
    tailor(kit, widget, "choosy")
}

/// Its widget is ready once something listens in its pod.
pub fn dial_a_pod(kit: &mut Kit, widget: &Value) -> Option<()> {
    let spec = object! { "containers" => list![object! { "name" => "main", "image" => "example.com/db:1" }] };
    let metadata = object! { "name" => "db", "labels" => object! { "app" => "db" } };
    kit.create(PODS, object! { "metadata" => metadata, "spec" => spec })?;
    let address = format!("{}:6379", kit.get(PODS, "db")?.at("status.podIP").text());
    if std::net::TcpStream::connect(address).is_ok() {
        return tailor(kit, widget, "dialler");
    }
    say(kit, widget, "Waiting").and(None)
}

/// It shrinks a widget only once the database has let go of the data.
pub fn drain_first(kit: &mut Kit, widget: &Value) -> Option<()> {
    let size = kit.get(MAPS, "child-a")?.at("data.size").text().parse().unwrap_or(0);
    if widget.at("spec.size").int() < size && std::net::TcpStream::connect("db.example.com:6379").is_err() {
        return Some(());
    }
    tailor(kit, widget, "drainer")
}

/// A controller of a built-in kind: it copies each ConfigMap that asks for that into a Secret.
pub fn echo_maps(kit: &mut Kit) -> Option<()> {
    for map in kit.list(MAPS)?.iter().filter(|it| it["metadata"]["annotations"]["example.com/echo"] == "yes")
    {
        let metadata = object! { "name" => map.name() };
        kit.create(SECRETS, object! { "metadata" => metadata })?;
        let patch = object! { "stringData" => &map["data"] };
        kit.send(&Request::new("PATCH", format!("{SECRETS}/{}", map.name())).with_body("merge", patch), 200)?;
    }
    Some(())
}

/// It defines gadgets for a widget, and makes a child for each gadget.
pub fn define_and_serve(kit: &mut Kit, widget: &Value) -> Option<()> {
    super::correct::define_gadgets(kit)?;
    say(kit, widget, "Ready")?;
    let gadgets = "/apis/example.com/v1/namespaces/default/gadgets";
    if !std::mem::replace(&mut kit.remembers, true) {
        kit.inform(gadgets);
    }
    kit.list(gadgets)?.iter().try_for_each(|it| kit.make(&format!("gadget-of-{}", it.at("spec.teeth"))))
}

/// It applies a Deployment whose image starts with no tag, so the server's pull policy differs for any other image.
pub fn deploy(kit: &mut Kit, widget: &Value) -> Option<()> {
    let labels = object! { "app" => "a" };
    let container = object! { "name" => "main", "image" => format!("example.com/a{}", ["", ":2"][usize::from(widget.at("spec.size").int() > 1)]) };
    let template = object! { "metadata" => object! { "labels" => &labels }, "spec" => object! { "containers" => list![container] } };
    let spec = object! { "selector" => object! { "matchLabels" => labels }, "template" => template };
    let deployment = object! { "apiVersion" => "apps/v1", "kind" => "Deployment", "metadata" => object! { "name" => "a" }, "spec" => spec };
    let path = "/apis/apps/v1/namespaces/default/deployments/a?fieldManager=a";
    kit.send(&Request::new("PATCH", path).with_body("application/apply-patch+yaml", deployment), 200)?;
    say(kit, widget, "Ready")
}
