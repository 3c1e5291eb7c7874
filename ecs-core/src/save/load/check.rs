//! Refuses a save that breaks a rule of its context: unique components, primary keys, or an extension's.

use super::converted::Converted;
use crate::Error;
use crate::save::{SaveError, SaveErrorKind};
use crate::storage::{Column, Entities, Rows, ValueRef};
use crate::world::{Incoming, Proposed, Recipients, World};

impl Converted {
    /// Refuses what `world` could not hold. With `beside`, its present entities count too.
    pub fn check(&self, world: &World, beside: bool) -> Result<(), SaveError> {
        self.check_rules(world, beside.then(|| world.storage.entities()))?;
        self.check_all_keys(world, beside)
    }

    /// Refuses what an extension does, if the entities of `present` stay.
    pub fn check_rules(&self, world: &World, present: Option<&Entities>) -> Result<(), SaveError> {
        let incoming = Incoming { columns: &self.columns, arrivals: &self.arrivals, present };
        world.check_install(&incoming).map_err(|refusal| {
            let error = SaveError::invalid(refusal.explain(|id| self.describe_target(id)));
            error.on_entity(self.describe(refusal.index)).in_component(refusal.component.name)
        })
    }

    pub fn check_all_keys(&self, world: &World, beside: bool) -> Result<(), SaveError> {
        self.columns.iter().try_for_each(|Rows { indices, values }| {
            check_keys(world, indices, values, beside, &|index| self.describe(index))
        })
    }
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
    if values.len() == 0 || !world.has_keys(info) {
        return Ok(());
    }
    let values: Vec<_> = (0..values.len()).map(|row| values.get(row)).collect();
    let to = if beside { Recipients::New } else { Recipients::NewInsteadOfAll };
    let check =
        |values: &[ValueRef<'_>]| world.check_keys(&Proposed { component: info, values, to });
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
