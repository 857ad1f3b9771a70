//! Remembers who allocated each block, so that a full heap can be explained. It works with any `Memory` class.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

/// Lines of the program.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    pub line: usize,
    /// Where the constructor that `line` called asked for its object.
    pub constructor: Option<usize>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Usage {
    pub blocks: usize,
    pub words: usize,
}

#[derive(Default)]
pub struct HeapWatch {
    /// The size asked for by the latest call of `Memory.alloc`. The OS's own blocks have no site.
    request: (i16, Option<Site>),
    blocks: FxHashMap<i16, (i16, Option<Site>)>,
}

impl HeapWatch {
    pub fn request(&mut self, size: i16, site: Option<Site>) {
        self.request = (size, site);
    }

    pub fn grant(&mut self, address: i16) {
        self.blocks.insert(address, self.request);
    }

    pub fn release(&mut self, address: i16) {
        self.blocks.remove(&address);
    }

    pub fn requested_size(&self) -> i16 {
        self.request.0
    }

    /// What each site holds, largest first.
    pub fn usage(&self) -> Vec<(Site, Usage)> {
        let mut sites = FxHashMap::<_, Usage>::default();
        for (size, site) in self
            .blocks
            .values()
            .filter_map(|&(size, site)| Some((size, site?)))
        {
            let usage = sites.entry(site).or_default();
            usage.blocks += 1;
            usage.words += size.max(0) as usize;
        }
        let mut sites: Vec<_> = sites.into_iter().collect();
        sites.sort_by_key(|&(site, usage)| (Reverse(usage.words + usage.blocks), site));
        sites
    }
}
