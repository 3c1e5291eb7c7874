//! Sorts the hash maps and sets whose type a serializer cannot see.
//!
//! Under `flatten`, `tag` or a trait object, a collection arrives item by item. A `HashSet` then
//! looks just like a `Vec`, whose order is data, and a `HashMap` like an `IndexMap`. So the value
//! is copied through its own `Deserialize`, and each such *hidden* collection is judged by its copies:
//!
//! | Its copies | It is | It is written |
//! |---|---|---|
//! | Differ in order from each other | Hashed with a random seed | Sorted |
//! | Keep the order that they are given | A list | As it is |
//! | Have one order, whatever they are given | A tree, or hashed with a fixed seed | In that order |
//!
//! Where no copy can be made, a map is sorted and a sequence is left as it is.

use super::capture::capture;
use super::{Collection, Data, Node};
use crate::save::canonical::{Rules, Target};
use crate::storage::ValueRef;
use std::any::type_name;
use std::cell::Cell;

thread_local! {
    static HIDDEN_ITEMS: Cell<u64> = const { Cell::new(0) };
}

/// How many items of hidden collections this thread has serialized. Only the code compiled for a
/// component sees an item's type, and serde gives it no other way to tell the serializer below.
#[derive(Clone, Copy)]
pub(in crate::save) struct HiddenItems(u64);

impl HiddenItems {
    pub fn note_one() {
        HIDDEN_ITEMS.set(HIDDEN_ITEMS.get() + 1);
    }

    pub fn count() -> Self {
        Self(HIDDEN_ITEMS.get())
    }

    pub fn has_risen(self) -> bool {
        HIDDEN_ITEMS.get() != self.0
    }
}

/// Whether an item of type `T` has come through type erasure, or through a buffer of serde's.
#[inline(always)]
pub(in crate::save) fn is_hidden_item<T: ?Sized>() -> bool {
    let name = type_name::<T>();
    name.starts_with("dyn ")
        || name.starts_with("&dyn ")
        || name.starts_with("serde::")
        || name.starts_with("&serde::")
        || name.starts_with("typetag::")
        || name.starts_with("&typetag::")
}

/// Like `is_hidden_item`. A flattened or tagged map gives references as its keys, where a
/// flattened struct gives `str`.
#[inline(always)]
pub(in crate::save) fn is_hidden_key<T: ?Sized>() -> bool {
    type_name::<T>().starts_with('&') || is_hidden_item::<T>()
}

/// Gives each hidden collection in `node` an order that depends only on what the value holds.
pub(super) fn settle(node: &mut Node, value: ValueRef<'_>, is_readable: bool) {
    if is_in_order(node) {
        return;
    }
    let rules = Rules::new(Target::Other);
    let copy_from = |source: &Node, source_is_readable| {
        let column = source.read_as(value.info(), source_is_readable)?;
        capture(column.get(0), rules, is_readable).ok()
    };
    let copy = |node: &Node| copy_from(node, is_readable);
    // serde's buffer for tags and `flatten` always claims to be readable, so a type that has a
    // compact form, as `IpAddr` does, gets through it only in its readable form.
    let readable = (!is_readable).then(|| capture(value, rules, true).ok()).flatten();
    let copy_value =
        || readable.as_ref().and_then(|tree| copy_from(tree, true)).or_else(|| copy(node));
    let Some(mut random) = copy_value() else {
        return for_each_hidden(node, &mut |found, is_map| {
            if is_map {
                sort(found, is_map);
            }
        });
    };
    let (first, mut copies) = (random.clone(), 0);
    // Sorting what is sorted already does no harm, so that needs no judging.
    for_each_pair(&mut random, node, &mut |pair| {
        pair.left.is_unordered = pair.right_keys.is_sorted_by(|a, b| a < b);
    });
    while copies < copies_to_be_sure(&random)
        && let Some(next) = copy_value()
    {
        if next != first {
            for_each_pair(&mut random, &next, &mut |pair| {
                pair.left.is_unordered |= pair.left_keys != pair.right_keys;
            });
        }
        copies += 1;
    }

    // What is left to judge has no random order.
    if copies_to_be_sure(&random) > 0
        && let Some(mut ascending) = copy(&sorted(node, false))
        && let Some(descending) = copy(&sorted(node, true))
    {
        for_each_pair(&mut ascending, &descending, &mut |pair| {
            pair.left.is_unordered = !pair.has_kept_both_orders();
        });
        for_each_pair(node, &ascending, &mut |pair| {
            if pair.right.is_unordered {
                pair.arrange_like_right();
            }
        });
    }
    for_each_pair(node, &random, &mut |pair| {
        if pair.right.is_unordered {
            sort(pair.left, pair.is_map);
        }
    });
}

