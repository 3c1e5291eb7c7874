//! Reads the words of one operation.

use super::schema::{Game, GameMatcher, Kind, Setter, Value};
use ecs_core::prelude::*;

/// What is wrong with a line.
pub type Fault = String;

/// A trace's matcher.
pub struct Terms {
    pub matcher: Matcher<Game>,
    /// Whether it names exactly one component.
    pub names_one: bool,
}

pub enum Filter {
    Everything,
    Alive,
    Matching(Matcher<Game>),
}

pub enum Action {
    Nothing,
    Destroy,
    Replace(Value),
    Set(Setter, bool),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Initialize,
    Execute,
    Cleanup,
    TearDown,
}

impl Phase {
    pub fn named(word: &str) -> Result<Self, Fault> {
        Ok(match word {
            "initialize" => Self::Initialize,
            "execute" => Self::Execute,
            "cleanup" => Self::Cleanup,
            "tear_down" => Self::TearDown,
            _ => return Err(expected("`initialize`, `execute`, `cleanup` or `tear_down`", word)),
        })
    }
}

pub fn expected(what: &str, found: &str) -> Fault {
    format!("expected {what}, found `{}`", found.escape_debug())
}

pub fn kind(word: &str) -> Result<Kind, Fault> {
    Kind::named(word).ok_or_else(|| expected(&format!("one of {:?}", Kind::ALL), word))
}

pub fn flag(word: &str) -> Result<Setter, Fault> {
    kind(word)?.setter().ok_or_else(|| expected("a flag", word))
}

pub fn value(word: &str) -> Result<Value, Fault> {
    let (name, text) = word.split_once('=').map_or((word, None), |(name, text)| (name, Some(text)));
    let kind = kind(name)?;
    kind.parse(text).ok_or_else(|| expected(&format!("`{name}{}`", kind.shape()), word))
}

fn any_terms(word: &str) -> Result<Terms, Fault> {
    let (mut all, mut any, mut none, mut kinds) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for term in word.split(',') {
        let (list, name) = match term.split_at_checked(1) {
            Some(("?", name)) => (&mut any, name),
            Some(("!", name)) => (&mut none, name),
            _ => (&mut all, term),
        };
        let kind = kind(name)?;
        list.push(kind.matcher());
        kinds.push(kind);
    }
    if !any.is_empty() {
        all.push(GameMatcher::any_of(any));
    }
    let matcher = GameMatcher::all_of(all) & GameMatcher::none_of(none);
    Ok(Terms { matcher, names_one: kinds.iter().all(|&kind| kind == kinds[0]) })
}

pub fn terms(word: &str) -> Result<Terms, Fault> {
    if word.split(',').all(|term| term.starts_with('!')) {
        return Err(expected("a term without `!`, which only a filter may lack", word));
    }
    any_terms(word)
}

pub fn trigger(words: &[&str]) -> Result<Trigger<Game>, Fault> {
    let one = |&word: &&str| match word.split_once(':') {
        Some(("added", matcher)) => Ok(terms(matcher)?.matcher.added()),
        Some(("added_or_removed", matcher)) => Ok(terms(matcher)?.matcher.added_or_removed()),
        Some(("removed", matcher)) => {
            terms(matcher).map(|Terms { matcher, .. }| matcher.removed() | matcher.changed())
        }
        _ => Err(expected("`added:`, `removed:` or `added_or_removed:` and a matcher", word)),
    };
    let all = words.iter().map(one).reduce(|a, b| Ok(a? | b?));
    all.unwrap_or_else(|| Err("expected at least one trigger".into()))
}

pub fn filter(word: &str) -> Result<Filter, Fault> {
    Ok(match word {
        "*" => Filter::Everything,
        "alive" => Filter::Alive,
        _ => Filter::Matching(any_terms(word)?.matcher),
    })
}

pub fn action(word: &str) -> Result<Action, Fault> {
    Ok(match word.split_once(':') {
        None if word == "none" => Action::Nothing,
        None if word == "destroy" => Action::Destroy,
        Some(("replace", rest)) => Action::Replace(value(rest)?),
        Some(("set", rest)) => Action::Set(flag(rest)?, true),
        Some(("unset", rest)) => Action::Set(flag(rest)?, false),
        _ => return Err(expected("`none`, `destroy`, `replace:`, `set:` or `unset:`", word)),
    })
}

const USAGE: &[&str] = &[
    "create",
    "destroy E",
    "destroy_all",
    "alive E",
    "has E COMP",
    "count",
    "entities",
    "add E VALUE",
    "replace E VALUE",
    "remove E COMP",
    "set E COMP",
    "unset E COMP",
    "get E COMP",
    "dump E",
    "group G MATCHER",
    "watch G",
    "members G",
    "single G",
    "collector C TRIGGER..",
    "read C",
    "clear X",
    "activate X",
    "deactivate X",
    "feature F",
    "end",
    "system S PHASE..",
    "reactive R FILTER ACTION TRIGGER..",
    "event_systems",
    "cleanup_systems",
    "initialize F",
    "execute F",
    "cleanup F",
    "tear_down F",
    "unique_set VALUE",
    "unique_replace Score=N",
    "unique_get COMP",
    "unique_remove COMP",
    "lookup VALUE",
    "listen L E EVENT",
    "unlisten L",
];

/// Why `words` are no operation, inside or outside a feature block.
pub fn unknown(words: &[&str], in_block: bool) -> Fault {
    let Some(&verb) = words.first() else { return "expected an operation before `->`".into() };
    let belongs_in_block =
        ["end", "system", "reactive", "event_systems", "cleanup_systems"].contains(&verb);
    match USAGE.iter().find(|usage| usage.split(' ').next() == Some(verb)) {
        None => expected("an operation", verb),
        Some(_) if belongs_in_block && !in_block => format!("`{verb}` is outside a feature block"),
        Some(_) if in_block && !belongs_in_block && verb != "feature" => {
            format!("`{verb}` is inside a feature block; close that with `end`")
        }
        Some(usage) => expected(&format!("`{usage}`"), &words.join(" ")),
    }
}
