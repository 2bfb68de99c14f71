//! Telling a state in which another replica is the primary from one that is wrong.

use std::collections::{BTreeMap, BTreeSet};

use crate::history::{Tolerance, Tolerated};
use crate::model::pods::is_a_pod;
use crate::model::state::{Difference, What};
use crate::model::world::{World, stable_label};
use crate::scenario::Scenario;

/// Among pods that answer, who leads may depend on timing whatever the fault.
pub(super) fn is_among_answering_pods(
    scenario: &Scenario,
    world: &World,
    differences: &[Difference],
) -> bool {
    let pods = world.all().filter(|it| is_a_pod(it) && scenario.answers_for(it));
    have_changed_places(&pods.map(stable_label).collect(), differences)
}

pub(super) fn explains(tolerance: &Tolerance, differences: &[Difference]) -> bool {
    tolerance.of == Tolerated::Succession && have_changed_places(&tolerance.objects, differences)
}

/// Whether that is all that some pods have done: no object is missing or extra, and they have swapped their
/// labels, or else a field names one of them in place of another.
fn have_changed_places(pods: &BTreeSet<String>, differences: &[Difference]) -> bool {
    if pods.len() < 2 {
        return false;
    }
    let named = |value: &Option<String>| {
        let mut words = value.iter().flat_map(|it| it.split(|it: char| !it.is_alphanumeric() && it != '-'));
        words.find_map(|word| pods.iter().find(|pod| pod.rsplit('/').next() == Some(word)))
    };
    // How many more of the pods than in the baseline have each label.
    let (mut surplus, mut names_another) = (BTreeMap::<_, i32>::new(), false);
    for difference in differences {
        let What::Field { field, expected, found } = &difference.what else { return false };
        if pods.contains(&difference.object.label()) && field.starts_with("metadata.labels") {
            *surplus.entry((field, found)).or_default() += 1;
            *surplus.entry((field, expected)).or_default() -= 1;
        }
        names_another |= named(expected).zip(named(found)).is_some_and(|(usual, own)| usual != own);
    }
    // A label may also hold the address of the primary, which is then another.
    let is_balanced = surplus.iter().all(|((_, value), count)| *count == 0 || named(value).is_some());
    is_balanced && (names_another || !surplus.is_empty())
}

#[cfg(test)]
mod tests {
    use shakedown_objects::yaml;

    use super::*;
    use crate::model::state::{Expectation, Ignored, Snapshot};

    /// Takes the roles of two pods, and the pod that a status names.
    fn state([first, second, primary]: [&str; 3]) -> Snapshot {
        let pod = |name, role| format!("{{kind: Pod, metadata: {{name: {name}, labels: {{role: {role}}}}}}}");
        let cache = format!("{{kind: Cache, metadata: {{name: db}}, status: {{primary: {primary}}}}}");
        let objects = [pod("db-0", first), pod("db-1", second), cache].map(|it| yaml::parse(&it).unwrap());
        Snapshot::take(&World::new(objects), &Default::default(), &Ignored::default())
    }

    #[test]
    fn another_primary_is_a_succession_and_two_or_none_are_not() {
        let objects = ["Pod/db-0", "Pod/db-1"].map(String::from).into();
        let tolerance =
            Tolerance { of: Tolerated::Succession, objects, span: 0..1, why: String::new(), habit: None };
        let expected = Expectation::learn(&[&state(["primary", "replica", "db-0"])]);
        let is_one = |found| explains(&tolerance, &expected.differences_but(state(found), |_| false));
        assert!(is_one(["replica", "primary", "db-0"]) && is_one(["primary", "replica", "db-1"]));
        assert!(!is_one(["primary", "primary", "db-1"]) && !is_one(["replica", "replica", "db-0"]));
        assert!(!is_one(["primary", "replica", "none"]));
    }
}
