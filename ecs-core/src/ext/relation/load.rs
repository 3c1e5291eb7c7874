//! A load goes around the write path, so it has its relations checked here.

use super::upkeep::Kind;
use crate::storage::Rows;
use crate::world::{Incoming, Refusal};
use foldhash::{HashMap, HashSet};

const DANGLING: &str = "its relation leads to `{target}`, which is not in the save; add that, or take the relation out";
const CYCLIC: &str = "its `acyclic` relation leads back to it; take one relation of the cycle out";

/// Refuses a relation whose target would not be alive, and a cycle of `acyclic` ones.
pub(super) fn check(
    &Incoming { columns, arrivals, present }: &Incoming<'_>,
) -> Result<(), Refusal> {
    let mut arriving = None;
    for Rows { indices, values } in columns {
        let Some(Kind { component, access }) = Kind::of(values.info()) else { continue };
        let arriving: &HashSet<_> = arriving.get_or_insert_with(|| arrivals.iter().collect());
        let refusal =
            |index, cause: &str, target| Refusal { component, index, cause: cause.into(), target };
        let mut edges = HashMap::<u32, Vec<u32>>::default();
        for (row, &holder) in indices.iter().enumerate() {
            let mut dangling = None;
            (access.each_target)(values.get(row), &mut |rule, target| {
                // An entity that is present already cannot lead to one that arrives.
                if !arriving.contains(&target) {
                    let lives = present.is_some_and(|present| present.contains(target));
                    dangling = dangling.or((!lives).then_some(target));
                } else if rule.is_acyclic {
                    edges.entry(holder).or_default().push(target.index);
                }
            });
            if dangling.is_some() {
                return Err(refusal(holder, DANGLING, dangling));
            }
        }
        if let Some(index) = find_cycle(indices, edges) {
            return Err(refusal(index, CYCLIC, None));
        }
    }
    Ok(())
}

/// An entity on a cycle, by a depth-first search that uses up the `edges`.
fn find_cycle(holders: &[u32], mut edges: HashMap<u32, Vec<u32>>) -> Option<u32> {
    let (mut path, mut on_path) = (Vec::new(), HashSet::default());
    for &start in holders {
        path.push(start);
        on_path.insert(start);
        while let Some(&last) = path.last() {
            match edges.get_mut(&last).and_then(Vec::pop) {
                Some(next) if !on_path.insert(next) => return Some(next),
                Some(next) => path.push(next),
                None => {
                    path.pop();
                    on_path.remove(&last);
                }
            }
        }
    }
    None
}
