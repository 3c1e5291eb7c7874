//! `#[component(variants)]`, as an extension.
//!
//! Each variant has a flag, which matchers and triggers watch like any other. The flags are derived
//! components: only this module writes them, and no save or listing shows them. An entity loses
//! the old flag before its enum changes and gets the new one after, so a flag is never untrue.

use super::default_value::DefaultValue;
use crate::base::id::RawId;
use crate::base::panics::Panics;
use crate::error::OrRaise;
use crate::matcher::Expr;
use crate::storage::component::{Declared, Table, same};
use crate::storage::{Interest, OwnedValue, ValueRef};
use crate::world::extension::{Attached, Extension};
use crate::world::{Mode, World};
use crate::{Component, ComponentInfo, Context, Matcher};

/// The flag of one variant.
#[derive(Debug)]
pub struct Flag {
    variant: &'static str,
    value: DefaultValue,
}

#[allow(missing_docs)]
impl Flag {
    pub const fn of<C: Context, F: Component<C> + Default>(variant: &'static str) -> Self {
        Self { variant, value: DefaultValue::of::<C, F>() }
    }

    /// The flag of the variant of `T` that has this name. It is called during compilation.
    #[track_caller]
    pub const fn named<C: Context, T: Variants<C>>(variant: &str) -> &'static Self {
        let mut rest = T::FLAGS;
        while let [flag, others @ ..] = rest {
            if same(flag.variant, variant) {
                return flag;
            }
            rest = others;
        }
        panic!("this enum has no such variant; correct its name")
    }

    pub fn matcher<C: Context>(&self) -> Matcher<C> {
        Matcher::new(Expr::has(self.value.component()))
    }
}

/// An enum with `#[component(variants)]`.
#[diagnostic::on_unimplemented(
    message = "the variants of `{Self}` cannot be watched in the context `{C}`",
    note = "mark the enum with `#[component(variants)]`"
)]
#[allow(missing_docs)]
pub trait Variants<C: Context>: Component<C> {
    const FLAGS: &'static [Flag];

    /// That of its variant among the `FLAGS`.
    fn position(&self) -> usize;
}

/// How code that does not know an enum's type finds its flags.
struct VariantAccess {
    flags: &'static [Flag],
    position: fn(ValueRef<'_>) -> usize,
}

#[allow(missing_docs)]
impl<C: Context, T: Variants<C>> Declared<C, T> {
    pub const fn variants(self) -> Self {
        self.attach(Table::of(&const { Attached(&Flags) })).attach(Table::of(
            &const {
                VariantAccess { flags: T::FLAGS, position: |value| value.expect::<T>().position() }
            },
        ))
    }
}

fn flag_of(value: ValueRef<'_>) -> Option<&'static Flag> {
    let access = value.info().tables::<VariantAccess>().next()?;
    Some(&access.flags[(access.position)(value)])
}

fn stored_flag(
    world: &World,
    id: RawId,
    component: &'static ComponentInfo,
) -> Option<&'static Flag> {
    flag_of(world.storage.pools()[component.slot()].value(id.index)?)
}

fn remove_flag(world: &mut World, id: RawId, flag: &Flag) {
    world.remove(id, flag.value.component(), None).or_raise();
}

/// The extension.
struct Flags;

impl Extension for Flags {
    fn name(&self) -> &'static str {
        "variants"
    }

    fn attach(&self, world: &mut World, component: &'static ComponentInfo) {
        world.follow(&Flags, component, Interest::ALL);
    }

    fn before_write(&self, world: &mut World, id: RawId, value: &mut OwnedValue<'_>) {
        if let Some((old, new)) = stored_flag(world, id, value.info()).zip(flag_of(value.as_ref()))
            && !std::ptr::eq(old, new)
        {
            remove_flag(world, id, old);
        }
    }

    /// Writing the flag that is there already makes a change within a variant known.
    fn after_write(&self, world: &mut World, id: RawId, component: &'static ComponentInfo) {
        if let Some(flag) = stored_flag(world, id, component) {
            flag.value.give(|value| world.write(id, value, Mode::Replace).or_raise());
        }
    }

    fn before_removal(
        &self,
        world: &mut World,
        id: RawId,
        component: &'static ComponentInfo,
        panics: &mut Panics,
    ) {
        if let Some(flag) = stored_flag(world, id, component) {
            panics.run(|| remove_flag(world, id, flag));
        }
    }

    #[cfg(feature = "serde")]
    fn complete_install(&self, columns: &mut Vec<crate::storage::Rows>) {
        use crate::storage::{Column, Rows};

        let mut added = Vec::new();
        for Rows { indices, values } in &*columns {
            let Some(access) = values.info().tables::<VariantAccess>().next() else { continue };
            let empty =
                |flag: &Flag| Rows { indices: vec![], values: Column::new(flag.value.component()) };
            let mut flags: Vec<_> = access.flags.iter().map(empty).collect();
            for (row, &holder) in indices.iter().enumerate() {
                let position = (access.position)(values.get(row));
                access.flags[position].value.give(|value| flags[position].values.push_owned(value));
                flags[position].indices.push(holder);
            }
            added.extend(flags.into_iter().filter(|rows| !rows.indices.is_empty()));
        }
        columns.append(&mut added);
        columns.sort_by_key(|rows| rows.values.info().name);
    }
}