/// The collection that `node` is, if it has two hidden items or more.
fn hidden(node: &Node) -> Option<&Collection> {
    match node {
        Node::Seq(found) | Node::Map(found) if found.hidden.len() > 1 => Some(found),
        _ => None,
    }
}

/// Like `hidden`, and whether the collection is a map.
fn hidden_mut(node: &mut Node) -> Option<(&mut Collection, bool)> {
    hidden(node)?;
    match node {
        Node::Seq(found) => Some((found, false)),
        Node::Map(found) => Some((found, true)),
        _ => None,
    }
}

/// How many further copies would show every random order not yet found, but for a chance below
/// 2⁻⁵⁰. Two items of a hash table keep their order nine times in sixteen.
fn copies_to_be_sure(node: &Node) -> u32 {
    let own = match hidden(node).filter(|found| !found.is_unordered).map(|at| at.hidden.len()) {
        None => 0,
        Some(2) => 64,
        Some(3) => 36,
        Some(4..8) => 18,
        Some(8..24) => 6,
        Some(_) => 2,
    };
    node.children().iter().map(copies_to_be_sure).fold(own, u32::max)
}

/// Visits the innermost first.
fn for_each_hidden(node: &mut Node, visit: &mut dyn FnMut(&mut Collection, bool)) {
    node.children_mut().iter_mut().for_each(|child| for_each_hidden(child, visit));
    if let Some((found, is_map)) = hidden_mut(node) {
        visit(found, is_map);
    }
}

/// A clone with every hidden collection sorted, or sorted and reversed.
fn sorted(node: &Node, is_reversed: bool) -> Node {
    let mut node = node.clone();
    for_each_hidden(&mut node, &mut |found, is_map| {
        sort(found, is_map);
        if is_reversed {
            found.items[found.hidden.clone()].reverse();
        }
    });
    node
}

/// What identifies an item in any copy. Numbers and strings sort as they do in a `BTreeMap`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Signed(i64),
    Unsigned(u64),
    Text(String),
    Other(Vec<u8>),
}

fn bytes_of(node: &Node) -> Vec<u8> {
    postcard::to_stdvec(&Data::from(node)).expect("data can be written to a vector")
}

/// Appends bytes that do not depend on the order within any hidden collection.
fn write_unordered(node: &Node, to: &mut Vec<u8>) {
    if !has_hidden(node) {
        return to.extend(bytes_of(node));
    }
    let mut parts = Vec::new();
    for child in node.children() {
        let mut part = Vec::new();
        write_unordered(child, &mut part);
        parts.push(part);
    }
    if let Some(found) = hidden(node) {
        parts[found.hidden.clone()].sort_unstable();
    }
    if let Node::Named(named) = node {
        to.extend(named.variant.map_or("", |variant| variant.1).bytes());
    }
    to.extend(postcard::to_stdvec(&parts).expect("bytes can be written to a vector"));
}

/// Whether every hidden collection is sorted already, as a `BTreeMap` usually is.
fn is_in_order(node: &Node) -> bool {
    let is_sorted = |found: &Collection| {
        let items = found.items[found.hidden.clone()].iter();
        items.map(|item| key(item, matches!(node, Node::Map(_)))).is_sorted_by(|a, b| a < b)
    };
    hidden(node).is_none_or(is_sorted) && node.children().iter().all(is_in_order)
}

