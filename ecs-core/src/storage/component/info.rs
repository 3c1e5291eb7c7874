//! The static description that the derive writes for each component and context.

use super::probe::{Printer, Sink};
use super::registry;
use crate::storage::{Cloner, ValueType};
use crate::{Context, ValueIn};
use std::alloc::GlobalAlloc;
use std::any::{Any, TypeId};
use std::fmt;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// What the cleanup systems do to a component's holders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cleanup {
    /// They lose the component.
    Remove,
    /// They are destroyed.
    Destroy,
}

/// One `event(..)` option.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EventKind {
    /// Whether listeners hear of every entity, and not only of their own.
    pub any: bool,
    /// Whether it is about removal.
    pub removed: bool,
}

/// What a layer above the storage keeps in a component's description, and finds by its type.
#[derive(Clone, Copy)]
#[allow(missing_debug_implementations)]
pub struct Table(&'static (dyn Any + Sync));

impl Table {
    pub(crate) const fn of(table: &'static (impl Any + Sync)) -> Option<Self> {
        Some(Self(table))
    }
}

/// What is known at run time about one component type in one context.
///
/// It prints as the type's name.
pub struct ComponentInfo {
    /// The position of its pool in every context of this type; `UNASSIGNED` before registration.
    /// It differs between runs, so it must never decide an order or reach a saved byte.
    pub(crate) slot: AtomicU32,
    pub(crate) context: fn() -> TypeId,
    pub(crate) value: ValueType,
    pub(crate) name: &'static str,
    pub(crate) type_name: &'static str,
    pub(crate) former_names: &'static [&'static str],
    pub(crate) unique: bool,
    pub(crate) transient: bool,
    replicated: bool,
    /// An extension works it out from other components, so no save or listing shows it.
    pub(crate) derived: bool,
    pub(crate) cleanup: Option<Cleanup>,
    /// Each with its priority.
    pub(crate) events: &'static [(EventKind, i32)],
    pub(crate) printer: Option<Printer>,
    tables: [Option<Table>; 10],
    /// A flag's generated reader and writer.
    flag: Option<(&'static str, &'static str)>,
    /// Makes a flag's one value.
    pub(crate) flag_value: Option<fn(Sink<'_>)>,
    accessors: bool,
}

pub(super) const UNASSIGNED: u32 = u32::MAX;

impl ComponentInfo {
    /// The component's name, as in its generated methods and in saves: `position`.
    #[must_use]
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The name of its type: `Position`.
    #[must_use]
    pub fn type_name(&self) -> &'static str {
        self.type_name
    }

    /// Whether at most one entity may have it.
    #[must_use]
    pub fn is_unique(&self) -> bool {
        self.unique
    }

    /// Whether snapshots and saves leave it out.
    #[must_use]
    pub fn is_transient(&self) -> bool {
        self.transient
    }

    /// Whether it is marked `#[component(replicated)]`, so that a server sends it to its clients.
    #[must_use]
    pub fn is_replicated(&self) -> bool {
        self.replicated
    }

    /// Whether it is a unit struct.
    #[must_use]
    pub fn is_flag(&self) -> bool {
        self.flag.is_some()
    }

    /// Whether its type is `Debug`, so that an [`AnyComponent`](crate::AnyComponent) prints its value.
    #[must_use]
    pub fn is_debug(&self) -> bool {
        self.printer.is_some()
    }

    /// Whether it is the flag of a variant of the enum `owner`. Such a flag is named `Enum::Variant`.
    pub(crate) fn is_variant_of(&self, owner: &Self) -> bool {
        self.derived
            && (self.context)() == (owner.context)()
            && self.type_name.rsplit_once("::").is_some_and(|(name, _)| name == owner.type_name)
    }

    /// Its tables of type `T`.
    pub(crate) fn tables<T: Any>(&self) -> impl Iterator<Item = &'static T> {
        self.tables
            .iter()
            .map_while(|&table| table)
            .filter_map(|table| (table.0 as &dyn Any).downcast_ref())
    }

    /// The slot, registering the component first if discovery missed it.
    #[inline]
    pub(crate) fn slot(&'static self) -> usize {
        match self.slot.load(Relaxed) {
            UNASSIGNED => registry::register(self) as usize,
            slot => slot as usize,
        }
    }

    /// The slot, or a number past every pool.
    #[inline(always)]
    pub(crate) fn slot_hint(&self) -> usize {
        self.slot.load(Relaxed) as usize
    }

    /// The call that asks whether an entity has the component, for messages.
    pub(crate) fn checker(&self) -> String {
        match self.flag {
            _ if !self.accessors => format!("has::<{self}>"),
            Some((reader, _)) => reader.to_owned(),
            None => format!("has_{}", self.name),
        }
    }

    /// The call that writes the component whether or not it is there, for messages.
    pub(crate) fn replacer(&self) -> String {
        match self.flag {
            _ if !self.accessors => "replace".to_owned(),
            Some((_, writer)) => format!("{writer}` or `replace"),
            None => format!("replace_{}", self.name),
        }
    }
}

