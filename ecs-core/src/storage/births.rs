//! Tells apart entities that have the same id in different histories.
//!
//! After a restore or a load, ids are issued again. So each such call starts a new *branch*, and an
//! entity is known by its id together with the branch in which it was created. That decides who
//! keeps a transient component or a listener across a restore, and nothing else.

#[derive(Default)]
pub(super) struct Births {
    /// Whether anything depends on it. Otherwise the branch stays zero, and nothing is noted.
    pub needed: bool,
    /// A restore does not take it back.
    branch: u32,
    /// By entity index. Zero beyond its end.
    branches: Vec<u32>,
}

impl Births {
    pub fn start_branch(&mut self) {
        if self.needed {
            self.branch = self.branch.checked_add(1).unwrap_or(1);
        }
    }

    /// Notes entities that have just been created.
    #[inline(always)]
    pub fn note(&mut self, indices: impl IntoIterator<Item = u32>) {
        if self.branch != 0 {
            indices.into_iter().for_each(|index| self.set(index as usize));
        }
    }

    #[inline(never)]
    fn set(&mut self, index: usize) {
        self.branches.resize(self.branches.len().max(index + 1), 0);
        self.branches[index] = self.branch;
    }

    pub fn branch_of(&self, index: u32) -> u32 {
        self.branches.get(index as usize).copied().unwrap_or(0)
    }

    pub fn copy_branches_from(&mut self, source: &Self) {
        self.branches.clone_from(&source.branches);
    }

    pub fn shrink_to(&mut self, extent: usize) {
        self.branches.truncate(extent);
        self.branches.shrink_to_fit();
    }

    pub fn bytes(&self) -> usize {
        self.branches.capacity() * size_of::<u32>()
    }
}
