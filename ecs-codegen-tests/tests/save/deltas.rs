//! Journals and deltas. The model test holds them against every kind of write.

use crate::damage::mutate;
use ecs_codegen_tests::support::{refuses, setting};
use ecs_core::delta::{ChangeKind, Delta, DeltaBuilder, Encoded, IdMap, Journal};
use ecs_core::prelude::*;
use ecs_core::{Error, SaveErrorKind};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

context!(Shop);
type Id = ShopEntity;

macro_rules! components {
    ($context:ident: $($item:item)*) => {$(
        #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[context($context)]
        $item
    )*};
}

components! { Shop:
    struct Price(u32);
    struct Slot(#[primary_index] u8);
    #[component(unique)]
    struct Featured;
    struct Note { about: Id, words: HashMap<String, u8> }
    struct Inside(#[relation(on_destroy = destroy, acyclic)] Id);
    enum Gait { Standing, #[serde(skip)] _Crawling, Walking, Running }
    #[serde(untagged)]
    enum Amount { Whole(u8), Named(String) }
    #[component(transient)]
    struct Highlight(u8);
    #[component(requires(Shelf))]
    struct Label(u8);
    #[derive(Default)]
    struct Shelf(u8);
}

#[derive(Component, Clone)]
#[context(Shop)]
struct Sold;

#[derive(Component, Clone)]
#[context(Shop)]
struct Socket(#[expect(dead_code)] u8);

struct Pair {
    shop: ShopContext,
    journal: Journal<Shop>,
    replica: ShopContext,
    ids: IdMap<Shop>,
}

impl Pair {
    fn new() -> Self {
        let mut shop = ShopContext::new();
        let journal = shop.create_journal().with_old_values();
        // Its ids differ from the start.
        let mut replica = ShopContext::new();
        replica.create_batch([(Highlight(0),), (Highlight(1),)]);
        Self { shop, journal, replica, ids: IdMap::new() }
    }

    fn drain(&mut self) -> Delta<Shop> {
        self.journal.drain(&mut self.shop).unwrap()
    }

    fn sync(&mut self) -> Delta<Shop> {
        let delta = self.drain();
        delta.apply(&mut self.replica, &mut self.ids).unwrap();
        delta
    }

    fn copy(&self, id: Id) -> ShopEntityRef<'_> {
        self.replica.entity(self.ids.get(id).unwrap())
    }

    /// The error for the next delta, which must have changed nothing.
    fn refusal(&mut self) -> Error {
        let (delta, before) = (self.drain(), self.replica.checksum().unwrap());
        let error = delta.apply(&mut self.replica, &mut self.ids).unwrap_err();
        assert_eq!(self.replica.checksum(), Ok(before));
        assert!(delta.created().all(|id| self.ids.get(id).is_none()));
        error
    }
}

fn listing(delta: &Delta<Shop>) -> Vec<String> {
    delta.changes().map(|change| format!("{change:?}")).collect()
}

#[test]
fn a_delta_is_the_net_change_with_its_values() {
    let mut pair = Pair::new();
    let [a, b] = [1, 2].map(|price| pair.shop.create_entity().add_price(price).id());
    assert!(pair.drain().created().eq([a, b]));
    assert!(pair.drain().is_empty());

    let brief = pair.shop.create_entity().add_price(9).id();
    pair.shop.destroy(brief);
    pair.shop.entity_mut(a).replace_price(7).replace_price(1).set_sold(true).set_sold(false);
    pair.shop.entity_mut(a).add_highlight(1);
    pair.shop.query_mut::<&mut Price>().for_each(|_| {});
    assert!(pair.drain().is_empty());

    pair.shop.entity_mut(a).replace_price(3).add_slot(4);
    pair.shop.destroy(b);
    let delta = pair.drain();
    assert!(delta.destroyed().eq([b]));
    assert_eq!(
        listing(&delta),
        [
            "Changed `Price` on ShopEntity(0v1) from Price(1) to Price(3)",
            "Removed `Price` on ShopEntity(1v1) from Price(2)",
            "Added `Slot` on ShopEntity(0v1) to Slot(4)",
        ]
    );
    let first = delta.changes().next().unwrap();
    assert!(first.is::<Price>() && first.kind() == ChangeKind::Changed);
    assert_eq!(first.value().unwrap().get(), Some(Price(3)));
    assert_eq!(first.value().unwrap().get::<Slot>(), None);
}

#[test]
fn the_first_delta_has_all_that_is_there_and_only_what_is_followed() {
    let mut shop = ShopContext::new();
    let id = shop.create_entity().add_price(1).add_slot(2).add_highlight(3).add_socket(4).id();
    let journal = shop.create_journal().follow::<Slot>().follow::<Highlight>();
    let delta = journal.drain(&mut shop).unwrap();
    assert!(delta.created().eq([id]) && delta.inverse().is_none());
    assert!(delta.changes().map(|it| it.component().name()).eq(["highlight", "slot"]));
    refuses(&["journal", "another context"], || journal.drain(&mut ShopContext::new()));
}

#[test]
fn a_drain_that_fails_names_the_component_and_loses_nothing() {
    let mut pair = Pair::new();
    let id = pair.shop.create_entity().add_price(1).set_sold(true).add_socket(2).id();
    let error = pair.journal.drain(&mut pair.shop).unwrap_err();
    assert_eq!((error.kind(), error.component()), (SaveErrorKind::Unsupported, Some("socket")));
    pair.shop.entity_mut(id).remove_socket().add_gait(Gait::_Crawling);
    let error = pair.journal.drain(&mut pair.shop).unwrap_err();
    assert_eq!((error.entity(), error.component()), (Some("0v1"), Some("gait")));
    pair.shop.entity_mut(id).remove_gait();
    pair.sync();
    assert!(pair.copy(id).price().0 == 1 && pair.copy(id).is_sold());
}

#[test]
fn values_that_postcard_would_misread_arrive_whole() {
    let mut pair = Pair::new();
    let id = pair.shop.create_entity().id();
    let amounts = [Amount::Whole(3), Amount::Named("dozen".repeat(20)), Amount::Whole(4)];
    for (gait, amount) in [Gait::Standing, Gait::Walking, Gait::Running].into_iter().zip(amounts) {
        pair.shop.entity_mut(id).replace(gait.clone()).replace(amount.clone());
        let delta = Delta::from_bytes(&pair.drain().to_bytes()).unwrap();
        delta.apply(&mut pair.replica, &mut pair.ids).unwrap();
        assert_eq!((pair.copy(id).gait(), pair.copy(id).amount()), (&gait, &amount));
    }
    let words = || (0..20).map(|n| (n.to_string(), n)).collect::<HashMap<_, _>>();
    pair.shop.entity_mut(id).add_note(id, words());
    pair.sync();
    pair.shop.entity_mut(id).replace_note(id, words());
    assert!(pair.drain().is_empty(), "the order of a hash map is no change");
}

#[reactive(changed(Slot))]
fn highlight_changed(shop: &mut ShopContext, ids: &[ShopEntity]) {
    ids.iter().for_each(|&id| _ = shop.entity_mut(id).add_highlight(0));
}

#[reactive(removed(Slot))]
fn refuse_removed(_: &mut ShopContext, ids: &[ShopEntity]) {
    panic!("{ids:?} lost no slot");
}

#[test]
fn entities_swap_keys_and_uniques_and_turn_an_acyclic_relation_round() {
    let mut pair = Pair::new();
    let [a, b, c] = [1, 2, 3].map(|slot| pair.shop.create_entity().add_slot(slot).id());
    pair.shop.entity_mut(a).add_inside(b);
    pair.shop.entity_mut(c).set_featured(true);
    pair.sync();
    let mut systems = Feature::new("client").add(highlight_changed).add(refuse_removed);
    systems.initialize(&mut pair.replica);

    pair.shop.entity_mut(a).remove_slot().remove_inside();
    pair.shop.entity_mut(b).replace_slot(1).add_inside(a);
    pair.shop.entity_mut(a).add_slot(2);
    pair.sync();
    assert_eq!([a, b].map(|id| pair.copy(id).slot().0), [2, 1]);
    assert_eq!(pair.copy(b).inside().0, pair.copy(a).id());
    systems.execute(&mut pair.replica);
    assert_eq!([a, b, c].map(|id| pair.copy(id).has_highlight()), [true, true, false]);

    pair.shop.destroy(c);
    let d = pair.shop.create_entity().add_slot(3).set_featured(true).id();
    pair.sync();
    assert_eq!(pair.replica.entity_with_slot(&3), pair.ids.get(d));
    assert_eq!((pair.replica.featured_entity(), pair.ids.get(c)), (pair.ids.get(d), None));
}

#[test]
fn a_delta_that_no_longer_fits_is_refused_whole_with_its_cause() {
    let start = || {
        let mut pair = Pair::new();
        let [a, b] = [(); 2].map(|()| pair.shop.create_entity().add_shelf(1).id());
        pair.sync();
        pair.shop.create_entity().add_price(5);
        let copies = [a, b].map(|id| pair.ids.get(id).unwrap());
        (pair, [a, b], copies)
    };
    let (mut pair, [a, _], [copy, _]) = start();
    pair.shop.entity_mut(a).add_price(1);
    pair.replica.destroy(copy);
    assert!(matches!(pair.refusal(), Error::Dead { entity, .. } if entity == copy.into()));

    let (mut pair, [a, _], [_, other]) = start();
    pair.shop.entity_mut(a).add_slot(1);
    pair.replica.entity_mut(other).add_slot(1);
    assert!(
        matches!(pair.refusal(), Error::DuplicateKey { holder, .. } if holder == Some(other.into()))
    );

    let (mut pair, [a, _], [_, other]) = start();
    pair.shop.entity_mut(a).set_featured(true);
    pair.replica.entity_mut(other).set_featured(true);
    assert!(matches!(pair.refusal(), Error::UniqueTaken { .. }));

    let (mut pair, [a, b], [copy, other]) = start();
    pair.shop.entity_mut(a).add_inside(b);
    pair.replica.entity_mut(other).add_inside(copy);
    assert!(matches!(pair.refusal(), Error::RelationCycle { .. }));

    let (mut pair, [a, b], [copy, other]) = start();
    pair.shop.set_parent(a, b);
    pair.replica.set_parent(other, copy);
    assert!(matches!(pair.refusal(), Error::OwnAncestor { .. }));

    let (mut pair, [a, b], [_, other]) = start();
    pair.shop.entity_mut(a).add_inside(b);
    pair.replica.destroy(other);
    assert!(matches!(pair.refusal(), Error::DeadTarget { .. }));

    let (mut pair, [a, _], [copy, _]) = start();
    pair.shop.entity_mut(a).remove_shelf();
    pair.replica.entity_mut(copy).add_label(1);
    assert!(matches!(pair.refusal(), Error::Required { .. }));

    let (mut pair, [a, _], _) = start();
    pair.shop.entity_mut(a).add_price(1);
    pair.ids.remove(a);
    assert!(
        pair.refusal().to_string().contains("entity `0v1` in `Shop`: the `IdMap` does not know")
    );

    let (mut pair, ..) = start();
    let again = pair.sync().apply(&mut pair.replica, &mut pair.ids).unwrap_err();
    assert!(again.to_string().contains("apply each delta once"), "{again}");
}

#[test]
fn an_id_inside_a_value_follows_its_entity_through_a_restore() {
    let mut pair = Pair::new();
    let about = pair.shop.create_entity().id();
    let note = pair.shop.create_entity().add_note(about, HashMap::new()).id();
    let delta = pair.sync();
    assert_eq!(pair.copy(note).note().about, pair.copy(about).id());
    let change = delta.changes().next().unwrap();
    assert_eq!((change.ids(), change.targets()), (vec![about], vec![]));

    let snapshot = pair.shop.snapshot().unwrap();
    pair.shop.destroy(about);
    pair.sync();
    pair.shop.restore(&snapshot);
    pair.sync();
    assert_eq!(pair.copy(note).note().about, pair.copy(about).id());

    // The replica has an entity with this very id, which the note must not lead to.
    pair.shop.destroy(about);
    pair.shop.entity_mut(note).replace_note(about, [("gone".into(), 1)].into());
    pair.sync();
    assert!(pair.replica.contains(about) && !pair.replica.contains(pair.copy(note).note().about));
}

#[test]
fn undo_and_redo_go_through_entities_that_were_created_again() {
    let (mut pair, mut ids) = (Pair::new(), IdMap::same_context());
    let bag = pair.shop.create_entity().add_price(1).id();
    let coin = pair.shop.create_entity().add_inside(bag).id();
    let made = pair.drain();
    pair.shop.destroy(bag);
    pair.drain().inverse().unwrap().apply(&mut pair.shop, &mut ids).unwrap();
    pair.drain();

    pair.shop.destroy(ids.get(bag).unwrap());
    pair.drain().inverse().unwrap().apply(&mut pair.shop, &mut ids).unwrap();
    assert_eq!(pair.shop.entity(ids.get(coin).unwrap()).inside().0, ids.get(bag).unwrap());

    made.inverse().unwrap().apply(&mut pair.shop, &mut ids).unwrap();
    assert!(pair.shop.is_empty());
    made.apply(&mut pair.shop, &mut ids).unwrap();
    assert_eq!(pair.shop.entities_with_inside(&ids.get(bag).unwrap()), [ids.get(coin).unwrap()]);
}

#[test]
fn what_is_required_arrives_with_its_own_value_and_never_as_a_default() {
    let mut pair = Pair::new();
    let shelves = pair.replica.get_group(ShopMatcher::shelf());
    shelves.subscribe(&mut pair.replica, |event| assert_eq!(event.entity().shelf().0, 7));
    let id = pair.shop.create_entity().add_label(1).add_shelf(7).id();
    pair.sync();
    assert_eq!(shelves.entities(&pair.replica), [pair.copy(id).id()]);
}

#[test]
fn a_builder_makes_a_delta_of_parts_and_refuses_contradictions() {
    let mut pair = Pair::new();
    let [a, b] = [1, 2].map(|price| pair.shop.create_entity().add_price(price).id());
    let whole = pair.drain();
    let price = whole.changes().nth(1).unwrap().value().unwrap();
    let build = |more: &dyn Fn(&mut DeltaBuilder<Shop>)| {
        let mut builder = DeltaBuilder::new();
        builder.write(b, Encoded::new(price.component(), price.bytes()));
        builder.create(b);
        more(&mut builder);
        builder.build()
    };
    let refusal = |more: &dyn Fn(&mut DeltaBuilder<Shop>)| build(more).unwrap_err().to_string();
    assert!(refusal(&|it| it.destroy(b)).contains("more than once"));
    assert!(refusal(&|it| it.remove(b, price.component())).contains("more than once"));
    assert!(refusal(&|it| (it.destroy(a), it.write(a, price)).1).contains("destroyed entity"));

    let lie = build(&|it| (it.create(a), it.write(a, Encoded::new(price.component(), &[0]))).1);
    let error = lie.unwrap().apply(&mut pair.replica, &mut pair.ids).unwrap_err().to_string();
    assert!(error.contains("entity `0v1` in `Shop`, component `price`"), "{error}");
    build(&|_| {}).unwrap().apply(&mut pair.replica, &mut pair.ids).unwrap();
    assert_eq!((pair.copy(b).price().0, pair.ids.get(a)), (2, None));
}

/// A context, and a delta with every kind of change and of value that fits its replica.
fn sample() -> (Pair, Delta<Shop>) {
    let mut pair = Pair::new();
    let [a, b, c] = [1, 2, 3].map(|n| pair.shop.create_entity().add_slot(n).add_price(300).id());
    pair.sync();
    pair.shop.destroy(c);
    pair.shop.entity_mut(a).replace_slot(3).remove_price().add_gait(Gait::Walking).set_sold(true);
    pair.shop.entity_mut(b).add_note(a, [("ripe".into(), 2)].into()).add_amount(Amount::Whole(6));
    pair.shop.create_entity().add_inside(b).add_label(4).set_featured(true).set_parent(a);
    let delta = pair.drain();
    (pair, delta)
}

#[test]
fn format_1_reads_as_it_was_written() {
    let (mut pair, delta) = sample();
    let fixture = include_bytes!("fixtures/delta-1.bin");
    assert_eq!(delta.to_bytes(), fixture);
    let read = Delta::<Shop>::from_bytes(fixture).unwrap();
    assert_eq!(format!("{read:?}"), format!("{delta:?}"));
    read.apply(&mut pair.replica, &mut pair.ids).unwrap();
    read.inverse().unwrap().apply(&mut pair.replica, &mut pair.ids).unwrap();

    let json: Delta<Shop> = serde_json::from_str(&serde_json::to_string(&delta).unwrap()).unwrap();
    let postcard: Delta<Shop> =
        postcard::from_bytes(&postcard::to_stdvec(&delta).unwrap()).unwrap();
    assert_eq!([json.to_bytes(), postcard.to_bytes()], [fixture; 2]);
}

mod later {
    use super::*;

    context!(pub Shop);

    components! { Shop:
        struct Price(i32);
        #[component(former_name = "slot")]
        struct Place(u8);
    }
}

#[test]
fn a_kept_delta_is_refused_by_a_program_that_would_misread_it() {
    let bytes = |fill: fn(ShopEntityMut<'_>)| {
        let mut pair = Pair::new();
        fill(pair.shop.create_entity());
        pair.drain().to_bytes()
    };
    let read = |bytes: &[u8]| Delta::<later::Shop>::from_bytes(bytes);
    let renamed = bytes(|mut it| _ = it.add_slot(3));
    assert_eq!(read(&renamed).unwrap().changes().next().unwrap().component().name(), "place");

    let error = read(&bytes(|mut it| _ = it.add_price(3))).unwrap_err();
    assert_eq!(error.component(), Some("price"));
    assert!(error.to_string().contains("now has a signed integer"), "{error}");
    let error = read(&bytes(|mut it| _ = it.add_shelf(3))).unwrap_err();
    assert_eq!((error.kind(), error.component()), (SaveErrorKind::UnknownName, Some("shelf")));

    let mut newer = renamed.clone();
    newer[8] = 2;
    assert_eq!(read(&newer).unwrap_err().kind(), SaveErrorKind::NewerVersion);
    assert_eq!(read(&renamed[..renamed.len() - 1]).unwrap_err().kind(), SaveErrorKind::CutOff);
    assert_eq!(read(b"{}").unwrap_err().kind(), SaveErrorKind::NotASave);
}

#[test]
fn a_damaged_delta_is_refused_without_a_trace_or_leaves_a_coherent_state() {
    let mut random = fastrand::Rng::with_seed(setting("ECS_SAVE_SEED", 1));
    let (Pair { mut replica, ids, .. }, delta) = sample();
    let (start, whole) = (replica.snapshot().unwrap(), delta.to_bytes());
    let (total, mut applied) = (setting("ECS_SAVE_MUTATIONS", 3000), 0);
    for _ in 0..total {
        let mut bytes = whole.clone();
        (0..random.u8(1..=2)).for_each(|_| mutate(&mut bytes, &mut random));
        let (shown, mut result) = (bytes.escape_ascii(), None);
        let memory = allocation_counter::measure(|| {
            let delta = Delta::from_bytes(&bytes).map_err(Error::from);
            result = Some(delta.and_then(|delta| delta.apply(&mut replica, &mut ids.clone())));
        });
        assert!(memory.bytes_max < 1 << 20, "{} bytes for {shown}", memory.bytes_max);
        if result.unwrap().is_ok() {
            applied += 1;
            replica.remove_from_all::<Sold>();
            // A load checks every rule.
            ShopContext::new().load(replica.save().to_postcard().unwrap()).unwrap();
            replica.restore(&start);
        }
        assert_eq!(replica.checksum(), start.checksum(), "{shown}");
    }
    assert!(applied > total / 100 && applied < total / 2, "{applied} of {total} were applied");
}