impl PartialEq for ComponentInfo {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        #[cold]
        fn describe_the_same(a: &ComponentInfo, b: &ComponentInfo) -> bool {
            a.value.id() == b.value.id() && (a.context)() == (b.context)()
        }

        std::ptr::eq(self, other) || describe_the_same(self, other)
    }
}

impl Eq for ComponentInfo {}

/// Nothing of its allocator can be seen through it.
impl std::panic::RefUnwindSafe for ComponentInfo {}
impl std::panic::UnwindSafe for ComponentInfo {}

impl fmt::Display for ComponentInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.type_name)
    }
}

impl fmt::Debug for ComponentInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.type_name)
    }
}

/// Proof that a [`ComponentInfo`] describes `T` in `C`: only `new` makes one, so even a
/// hand-written `Component` impl cannot lie about a layout or a type.
pub struct Declared<C, T> {
    pub(crate) info: ComponentInfo,
    types: Invariant<(C, T)>,
}

type Invariant<T> = PhantomData<fn(T) -> T>;

/// Every builder is `const`, so a declaration is data and generates no code.
#[allow(missing_docs)]
impl<C: Context, T: ValueIn<C::Threading>> Declared<C, T> {
    pub const fn new(name: &'static str, type_name: &'static str, cloner: Cloner<T>) -> Self {
        let info = ComponentInfo {
            slot: AtomicU32::new(UNASSIGNED),
            context: TypeId::of::<C>,
            value: ValueType::of(cloner),
            name,
            type_name,
            former_names: &[],
            unique: false,
            transient: false,
            replicated: false,
            derived: false,
            cleanup: None,
            events: &[],
            printer: None,
            tables: [None; _],
            flag: None,
            flag_value: None,
            accessors: true,
        };
        Self { info, types: PhantomData }
    }
}

/// Without bounds, so that a type which does not meet them is reported only once.
#[allow(missing_docs)]
impl<C, T> Declared<C, T> {
    pub const fn hooks(
        mut self,
        printer: Option<Printer>,
        saver: Option<Table>,
        loader: Option<Table>,
    ) -> Self {
        self.info.printer = printer;
        self.attach(saver).attach(loader)
    }

    pub(crate) const fn attach(mut self, table: Option<Table>) -> Self {
        let mut free = 0;
        while self.info.tables[free].is_some() {
            free += 1;
        }
        self.info.tables[free] = table;
        self
    }

    pub const fn former_names(mut self, names: &'static [&'static str]) -> Self {
        self.info.former_names = names;
        self
    }

    pub const fn unique(mut self) -> Self {
        self.info.unique = true;
        self
    }

    pub const fn transient(mut self) -> Self {
        self.info.transient = true;
        self
    }

    pub const fn replicated(mut self) -> Self {
        self.info.replicated = true;
        self
    }

    pub const fn derived(mut self) -> Self {
        self.info.derived = true;
        self
    }

    pub const fn allocator(mut self, allocator: &'static (impl GlobalAlloc + Sync)) -> Self {
        self.info.value = self.info.value.allocated_by(allocator);
        self
    }

    pub const fn cleanup(mut self, cleanup: Cleanup) -> Self {
        self.info.cleanup = Some(cleanup);
        self
    }

    pub const fn events(mut self, events: &'static [(EventKind, i32)]) -> Self {
        self.info.events = events;
        self
    }

    pub const fn flag(mut self, reader: &'static str, writer: &'static str) -> Self {
        self.info.flag = Some((reader, writer));
        self
    }

    pub const fn flag_value(mut self, make: fn(Sink<'_>)) -> Self {
        self.info.flag_value = Some(make);
        self
    }

    pub const fn no_accessors(mut self) -> Self {
        self.info.accessors = false;
        self
    }

    pub const fn registration(&'static self) -> registry::Registration {
        registry::Registration(&self.info)
    }
}

impl<C, T> fmt::Debug for Declared<C, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.info.fmt(f)
    }
}
