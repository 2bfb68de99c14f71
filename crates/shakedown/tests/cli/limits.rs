//! Each stated limit, from just below and from just above, with the process's memory capped.

use std::process::Command;

use shakedown_objects::{Value, json, object};
use shakedown_parity::{Request, Response};

use crate::server::{MAPS, Server, WIDGETS, accepted, assert_refused, with_header};
use crate::support::{Project, tests};

const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const MAX_DEPTH: usize = 10_000;
const MEBIBYTE: usize = 1 << 20;

fn capped(project: &Project, words: &str) -> Command {
    let mut command = project.command_under("ulimit -d 786432", words);
    // Each thread's stack counts, and there is one for each core.
    command.env("TOKIO_WORKER_THREADS", "2");
    command
}

fn start(flags: &str) -> (Project, Server) {
    let project = Project::new("");
    let mut server =
        Server::start_as(&project, capped(&project, format!("serve --kubeconfig config {flags}").trim_end()));
    server.define_widgets(&project);
    (project, server)
}

fn widget(name: &str, spec: &str) -> String {
    format!(
        r#"{{"apiVersion":"example.com/v1","kind":"Widget","metadata":{{"name":"{name}"}},"spec":{spec}}}"#
    )
}

fn text(bytes: usize) -> String {
    format!(r#""{}""#, "x".repeat(bytes))
}

fn nested(opening: &str, core: &str, closing: &str, depth: usize) -> String {
    format!("{}{core}{}", opening.repeat(depth), closing.repeat(depth))
}

/// Asks for no more than metadata back, which keeps large answers short.
fn write(server: &mut Server, method: &str, path: &str, content_type: &str, body: impl ToString) -> Response {
    let request = Request::new(method, path).with_body(content_type, body);
    server.send(with_header(
        request,
        "accept",
        "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1",
    ))
}

fn post(server: &mut Server, body: &str) -> Response {
    write(server, "POST", WIDGETS, "application/json", body)
}

fn patch(server: &mut Server, patch_type: &str, body: impl ToString) -> Response {
    let options = if patch_type == "apply" { "&force=true" } else { "" };
    write(server, "PATCH", &format!("{WIDGETS}/a?fieldManager={patch_type}{options}"), patch_type, body)
}

fn definition(plural: &str, spec: Value) -> Value {
    let schema = object! { "openAPIV3Schema" => object! { "type" => "object", "properties" => object! { "spec" => spec } } };
    let version = object! { "name" => "v1", "served" => true, "storage" => true, "schema" => schema };
    let names = object! { "plural" => plural, "kind" => plural.to_uppercase() };
    let spec = object! { "group" => "example.com", "scope" => "Cluster", "names" => names, "versions" => vec![version] };
    object! { "metadata" => object! { "name" => format!("{plural}.example.com") }, "spec" => spec }
}

fn define(server: &mut Server, definition: Value) -> Response {
    write(server, "POST", DEFINITIONS, "application/json", definition)
}

/// Of a kind that [`definition`] has defined.
fn post_custom(server: &mut Server, plural: &str, spec: &str) -> Response {
    let body = widget("a", spec).replace("Widget", &plural.to_uppercase());
    write(server, "POST", &format!("/apis/example.com/v1/{plural}"), "application/json", body)
}

fn parsed(text: &str) -> Value {
    json::parse(text.as_bytes()).unwrap()
}

/// A schema that keeps unknown fields.
fn open(keywords: &str) -> Value {
    parsed(&format!(r#"{{"x-kubernetes-preserve-unknown-fields":true,{keywords}}}"#))
}

fn with_rule(mut schema: Value, rule: &str) -> Value {
    schema["x-kubernetes-validations"].push(object! { "rule" => rule });
    schema
}

tests! {
    fn a_body_may_be_three_mebibytes_and_a_stored_object_half_that() {
        let (_project, mut server) = start("--bare");
        let padded = |bytes: usize| widget("b", "1") + &" ".repeat(bytes - widget("b", "1").len());
        assert_refused(post(&mut server, &padded(3 * MEBIBYTE + 1)), 413, "limit is 3145728");
        assert_refused(post(&mut server, &padded(40 * MEBIBYTE)), 413, "limit is 3145728");
        accepted(post(&mut server, &padded(3 * MEBIBYTE)));

        // The sizes that the real server took and refused.
        assert_refused(post(&mut server, &widget("a", &text(1_573_000))), 500, "etcdserver: request is too large");
        accepted(post(&mut server, &widget("a", &text(1_572_000))));
        assert_refused(patch(&mut server, "merge", format!(r#"{{"more":{}}}"#, text(10_000))), 500, "request is too large");
        let keys = Vec::from_iter((0..20_000).map(|number| format!(r#""k{number:050}":1"#)));
        let stored = accepted(post(&mut server, &widget("c", &format!("{{{}}}", keys.join(",")))));
        assert!(stored.at("metadata.managedFields").is_null());
    }

    fn json_and_yaml_nest_as_deep_as_in_go() {
        let (_project, mut server) = start("--bare");
        for (opening, closing) in [("[", "]"), (r#"{"a":"#, "}")] {
            let body = |depth| widget("a", &nested(opening, "1", closing, depth - 1));
            let refusal = format!("invalid character '{}' exceeded max depth", &opening[..1]);
            assert_refused(post(&mut server, &body(MAX_DEPTH + 1)), 400, &refusal);
            assert_refused(post(&mut server, &opening.repeat(500_000)), 400, &refusal);
            // A comment makes it YAML.
            let mut as_yaml = |depth| write(&mut server, "POST", &format!("{WIDGETS}?dryRun=All"), "application/yaml", format!("# \n{}", body(depth)));
            assert_refused(as_yaml(MAX_DEPTH + 1), 400, "exceeded max depth of 10000");
            accepted(as_yaml(MAX_DEPTH - 10));
        }
        accepted(post(&mut server, &widget("a", &nested("[", "1", "]", MAX_DEPTH - 1))));
        let sinks = r#"[{"op":"add","path":"/b","value":{}},{"op":"move","from":"/spec","path":"/b/c"}]"#;
        assert_refused(patch(&mut server, "json", sinks), 422, "rejected our request");
    }

    fn a_deep_object_takes_every_verb_and_survives_a_restart() {
        // Deeper than a thread's stack goes. The time grows with the square of the depth, as on the real server.
        let deep = |core: &str| nested(r#"{"a":"#, core, "}", 1800);
        let (project, mut server) = start("--data-dir data");
        accepted(post(&mut server, &widget("a", &deep("1"))));
        accepted(patch(&mut server, "merge", format!(r#"{{"spec":{}}}"#, deep("2"))));
        let unforced = write(&mut server, "PATCH", &format!("{WIDGETS}/a?fieldManager=b"), "apply", widget("a", &deep("3")));
        assert_refused(unforced, 409, "conflict with");
        accepted(patch(&mut server, "apply", widget("a", &deep("3"))));
        accepted(patch(&mut server, "apply", widget("a", &deep(r#"{"b":4}"#))));
        accepted(patch(&mut server, "json", r#"[{"op":"copy","from":"/spec","path":"/status"}]"#));
        let stored = server.get(&format!("{WIDGETS}/a?pretty=true"));
        accepted(write(&mut server, "PUT", &format!("{WIDGETS}/a"), "application/json", &stored));
        for accept in ["application/yaml", "application/json;as=Table;g=meta.k8s.io;v=v1"] {
            accepted(server.send(with_header(Request::new("GET", WIDGETS), "accept", accept)));
        }
        accepted(server.send(Request { events: Some(1), ..Request::new("GET", format!("{WIDGETS}?watch=1")) }));

        server.create(MAPS, "metadata: {name: a}");
        for (patch_type, code) in [("strategic", 422), ("merge", 422), ("apply", 500)] {
            let body = format!(r#"{{"apiVersion":"v1","kind":"ConfigMap","data":{}}}"#, deep("1"));
            assert_refused(write(&mut server, "PATCH", &format!("{MAPS}/a?fieldManager=a"), patch_type, body), code, "");
        }
        drop(server);
        let mut server = Server::start(&project, "--data-dir data");
        assert!(server.get(&format!("{WIDGETS}/a"))["spec"] == stored["spec"]);
        accepted(server.send(Request::new("DELETE", format!("{WIDGETS}/a"))));
    }

    fn a_schema_nests_as_deep_as_json() {
        let (_project, mut server) = start("--bare");
        // The schema of `spec` is the eighth level of its definition.
        let negations = |plural, depth: usize| definition(plural, open(&format!(r#""not":{}"#, nested(r#"{"not":"#, "{}", "}", depth - 9))));
        assert_refused(define(&mut server, negations("deeps", MAX_DEPTH + 1)), 400, "exceeded max depth");
        accepted(define(&mut server, negations("evens", MAX_DEPTH)));
        accepted(post_custom(&mut server, "evens", "1"));
        accepted(define(&mut server, negations("odds", MAX_DEPTH - 1)));
        assert_refused(post_custom(&mut server, "odds", "1"), 422, "must not validate the schema (not)");
    }

    fn every_walk_of_a_schema_goes_deeper_than_the_stack() {
        const LEVELS: usize = 4900;
        let (_project, mut server) = start("--bare");
        let core = open(r#""type":"object","x-kubernetes-embedded-resource":true,"x-kubernetes-validations":[{"rule":"self.n < 2"}],
            "properties":{"n":{"type":"integer","default":1},"set":{"type":"array","items":{"type":"string"},"x-kubernetes-list-type":"set"}}"#);
        let shapes = [
            ("lists", [r#"{"type":"array","maxItems":1,"items":"#, "}"], ["[", "]"]),
            ("maps", [r#"{"type":"object","maxProperties":1,"additionalProperties":"#, "}"], [r#"{"a":"#, "}"]),
            ("fields", [r#"{"type":"object","required":["a"],"properties":{"a":"#, "}}"], [r#"{"a":"#, "}"]),
        ];
        for (plural, [opening, closing], [before, after]) in shapes {
            let with_core = |core: &str| definition(plural, with_rule(parsed(&nested(opening, core, closing, LEVELS)), "self == oldSelf"));
            assert_refused(define(&mut server, with_core("{}")), 422, "must not be empty");
            accepted(define(&mut server, with_core(&core.to_string())));
            let spec = |fields: &str| nested(before, &format!(r#"{{"apiVersion":"v1","kind":"A"{fields}}}"#), after, LEVELS);
            assert_refused(post_custom(&mut server, plural, &spec(r#","n":2"#)), 422, "failed rule: self.n < 2");
            assert_refused(post_custom(&mut server, plural, &spec(r#","set":["a","a"]"#)), 422, "Duplicate value");
            accepted(post_custom(&mut server, plural, &spec("")));
            let path = format!("/apis/example.com/v1/{plural}/a");
            assert!(server.get(&path)["spec"] == parsed(&spec(r#","n":1"#)));
            let change = format!(r#"{{"spec":{}}}"#, spec(r#","n":0"#));
            assert_refused(write(&mut server, "PATCH", &path, "merge", change), 422, "failed rule: self == oldSelf");
        }
        for path in ["/openapi/v2", "/openapi/v3/apis/example.com/v1"] {
            assert!(server.get(path).depth() > LEVELS);
        }
    }

    fn a_refusal_does_not_repeat_a_deep_value_at_each_level() {
        let (_project, mut server) = start("--bare");
        let keyed = r#"{"type":"array","x-kubernetes-list-type":"map","x-kubernetes-list-map-keys":["a"],"items":["#;
        let refusal = define(&mut server, definition("lists", parsed(&nested(keyed, "{}", "]}", 200))));
        assert_refused(refusal, 422, "Invalid value: must only have a single schema");
    }

    fn aliases_may_add_sixteen_mebibytes() {
        let (_project, mut server) = start("--bare");
        let mut aliased = |times: usize| {
            let body = format!("metadata: {{name: a}}\nunknown: [&a {}{}]", text(MEBIBYTE / 16 - 1), ", *a".repeat(times));
            server.post(MAPS, body)
        };
        assert_refused(aliased(257), 400, "document contains excessive aliasing");
        accepted(aliased(256));
    }

    fn a_json_patch_has_ten_thousand_operations_and_copies_three_mebibytes() {
        let (_project, mut server) = start("--bare");
        accepted(post(&mut server, &widget("a", &text(MEBIBYTE / 4 - 2))));
        let mut repeated = |operations: &str, times| patch(&mut server, "json", format!("[{}]", vec![operations; times].join(",")));
        let (test, copy) = (r#"{"op":"test","path":"/kind","value":"Widget"}"#, r#"{"op":"copy","from":"/spec","path":"/copy"}"#);
        accepted(repeated(test, 10_000));
        assert_refused(repeated(test, 10_001), 413, "maximum operations in a JSON patch is 10000");
        accepted(repeated(copy, 12));
        assert_refused(repeated(copy, 13), 422, "rejected our request");
    }

    fn cel_is_bounded_in_depth_and_in_cost() {
        let (_project, mut server) = start("--bare");
        let bracketed = |depth| definition("deeps", with_rule(object! { "type" => "boolean" }, &nested("(", "self", ")", depth)));
        assert_refused(server.post(DEFINITIONS, bracketed(250)), 422, "recursion");
        server.create(DEFINITIONS, bracketed(249));

        // Both edges are the real server's.
        let squared = |most: usize| {
            let numbers = object! { "type" => "array", "maxItems" => most, "items" => object! { "type" => "integer" } };
            definition("squares", with_rule(numbers, "self.all(a, self.all(b, a == b))"))
        };
        assert_refused(server.post(DEFINITIONS, squared(1414)), 422, "estimated rule cost exceeds budget");
        server.create(DEFINITIONS, squared(1413));
        let mut zeros = |count| post_custom(&mut server, "squares", &format!("{:?}", vec![0; count]));
        assert_refused(zeros(408), 422, "cost limit exceeded");
        accepted(zeros(407));
    }

    fn a_watch_may_fall_64_mebibytes_behind() {
        let (_project, mut server) = start("--bare");
        let start = accepted(post(&mut server, &widget("a", &text(MEBIBYTE - 2000)))).revision();
        let mut first_event_after = |changes: std::ops::Range<usize>| {
            changes.for_each(|round| drop(accepted(patch(&mut server, "merge", format!(r#"{{"round":{round}}}"#)))));
            let watch = Request::new("GET", format!("{WIDGETS}?watch=1&resourceVersion={start}"));
            accepted(server.send(Request { events: Some(1), ..watch }))[0].clone()
        };
        assert_eq!(first_event_after(0..64)["type"], "MODIFIED");
        assert_eq!(first_event_after(64..65)["object"]["code"].int(), 410);
    }

    fn a_run_may_have_256_mebibytes_of_history() {
        let project = Project::with(&["glutton"], "timeout: 5m\nsteps: [apply: widget.yaml]");
        let run = |mebibytes: &str| {
            let mut command = capped(&project, "run scenario.yaml");
            command.env("MEBIBYTES", mebibytes);
            project.finish(command)
        };
        run("250").expect(0);
        let stderr = run("100000").expect(2).stderr;
        assert!(stderr.contains("the run's requests, answers and events have passed 256 MiB"), "{stderr}");
    }

    fn a_run_may_have_a_thousand_connections() {
        let project = Project::with(&["hoarder"], "timeout: 1m\nsteps: [wait: \"get('ConfigMap', 'hoarded') != null\"]");
        project.finish(capped(&project, "run scenario.yaml")).expect(0);
    }

    fn a_flood_of_output_is_forgotten_but_for_its_end() {
        let controller = "{name: c, command: [sh, -c, 'head -c 1000000000 /dev/zero; echo; echo the end; exit 3']}";
        let project = Project::new(&format!("version: 1\ntimeout: 5m\nsteps: []\ncontrollers: [{controller}]"));
        let stderr = project.finish(capped(&project, "run scenario.yaml")).expect(2).stderr;
        assert!(stderr.ends_with("| the end\n") && stderr.len() < 500_000, "{} bytes", stderr.len());
    }
}
