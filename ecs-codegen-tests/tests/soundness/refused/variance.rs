//! Coercions between `'static` types, of which one is a subtype of the other.

use ecs_core::__private::Declared;
use ecs_core::{Commands, Matcher, Mut, Store};

type Sub = for<'a> fn(&'a ());
type Super = fn(&'static ());

fn store(store: Store<Sub>) -> Store<Super> {
    store
}

fn commands(commands: Commands<Sub>) -> Commands<Super> {
    commands
}

fn matcher(matcher: Matcher<Sub>) -> Matcher<Super> {
    matcher
}

fn declared(declared: &Declared<(), Sub>) -> &Declared<(), Super> {
    declared
}

fn item(item: Mut<'_, Sub>) -> Mut<'_, Super> {
    item
}

fn main() {}
