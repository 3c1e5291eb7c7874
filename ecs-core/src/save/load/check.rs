//! Refuses a save that breaks a rule of its context: links, unique components and primary keys.

use super::staged::Staged;
use crate::Error;
use crate::hierarchy::check_links;
use crate::save::{SaveError, SaveErrorKind};
use crate::storage::{Rows, ValueRef};
use crate::world::World;

impl Staged {
    /// Refuses what `world` could not hold. With `beside`, its present entities count too.
    pub fn check(&self, world: &World, beside: bool) -> Result<(), SaveError> {
        let present = beside.then(|| world.storage.entities());
        check_links(&self.columns, &self.arrivals, present, |index| self.describe(index))?;
        for Rows { indices, values } in &self.columns {
            let info = values.info();
            let keys = world.watch.indices.of(info.slot()).iter();
            if values.len() == 0 || !(info.unique || keys.into_iter().any(|at| at.is_primary())) {
                continue;
            }
            let values: Vec<_> = (0..values.len()).map(|row| values.get(row)).collect();
            let check = |values: &[ValueRef<'_>]| world.check_new_holders(info, values, beside);
            if check(&values).is_ok() {
                continue;
            }
            let rows: Vec<usize> = (0..values.len()).collect();
            let second = rows.partition_point(|&row| check(&values[..=row]).is_ok());
            let second = second.min(values.len() - 1);
            let clashes = |&row: &usize| check(&[values[row], values[second]]).is_err();
            let (kind, what, holder) = match check(&values[..=second]) {
                Err(Error::DuplicateKey { holder, key, .. }) => {
                    let key = key.map(|key| format!(" {key}")).unwrap_or_default();
                    (
                        SaveErrorKind::DuplicateKey,
                        format!("its primary key{key} belongs to"),
                        holder,
                    )
                }
                Err(Error::UniqueTaken { holder, .. }) => {
                    (SaveErrorKind::UniqueTaken, "it is unique, and belongs to".into(), holder)
                }
                _ => (SaveErrorKind::DuplicateKey, "its primary key belongs to".into(), None),
            };
            let holder = match (holder, (0..second).find(clashes)) {
                (Some(holder), _) => format!("{holder:?}, which is in the context already"),
                (_, Some(first)) => format!("entity `{}`", self.describe(indices[first])),
                _ => "another entity".into(),
            };
            let error = SaveError::new(kind, format_args!("{what} {holder}"));
            return Err(error.on_entity(self.describe(indices[second])).in_component(info.name));
        }
        Ok(())
    }
}
