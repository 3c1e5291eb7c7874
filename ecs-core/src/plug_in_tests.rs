//! Matchers from a plug-in, whose registry numbers the components differently.

use crate::matcher::Expr;
use crate::storage::Cloner;
use crate::storage::component::{Declared, info_of};
use crate::{Component, Matcher, MatcherApi};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::Relaxed;

crate::context!(Game, crate = crate);

#[derive(Component)]
#[context(Game)]
#[component(crate = crate)]
struct Frozen;

#[derive(Component)]
#[context(Game)]
#[component(crate = crate)]
struct Burning;

/// A matcher of `Frozen` as a plug-in makes it, whose own registry has given it `slot`.
fn from_plug_in(slot: usize) -> Matcher<Game> {
    let copy = Box::leak(Box::new(Declared::<Game, Frozen>::new("frozen", "Frozen", Cloner::NONE)));
    copy.info.slot.store(slot as u32, Relaxed);
    let mut matcher = GameMatcher::of::<Frozen>();
    matcher.expr = Expr::has(&copy.info);
    matcher
}

#[test]
fn a_matcher_from_another_registry_works_or_is_refused() {
    let mut game = GameContext::new();
    let id = game.create_entity().set_frozen(true).id();
    assert_eq!(game.entities(from_plug_in(info_of::<Game, Frozen>().slot())), [id]);

    let uses: [fn(&mut GameContext, Matcher<Game>, GameEntity); 5] = [
        |game, matcher, _| drop(game.entities(matcher)),
        |game, matcher, _| drop(game.get_group(matcher)),
        |game, matcher, _| drop(game.create_collector(matcher.added())),
        |game, matcher, _| _ = game.query::<GameEntity>().matching(matcher).count(),
        |game, matcher, id| _ = game.entity(id).matches(&matcher),
    ];
    for slot in [info_of::<Game, Burning>().slot(), 99] {
        for use_it in uses {
            let run = AssertUnwindSafe(|| use_it(&mut game, from_plug_in(slot), id));
            let message = catch_unwind(run).unwrap_err().downcast::<String>().unwrap();
            assert!(message.contains("`Frozen`") && message.contains("`cdylib`"), "{message}");
        }
    }
}
