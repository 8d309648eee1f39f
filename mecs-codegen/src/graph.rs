//! Cycles in a directed graph, found without recursion. Structs and systems both form one.

use std::collections::{HashMap, HashSet, VecDeque};

/// For each node, the nodes that it points to.
pub(crate) struct Graph {
    successors: Vec<Vec<usize>>,
}

impl Graph {
    pub fn new(nodes: usize, edges: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let mut successors = vec![Vec::new(); nodes];
        for (from, to) in edges {
            successors[from].push(to);
        }
        Self { successors }
    }

    pub fn successors(&self, node: usize) -> &[usize] {
        &self.successors[node]
    }

    /// The strongly connected groups, each sorted, and after every group that it points to.
    pub fn groups(&self) -> Vec<Vec<usize>> {
        // Tarjan's algorithm. `low` is FINISHED once a node's group is out, so it lowers no other.
        const UNSEEN: usize = 0;
        const FINISHED: usize = usize::MAX;
        let mut low = vec![UNSEEN; self.successors.len()];
        let mut open = Vec::new();
        let mut groups = Vec::new();
        for root in 0..low.len() {
            if low[root] != UNSEEN {
                continue;
            }
            open.push(root);
            low[root] = open.len();
            let mut path = vec![(root, open.len(), 0)];
            while let Some((node, height, next)) = path.last_mut() {
                match self.successors[*node].get(*next) {
                    Some(&successor) if low[successor] == UNSEEN => {
                        open.push(successor);
                        low[successor] = open.len();
                        path.push((successor, open.len(), 0));
                    }
                    Some(&successor) => {
                        low[*node] = low[*node].min(low[successor]);
                        *next += 1;
                    }
                    None => {
                        if low[*node] == *height {
                            let mut group = open.split_off(*height - 1);
                            group.iter().for_each(|&member| low[member] = FINISHED);
                            group.sort_unstable();
                            groups.push(group);
                        }
                        path.pop();
                    }
                }
            }
        }
        groups
    }

    /// A shortest cycle through the first node of a group, starting there, if it has a cycle.
    pub fn cycle(&self, group: &[usize]) -> Option<Vec<usize>> {
        let start = group[0];
        let members: HashSet<_> = group.iter().collect();
        let mut reached_from = HashMap::new();
        let mut queue = VecDeque::from([start]);
        while let Some(node) = queue.pop_front() {
            for &successor in &self.successors[node] {
                if successor == start {
                    let back = std::iter::successors(Some(node), |n| reached_from.get(n).copied());
                    let mut cycle: Vec<_> = back.collect();
                    cycle.reverse();
                    return Some(cycle);
                }
                if members.contains(&successor) && !reached_from.contains_key(&successor) {
                    reached_from.insert(successor, node);
                    queue.push_back(successor);
                }
            }
        }
        None
    }
}
