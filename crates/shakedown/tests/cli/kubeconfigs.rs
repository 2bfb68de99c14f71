//! The kubeconfigs that the command writes and reads.

use std::fs;
use std::os::unix::fs::symlink;

use shakedown_objects::{Value, object, yaml};

use crate::server::{MAPS, Server};
use crate::support::{Project, tests};

tests! {
    fn serve_replaces_only_a_kubeconfig_that_it_wrote() {
        let project = Project::new("");
        project.write("config", "");
        let own = Server::start(&project, "--bare").kubeconfig.clone();
        let edited = |edit: fn(&mut Value)| {
            let mut file = yaml::parse(&own).unwrap();
            edit(&mut file);
            file.to_string()
        };
        // kubectl lays it out anew.
        for replaceable in [own.clone(), edited(|file| file.set("preferences", object! {}))] {
            project.write("config", &replaceable);
            assert_ne!(Server::start(&project, "--bare").kubeconfig, replaceable);
        }
        for precious in [
            edited(|file| file["users"].push(object! { "name" => "me", "user" => object! { "token" => "a" } })),
            edited(|file| file.each_mut("users")[0]["user"].set("token", "the-only-copy")),
            edited(|file| file.each_mut("clusters")[0]["cluster"].set("certificate-authority-data", "YQ==")),
            edited(|file| file.each_mut("contexts")[0]["context"].set("namespace", "mine")),
            format!("{own}# my password\n"),
            format!("{own}---\nmore: notes\n"),
            "notes".to_owned(),
        ] {
            project.write("config", &precious);
            let said = project.shakedown("serve --kubeconfig config --data-dir data").expect(2).stderr;
            assert!(said.contains("cannot write config: it holds something that shakedown did not write"), "{said}");
            assert_eq!(project.read("config"), precious);
            assert!(!project.path("data").exists());
        }
        project.make_pipe("pipe");
        assert!(project.shakedown("serve --kubeconfig pipe").expect(2).stderr.contains("not a regular file"));
    }

    fn serve_writes_a_kubeconfig_through_a_link() {
        let project = Project::new("");
        symlink("target", project.path("config")).unwrap();
        for _ in ["dangling", "to one of its own"] {
            assert_eq!(Server::start(&project, "--bare").kubeconfig, project.read("target"));
        }
        project.write("target", "notes");
        project.shakedown("serve --kubeconfig config").expect(2);
        assert!(project.path("config").is_symlink() && project.read("target") == "notes");
    }

    fn kubeconfigs_are_merged_and_a_context_is_chosen_as_by_kubectl() {
        let project = Project::with(&["steady"], "steps: [apply: widget.yaml]");
        let server = Server::start(&project, "--bare");
        let token = yaml::parse(&server.kubeconfig).unwrap()["users"][0].at("user.token").text().to_owned();
        fs::create_dir(project.path("mine")).unwrap();
        project.write("mine/token", token);
        project.write(
            "mine/config",
            "{current-context: me, contexts: [{name: me, context: {cluster: shakedown, user: admin}}], \
             users: [{name: admin, user: {tokenFile: token}}]}",
        );
        let load = "load --workers 1 --nodes-per-worker 1 --listers 0 --watchers 0 --iterations 1";
        for (words, status, part) in [
            ("run scenario.yaml --cluster absent:mine/config:config", 0, "cluster: me at"),
            ("run scenario.yaml --cluster mine/config:config --context shakedown", 0, "cluster: shakedown at"),
            (&format!("{load} --cluster config:mine/config --context me"), 0, "loading: me at"),
            ("run scenario.yaml --cluster config --context me", 2, r#"config: it has no context named "me""#),
            ("run scenario.yaml --cluster absent:missing", 2, "absent:missing: cannot be read"),
        ] {
            let said = project.shakedown(words).expect(status).stderr;
            assert!(said.contains(part), "{said}");
        }
    }

    fn only_the_flag_that_names_the_risk_lets_a_run_change_other_people_s_objects() {
        let project = Project::with(&["steady"], "steps: [{patch: ConfigMap/theirs, merge: {data: {a: ours}}}]");
        let mut server = Server::start(&project, "--bare");
        let (theirs, path) = (server.create(MAPS, "{metadata: {name: theirs}, data: {a: b}}"), format!("{MAPS}/theirs"));
        let said = project.shakedown("run scenario.yaml --cluster config --allow-other-workloads").expect(2).stderr;
        assert!(said.contains("the run tried to change ConfigMap/default/theirs"), "{said}");
        assert_eq!(server.get(&path), theirs);
        project.shakedown("run scenario.yaml --cluster config --risk-changing-other-objects").expect(0);
        assert_eq!(server.get(&path)["data"], theirs["data"]);
    }
}
