//! The replicated components of a program, and the check that two programs have the same.

use crate::fingerprint::fingerprint;
use crate::update::take;
use crate::{Error, Mismatch};
use ecs_core::{ComponentInfo, Context, Store};

/// How many components the other program may list.
const MAX_COMPONENTS: u32 = 1 << 16;

pub(crate) fn is_child_of(component: &ComponentInfo) -> bool {
    component.name() == "ecs_child_of"
}

/// `ChildOf` is always in it, so that only the server has to ask for the hierarchy.
pub(crate) struct Schema {
    /// By name. A component's position is its number in an update.
    components: Vec<&'static ComponentInfo>,
    /// The name and the fingerprint of each.
    types: Vec<(&'static str, u64)>,
    pub child_of: Option<u32>,
}

impl Schema {
    pub fn of<C: Context>(context: &Store<C>) -> Self {
        let all = context.by_name().component_types().map(|each| each.info());
        let mut components = Vec::from_iter(all.filter(|it| it.is_replicated() || is_child_of(it)));
        components.sort_by_key(|component| component.name());
        Self {
            types: components.iter().map(|&it| (it.name(), fingerprint(it))).collect(),
            child_of: components.iter().position(|it| is_child_of(it)).map(|at| at as u32),
            components,
        }
    }

    pub fn len(&self) -> usize {
        self.components.len()
    }

    pub fn component(&self, number: u32) -> &'static ComponentInfo {
        self.components[number as usize]
    }

    pub fn number(&self, component: &ComponentInfo) -> u32 {
        let Some(position) = self.position(component.name()) else {
            panic!(
                "cannot replicate `{component}`: it was not registered when the server was made; \
                 call `register::<{component}>()` on the context first"
            )
        };
        position as u32
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.types.binary_search_by_key(&name, |entry| entry.0).ok()
    }

    /// What a full state begins with. `server` tells one run of a server from another.
    pub fn preamble(&self, server: u64) -> Vec<u8> {
        postcard::to_stdvec(&(server, &self.types)).expect("it can be written to a vector")
    }

    /// Takes the preamble off a full state, and gives its `server`.
    pub fn check_preamble(&self, state: &mut &[u8]) -> Result<u64, Error> {
        let (server, count): (u64, u32) = take(state)?;
        if count > MAX_COMPONENTS {
            return Err(Error::bad("it lists more than 65,536 components"));
        }
        let theirs: Vec<(&str, u64)> = (0..count).map(|_| take(state)).collect::<Result<_, _>>()?;
        if !theirs.is_sorted_by(|a, b| a.0 < b.0) {
            return Err(Error::bad("its list of components is out of order"));
        }
        for &(name, fingerprint) in &theirs {
            match self.position(name) {
                Some(position) if self.types[position].1 == fingerprint => {}
                Some(_) => return Err(Error::mismatch(name, Mismatch::Type)),
                None => return Err(Error::mismatch(name, Mismatch::OnlyOnServer)),
            }
        }
        let is_listed = |name| theirs.binary_search_by_key(&name, |entry| entry.0).is_ok();
        match self.types.iter().find(|entry| !is_listed(entry.0)) {
            Some((name, _)) => Err(Error::mismatch(name, Mismatch::OnlyOnClient)),
            None => Ok(server),
        }
    }
}
