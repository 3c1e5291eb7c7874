//! Carrying out `before` and `after`.
//!
//! A feature runs as one block. So a constraint between two places in the tree orders the two
//! children of their nearest common feature that hold them.

use super::SystemInfo;
use super::find::Route;
use crate::Error;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// One `before` or `after` of a feature.
#[derive(Clone, Debug)]
pub(super) struct Constraint {
    other: String,
    before: bool,
    /// Whether `other` has been found. If it is missing after that, it has been removed.
    met: bool,
}

impl Constraint {
    pub fn new(other: String, before: bool) -> Self {
        Self { other, before, met: false }
    }
}

/// Says that one child of a feature runs before another.
struct Edge {
    first: usize,
    second: usize,
    /// The one of the two that asked for it.
    asker: usize,
    /// The constraint in words; empty for an edge that only keeps the listed order.
    reason: String,
}

/// Puts the children of every feature in running order, or changes nothing.
pub(super) fn arrange(root: &mut SystemInfo) -> Result<(), Error> {
    let constrained = root.routes(&|info| !info.constraints.is_empty());
    let mut levels: BTreeMap<Route, Vec<Edge>> = BTreeMap::new();
    for route in &constrained {
        for constraint in &root.follow(route).constraints {
            if let Some((level, edge)) = lift(root, route, constraint)? {
                levels.entry(level).or_default().push(edge);
            }
        }
    }
    let sorted = |(level, edges): (Route, _)| Ok((sort(root.follow(&level), edges)?, level));
    let orders = levels.into_iter().map(sorted).collect::<Result<Vec<_>, Error>>()?;

    for route in &constrained {
        root.follow_mut(route).constraints.iter_mut().for_each(|constraint| constraint.met = true);
    }
    // Inner features first, while the routes to them still hold.
    for (ranks, level) in orders.into_iter().rev() {
        root.follow_mut(&level).children.sort_by_key(|child| ranks[child.at]);
    }
    Ok(())
}

/// The feature whose children a constraint orders, and how.
fn lift(
    root: &SystemInfo,
    own: &[usize],
    constraint: &Constraint,
) -> Result<Option<(Route, Edge)>, Error> {
    let (path, name) = (root.follow(own).path(), &constraint.other);
    // The nearest feature that has the name wins, so a feature means the same wherever it goes.
    let nearest = (0..own.len().max(1)).rev().find_map(|depth| {
        let found = root.follow(&own[..depth]).find(name).transpose()?;
        Some(found.map(|rest| [&own[..depth], &rest].concat()))
    });
    let other = match nearest {
        Some(route) => route?,
        None if constraint.met => return Ok(None),
        None => return Err(root.unknown(name, Some(path))),
    };
    let relation = if constraint.before { "before" } else { "after" };
    let reason = format!("`{path}` is to run {relation} `{}`", root.follow(&other).path());
    let Some(depth) = own.iter().zip(&other).position(|(a, b)| a != b) else {
        let steps = [reason, "the one is, or holds, the other".to_owned()];
        return Err(Error::OrderCycle { steps: steps.into() });
    };
    let (asker, other) = (own[depth], other[depth]);
    let (first, second) = if constraint.before { (asker, other) } else { (other, asker) };
    Ok(Some((own[..depth].to_vec(), Edge { first, second, asker, reason })))
}

/// The rank of each node. Those that ask for a place move, and the others keep their order.
fn sort(feature: &SystemInfo, asked: Vec<Edge>) -> Result<Vec<usize>, Error> {
    let children = &feature.children;
    let mut steady: Vec<usize> = (0..children.len()).collect();
    steady.retain(|&child| asked.iter().all(|edge| edge.asker != child));
    steady.sort_by_key(|&child| children[child].at);

    let mut edges: Vec<Vec<Edge>> = children.iter().map(|_| Vec::new()).collect();
    for edge in asked {
        if let Some(back) = chain(&edges, edge.second, edge.first) {
            let steps = back.into_iter().chain([&edge]).map(|edge| edge.reason.clone()).collect();
            return Err(Error::OrderCycle { steps });
        }
        edges[edge.first].push(edge);
    }
    for (&first, &second) in steady.iter().zip(steady.iter().skip(1)) {
        if chain(&edges, second, first).is_none() {
            edges[first].push(Edge { first, second, asker: first, reason: String::new() });
        }
    }

    let mut waits = vec![0; children.len()];
    edges.iter().flatten().for_each(|edge| waits[edge.second] += 1);
    let (mut left, mut ranks) = (Vec::from_iter(0..children.len()), vec![0; children.len()]);
    left.sort_by_key(|&child| Reverse(children[child].at));
    for rank in 0..children.len() {
        let ready = left.iter().rposition(|&child| waits[child] == 0);
        let child = left.remove(ready.expect("the edges have no cycle"));
        edges[child].iter().for_each(|edge| waits[edge.second] -= 1);
        ranks[children[child].at] = rank;
    }
    Ok(ranks)
}

/// Edges that lead from one child to another, if there are any.
fn chain(edges: &[Vec<Edge>], from: usize, to: usize) -> Option<Vec<&Edge>> {
    let (mut reached_by, mut open) = (vec![None; edges.len()], vec![from]);
    while let Some(child) = open.pop() {
        for edge in &edges[child] {
            if reached_by[edge.second].is_none() {
                reached_by[edge.second] = Some(edge);
                open.push(edge.second);
            }
        }
    }
    let mut chain: Vec<&Edge> =
        std::iter::successors(Some(reached_by[to]?), |edge| reached_by[edge.first]).collect();
    chain.reverse();
    Some(chain)
}
