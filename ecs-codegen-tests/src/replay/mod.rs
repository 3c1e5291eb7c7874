//! Replays traces that were recorded from Entitas. `traces/README.md` defines their format.

mod player;
mod schema;
mod watchers;
mod words;

use player::Player;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The first line of a trace that did not replay.
#[derive(Debug, PartialEq, Eq)]
pub struct Failure {
    /// Its number, from 1.
    pub line: usize,
    /// What went wrong there.
    pub problem: Problem,
}

/// What can go wrong on a line.
#[derive(Debug, PartialEq, Eq)]
pub enum Problem {
    /// The line breaks the format, for this reason.
    Malformed(String),
    /// The library did not do what Entitas did.
    Differs {
        /// The operation.
        operation: String,
        /// Entitas's output.
        expected: String,
        /// This library's.
        actual: String,
    },
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = |text: &str| if text.is_empty() { "(nothing)".into() } else { printable(text) };
        match &self.problem {
            Problem::Malformed(why) => write!(f, "{}: malformed trace: {why}", self.line),
            Problem::Differs { operation, expected, actual } => write!(
                f,
                "{}: {}\n  expected: {}\n  actual:   {}",
                self.line,
                shown(operation),
                shown(expected),
                shown(actual)
            ),
        }
    }
}

/// Escapes control characters, which a terminal would act on.
fn printable(text: &str) -> String {
    text.chars()
        .map(|c| if c.is_control() { c.escape_debug().to_string() } else { c.into() })
        .collect()
}

/// Replays a trace on a fresh context, and returns how many operations it has.
///
/// # Errors
/// The first line that is malformed, or whose output differs. A panic counts as an output.
pub fn replay(trace: &str) -> Result<usize, Failure> {
    let (mut player, mut operations, mut last) = (Player::new(), 0, 0);
    for (line, text) in (1..).zip(trace.trim_start_matches('\u{feff}').lines()) {
        let words: Vec<&str> = text.split_ascii_whitespace().collect();
        if words.first().is_none_or(|first| first.starts_with('#')) {
            continue;
        }
        let mut halves = words.splitn(2, |&word| word == "->");
        let operation = halves.next().unwrap_or_default();
        let expected = halves.next().unwrap_or_default().join(" ");
        let played =
            catch_unwind(AssertUnwindSafe(|| player.play(operation))).unwrap_or_else(|panic| {
                let message = panic.downcast_ref::<String>().map(String::as_str);
                Ok(format!("panic: {}", message.or(panic.downcast_ref().copied()).unwrap_or("?")))
            });
        let actual = played.map_err(|why| Failure { line, problem: Problem::Malformed(why) })?;
        if actual != expected {
            let problem = Problem::Differs { operation: operation.join(" "), expected, actual };
            return Err(Failure { line, problem });
        }
        (operations, last) = (operations + 1, line);
    }
    match player.open_block() {
        Some(name) => {
            let why = format!("the block of feature `{}` has no `end`", printable(name));
            Err(Failure { line: last, problem: Problem::Malformed(why) })
        }
        None => Ok(operations),
    }
}
