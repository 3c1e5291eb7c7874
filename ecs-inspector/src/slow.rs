//! Remembers the values that were slow to print, so that a refresh does not print them again.
//!
//! A limit on the text does not limit the time: the `Debug` of a list visits every item even after
//! its writer has failed. Only a panic would stop it, and that would poison any lock that it holds.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use ecs_core::{AnyComponent, AnyEntity};

use crate::value;

/// Printing that takes longer than this is slow.
const SLOW: Duration = Duration::from_millis(2);
/// A slow value is printed again after this many times as long as it took.
const WAIT_FACTOR: u32 = 1000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    Row,
    Debug,
    Json,
}

struct Remembered {
    text: String,
    printed: Instant,
    expires: Instant,
}

#[derive(Default)]
pub(crate) struct SlowValues(HashMap<(AnyEntity, &'static str, Form), Remembered>);

impl SlowValues {
    /// What `print` gives, or what it gave before with its age, if that was slow and cut short.
    pub(crate) fn text(
        &mut self,
        entity: AnyEntity,
        value: AnyComponent<'_>,
        form: Form,
        print: impl FnOnce() -> Option<String>,
    ) -> Option<String> {
        let (key, start) = ((entity, value.info().name(), form), Instant::now());
        if let Some(old) = self.0.get(&key).filter(|old| start < old.expires) {
            return Some(format!("({} s ago) {}", (start - old.printed).as_secs(), old.text));
        }
        let text = print()?;
        if text.ends_with(value::CUT) {
            self.remember_if_slow(key, start, &text);
        }
        Some(text)
    }

    /// The value as JSON, or why it has none. Only a refusal is remembered.
    pub(crate) fn json(
        &mut self,
        entity: AnyEntity,
        value: AnyComponent<'_>,
    ) -> Result<String, String> {
        let (key, start) = ((entity, value.info().name(), Form::Json), Instant::now());
        if let Some(old) = self.0.get(&key).filter(|old| start < old.expires) {
            return Err(old.text.clone());
        }
        value::to_json(value).inspect_err(|reason| self.remember_if_slow(key, start, reason))
    }

    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }

    fn remember_if_slow(
        &mut self,
        key: (AnyEntity, &'static str, Form),
        start: Instant,
        text: &str,
    ) {
        let took = start.elapsed();
        if took > SLOW {
            self.0.retain(|_, old| start < old.expires);
            let expires = start + took * WAIT_FACTOR;
            self.0.insert(key, Remembered { text: text.into(), printed: start, expires });
        }
    }
}
