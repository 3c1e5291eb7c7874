//! Refuses a save that breaks a rule of its context: links, unique components and primary keys.

use super::staged::Staged;
use crate::ext::hierarchy::check_links;
use crate::save::{SaveError, SaveErrorKind};
use crate::storage::{Column, Rows, ValueRef};
use crate::world::World;
use crate::{ComponentInfo, Error};

impl Staged {
    /// Refuses what `world` could not hold. With `beside`, its present entities count too.
    pub fn check(&self, world: &World, beside: bool) -> Result<(), SaveError> {
        let present = beside.then(|| world.storage.entities());
        check_links(&self.columns, &self.arrivals, present, |index| self.describe(index))?;
        self.columns.iter().try_for_each(|Rows { indices, values }| {
            check_keys(world, indices, values, beside, &|index| self.describe(index))
        })
    }
}

/// Whether a component is unique, or has a primary key.
pub(in crate::save) fn has_keys(world: &World, info: &'static ComponentInfo) -> bool {
    info.unique || world.watch.indices.of(info.slot()).iter().any(|index| index.is_primary())
}

/// Refuses two holders of a unique component or of a primary key. `describe` names an index.
pub(in crate::save) fn check_keys(
    world: &World,
    indices: &[u32],
    values: &Column,
    beside: bool,
    describe: &dyn Fn(u32) -> String,
) -> Result<(), SaveError> {
    let info = values.info();
    if values.len() == 0 || !has_keys(world, info) {
        return Ok(());
    }
    let values: Vec<_> = (0..values.len()).map(|row| values.get(row)).collect();
    let check = |values: &[ValueRef<'_>]| world.check_new_holders(info, values, beside);
    if check(&values).is_ok() {
        return Ok(());
    }
    let rows: Vec<usize> = (0..values.len()).collect();
    let second = rows.partition_point(|&row| check(&values[..=row]).is_ok());
    let second = second.min(values.len() - 1);
    let clashes = |&row: &usize| check(&[values[row], values[second]]).is_err();
    let (kind, what, holder) = match check(&values[..=second]) {
        Err(Error::DuplicateKey { holder, key, .. }) => {
            let key = key.map(|key| format!(" {key}")).unwrap_or_default();
            (SaveErrorKind::DuplicateKey, format!("its primary key{key} belongs to"), holder)
        }
        Err(Error::UniqueTaken { holder, .. }) => {
            (SaveErrorKind::UniqueTaken, "it is unique, and belongs to".into(), holder)
        }
        _ => (SaveErrorKind::DuplicateKey, "its primary key belongs to".into(), None),
    };
    let holder = match (holder, (0..second).find(clashes)) {
        (Some(holder), _) => format!("{holder:?}, which is in the context already"),
        (_, Some(first)) => format!("entity `{}`", describe(indices[first])),
        _ => "another entity".into(),
    };
    let error = SaveError::new(kind, format_args!("{what} {holder}"));
    Err(error.on_entity(describe(indices[second])).in_component(info.name))
}
