//! The states that count as right, learned from baseline runs together with what varies among them by itself.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::difference::{Difference, Grouped, compare};
use super::fields::{Fields, IS_A_LOG, LAST};
use super::snapshot::{Identity, Snapshot};
use crate::model::world::Kind;

/// Two varying values this long are not equal by chance, so it is kept which of them are.
const SHORTEST_TOKEN: usize = 10;
const VARIES: &str = "<varies>";

#[derive(Clone, Default)]
pub(crate) struct Expectation {
    /// For a kind whose controller makes names up: the names that it does not.
    fixed_names: HashMap<Kind, BTreeSet<String>>,
    /// For an object whose controller makes keys up: the fields that it does not.
    fixed_fields: BTreeMap<Identity, BTreeSet<String>>,
    varying: BTreeMap<Identity, BTreeSet<String>>,
    accepted: Vec<Grouped>,
    disagreements: Vec<String>,
}

/// What all the sets share, if each also holds something that another lacks.
fn fixed_among(sets: &[BTreeSet<String>]) -> Option<BTreeSet<String>> {
    let shared = sets.first()?.iter().filter(|item| sets.iter().all(|set| set.contains(*item)));
    Some(shared.cloned().collect::<BTreeSet<_>>())
        .filter(|shared| sets.iter().all(|set| set.len() > shared.len()))
}

impl Expectation {
    pub fn learn(baseline: &[&Snapshot]) -> Self {
        let mut learned = Expectation::default();
        let kinds: BTreeSet<&Kind> =
            baseline.iter().flat_map(|run| &run.0).map(|(identity, _)| &identity.kind).collect();
        for kind in kinds {
            let names = |run: &&Snapshot| {
                let of_kind = run.0.iter().filter(|(identity, _)| identity.kind == *kind);
                of_kind.map(|(identity, _)| identity.name.clone()).collect()
            };
            let fixed = fixed_among(&baseline.iter().map(names).collect::<Vec<_>>());
            learned.fixed_names.extend(fixed.map(|names| (kind.clone(), names)));
        }

        let runs: Vec<Grouped> = baseline.iter().map(|&run| learned.grouped(run.clone())).collect();
        let mut is_usual = vec![true; runs.len()];
        for identity in runs.iter().flat_map(Grouped::keys).collect::<BTreeSet<_>>() {
            learned.learn_fields(identity, &Vec::from_iter(runs.iter().filter_map(|run| run.get(identity))));
            let counts = Vec::from_iter(runs.iter().map(|run| run.get(identity).map_or(0, Vec::len)));
            let usual = learned.usual_count(identity, &counts);
            is_usual.iter_mut().zip(counts).for_each(|(is_usual, count)| *is_usual &= count == usual);
        }
        // A run that lacks what the others have may be the very bug, so its state is not taken to be right.
        let has_no_majority = !is_usual.contains(&true);
        let usual = baseline.iter().zip(is_usual).filter(|(_, is_usual)| *is_usual || has_no_majority);
        usual.for_each(|(run, _)| learned.also_accept(run));
        learned
    }

