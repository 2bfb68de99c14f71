//! Things that count for as long as someone holds them.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

pub struct Roster<T>(Mutex<Vec<Weak<T>>>);

impl<T> Default for Roster<T> {
    fn default() -> Self {
        Roster(Mutex::default())
    }
}

impl<T> Roster<T> {
    /// It is listed until what this gives is dropped.
    pub fn enter(&self, member: T) -> Arc<T> {
        let (member, mut members) = (Arc::new(member), self.0.lock());
        members.retain(|member| member.strong_count() > 0);
        members.push(Arc::downgrade(&member));
        member
    }

    pub fn sum(&self, measure: impl Fn(&T) -> usize) -> usize {
        self.0.lock().iter().filter_map(Weak::upgrade).map(|member| measure(&member)).sum()
    }

    /// The earliest that fits.
    pub fn find(&self, fits: impl Fn(&T) -> bool) -> Option<Arc<T>> {
        self.0.lock().iter().filter_map(Weak::upgrade).find(|member| fits(member))
    }
}
