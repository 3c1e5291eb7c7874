//! Hand-written impls, and misuse of what the macros use.

use crate::*;
use ecs_core::__private::declaring::*;
use ecs_core::__private::{Declared, IsComponent, Probe};
use ecs_core::{Editable, Unique};
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

// A context of their own, so that these register late without disturbing other tests.
context!(pub Forge);

/// Implements `Component` by hand, so that discovery misses it.
macro_rules! by_hand {
    ($type:ty, $name:literal, $key:literal) => {
        impl Component<Forge> for $type {
            const KEY: &'static str = $key;

            fn declared() -> &'static Declared<Forge, Self> {
                static DECLARED: Declared<Forge, $type> =
                    Declared::new($name, $name, Probe::<$type>::CLONER);
                &DECLARED
            }
        }

        impl IsComponent for $type {}
        impl Editable for $type {}
    };
}

#[derive(Component, Clone)]
#[context(Forge)]
pub struct Honest(String);

#[test]
fn a_type_with_the_key_of_another_keeps_its_own_pool() {
    struct Impostor([u64; 9]);
    by_hand!(Impostor, "impostor", "honest");

    let mut forge = ForgeContext::new();
    let id = forge.create_entity().add_honest("text").add(Impostor([7; 9])).id();
    let (honest, impostor) = forge.lookup::<(&Honest, &Impostor)>().get(id).unwrap();
    assert_eq!((honest.0.as_str(), impostor.0), ("text", [7; 9]));
}

#[test]
fn a_fresh_declaration_at_each_call_is_one_component() {
    struct Fickle(String);

    impl Component<Forge> for Fickle {
        const KEY: &'static str = "fickle";

        fn declared() -> &'static Declared<Forge, Self> {
            static PLAIN: Declared<Forge, Fickle> =
                Declared::new("fickle", "Fickle", Probe::<Fickle>::CLONER);
            static OTHER: Declared<Forge, Fickle> =
                Declared::new("fickle", "Other", Probe::<Fickle>::CLONER).transient();
            static CALLS: AtomicU32 = AtomicU32::new(0);
            if CALLS.fetch_add(1, Relaxed).is_multiple_of(3) { &PLAIN } else { &OTHER }
        }
    }

    impl IsComponent for Fickle {}
    impl Editable for Fickle {}

    let mut forge = ForgeContext::new();
    let ids = forge.create_batch((0..200).map(|n| (Fickle(n.to_string()),)));
    ids.iter().step_by(2).for_each(|&id| _ = forge.entity_mut(id).remove::<Fickle>());
    forge.query_mut::<&mut Fickle>().for_each(|fickle| fickle.0.push('!'));
    assert_eq!(forge.query::<&Fickle>().iter().filter(|it| it.0.ends_with('!')).count(), 100);
    assert_eq!(forge.entity(ids[199]).get::<Fickle>().unwrap().0, "199!");
}

#[test]
fn a_component_that_is_newer_than_its_context_has_an_empty_pool() {
    struct Late(String);
    by_hand!(Late, "late", "late");

    let mut forge = ForgeContext::new();
    let ids = forge.create_batch((0..200).map(|n| (Honest(n.to_string()),)));
    let before = forge.snapshot().unwrap();
    for _ in 0..40 {
        assert_eq!(forge.query_mut::<(&mut Honest, &mut Late)>().iter().count(), 0);
        assert_eq!(forge.query_mut::<&mut Honest>().in_order_of::<Late>().iter().count(), 0);
        assert_eq!(forge.query_mut::<&mut Honest>().without::<Late>().iter().count(), 200);
    }
    forge.query_mut::<(&Honest, Option<&mut Late>)>().for_each_chunk(|(_, late)| {
        assert!(late.is_none());
    });
    forge.entity_mut(ids[3]).add(Late("late".into()));
    assert_eq!(forge.query::<&Honest>().without::<Late>().iter().count(), 199);
    assert_eq!(forge.query::<&Late>().iter().map(|late| late.0.as_str()).next(), Some("late"));
    forge.restore(&before);
    assert_eq!(forge.query::<&Honest>().without::<Late>().iter().count(), 200);
}

