//! Compiled `pattern`s, shared by the process. A large schema repeats one pattern hundreds of times.

use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError, RwLock};

use regex::Regex;

/// Beyond this many patterns, all are forgotten. Schemas that use one keep it.
const CAPACITY: usize = 1024;

static COMPILED: RwLock<BTreeMap<String, Arc<Regex>>> = RwLock::new(BTreeMap::new());

/// Compiles a pattern in Go's syntax, or gives Go's complaint.
pub(super) fn compile(pattern: &str) -> Result<Arc<Regex>, String> {
    if let Some(known) = COMPILED.read().unwrap_or_else(PoisonError::into_inner).get(pattern) {
        return Ok(known.clone());
    }
    let regex = Arc::new(shakedown_cel::compile_regex(pattern)?);
    let mut compiled = COMPILED.write().unwrap_or_else(PoisonError::into_inner);
    if compiled.len() == CAPACITY {
        compiled.clear();
    }
    compiled.insert(pattern.to_owned(), regex.clone());
    Ok(regex)
}
