//! Finding, for one kind, a sample that the operator works on and a change that it follows.

use std::collections::{BTreeMap, BTreeSet};

use shakedown_hunt::{Rehearsed, RunOptions, run_baseline};
use shakedown_objects::Value;

use super::health::{Health, Work, is_the_same, stored};
use super::{Stage, missing, needs, waits};
use crate::kind::Kind;
use crate::sample::{self, Sample};
use crate::story::{Edit, Story, name_of};
use crate::tree::folder_of;
use crate::{Choices, Draft, Error, Result, Verdict, playground, text};

const MOST_SAMPLES: usize = 8;
/// A kind of which no sample leads to a child may have none.
const MOST_SAMPLES_WITH_NO_CHILD: usize = 3;
const MOST_NEEDS: usize = 4;
const MOST_CHANGES: usize = 8;
/// An operator may define a kind for each sample, of which the project has hundreds.
const MOST_INSTANCES: usize = 200;

/// A story, and how it has gone.
struct Take {
    story: Story,
    run: Rehearsed,
    health: Health,
}

impl Take {
    /// Of two that go as well, one of the project's own samples is nearer to what users do.
    fn rank(&self) -> impl Ord + use<> {
        (self.health.rank(), !self.story.is_invented())
    }
}

impl Stage<'_> {
    /// A kind that the operator does nothing with gets no scenario, unless no kind does better.
    pub async fn prove_all(&self, kinds: &[Kind], choices: &Choices) -> Result<Vec<Draft>> {
        let (mut takes, mut left_out) = (Vec::new(), BTreeMap::<_, BTreeSet<_>>::new());
        for kind in kinds {
            takes.extend(self.best_take(kind, choices, None).await?);
        }
        takes.sort_by_key(|take| std::cmp::Reverse(take.rank()));
        let written = takes.iter().flat_map(|take| &take.run.rests).flat_map(|rest| &rest.written);
        let is_a_child = |object: &&Value| !object.owner_references().is_empty();
        let children = BTreeSet::from_iter(written.filter(is_a_child).map(|it| it.kind().to_owned()));
        let mut drafts = Vec::new();
        for take in takes {
            let Health { needs_a_program, .. } = &take.health;
            if drafts.is_empty() || take.health.is_good() || *needs_a_program {
                drafts.push(self.finish(take).await);
            } else if take.story.kind.definition.is_set() && !children.contains(&take.story.title) {
                left_out.entry(take.health.in_a_line()).or_default().insert(take.story.title);
            }
        }
        let first = drafts.first_mut().ok_or(Error("found no object that the server accepts".to_owned()))?;
        first.doubts.extend(left_out.into_iter().map(|(why, kinds)| {
            let kinds = Vec::from_iter(kinds).join(", ");
            format!("There is no scenario for {kinds}. {why} Try --kind with --sample.")
        }));
        Ok(drafts)
    }

    /// `parent` has made the operator define the kind.
    async fn best_take(
        &self,
        kind: &Kind,
        choices: &Choices,
        parent: Option<&Story>,
    ) -> Result<Option<Take>> {
        let (within, most) =
            (self.namespace_for(kind), if parent.is_some() { MOST_INSTANCES } else { MOST_SAMPLES });
        let (mut samples, doubts) =
            sample::candidates(self.tree, kind, choices, within, self.server, most).await?;
        if kind.definition.is_null() && choices.sample.is_none() {
            samples.truncate(MOST_SAMPLES / 2);
            samples.extend(playground::samples(self.tree, kind, &self.idle.watched, within));
        }
        samples.sort_by_key(|it| {
            parent.is_some_and(|parent| folder_of(&it.origin) != folder_of(&parent.origin))
        });
        let mut best: Option<Take> = None;
        for (position, sample) in samples.into_iter().take(MOST_SAMPLES).enumerate() {
            let mut take = self.take_of(kind, sample, parent).await;
            take.story.doubts.extend(doubts.iter().cloned());
            if parent.is_none() && take.health.is_good() {
                take = Box::pin(self.with_an_instance(take, choices)).await?;
            }
            if !take.health.is_good() {
                (self.announce)(&format!("  {}", take.health.in_a_line()));
            }
            best = best.take().filter(|best| best.rank() >= take.rank()).or(Some(take));
            let is_enough = |take @ Take { health, .. }: &Take| {
                let may_have_no_child =
                    position + 1 >= MOST_SAMPLES_WITH_NO_CHILD && kind.definition.is_set();
                (health.is_good() || health.needs_a_program)
                    && !take.story.is_invented()
                    && (health.work == Work::Children
                        || may_have_no_child && take.story.title == take.story.kind.kind)
            };
            if best.as_ref().is_some_and(is_enough) {
                break;
            }
        }
        Ok(best)
    }

    async fn take_of(&self, kind: &Kind, sample: Sample, parent: Option<&Story>) -> Take {
        (self.announce)(&format!("Trying the {} from {}", kind.kind, sample.origin));
        let mut story = Story::about(kind, sample);
        if let Some(parent) = parent {
            story.setting.splice(..0, parent.setting.iter().chain([&parent.subject]).cloned());
            story.title = parent.title.clone();
            story.origin += &format!(", after {} from {}", parent.target(), parent.origin);
        }
        // A controller of built-in kinds may do nothing until one changes.
        if kind.definition.is_null() {
            story.change = story.changes(self.server, 1).await.pop().map(Edit::untried);
        }
        let first = self.take(story).await;
        let mut mended: Option<Take> = None;
        for _ in 0..MOST_NEEDS {
            let Take { story, run, health } = mended.as_ref().unwrap_or(&first);
            let (mut story, is_done) = (story.clone(), health.is_good() && health.work == Work::Children);
            if is_done || kind.definition.is_null() {
                break;
            }
            if !self.provide(&mut story, run, health).await
                && !needs::answer_commands(&mut story, run)
                && !needs::lift_rights(&mut story, health)
            {
                let Some(merge) = needs::taking_from_a_config_map(&story).filter(|_| !health.is_good())
                else {
                    break;
                };
                story.rewrite(&merge);
                story.origin += ", with a ConfigMap as its source";
            }
            mended = Some(self.take(story).await);
        }
        mended.filter(|it| it.health.rank() > first.health.rank()).unwrap_or(first)
    }

    async fn take(&self, story: Story) -> Take {
        let run = self.play(Some(&story)).await;
        let mut health = Health::at(story.created(), &run, &story, &self.idle);
        if story.kind.definition.is_null() && story.change.is_some() && health.troubles.is_empty() {
            let changed = Health::at(story.created() + 1, &run, &story, &self.idle);
            health = Health { work: health.work.max(changed.work), ..changed };
        }
        Take { story, run, health }
    }

    /// If the operator has defined a kind in answer to the subject, its real work is on objects of that kind.
    async fn with_an_instance(&self, mut take: Take, choices: &Choices) -> Result<Take> {
        let created = take.story.created();
        let Some(kind) = Kind::all_among(&take.run.rests[created].written, self.tree).into_iter().next()
        else {
            return Ok(take);
        };
        self.define(&kind).await;
        take.story.subject.wait = waits::wait(created, &take.run, &take.story);
        Ok(self.best_take(&kind, choices, Some(&take.story)).await?.unwrap_or(take))
    }

    /// Leaves out each object, and each sort of mark, without which a controller of built-in kinds does the same.
    async fn without_bystanders(&self, mut take: Take) -> Take {
        let (positions, marks) = ((0..take.story.setting.len()).rev(), ["labels", "annotations"]);
        for bystander in positions.map(Ok).chain(marks.map(Err)) {
            let mut story = take.story.clone();
            match bystander {
                Ok(position) => _ = story.setting.remove(position),
                Err(marks) => story.do_without(marks),
            }
            let fewer = self.take(story).await;
            take = if fewer.health.rank() >= take.health.rank() { fewer } else { take };
        }
        take
    }

    /// Gives the story a change that the operator acts on, and that leaves it no worse off.
    async fn find_a_change(&self, Take { story, health, .. }: &mut Take) {
        let (changed, mut best) = (story.created() + 1, None);
        for change in story.changes(self.server, MOST_CHANGES).await {
            (self.announce)(&format!("Trying a change of {}", change.field));
            story.change = Some(Edit::untried(change.clone()));
            let run = self.play(Some(story)).await;
            let after = Health::at(changed, &run, story, &self.idle);
            let [Some(before), Some(now)] =
                [changed - 1, changed].map(|at| stored(run.rests.get(at)?, &story.subject.object))
            else {
                continue;
            };
            let objections = [before, now].map(|it| shakedown_specs::status::objections(&it["status"]));
            let is_declined = !objections[1].is_subset(&objections[0])
                || run.rests[changed].warnings.iter().any(|it| !health.words.contains(it));
            let is_accepted = health.needs_a_program || after.troubles.is_empty() && !is_declined;
            if is_accepted && after.work > best.as_ref().map_or(Work::None, |(work, _)| *work) {
                let child =
                    run.rests[changed].written.iter().find(|it| !is_the_same(it, &story.subject.object));
                let effect = child.map(|it| run.hidden(&format!("{}/{}", it.kind(), name_of(it))));
                best = Some((after.work, Edit { change, wait: waits::wait(changed, &run, story), effect }));
            }
            if best.as_ref().is_some_and(|(work, _)| *work >= health.work) {
                break;
            }
        }
        story.change = best.map(|(_, change)| change);
        if story.change.is_none() {
            story.doubts.push(format!(
                "Found no change of {} that the operator acts on. Add a `patch` step.",
                story.kind.kind
            ));
        }
    }

    async fn finish(&self, mut take: Take) -> Draft {
        if take.story.kind.definition.is_null() && take.health.is_good() {
            take = self.without_bystanders(take).await;
        }
        take.story.subject.wait = waits::wait(take.story.created(), &take.run, &take.story);
        if take.health.is_good() || take.health.needs_a_program {
            self.find_a_change(&mut take).await;
        }
        let Take { mut story, run, health } = take;
        story.starts_over = true;
        if story.doubts.is_empty() && story.is_invented() {
            story.doubts.push(
                "No sample of the project's works, so one is made from the schema. Check its values."
                    .to_owned(),
            );
        }
        let verdict = match health.is_good() {
            true => self.verdict(&mut story).await,
            false => Verdict::Unhealthy(missing::of(&story, &run, health)),
        };
        text::draft(&self.operator, &story, verdict)
    }

    /// Of the whole scenario, as `shakedown run` has it. What fails is left out if the rest then passes.
    async fn verdict(&self, story: &mut Story) -> Verdict {
        (self.announce)(&format!("Running the whole scenario of {}", story.title));
        let mut failure = match self.run(story).await {
            Ok(verdict) => return verdict,
            Err(failure) => failure,
        };
        let mut shorter = Story { starts_over: false, ..story.clone() };
        shorter
            .doubts
            .push(format!("{} is not deleted and created again, since then {failure}", story.target()));
        let mut unpinned = story.clone();
        unpinned.subject.wait = None;
        unpinned.change.iter_mut().for_each(|edit| edit.wait = None);
        for simpler in [shorter, unpinned] {
            match self.run(&simpler).await {
                Ok(verdict) => {
                    *story = simpler;
                    return verdict;
                }
                Err(other) => failure = other,
            }
        }
        Verdict::Unhealthy(vec![failure])
    }

    /// A finding stays in the scenario, since it may be the operator's first bug.
    async fn run(&self, story: &Story) -> Result<Verdict, String> {
        let ran = async { run_baseline(&self.scenario(Some(story))?, RunOptions::default()).await };
        let summary = ran.await.map_err(|error| text::without_places(&error.to_string()))?;
        Ok(match summary.findings.first() {
            Some(found) => Verdict::Unhealthy(vec![
                [&[found.sentence()], &found.violation.details[..]].concat().join("\n"),
            ]),
            None => Verdict::Healthy(summary.account.unwrap_or_default()),
        })
    }
}