#[test]
fn the_hooks_of_another_type_panic() {
    struct Masked(#[allow(dead_code)] u8);

    impl IsComponent for Masked {}

    impl Component<Forge> for Masked {
        const KEY: &'static str = "masked";

        fn declared() -> &'static Declared<Forge, Self> {
            static DECLARED: Declared<Forge, Masked> = Declared::new(
                "masked",
                "Masked",
                Probe::<Masked>::CLONER,
            )
            .hooks(Probe::<String>::PRINTER, None, None);
            &DECLARED
        }
    }

    let mut forge = ForgeContext::new();
    let id = forge.create_entity().add(Masked(1)).id();
    assert_panics("wrong type", || format!("{:?}", forge.entity(id)));
}

#[test]
fn an_index_asked_for_with_the_wrong_key_panics() {
    #[derive(Component)]
    #[context(Forge)]
    struct Shelf(#[index] u8);

    let mut forge = ForgeContext::new();
    forge.create_entity().add_shelf(1);
    assert_panics("the key", || {
        ecs_core::__private::entities_with::<Forge, Shelf, String, str>(&forge, 0, "1").len()
    });
}

#[test]
fn false_markers_break_no_memory() {
    #[derive(Component)]
    #[context(Forge)]
    struct Name(#[primary_index] String);

    impl Editable for Name {}
    impl Unique for Name {}

    let mut forge = ForgeContext::new();
    let ids = forge.create_batch(["a", "b"].map(|name| (Name(name.into()),)));
    forge.query_mut::<&mut Name>().for_each(|name| name.0 = "same".into());
    assert_eq!(forge.unique::<Name>().0, "same");
    assert_eq!(forge.entity_with_name("same"), Some(ids[0]));
    forge.destroy(ids[0]);
    assert_eq!(forge.entity_with_name("same"), Some(ids[1]));
}

/// Two `'static` types, of which the first is a subtype of the second.
type Sub = Tagged<for<'a> fn(&'a ())>;
type Super = Tagged<fn(&'static ())>;

struct Tagged<F>(String, PhantomData<F>);

#[allow(coherence_leak_check)]
mod subtypes {
    use super::*;

    by_hand!(Sub, "sub", "sub");
    by_hand!(Super, "super", "super");
}

#[test]
fn a_subtype_is_another_component() {
    let mut forge = ForgeContext::new();
    let removed = forge.collect_removed::<Sub>();
    let id = forge.create_entity().add::<Sub>(Tagged("sub".into(), PhantomData)).id();
    assert!(forge.entity(id).get::<Super>().is_none());
    forge.entity_mut(id).add::<Super>(Tagged("super".into(), PhantomData));

    // The conflict check passes for the subtype, and then the query is coerced.
    let query = forge.query_mut::<(&mut Super, &Sub)>();
    let query: ecs_core::QueryMut<Forge, (&mut Super, &Super)> = query;
    assert_panics("twice", || query.iter().map(|(_, read)| read.0.len()).sum::<usize>());

    forge.destroy(id);
    let removed: RemovedCollector<Forge, Super> = removed;
    assert_panics("wrong type", || removed.drain(&mut forge));
}

#[test]
fn a_set_that_changes_between_visits_restores_nothing_wrong() {
    use ecs_core::{AnyContext, AnyContextMut, ContextSet, ContextsApi};

    /// Shows another context at each mutable visit.
    #[derive(Default)]
    struct Shifty([GameContext; 2], usize);

    impl ContextSet for Shifty {
        fn for_each_context<'a>(this: &'a Self, visit: &mut dyn FnMut(AnyContext<'a>)) {
            ContextSet::for_each_context(&this.0[0], visit);
        }

        fn for_each_context_mut<'a>(this: &'a mut Self, visit: &mut dyn FnMut(AnyContextMut<'a>)) {
            this.1 += 1;
            ContextSet::for_each_context_mut(&mut this.0[this.1 % 2], visit);
        }
    }

    impl ContextsApi for Shifty {}

    let mut set = Shifty::default();
    populate(&mut set.0[0], 100);
    populate(&mut set.0[1], 3);
    let snapshot = set.snapshot().unwrap();
    assert_panics("", || set.restore(&snapshot));
    assert_eq!(set.0.each_ref().map(consistent), [100, 3]);
}
