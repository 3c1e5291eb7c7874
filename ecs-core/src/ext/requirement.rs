//! `#[component(requires(..))]`, as an extension.
//!
//! What is required is added before the component that requires it, and cannot be removed before
//! it, so no watcher ever sees it missing.

use super::default_value::DefaultValue;
use crate::base::id::RawId;
use crate::error::OrRaise;
use crate::storage::component::{Declared, Table};
use crate::storage::{Interest, OwnedValue};
use crate::world::extension::{Attached, Extension, ExtensionState};
use crate::world::{Mode, World};
use crate::{Component, ComponentInfo, Context, Error};

/// A component that another requires.
#[derive(Debug)]
pub struct Required(DefaultValue);

#[allow(missing_docs)]
impl Required {
    /// Stops the compilation with `refusal` if `T` cannot be required.
    #[track_caller]
    pub const fn of<C: Context, T: Component<C> + Default>(refusal: &'static str) -> Self {
        assert!(T::__CAN_BE_REQUIRED, "{}", refusal);
        Self(DefaultValue::of::<C, T>())
    }
}

/// The table by which a component's description lists what it requires.
#[derive(Debug)]
pub struct Requires(pub &'static [Required]);

#[allow(missing_docs)]
impl<C, T> Declared<C, T> {
    pub const fn requires(self, list: &'static Requires) -> Self {
        self.attach(Table::of(&const { Attached(&Requirements) })).attach(Table::of(list))
    }
}

fn required_by(component: &'static ComponentInfo) -> &'static [Required] {
    component.tables().next().map_or(&[], |Requires(list)| list)
}

/// The components that `component` requires itself.
pub(super) fn requirements_of(
    component: &'static ComponentInfo,
) -> impl Iterator<Item = &'static ComponentInfo> {
    required_by(component).iter().map(|required| required.0.component())
}

/// The extension.
struct Requirements;

/// Each component that requires one, and that one. In order of the first's name.
#[derive(Default)]
struct Pairs(Vec<(&'static ComponentInfo, &'static ComponentInfo)>);

impl ExtensionState for Pairs {
    const EXTENSION: &'static dyn Extension = &Requirements;
}

fn pairs_of(world: &World) -> &[(&'static ComponentInfo, &'static ComponentInfo)] {
    world.extensions.state::<Pairs>().map_or(&[], |pairs| &pairs.0)
}

/// The components that require `component` directly, by name.
pub(super) fn requirers<'a>(
    world: &'a World,
    component: &'static ComponentInfo,
) -> impl Iterator<Item = &'static ComponentInfo> + use<'a> {
    pairs_of(world).iter().filter(move |pair| pair.1 == component).map(|pair| pair.0)
}

/// A number that is higher than that of each component which `component` requires.
#[cfg(feature = "serde")]
pub(super) fn depth(component: &'static ComponentInfo) -> usize {
    required_by(component).iter().map(|it| depth(it.0.component()) + 1).max().unwrap_or(0)
}

/// Panics if the last of `path` leads back into it: no component of a cycle could be removed.
fn refuse_cycles(path: &mut Vec<&'static ComponentInfo>) {
    for required in required_by(path[path.len() - 1]) {
        let next = required.0.component();
        let start = path.iter().position(|&earlier| earlier == next);
        path.push(next);
        if let Some(start) = start {
            let names: Vec<_> = path[start..].iter().map(|info| info.type_name).collect();
            panic!(
                "cannot make this context: `{}`; take one `requires` out, and add them together \
                 with a bundle",
                names.join("` requires `")
            );
        }
        refuse_cycles(path);
        path.pop();
    }
}

impl Extension for Requirements {
    fn name(&self) -> &'static str {
        "requirements"
    }

    fn attach(&self, world: &mut World, component: &'static ComponentInfo) {
        refuse_cycles(&mut vec![component]);
        world.follow(&Requirements, component, Interest { additions: true, ..Interest::default() });
        for required in required_by(component).iter().map(|required| required.0.component()) {
            world.follow(
                &Requirements,
                required,
                Interest { removals: true, ..Interest::default() },
            );
            let Pairs(pairs) = world.extensions.state_mut();
            let position = pairs.partition_point(|pair| pair.0.name <= component.name);
            pairs.insert(position, (component, required));
        }
    }

    fn before_write(&self, world: &mut World, id: RawId, value: &mut OwnedValue<'_>) {
        for required in required_by(value.info()) {
            let slot = required.0.component().slot();
            if !world.storage.has(slot, id.index) {
                required.0.give(|value| world.write(id, value, Mode::Add).or_raise());
                world.defaults.note(id, slot);
            }
        }
    }

    fn check_removal(
        &self,
        world: &World,
        id: RawId,
        component: &'static ComponentInfo,
    ) -> Result<(), Error> {
        match requirers(world, component).find(|by| world.storage.has(by.slot(), id.index)) {
            Some(by) => Err(Error::Required { entity: world.entity(id), component, by }),
            None => Ok(()),
        }
    }

    #[cfg(feature = "serde")]
    fn complete_install(&self, columns: &mut Vec<crate::storage::Rows>) {
        let present: Vec<_> = columns.iter().map(|rows| rows.values.info()).collect();
        present.into_iter().for_each(|component| add_missing(columns, component));
    }
}

/// Gives the incoming holders of `component` all that it requires.
#[cfg(feature = "serde")]
fn add_missing(columns: &mut Vec<crate::storage::Rows>, component: &'static ComponentInfo) {
    use crate::storage::{Column, Rows};

    let find = |columns: &[Rows], name| {
        columns.binary_search_by_key(&name, |rows| rows.values.info().name)
    };
    for required in required_by(component) {
        let info = required.0.component();
        let Ok(own) = find(columns, component.name) else { return };
        let mut lacking = columns[own].indices.clone();
        let position = find(columns, info.name).unwrap_or_else(|position| {
            columns.insert(position, Rows { indices: Vec::new(), values: Column::new(info) });
            position
        });
        let rows = &mut columns[position];
        let holders: foldhash::HashSet<_> = rows.indices.iter().copied().collect();
        lacking.retain(|index| !holders.contains(index));
        for &index in &lacking {
            required.0.give(|value| rows.values.push_owned(value));
            rows.indices.push(index);
        }
        if !lacking.is_empty() {
            add_missing(columns, info);
        }
    }
}
