//! Groups of neurons that lateral links hold together, by the Louvain method.

use std::collections::BTreeMap;

use crate::lateral::Lateral;

/// More than moving takes to come to rest. It only guards against rounding.
const MOST_SWEEPS: usize = 100;

/// By node, the weights to its partners. A group that became a node is its own partner.
type Nodes = Vec<BTreeMap<usize, f64>>;

impl Lateral {
    /// Each neuron's group, numbered from 0 in the order of their first neurons. The groups have a
    /// high modularity: more weight lies within them than chance would put there. About O(links).
    pub fn groups(&self) -> Vec<usize> {
        let partners = |neuron| self.partners(neuron).map(|(at, it)| (at, it.into())).collect();
        let mut nodes: Nodes = (0..self.neurons()).map(partners).collect();
        let mut groups: Vec<usize> = (0..nodes.len()).collect();
        loop {
            let (joined, count) = numbered(&join_partners(&nodes));
            if count == nodes.len() {
                return groups;
            }
            groups.iter_mut().for_each(|group| *group = joined[*group]);
            let mut merged = vec![BTreeMap::new(); count];
            for (node, partners) in nodes.iter().enumerate() {
                for (&partner, weight) in partners {
                    *merged[joined[node]].entry(joined[partner]).or_default() += weight;
                }
            }
            nodes = merged;
        }
    }
}

/// Moves each node to the group of a partner for as long as that raises the modularity.
fn join_partners(nodes: &Nodes) -> Vec<usize> {
    let degrees: Vec<f64> = nodes.iter().map(|partners| partners.values().sum()).collect();
    let (total, mut volumes) = (degrees.iter().sum::<f64>(), degrees.clone());
    let mut groups: Vec<usize> = (0..nodes.len()).collect();
    for _ in 0..MOST_SWEEPS {
        let before = groups.clone();
        for (node, partners) in nodes.iter().enumerate() {
            let own = groups[node];
            volumes[own] -= degrees[node];
            let mut ties = BTreeMap::from([(own, 0.0)]);
            for (&partner, weight) in partners.iter().filter(|it| *it.0 != node) {
                *ties.entry(groups[partner]).or_default() += weight;
            }
            let gain = |group: usize| ties[&group] - degrees[node] * volumes[group] / total;
            let better = |best, &group| if gain(group) > gain(best) { group } else { best };
            groups[node] = ties.keys().fold(own, better);
            volumes[groups[node]] += degrees[node];
        }
        if groups == before {
            break;
        }
    }
    groups
}

/// The same groups numbered from 0, and how many they are.
fn numbered(groups: &[usize]) -> (Vec<usize>, usize) {
    let mut numbers = BTreeMap::new();
    let mut number = |group| {
        let next = numbers.len();
        *numbers.entry(group).or_insert(next)
    };
    (groups.iter().map(&mut number).collect(), numbers.len())
}