    fn learn_fields(&mut self, identity: &Identity, versions: &[&Vec<Fields>]) {
        if versions.iter().all(|objects| *objects == versions[0]) {
            return;
        }
        let paths = Vec::from_iter(
            versions.iter().map(|objects| objects.iter().flat_map(Fields::keys).cloned().collect()),
        );
        let fixed = fixed_among(&paths);
        for path in fixed.clone().unwrap_or_else(|| paths.into_iter().flatten().collect()) {
            let values = |objects: &&'_ Vec<Fields>| {
                objects.iter().map(|fields| fields.get(&path).cloned()).collect::<BTreeSet<_>>()
            };
            if !path.ends_with(IS_A_LOG) && versions.iter().map(values).collect::<BTreeSet<_>>().len() > 1 {
                self.varying.entry(identity.clone()).or_default().insert(path);
            }
        }
        self.fixed_fields.extend(fixed.map(|fixed| (identity.clone(), fixed)));
    }

    fn usual_count(&mut self, identity: &Identity, counts: &[usize]) -> usize {
        let runs_with = |count: &usize| counts.iter().filter(|other| *other == count).count();
        let usual = counts.iter().copied().min_by_key(|count| Reverse(runs_with(count))).unwrap_or(0);
        let (most, all) = (counts.iter().copied().max().unwrap_or(0), counts.len());
        if runs_with(&usual) < all {
            let how = if most == 1 { String::new() } else { format!(" {most} times") };
            self.disagreements.push(format!(
                "{} is there{how} in {} of {all} baseline runs",
                identity.label(),
                runs_with(&most)
            ));
        }
        usual
    }

    pub fn also_accept(&mut self, snapshot: &Snapshot) {
        let masked = self.masked(snapshot.clone());
        if !self.accepted.contains(&masked) {
            self.accepted.push(masked);
        }
    }

    /// How a state differs from the nearest accepted one. Empty if it is right.
    pub fn differences_but(
        &self,
        snapshot: Snapshot,
        is_excused: impl Fn(&Difference) -> bool,
    ) -> Vec<Difference> {
        let found = self.masked(snapshot);
        let from = |expected| {
            let mut differences = compare(expected, &found);
            differences.retain(|difference| !is_excused(difference));
            differences
        };
        self.accepted.iter().map(from).min_by_key(Vec::len).unwrap_or_default()
    }

    /// How one state differs from another, in what does not vary by itself.
    pub fn changes(&self, before: Snapshot, after: Snapshot) -> Vec<Difference> {
        compare(&self.masked(before), &self.masked(after))
    }

    /// What is not compared because it varies by itself.
    pub fn masks(&self) -> Vec<String> {
        let names = self.fixed_names.keys().map(|(_, kind)| format!("the names of {kind}"));
        let keys = self.fixed_fields.keys().map(|identity| format!("some keys of {}", identity.label()));
        let fields = self.varying.iter().flat_map(|(identity, fields)| {
            fields
                .iter()
                .filter(|field| !field.ends_with(LAST))
                .map(|field| format!("{} {field}", identity.label()))
        });
        names.chain(keys).chain(fields).collect()
    }

    /// The objects that only some baseline runs have.
    pub fn disagreements(&self) -> &[String] {
        &self.disagreements
    }

    fn grouped(&self, snapshot: Snapshot) -> Grouped {
        let mut grouped = Grouped::new();
        for (mut identity, fields) in snapshot.0 {
            if self.fixed_names.get(&identity.kind).is_some_and(|fixed| !fixed.contains(&identity.name)) {
                identity.name = "*".to_owned();
            }
            grouped.entry(identity).or_default().push(fields);
        }
        grouped
    }

    fn masked(&self, snapshot: Snapshot) -> Grouped {
        let mut grouped = self.grouped(snapshot);
        let mut tokens: Vec<String> = Vec::new();
        for (identity, objects) in &mut grouped {
            let alone = objects.len() == 1;
            for fields in objects.iter_mut() {
                if let Some(fixed) = self.fixed_fields.get(identity) {
                    let before = fields.len();
                    fields.retain(|field, _| fixed.contains(field));
                    fields
                        .insert("(fields with made-up keys)".to_owned(), (before - fields.len()).to_string());
                }
                for field in self.varying.get(identity).into_iter().flatten() {
                    let token = fields
                        .remove(field)
                        .filter(|value| alone && value.len() >= SHORTEST_TOKEN && !value.contains(' '));
                    let twin =
                        token.as_ref().and_then(|token| tokens.iter().position(|earlier| earlier == token));
                    fields.insert(
                        field.clone(),
                        twin.map_or(VARIES.to_owned(), |twin| format!("<the same as varying value {twin}>")),
                    );
                    tokens.push(token.unwrap_or_default());
                }
            }
            objects.sort();
        }
        grouped
    }
}

#[cfg(test)]
mod tests {
    use shakedown_objects::yaml;

