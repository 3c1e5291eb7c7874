//! What the description of a context says of each watcher.

/// One group in a [`ContextDescription`](crate::ContextDescription).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GroupDescription {
    /// Its matcher in words: `Health & !Frozen`.
    pub matcher: String,
    /// How many entities match.
    pub entities: usize,
    /// Its memory.
    pub bytes: usize,
}

/// One collector in a [`ContextDescription`](crate::ContextDescription).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CollectorDescription {
    /// Its trigger in words: `added(Health)`.
    pub trigger: String,
    /// Whether it is collecting.
    pub active: bool,
    /// How many entities wait in it.
    pub entities: usize,
    /// Its memory, with an even share of what the context's collectors have in common.
    pub bytes: usize,
}

/// One index in a [`ContextDescription`](crate::ContextDescription).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct IndexDescription {
    /// What follows `entity_with_` or `entities_with_`, or else its matcher in words.
    pub name: String,
    /// How it was declared or made.
    pub kind: IndexKind,
    /// How many different keys are in use.
    pub keys: usize,
    /// How many entities it holds.
    pub entities: usize,
    /// Its memory; an estimate if it has thousands of keys.
    pub bytes: usize,
}

/// How an index was declared or made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum IndexKind {
    /// `#[primary_index]`.
    Primary,
    /// `#[index]`.
    Plain,
    /// `#[index(ordered)]`.
    Ordered,
    /// [`Store::create_index`](crate::Store::create_index) or [`Store::create_multi_key_index`](crate::Store::create_multi_key_index).
    Computed,
}