fn has_hidden(node: &Node) -> bool {
    hidden(node).is_some() || node.children().iter().any(has_hidden)
}

fn key(item: &Node, is_map: bool) -> Key {
    let node = item.children().first().filter(|_| is_map).unwrap_or(item);
    match node.children().is_empty().then(|| Data::from(node)) {
        Some(Data::I64(number)) => Key::Signed(number),
        Some(Data::U64(number)) => Key::Unsigned(number),
        Some(Data::Str(text)) => Key::Text(text.into()),
        _ => {
            let mut bytes = Vec::new();
            write_unordered(node, &mut bytes);
            Key::Other(bytes)
        }
    }
}

fn sort(collection: &mut Collection, is_map: bool) {
    // Two items of a set have one key if they are lists of the same things in another order.
    let tie = |item: &Node| if is_map { Vec::new() } else { bytes_of(item) };
    let items = &mut collection.items[collection.hidden.clone()];
    items.sort_by_cached_key(|item| (key(item, is_map), tie(item)));
}

/// One hidden collection, as two copies of a value have it.
struct Pair<'a> {
    left: &'a mut Collection,
    right: &'a Collection,
    is_map: bool,
    /// The keys of the hidden items, in the order of each copy.
    left_keys: Vec<Key>,
    right_keys: Vec<Key>,
    /// For each hidden item on the left, its position among those on the right.
    partners: Vec<usize>,
}

impl Pair<'_> {
    /// Whether the left is still ascending, and the right descending.
    fn has_kept_both_orders(&self) -> bool {
        let (mut left, mut right) = (&self.left_keys[..], &self.right_keys[..]);
        // Behind a trait object, a struct's own fields look like those of a map that it flattens.
        if self.is_map && self.left.hidden.len() == self.left.items.len() {
            while !left.is_empty() && left.first() == right.first() {
                (left, right) = (&left[1..], &right[1..]);
            }
            while !left.is_empty() && left.last() == right.last() {
                (left, right) = (&left[..left.len() - 1], &right[..right.len() - 1]);
            }
        }
        !left.is_empty() && left.is_sorted() && left.iter().eq(right.iter().rev())
    }

    fn arrange_like_right(self) {
        let items = &mut self.left.items[self.left.hidden.clone()];
        let taken =
            Vec::from_iter(items.iter_mut().map(|item| std::mem::replace(item, Node::Unit)));
        taken.into_iter().zip(self.partners).for_each(|(item, partner)| items[partner] = item);
    }
}

/// Visits the hidden collections that have the same items in both trees, the innermost first.
fn for_each_pair(left: &mut Node, right: &Node, visit: &mut dyn FnMut(Pair<'_>)) {
    if left.children().len() != right.children().len() {
        return;
    }
    let Some(right) = hidden(right) else {
        let children = left.children_mut().iter_mut().zip(right.children());
        return children.for_each(|(left, right)| for_each_pair(left, right, visit));
    };
    let Some((left, is_map)) = hidden_mut(left).filter(|left| left.0.hidden == right.hidden) else {
        return;
    };
    let span = right.hidden.clone();
    let [(left_keys, left_ranked), (right_keys, right_ranked)] = [&*left, right].map(|side| {
        let keys = Vec::from_iter(side.items[span.clone()].iter().map(|item| key(item, is_map)));
        let mut ranked = Vec::from_iter(0..keys.len());
        ranked.sort_by_key(|&at| &keys[at]);
        (keys, ranked)
    });
    let mut partners = vec![0; span.len()];
    for (&ours, &theirs) in left_ranked.iter().zip(&right_ranked) {
        if left_keys[ours] != right_keys[theirs] {
            return;
        }
        partners[ours] = theirs;
    }
    for (at, item) in left.items.iter_mut().enumerate() {
        let partner = if span.contains(&at) { span.start + partners[at - span.start] } else { at };
        for_each_pair(item, &right.items[partner], visit);
    }
    visit(Pair { left, right, is_map, left_keys, right_keys, partners });
}
