//! Disjoint sets (union-find) whose members can be listed.

pub(super) struct Sets {
    parent: Vec<u32>,
    /// A set is a list from its root on, so an earlier set stays a stretch of any that absorbs it.
    next: Vec<u32>,
    last: Vec<u32>,
    size: Vec<u32>,
}

impl Sets {
    pub fn new(count: usize) -> Self {
        let own: Vec<_> = (0..count as u32).collect();
        Self { parent: own.clone(), next: own.clone(), last: own, size: vec![1; count] }
    }

    pub fn root(&mut self, mut member: usize) -> usize {
        while self.parent[member] as usize != member {
            self.parent[member] = self.parent[self.parent[member] as usize];
            member = self.parent[member] as usize;
        }
        member
    }

    pub fn size(&self, root: usize) -> usize {
        self.size[root] as usize
    }

    /// Unites the sets of `a` and `b`, and gives the root of the union.
    pub fn join(&mut self, a: usize, b: usize) -> usize {
        let (a, b) = (self.root(a), self.root(b));
        let (large, small) = if self.size[a] >= self.size[b] { (a, b) } else { (b, a) };
        if large != small {
            self.parent[small] = large as u32;
            self.next[self.last[large] as usize] = small as u32;
            self.last[large] = self.last[small];
            self.size[large] += self.size[small];
        }
        large
    }

    /// The members that the set of `root` had when it was of that `size`.
    pub fn members(&self, root: usize, size: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(root), |&member| Some(self.next[member] as usize)).take(size)
    }
}
