//! The end of a run in which the user changes a spec, and then puts it back.

use shakedown_objects::{Value, patch};
use shakedown_specs::{content, patch_between};

use super::driver::Driver;
use super::injector::Variation;
use super::job::Stop;
use super::waiting::Wait;
use crate::history::{Arrival, Entry};
use crate::model::violation::Point;

impl Driver<'_> {
    /// Makes the changes that have struck at this point in one write, so that no order among them matters.
    pub(super) async fn vary(&mut self, point: Point) -> Result<(), Stop> {
        while self.stage.injector.strike_at_rest() {
            self.stage.attend()?;
        }
        let variations = std::mem::take(&mut self.stage.injector.variations);
        let Some((path, original)) = self.find(&variations[0].object) else {
            variations.iter().for_each(|it| self.drop_it(it, "its object is not there".to_owned()));
            return Ok(());
        };
        let mut changed = original.clone();
        for variation in &variations {
            let further = patch::merge(&changed, &variation.merge).unwrap_or_default();
            let merge = patch_between(&original, &further);
            match self.stage.during(self.user.merge(&path, &merge, true)).await? {
                Ok(stored) if content(&stored) != original => changed = further,
                Ok(_) => self.drop_it(variation, "the server stores no change".to_owned()),
                Err(error) => self.drop_it(variation, format!("the change is refused: {error}")),
            }
        }
        if changed == original
            || !self.write_and_rest(&path, &patch_between(&original, &changed), point).await?
        {
            return Ok(());
        }
        // A webhook or the controller may have filled in more.
        let Some((_, now)) = self.find(&variations[0].object) else { return Ok(()) };
        let text = "has the user revert that change".to_owned();
        self.stage.journal.write(Entry::Remarked { fault: variations[0].fault, text });
        self.write_and_rest(&path, &patch_between(&now, &original), point).await.map(drop)
    }

    /// Its path and its content.
    fn find(&self, label: &str) -> Option<(String, Value)> {
        let present = &self.stage.observer.present;
        present.living(label).and_then(|object| Some((present.path_of(object)?, content(object))))
    }

    fn drop_it(&self, Variation { fault, .. }: &Variation, why: String) {
        self.stage.journal.write(Entry::Misfired { fault: *fault, why });
    }

    /// False if the write is refused.
    async fn write_and_rest(&mut self, path: &str, merge: &Value, point: Point) -> Result<bool, Stop> {
        self.stage.observer.begin_anew();
        if self.stage.during(self.user.merge(path, merge, false)).await?.is_err() {
            return Ok(false);
        }
        let (times, was_patient) = (self.stage.scenario.times, self.stage.manner.must_be_patient_at(point));
        self.stage.until(Wait::for_silence(times.settled()), |_| true).await?;
        if was_patient {
            self.dwell(point, times.patience(), &|_| false).await?;
        }
        self.end()?;
        self.note_rest(point, Arrival::Varied { was_patient }).map(|()| true)
    }
}