    use super::*;
    use crate::model::state::Ignored;
    use crate::model::world::World;

    impl Expectation {
        fn differences(&self, snapshot: Snapshot) -> Vec<Difference> {
            self.differences_but(snapshot, |_| false)
        }
    }

    /// Config maps, written as `name: data`.
    fn state(maps: &str) -> Snapshot {
        let object = |(name, data)| {
            yaml::parse(&format!("{{kind: ConfigMap, metadata: {{name: {name}}}, data: {data}}}")).unwrap()
        };
        let world = World::new(yaml::parse(maps).unwrap().entries().map(object).collect::<Vec<_>>());
        Snapshot::take(&world, &Default::default(), &Ignored::default())
    }

    fn differences(baseline: [&str; 2], found: &str) -> Vec<String> {
        let expectation = Expectation::learn(&[&state(baseline[0]), &state(baseline[1])]);
        expectation.differences(state(found)).iter().map(|it| it.in_words("in a baseline run")).collect()
    }

    #[test]
    fn missing_extra_and_changed_objects_are_told() {
        assert_eq!(
            differences(["{a: {k: 1}, b: {}}"; 2], "{a: {k: 2}, c: {}}"),
            [
                "ConfigMap/b is missing",
                "ConfigMap/c exists, but not in a baseline run",
                "ConfigMap/a: data.k is 2, but 1 in a baseline run"
            ]
        );
    }

    #[test]
    fn values_that_vary_are_compared_by_which_are_equal() {
        let baseline =
            ["{a: {k: first-token}, b: {k: first-token}}", "{a: {k: second-token}, b: {k: second-token}}"];
        assert_eq!(differences(baseline, "{a: {k: third-token}, b: {k: third-token}}"), [""; 0]);
        assert_eq!(differences(baseline, "{a: {k: third-token}, b: {k: fourth-token}}").len(), 1);
    }

    #[test]
    fn excused_objects_do_not_count_in_choosing_the_nearest_state() {
        let baseline = state("{a: {k: x}, b: {k: x, l: x}}");
        let mut expectation = Expectation::learn(&[&baseline, &baseline]);
        expectation.also_accept(&state("{a: {k: z}, b: {k: z, l: z}}"));
        let found = state("{a: {k: x}, b: {k: z, l: z}}");
        assert_eq!(expectation.differences(found.clone()).len(), 1);
        assert!(expectation.differences_but(found, |it| it.object.name == "b").is_empty());
    }

    #[test]
    fn an_object_that_one_baseline_run_lacks_is_named_and_still_expected() {
        let (both, half) = (state("{one: {}, two: {}}"), state("{one: {}}"));
        let expectation = Expectation::learn(&[&half, &both, &both]);
        assert_eq!(expectation.disagreements(), ["ConfigMap/two is there in 2 of 3 baseline runs"]);
        assert_eq!([half, both].map(|state| expectation.differences(state).len()), [1, 0]);
    }

    #[test]
    fn a_name_that_some_runs_share_by_chance_is_made_up_all_the_same() {
        let [early, late] = ["{at-0544: {}}", "{at-0545: {}}"].map(state);
        let expectation = Expectation::learn(&[&early, &early, &late]);
        assert!(expectation.differences(state("{at-0546: {}}")).is_empty());
        assert_eq!(expectation.masks(), ["the names of ConfigMap"]);
    }

    #[test]
    fn of_conditions_that_are_a_log_only_the_last_counts() {
        let with = |types: &str| {
            let conditions =
                Vec::from_iter(types.split(' ').map(|name| format!("{{type: {name}, status: 'True'}}")));
            format!("{{a: {{conditions: [{}]}}}}", conditions.join(", "))
        };
        let count = |baseline: &str, found: &str| {
            differences([&with(baseline); 2].map(String::as_str), &with(found)).len()
        };
        assert_eq!(count("starting ready", "starting error starting ready"), 0);
        assert_eq!(count("starting ready starting ready", "error ready"), 0);
        assert_eq!(count("starting ready", "starting ready starting"), 1);
        assert_eq!([count("a b", "b a"), count("a b", "a")], [0, 1]);
    }

