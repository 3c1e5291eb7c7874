//! Journals, whose deltas must be the net change, and must bring a replica to the model's state.

use super::watchers::surplus;
use crate::components::*;
use crate::episode::Episode;
use crate::kinds::{Mask, kind, kinds_in};
use crate::ledger;
use crate::reference::Row;
use ecs_core::delta::{AnyJournal, Capture, Change, ChangeKind, Delta, IdMap, Journal};
use ecs_core::{AnyEntity, ContextSet};
use std::collections::{BTreeMap, BTreeSet};

pub struct Follower {
    journal: Journal<Game>,
    /// It follows the same, and takes several captures for each of `journal`'s drains.
    twin: AnyJournal,
    captures: Vec<Capture>,
    kinds: Mask,
    replica: GameContext,
    ids: IdMap<Game>,
    /// The living entities at the last drain.
    rows: BTreeMap<GameEntity, Row>,
    /// How many counted values the replica has.
    pub counted: isize,
}

pub fn journal(episode: &mut Episode) {
    if let Some(number) = surplus(&mut episode.rng, &episode.handles.journals, 2) {
        episode.say(format_args!("drop journal {number}"));
        episode.handles.journals.remove(&number);
        ledger::take_drops();
        return;
    }
    // A delta makes a flag without its `Deserialize`, so the ledger would not know of a `Ghost`.
    let chosen = if episode.rng.bool() { episode.rng.u128(..) } else { Mask::MAX };
    let kinds = chosen & episode.possible_kinds() & !(1 << Ghost::KIND);
    let names: Vec<_> = kinds_in(kinds).map(|number| kind(number).name).collect();
    let is_chosen = move |info: &ecs_core::ComponentInfo| names.contains(&info.type_name());
    let journal = episode.game.create_journal().follow_if(is_chosen.clone()).with_old_values();
    let mut twin = None;
    GameContext::for_each_context_mut(&mut episode.game, &mut |mut context| {
        twin = Some(AnyJournal::new(&mut context).follow_if(is_chosen.clone()).with_old_values());
    });
    episode.say(format_args!("journal of {kinds:#x}"));
    let (twin, (captures, replica, ids, rows)) = (twin.unwrap(), Default::default());
    let follower = Follower { journal, twin, captures, kinds, replica, ids, rows, counted: 0 };
    let number = episode.handles.next_number();
    episode.handles.journals.insert(number, follower);
}

pub fn drain(episode: &mut Episode) {
    episode.say(format_args!("capture with the journals' twins"));
    for Follower { twin, captures, .. } in episode.handles.journals.values_mut() {
        GameContext::for_each_context_mut(&mut episode.game, &mut |mut context| {
            captures.push(twin.capture(&mut context).unwrap());
        });
    }
    if episode.rng.bool() {
        ledger::take_drops();
        return;
    }
    episode.say(format_args!("drain the journals"));
    let rows: BTreeMap<_, _> = episode.model.living().map(|row| (row.id, row.clone())).collect();
    for follower in episode.handles.journals.values_mut() {
        let live = ledger::live_values();
        let mut delta = follower.journal.drain(&mut episode.game).unwrap();
        follower.check_twin(&delta);
        if episode.rng.u32(..4) == 0 {
            delta = Delta::from_bytes(&delta.to_bytes()).unwrap();
        }
        follower.check_listing(&delta, &rows);
        follower.apply(&delta, &rows);
        if episode.rng.u32(..4) == 0 {
            follower.apply(&delta.inverse().unwrap(), &follower.rows.clone());
            follower.apply(&delta, &rows);
        }
        follower.rows = rows.clone();
        follower.counted += ledger::live_values() - live;
        episode.tally.deltas += u64::from(!delta.is_empty());
    }
    ledger::take_drops();
}

/// A component's name, an entity, and the bytes before and after.
type Difference<'a> = (&'static str, AnyEntity, [Option<&'a [u8]>; 2]);

/// `None` for a value that is listed only because an id in it has come to life.
fn difference<Id: Copy + Into<AnyEntity>>(change: Change<'_, Id>) -> Option<Difference<'_>> {
    let values = [change.old_value(), change.value()].map(|value| Some(value?.bytes()));
    (values[0] != values[1]).then(|| (change.component().name(), change.entity().into(), values))
}

impl Follower {
    fn check_twin(&mut self, delta: &Delta<Game>) {
        let net = self.twin.compare(self.captures.drain(..));
        assert!(net.created().eq(delta.created().map(AnyEntity::from)));
        assert!(net.destroyed().eq(delta.destroyed().map(AnyEntity::from)));
        let expected = Vec::from_iter(delta.changes().filter_map(difference));
        assert_eq!(Vec::from_iter(net.changes().filter_map(difference)), expected);
    }

    /// A link also changes with the sibling before it, so only its other changes are required.
    fn check_listing(&self, delta: &Delta<Game>, rows: &BTreeMap<GameEntity, Row>) {
        let (before, after) = (&self.rows, rows);
        assert!(delta.created().eq(after.keys().copied().filter(|id| !before.contains_key(id))));
        assert!(delta.destroyed().eq(before.keys().copied().filter(|id| !after.contains_key(id))));
        let mut expected = Vec::new();
        let ids: BTreeSet<_> = before.keys().chain(after.keys()).collect();
        for number in kinds_in(self.kinds) {
            for &id in &ids {
                let [old, new] = [before, after].map(|rows| rows.get(id)?.get(number));
                let change = match (old, new) {
                    (None, Some(_)) => ChangeKind::Added,
                    (Some(_), None) => ChangeKind::Removed,
                    _ if old != new && number != Link::KIND => ChangeKind::Changed,
                    _ => continue,
                };
                expected.push((kind(number).name, *id, change));
            }
        }
        let listed =
            delta.changes().filter(|it| !it.is::<Link>() || it.kind() != ChangeKind::Changed);
        let listed = listed.map(|it| (it.component().type_name(), it.entity(), it.kind()));
        assert_eq!(Vec::from_iter(listed), expected);
    }

    fn apply(&mut self, delta: &Delta<Game>, rows: &BTreeMap<GameEntity, Row>) {
        delta.apply(&mut self.replica, &mut self.ids).unwrap();
        let (replica, local) = (&self.replica, |id| self.ids.get(id).expect("it is mapped"));
        assert_eq!(replica.len(), rows.len());
        for (&id, row) in rows {
            let entity = replica.entity(local(id));
            assert_eq!(self.ids.source_of(entity.id()), Some(id));
            assert_eq!(entity.components().count() as u32, (row.has & self.kinds).count_ones());
            for number in kinds_in(row.has & self.kinds & !(1 << Link::KIND)) {
                assert_eq!((kind(number).read)(entity), row.get(number), "{id:?} in the replica");
            }
            if self.kinds >> Link::KIND & 1 == 1 {
                let children = row.children.iter().map(|&child| local(child));
                assert!(
                    replica.children_of(entity.id()).eq(children),
                    "under {id:?} in the replica"
                );
            }
        }
    }
}
