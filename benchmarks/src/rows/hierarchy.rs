//! Propagating 3D affine transforms from parents to children, against bevy's hierarchy.
//!
//! `bevy` recurses through `Children` as bevy_transform does on one thread, with one unchecked
//! lookup per node. Nothing is skipped as unchanged on either side.

use crate::data::{N, Rng};
use crate::meter::Stopwatch;
use crate::options::Options;
use crate::row::{Against, Role, Row, Sample};

const PASSES: u32 = 10;

super::rows!(Features, rows);

fn rows(_: &Options) -> Vec<Row> {
    let row = |name, shape: fn(u32) -> Parents| {
        Row::new(name, "ns/node")
            .contender("ours", Role::Ours, move |scale| ours::sample(&shape(N * scale)))
            .contender("bevy", Role::Peer, move |scale| bevy::sample(&shape(N * scale)))
            .target("ours", 1.0, Against::BestPeer)
    };
    vec![row("propagate", models), row("propagate_mixed", scattered)]
}

/// For each node in order of creation, the number of its parent.
type Parents = Vec<Option<usize>>;

/// Trees of 100 nodes, each made depth first, as when models are loaded.
fn models(n: u32) -> Parents {
    let (mut rng, mut path) = (Rng::default(), Vec::new());
    let node = |number: usize| {
        let up = rng.below(3) as usize;
        let depth = path.len().saturating_sub(up).max(1);
        path.truncate(if number.is_multiple_of(100) { 0 } else { depth });
        let parent = path.last().copied();
        path.push(number);
        parent
    };
    (0..n as usize).map(node).collect()
}

/// One tree in which a parent may be anywhere, and is as often younger as older.
fn scattered(n: u32) -> Parents {
    let mut rng = Rng::default();
    let (order, mut parents) = (rng.sample(n, n), vec![None; n as usize]);
    for rank in 1..n {
        parents[order[rank as usize] as usize] = Some(order[rng.below(rank) as usize] as usize);
    }
    parents
}

/// Three axes and a translation.
#[derive(Clone, Copy, Default)]
struct Affine([[f32; 3]; 4]);

impl Affine {
    /// The axes are only exchanged, so all arithmetic is exact.
    fn of(number: usize) -> Self {
        let axis = |axis: usize| [0, 1, 2].map(|at| f32::from(at == (axis + number) % 3));
        Self([axis(0), axis(1), axis(2), [(number % 7) as f32, (number % 5) as f32, 1.0]])
    }

    #[inline(always)]
    fn times(&self, Self(local): &Self) -> Self {
        let [x, y, z, origin] = &self.0;
        let along = |v: &[f32; 3], at: usize| x[at] * v[0] + y[at] * v[1] + z[at] * v[2];
        let turn = |v| [along(v, 0), along(v, 1), along(v, 2)];
        let [a, b, c] = turn(&local[3]);
        let moved = [a + origin[0], b + origin[1], c + origin[2]];
        Self([turn(&local[0]), turn(&local[1]), turn(&local[2]), moved])
    }
}

/// Nanoseconds per node, after one untimed pass.
fn time(nodes: usize, mut pass: impl FnMut()) -> f64 {
    let mut watch = Stopwatch::default();
    pass();
    watch.time(|| (0..PASSES).for_each(|_| pass()));
    watch.nanos_per(nodes as u32 * PASSES)
}

/// Of the results, in order of creation.
fn checksum(globals: impl Iterator<Item = Affine>) -> u64 {
    let numbers = globals.flat_map(|global| global.0).flatten();
    numbers.fold(0, |sum, number| sum.wrapping_mul(31).wrapping_add(number as u64))
}

mod ours {
    use super::{Affine, Parents, Sample};
    use ecs_core::prelude::*;

    context!(Scene);

    #[derive(Component)]
    #[context(Scene)]
    struct Local(Affine);

    #[derive(Component)]
    #[context(Scene)]
    struct Global(Affine);

    pub fn sample(parents: &Parents) -> Sample {
        let mut scene = SceneContext::new();
        let nodes = (0..parents.len()).map(|at| (Local(Affine::of(at)), Global(Affine::default())));
        let ids = scene.create_batch(nodes);
        for (&id, parent) in ids.iter().zip(parents) {
            parent.inspect(|&parent| scene.set_parent(id, ids[parent]));
        }
        let value = super::time(ids.len(), || {
            scene.propagate(|parent: Option<&Global>, local: &Local| {
                Global(parent.map_or(local.0, |parent| parent.0.times(&local.0)))
            });
        });
        let checksum = super::checksum(ids.iter().map(|&id| scene.entity(id).global().0));
        Sample { value, checksum }
    }
}

mod bevy {
    use super::{Affine, Parents, Sample};
    use bevy_ecs::prelude::*;

    #[derive(Component)]
    struct Local(Affine);

    #[derive(Component)]
    struct Global(Affine);

    type Node = (&'static Local, &'static mut Global, Option<&'static Children>);

    fn propagate(mut roots: Query<Node, Without<ChildOf>>, below: Query<Node, With<ChildOf>>) {
        for (local, mut global, children) in &mut roots {
            global.0 = local.0;
            descend(&below, &global.0, children);
        }
    }

    #[allow(unsafe_code)]
    fn descend(nodes: &Query<Node, With<ChildOf>>, parent: &Affine, children: Option<&Children>) {
        for &child in children.map_or(&[][..], |children| children) {
            // SAFETY: the links form trees, so no node is borrowed twice.
            let node = unsafe { nodes.get_unchecked(child) };
            let Ok((local, mut global, children)) = node else { continue };
            global.0 = parent.times(&local.0);
            if children.is_some() {
                descend(nodes, &global.0, children);
            }
        }
    }

    pub fn sample(parents: &Parents) -> Sample {
        let mut world = World::new();
        let nodes = (0..parents.len()).map(|at| (Local(Affine::of(at)), Global(Affine::default())));
        let ids = Vec::from_iter(world.spawn_batch(nodes));
        for (&id, parent) in ids.iter().zip(parents) {
            parent.inspect(|&parent| _ = world.entity_mut(id).insert(ChildOf(ids[parent])));
        }
        let system = world.register_system(propagate);
        let value = super::time(ids.len(), || world.run_system(system).expect("it is registered"));
        let global = |&id| world.get::<Global>(id).expect("every node has one").0;
        Sample { value, checksum: super::checksum(ids.iter().map(global)) }
    }
}