    #[test]
    fn copied_conditions_and_the_endpoints_of_replicas_have_no_order() {
        let (ready, progressing) = ("{type: Ready, status: 'True'}", "{type: Progressing, status: 'False'}");
        let on = |node: &str| format!("{{nodeName: {node}, targetRef: {{kind: Pod, name: web-*}}}}");
        let with = |first: &str, second: &str| format!("{{a: {{podConditions: [{first}, {second}]}}}}");
        for (first, second) in [(ready, progressing), (&on("one"), &on("two"))] {
            assert_eq!(
                differences([&with(first, second); 2].map(String::as_str), &with(second, first)),
                [""; 0]
            );
        }
    }

    #[test]
    fn of_what_the_cluster_came_with_only_changes_are_compared() {
        let namespace = |version: u8, annotations: &str| {
            let metadata = format!(
                "name: default, uid: u, resourceVersion: '{version}', annotations: {{{annotations}}}"
            );
            yaml::parse(&format!("{{kind: Namespace, metadata: {{{metadata}}}}}")).unwrap()
        };
        let scenery = [("u".into(), namespace(1, "a: b"))].into();
        let state = |object| Snapshot::take(&World::new([object]), &scenery, &Ignored::default());
        let lacks = |annotations| {
            let expected = Expectation::learn(&[&state(namespace(2, annotations))]);
            Vec::from_iter(
                expected.differences(state(namespace(1, "a: b"))).iter().map(|it| it.nature().to_owned()),
            )
        };
        assert_eq!(lacks("a: b, seen: x"), ["metadata.annotations.seen"]);
        assert_eq!(lacks(""), ["metadata.annotations.a"]);
        assert_eq!(lacks("a: b, example.com/last-handled-configuration: x"), [""; 0]);
    }

    #[test]
    fn the_message_of_a_condition_is_not_compared_and_its_reason_is() {
        let with = |rest: &str| format!("{{a: {{conditions: [{{type: Ready, {rest}}}]}}}}");
        let count =
            |found| differences([&with("reason: A, message: a"); 2].map(String::as_str), &with(found)).len();
        assert_eq!([count("reason: A, message: b"), count("reason: B, message: a")], [0, 1]);
    }

    #[test]
    fn of_past_rollouts_only_an_extra_one_is_a_difference() {
        for (kind, owner) in [("ControllerRevision", "StatefulSet"), ("ReplicaSet", "Deployment")] {
            let state = |names: &[&str]| {
                let past = names.iter().enumerate().map(|(revision, name)| {
                    let metadata =
                        format!("{{name: {name}, ownerReferences: [{{kind: {owner}, name: db}}]}}");
                    format!(
                        "{{kind: {kind}, metadata: {metadata}, revision: {revision}, spec: {{replicas: 0}}}}"
                    )
                });
                let world = World::new(Vec::from_iter(past.map(|text| yaml::parse(&text).unwrap())));
                Snapshot::take(&world, &Default::default(), &Ignored::default())
            };
            let expected = Expectation::learn(&[&state(&["a", "b"])]);
            let count = |names| expected.differences(state(names)).len();
            assert_eq!([count(&["b"]), count(&["b", "a"]), count(&["a", "b", "c"])], [0, 0, 1], "{kind}");
        }
    }

    #[test]
    fn made_up_names_and_keys_are_counted() {
        let baseline = ["{a: {k1: v}, x1: {}}", "{a: {k2: v}, x2: {}}"];
        assert_eq!(differences(baseline, "{a: {k3: v}, x3: {}}"), [""; 0]);
        assert_eq!(
            differences(baseline, "{a: {k3: v}, x3: {}, x4: {}}"),
            ["there are 2 of ConfigMap/*, but 1 in a baseline run"]
        );
        assert_eq!(differences(baseline, "{a: {k3: v, k4: v}, x3: {}}").len(), 1);
    }
}
