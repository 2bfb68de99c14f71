//! Who gets in, as whom, and what never gets out.

use std::fs;
use std::net::TcpStream;

use base64::prelude::{BASE64_STANDARD, Engine};
use shakedown_objects::yaml;
use shakedown_parity::Request;

use crate::operators::{self, RIGHTS};
use crate::planted::bugs::only;
use crate::planted::unruly::SECRETS;
use crate::server::{MAPS, Server, assert_refused, with_header};
use crate::support::{Project, tests};

const PASSWORDS: [&str; 2] = ["correct-horse-battery-staple-and-then-some", "tr0ub4dor\"and-3"];

fn secret(password: &str) -> String {
    format!(
        "{{apiVersion: v1, kind: Secret, metadata: {{name: login}}, stringData: {{password: '{password}'}}}}"
    )
}

#[track_caller]
fn assert_discreet(text: &str) {
    for password in PASSWORDS {
        let spellings = [&password[..12], &password[7..], &BASE64_STANDARD.encode(password)[..12]];
        assert!(spellings.iter().all(|spelling| !text.contains(spelling)), "{text}");
    }
}

tests! {
    fn a_server_is_on_loopback_and_wants_its_own_credentials() {
        let (project, other) = (Project::new(""), Project::new(""));
        let (mut server, other) = (Server::start(&project, "--bare"), Server::start(&other, "--bare"));
        let [ours, theirs] = [&server, &other].map(|server| yaml::parse(&server.kubeconfig).unwrap());
        let port = ours["clusters"][0].at("cluster.server").text().strip_prefix("https://127.0.0.1:").unwrap();
        // A server on all addresses would answer at this one too.
        assert!(TcpStream::connect(format!("127.0.0.2:{port}")).is_err());

        let mut with = |credential: &str| server.send(with_header(Request::new("GET", MAPS), "authorization", credential));
        assert_refused(with(""), 403, "system:anonymous");
        assert_refused(with(&format!("Bearer {}", theirs["users"][0].at("user.token").text())), 401, "Unauthorized");
    }

    fn a_controller_cannot_pass_for_another_actor() {
        let rules = "eventually:
  - rule: requests('c', 'create', 'ConfigMap') == 1 && requests('user', 'create', 'ConfigMap') == 0
  - rule: (get('ConfigMap', 'forged') != null) == MAY";
        for (account, may) in [("", "true"), ("serviceAccount: system/manager, ", "false")] {
            let rest = format!("steps: [apply: widget.yaml]\n{}", rules.replace("MAY", may));
            operators::project(RIGHTS, &format!("{account}env: {{PLANTED: impostor}}"), &rest).shakedown("run scenario.yaml").expect(0);
        }
    }

    fn a_runs_credentials_are_in_a_private_folder() {
        let step = r#"run: [sh, -c, 'ls -ld "$KUBECONFIG" "${RUN_DIR}/.." | cut -c 5-10 | grep -c -- ------ | grep 2']"#;
        Project::with(&["idle"], &format!("steps: [{step}]")).shakedown("run scenario.yaml").expect(0);
    }

    fn a_finding_shows_that_secrets_changed_and_holds_no_value_token_or_command() {
        let [first, second] = PASSWORDS.map(secret);
        let steps = format!("steps: [apply: {first}, run: [test, a-command-word], apply: widget.yaml, apply: {second}]");
        let project = Project::with(&["blabber"], &format!("{}\n{steps}", only(|name| name == "error")));
        let hunt = project.shakedown("hunt scenario.yaml --first --out out").expect(1);
        let saved = fs::read_dir(project.path("out")).unwrap().map(|file| fs::read_to_string(file.unwrap().path()).unwrap());
        for text in saved.chain([hunt.stdout]) {
            let text = text.replace("&lt;", "<");
            assert_discreet(&text);
            assert!(text.contains("\"bookmark\"") || text.contains("cannot log in with <secret ") && text.contains("token: <secret "), "{text}");
            assert!(!text.contains("a-command-word") && !text.contains("${SELF}"), "{text}");
        }

        let rule = "always: [{rule: \"get('ConfigMap', 'login') == null || get('ConfigMap', 'login').data.url.size() > 40\"}]";
        let story = Project::with(&["blabber"], &format!("{steps}\n{rule}")).shakedown("run scenario.yaml").expect(1).stdout;
        assert_discreet(&story);
        assert!(story.contains("sets data.password to <secret ") && story.contains("db://<secret "), "{story}");
    }

    fn what_a_scenario_takes_from_the_environment_is_in_no_output() {
        let script = r#"echo "given $GIVEN, by a shell $BY_SHELL, inherited $(printenv CLOUD_TOKEN)"; exec "$SELF""#;
        let scenario = |script: &str, rest: &str| {
            let controller = format!("{{name: c, command: [sh, -c, '{script}'], env: {{PLANTED: idle, GIVEN: '${{TAKEN}}'}}}}");
            format!("version: 1\nsetup: [widgets.yaml]\ncontrollers: [{controller}]\nsteps: [apply: widget.yaml]\n{rest}")
        };
        let project = Project::new(&scenario(script, "always: [{rule: size(objects('Widget')) == 0}]"));
        let run = |words: &str| {
            let mut command = project.command(words);
            command.envs([("TAKEN", "Taken6634"), ("BY_SHELL", "Shell7745"), ("CLOUD_TOKEN", "Cloud8856")]);
            project.finish(command)
        };
        run("hunt scenario.yaml").expect(1);
        let page = project.read("shakedown-out/report.html").replace("&lt;", "<").replace("&gt;", ">");
        assert!(page.contains("given <secret $TAKEN>, by a shell <secret $BY_SHELL>, inherited <secret $CLOUD_TOKEN>"), "{page}");

        project.write("scenario.yaml", scenario("true", "build: [sh, -c, 'echo no login with ${TAKEN}; false']"));
        let stderr = run("run scenario.yaml").expect(2).stderr;
        assert!(stderr.contains("no login with <secret $TAKEN>"), "{stderr}");
    }

    fn a_secret_that_a_real_cluster_had_is_in_no_output() {
        let project = Project::with(&["blabber"], "steps: [apply: widget.yaml]\nalways: [{rule: \"get('ConfigMap', 'login') == null || get('ConfigMap', 'login').data.url == ''\"}]");
        let mut server = Server::start(&project, "");
        let theirs = yaml::parse(&secret(PASSWORDS[0])).unwrap();
        assert_eq!(server.send(Request::new("POST", SECRETS).with_body("application/json", theirs)).code, 201);
        let hunt = project.shakedown("hunt scenario.yaml --cluster config --out out").expect(1);
        assert!(project.read("out/report.html").contains("db://&lt;secret "));
        let saved = fs::read_dir(project.path("out")).unwrap().map(|file| fs::read_to_string(file.unwrap().path()).unwrap());
        saved.chain([hunt.stdout]).for_each(|text| assert_discreet(&text));
    }

    fn an_error_quotes_no_secret() {
        let patch = format!("{{patch: Secret/login, merge: {{stringData: {{password: '{}'}}, unknown: 1}}}}", PASSWORDS[1]);
        let project = Project::with(&["idle"], &format!("steps: [apply: {}, {patch}]", secret(PASSWORDS[0])));
        let stderr = project.shakedown("run scenario.yaml").expect(2).stderr;
        assert_discreet(&stderr);
        assert!(stderr.contains("<secret "), "{stderr}");
    }
}
