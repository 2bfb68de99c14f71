//! One hunt in parts, and `merge`.

use std::fs;

use shakedown_objects::Value;

use crate::hunting::with;
use crate::planted::bugs::READY;
use crate::support::{Project, tests};

const SINGLES: &str = "hunt scenario.yaml --depth 1 --budget 10m --format json";

fn project(controller: &str, faults: &[&str]) -> Project {
    Project::with(&[controller], &with(faults, READY))
}

/// Everything but the time, the advice and where findings were saved.
fn substance(mut hunt: Value) -> Value {
    hunt.remove("seconds");
    hunt.each_mut("findings").iter_mut().for_each(|finding| _ = finding.remove("file"));
    hunt.each_mut("scenarios")[0].remove("advice");
    hunt
}

tests! {
    fn shards_together_cover_what_one_hunt_covers() {
        let project = project("pair", &["hold", "crash", "lag", "lost-reply", "late-write"]);
        let whole = project.shakedown(&format!("FIXED {SINGLES}")).expect(0).json();
        for index in 0..3 {
            let mut job = project.command(&format!("FIXED {SINGLES} --shard /3"));
            let output = job.env("JOB_COMPLETION_INDEX", index.to_string()).output().unwrap();
            let runs = shakedown_objects::json::parse(&output.stdout).unwrap()["runs"].int();
            assert!(1 < runs && runs < whole["runs"].int(), "{output:?}");
        }
        let merged = project.shakedown("merge shakedown-out --format json").expect(0).json();
        assert_eq!(substance(merged), substance(whole));
    }

    fn findings_of_shards_are_merged_by_cause_and_replay() {
        let project = project("jumpy", &["error", "lost-reply", "late-write"]);
        let mut found = 0;
        for index in 1..=3 {
            found += project.shakedown(&format!("{SINGLES} --shard {index}/3 --out out/{index}")).json()["findings"].items().len();
        }
        assert!(found > 1, "several shards should find the bug");
        fs::rename(project.path("out"), project.path("downloaded")).unwrap();
        let merged = project.shakedown("merge downloaded/1 downloaded/2 downloaded/3 --format json").expect(1).json();
        let [finding] = merged["findings"].items() else { panic!("{merged}") };
        assert!(project.read("shakedown-out/report.html").contains(r#"class="fault row note""#));
        project.shakedown(&format!("replay {}", finding["file"].text())).expect(1);
    }

    fn shards_that_do_not_make_one_hunt_are_refused() {
        let project = project("steady", &[]);
        let hunt = |flags| project.shakedown(&format!("hunt scenario.yaml --runs 1 --shard {flags}")).expect(0);
        for flags in ["1/2 --out a", "1/2 --out b", "0/3 --out c", "0/2 --out seeded --seed 1"] {
            hunt(flags);
        }
        project.write("scenario.yaml", project.read("scenario.yaml") + "\nsettle: 1ms");
        hunt("0/2 --out edited");
        fs::create_dir(project.path("d")).unwrap();
        project.write("d/shard-0-of-2.json", r#"{"version": 2, "shard": [0, 0]}"#);
        for (words, cause) in [
            ("merge a", "only 1 of 2 shards have results; the first that has none is 0/2 (or 2/2)"),
            ("merge a b", "b/shard-1-of-2.json: this and a/shard-1-of-2.json are the same shard"),
            ("merge a c", "are of different hunts"),
            ("merge a seeded", "are of different hunts"),
            ("merge a edited", "are of different hunts"),
            ("merge a d", "this is not a shard's results: shard: there must be at least one shard"),
            ("merge tmp", "tmp: holds no results"),
            ("hunt absent.yaml --shard 1/2 --out b", "absent.yaml"),
            ("merge b", "b: holds no results"),
            ("hunt scenario.yaml --shard 3/2", "there is no shard 3 among 2"),
            ("hunt scenario.yaml --shard one/2", "`one` is not a number"),
        ] {
            let said = project.shakedown(words).expect(2).stderr;
            assert!(said.contains(cause), "{said}");
        }
        let unindexed = project.command("hunt scenario.yaml --shard 2").env_remove("JOB_COMPLETION_INDEX").output().unwrap();
        assert!(String::from_utf8_lossy(&unindexed.stderr).contains("no JOB_COMPLETION_INDEX"), "{unindexed:?}");
    }
}
