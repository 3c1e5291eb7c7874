//! Many-to-many edges with data, against flecs's pairs: make them, walk them from each source and
//! from each target, and destroy the targets.

use crate::data::{N, Rng};
use crate::meter::Stopwatch;
use crate::options::Options;
use crate::row::{Against, Role, Row, Sample};

const EDGES_PER_SOURCE: u32 = 10;

super::rows!(Features, rows);

fn rows(_: &Options) -> Vec<Row> {
    let row = Row::new("edges", "ns/edge")
        .contender("ours", Role::Ours, |scale| ours::sample(N * scale))
        .contender("flecs", Role::Peer, |scale| flecs::sample(N * scale, false))
        .contender("flecs_sparse", Role::Peer, |scale| flecs::sample(N * scale, true));
    vec![row.rounds(3).target("ours", 1.0, Against::BestPeer)]
}

/// For each edge, the positions of its source and its target. There are as many targets as
/// sources, and no pair comes twice.
fn choices(edges: u32) -> Vec<(usize, usize)> {
    let (mut rng, ends, mut pairs) = (Rng::default(), edges / EDGES_PER_SOURCE, Vec::new());
    for source in 0..ends as usize {
        let first = pairs.len();
        while pairs.len() < first + EDGES_PER_SOURCE as usize {
            let pair = (source, rng.below(ends) as usize);
            if !pairs[first..].contains(&pair) {
                pairs.push(pair);
            }
        }
    }
    pairs
}

mod ours {
    use super::{EDGES_PER_SOURCE, Sample, Stopwatch, choices};
    use ecs_core::prelude::*;

    context!(Graph);

    #[derive(Component)]
    #[context(Graph)]
    #[component(primary_index(from, to))]
    struct Stance {
        #[relation(on_destroy = destroy)]
        from: GraphEntity,
        #[relation(on_destroy = destroy)]
        to: GraphEntity,
    }

    #[derive(Component)]
    #[context(Graph)]
    struct Regard(u32);

    pub fn sample(n: u32) -> Sample {
        let (mut graph, choices, mut watch) =
            (GraphContext::new(), choices(n), Stopwatch::default());
        let [sources, targets] = [(); 2].map(|()| {
            Vec::from_iter((0..n / EDGES_PER_SOURCE).map(|_| graph.create_entity().id()))
        });
        let mut checksum = 0;
        watch.time(|| {
            for (&(from, to), regard) in choices.iter().zip(0..) {
                graph.create_entity().add_stance(sources[from], targets[to]).add_regard(regard);
            }
            for ((source, target), factor) in sources.iter().zip(&targets).zip(1..) {
                let outgoing = graph.entities_with_stance_from(source);
                for &edge in outgoing.iter().chain(graph.entities_with_stance_to(target)) {
                    checksum += u64::from(graph.entity(edge).regard().0) * factor;
                }
            }
            targets.iter().for_each(|&target| graph.destroy(target));
        });
        let left = graph.query::<&Regard>().iter().count();
        Sample { value: watch.nanos_per(n), checksum: checksum + left as u64 }
    }
}

#[expect(unsafe_code, reason = "the binding has no safe read of a pair whose target is an id")]
mod flecs {
    use super::{EDGES_PER_SOURCE, Sample, Stopwatch, choices};
    use flecs_ecs::prelude::*;

    #[derive(Component)]
    struct Regard(u32);

    /// With `is_sparse` the pairs are `DontFragment`, and so make no tables.
    pub fn sample(n: u32, is_sparse: bool) -> Sample {
        let (world, choices, mut watch) = (World::new(), choices(n), Stopwatch::default());
        if is_sparse {
            world.component::<Regard>().add_trait::<flecs::DontFragment>();
        }
        let [sources, targets] =
            [(); 2].map(|()| Vec::from_iter((0..n / EDGES_PER_SOURCE).map(|_| world.entity())));
        let edges = world.query::<()>().with(Regard::id()).set_second("$to").set_in().build();
        let to = edges.find_var("to").expect("the query has it");
        let mut checksum = 0;
        watch.time(|| {
            for (&(from, to), regard) in choices.iter().zip(0..) {
                sources[from].set_first(Regard(regard), targets[to]);
            }
            for ((&source, &target), factor) in sources.iter().zip(&targets).zip(1..) {
                let mut visit = |source: EntityView<'_>, target: EntityView<'_>| {
                    let regard = source.get_first_untyped::<Regard>(target).cast::<Regard>();
                    // SAFETY: flecs gives the pair's `Regard` or null, and nothing writes meanwhile.
                    let regard = unsafe { regard.as_ref() }.expect("the pair exists");
                    checksum += u64::from(regard.0) * factor;
                };
                let outgoing = (0..).map_while(|nth| source.target(Regard::id(), nth));
                outgoing.for_each(|target| visit(source, target));
                edges.set_var(to, target).each_entity(|source, ()| visit(source, target));
            }
            targets.iter().for_each(|target| target.destruct());
        });
        Sample { value: watch.nanos_per(n), checksum: checksum + edges.count() as u64 }
    }
}
