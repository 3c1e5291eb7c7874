//! The order in which a spawn writes a prefab's values, which is worked out once.
//!
//! A spawn first creates each entity with its constants: the values that are plain clones. In a
//! batch those go straight into pages. The other values follow when all ids are known.

use super::value::{Entry, Member, Role};
use crate::ComponentInfo;
use crate::base::id::RawId;
use crate::ext::requirement::requirements_of;
use crate::storage::{ContextState, assert_thread_safe};
use crate::watch::ContextToken;
use std::sync::{Arc, Weak};

pub(super) struct Plan {
    /// By member. There is at least one.
    pub constants: Vec<Vec<Entry>>,
    /// The other values, each with the position of its member. Siblings are in their order.
    pub rest: Vec<(usize, Entry)>,
    /// Each component that any member has, in order of name.
    pub components: Vec<&'static ComponentInfo>,
    pub outside: Vec<OutsideTarget>,
    /// The context that it was extracted from.
    pub home: Option<Weak<ContextToken>>,
    #[cfg(feature = "serde")]
    pub library: Option<super::library::Library>,
}

/// An entity outside the prefab that must be alive at a spawn.
pub(super) struct OutsideTarget {
    /// The position of the member that refers to it.
    pub holder: usize,
    pub component: &'static ComponentInfo,
    pub id: RawId,
}

impl ContextState for Arc<Plan> {}

const _: fn(&Plan) = |plan| assert_thread_safe(plan);

impl Plan {
    pub fn new(members: &[Member]) -> Self {
        let mut constants = vec![Vec::new(); members.len()];
        let (mut rest, mut components, mut outside) = (Vec::new(), Vec::new(), Vec::new());
        for holder in siblings_in_order(members) {
            let first_own = rest.len();
            for entry in required_first(&members[holder].entries) {
                let component = entry.info();
                components.push(component);
                let targets = entry.references().filter(|at| at.0.role > Role::Plain);
                let targets = targets.filter(|(_, member)| member.is_none());
                outside.extend(targets.map(|(at, _)| OutsideTarget {
                    holder,
                    component,
                    id: at.id,
                }));
                let comes_late =
                    |info| rest[first_own..].iter().any(|at: &(_, Entry)| at.1.info() == info);
                if entry.is_constant() && !requirements_of(component).any(comes_late) {
                    constants[holder].push(entry.clone());
                } else {
                    rest.push((holder, entry.clone()));
                }
            }
        }
        components.sort_unstable_by_key(|info| info.name);
        components.dedup();
        Self {
            constants,
            rest,
            components,
            outside,
            home: None,
            #[cfg(feature = "serde")]
            library: None,
        }
    }

    /// How many entities it has.
    pub fn len(&self) -> usize {
        self.constants.len()
    }
}

/// The entries by name, but each after those that it requires, so that no default comes between.
fn required_first(entries: &[Entry]) -> Vec<&Entry> {
    fn visit(info: &'static ComponentInfo, seen: &mut Vec<&str>, order: &mut Vec<&str>) {
        // A cycle of requirements is refused when a context is made, which may come later.
        if !seen.contains(&info.name) {
            seen.push(info.name);
            requirements_of(info).for_each(|required| visit(required, seen, order));
            order.push(info.name);
        }
    }
    let (mut sorted, mut seen, mut order) = (Vec::from_iter(entries), Vec::new(), Vec::new());
    sorted.sort_unstable_by_key(|entry| entry.info().name);
    sorted.iter().for_each(|entry| visit(entry.info(), &mut seen, &mut order));
    sorted.sort_by_cached_key(|entry| order.iter().position(|&name| name == entry.info().name));
    sorted
}

/// The positions of all members, in an order in which each child comes after the sibling before it.
fn siblings_in_order(members: &[Member]) -> Vec<usize> {
    let mut followers = vec![None; members.len()];
    let mut is_follower = vec![false; members.len()];
    for (position, member) in members.iter().enumerate() {
        let before =
            member.entries.iter().find_map(|entry| entry.member_for(entry.value.link?.after?));
        if let Some(before) = before.filter(|&before| followers[before].is_none()) {
            (followers[before], is_follower[position]) = (Some(position), true);
        }
    }
    let firsts = (0..members.len()).filter(|&position| !is_follower[position]);
    let order = firsts.flat_map(|first| std::iter::successors(Some(first), |&at| followers[at]));
    let order = Vec::from_iter(order);
    assert_eq!(order.len(), members.len(), "no child comes after itself");
    order
}
