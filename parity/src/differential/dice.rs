//! Seeded choices, and values drawn from the templates of `kinds.yaml`.

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use shakedown_objects::Value;

/// How often `$mostly` takes its first choice, in percent.
const MOSTLY: u32 = 96;

pub(super) struct Dice(ChaCha8Rng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Dice(ChaCha8Rng::seed_from_u64(seed))
    }

    /// A number below 100.
    pub fn roll(&mut self) -> u32 {
        self.0.random_range(0..100)
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.roll() < percent
    }

    pub fn one<T: Clone>(&mut self, choices: &[T]) -> T {
        choices.choose(&mut self.0).expect("there is always something to choose from").clone()
    }

    /// One or more of the choices, if there are any, in any order.
    pub fn some<T: Clone>(&mut self, choices: &[T]) -> Vec<T> {
        let mut chosen = choices.to_vec();
        chosen.shuffle(&mut self.0);
        chosen.truncate(self.0.random_range(1..=choices.len().max(1) as u32) as usize);
        chosen
    }

    pub fn draw(&mut self, template: &Value) -> Value {
        let chosen = match template.entries().next().map(|(key, choices)| (key.as_str(), choices.items())) {
            Some(("$one", choices)) => self.one(choices),
            Some(("$mostly", [_, rare @ ..])) if !self.chance(MOSTLY) => self.one(rare),
            Some(("$mostly", [usual, ..])) => usual.clone(),
            Some(("$some", choices)) => self.some(choices).into(),
            Some(_) => {
                let entries = template.entries().filter_map(|(key, value)| match key.strip_suffix('?') {
                    Some(key) => self.chance(50).then(|| (key, self.draw(value))),
                    None => Some((key.as_str(), self.draw(value))),
                });
                return Value::Map(entries.collect());
            }
            None if template.as_list().is_some() => {
                return template.items().iter().map(|item| self.draw(item)).collect();
            }
            None => return template.clone(),
        };
        self.draw(&chosen)
    }
}
