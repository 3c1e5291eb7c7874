//! Random writes of every kind, after which each query must equal brute force, order included.
//!
//! `ECS_SPATIAL_SEED` chooses the first episode, and `ECS_SPATIAL_EPISODES` how many there are.

use crate::brute_force::{BruteForce, distance};
use crate::*;
use ecs_codegen_tests::support::setting;
use ecs_core::Snapshot;
use fastrand::Rng;
use std::array::from_fn;

const STEPS: usize = 60;

#[derive(Clone, Copy, Debug)]
enum Spread {
    Uniform,
    /// Whole numbers, so that many distances tie, and many points lie on edges.
    Lattice,
    Clusters,
    /// Nearly all at one of a few points.
    Stacks,
    Line,
    /// From subnormal to the largest.
    AnyMagnitude,
}

const SPREADS: [Spread; 6] = [
    Spread::Uniform,
    Spread::Lattice,
    Spread::Clusters,
    Spread::Stacks,
    Spread::Line,
    Spread::AnyMagnitude,
];

const CELL_SIZES: [f32; 8] = [8.0, 1.0, 1e-30, 1e30, 0.0, -1.0, f32::INFINITY, f32::NAN];
const EXTREMES: [f32; 7] = [1e7, -1e30, f32::MAX, f32::MIN, f32::INFINITY, f32::NAN, -0.0];

struct Episode<const D: usize> {
    game: GameContext,
    indices: Vec<(Matcher<Game>, SpatialIndex<Game, D>)>,
    snapshot: Snapshot<GameContext>,
    #[cfg(feature = "serde")]
    save: Vec<u8>,
    spread: Spread,
    has_extremes: bool,
    population: usize,
    rng: Rng,
}

impl<const D: usize> Episode<D> {
    fn new(seed: u64) -> Self {
        let (game, mut rng) = (GameContext::new(), Rng::with_seed(seed));
        let mut episode = Self {
            snapshot: game.snapshot().unwrap(),
            #[cfg(feature = "serde")]
            save: game.save().to_postcard().unwrap(),
            game,
            indices: Vec::new(),
            spread: SPREADS[seed as usize % SPREADS.len()],
            has_extremes: rng.bool(),
            population: [12, 150, 500, 2500][seed as usize / SPREADS.len() % 4],
            rng,
        };
        episode.add_index();
        episode.create_batch(episode.population);
        episode.add_index();
        episode
    }

    fn add_index(&mut self) {
        let matcher = match self.rng.u32(..4) {
            0 => GameMatcher::position(),
            1 => !GameMatcher::hidden(),
            2 => GameMatcher::position() & GameMatcher::health(),
            _ => GameMatcher::health() | !GameMatcher::hidden(),
        };
        let cell_size = self.rng.choice(CELL_SIZES).unwrap();
        let index = self.game.create_spatial_index(matcher.clone(), cell_size, point_of);
        self.indices.push((matcher, index));
    }

    fn any_position(&mut self) -> Position {
        let rng = &mut self.rng;
        let (group, stray) = (rng.i32(0..3), rng.u32(..20) == 0);
        let mut point = from_fn(|axis| match self.spread {
            Spread::Lattice => rng.i32(-9..9) as f32,
            Spread::Clusters if !stray => 30.0 * group as f32 + rng.f32() * 0.03_f32.powi(group),
            Spread::Stacks if !stray => group as f32,
            Spread::Line if axis != 1 => 1e6,
            Spread::AnyMagnitude => f32::from_bits(rng.u32(..)),
            _ => 200.0 * rng.f32() - 100.0,
        });
        if self.has_extremes && rng.u32(..40) == 0 {
            point[rng.usize(..3)] = rng.choice(EXTREMES).unwrap();
        }
        Position(point)
    }

    fn create_batch(&mut self, count: usize) {
        let positions = Vec::from_iter((0..count).map(|_| self.any_position()));
        let (plain, healthy) = positions.split_at(count / 3);
        self.game.create_batch(plain.iter().map(|&position| (position,)));
        self.game.create_batch(healthy.iter().map(|&position| (position, Health(1))));
    }

    /// Mostly a few of the entities that have a position, and sometimes many.
    fn some_entities(&mut self) -> Vec<GameEntity> {
        let count = self.rng.choice([1, 3, self.population / 30, self.population / 6]).unwrap();
        self.rng.choose_multiple(self.game.entities(GameMatcher::position()), count)
    }

    fn write_one(&mut self, id: GameEntity, way: u32) {
        let (new, step) = (self.any_position(), self.rng.f32() - 0.5);
        let game = &mut self.game;
        match way {
            0 => _ = game.entity_mut(id).replace_position(new.0),
            1 => _ = game.entity_mut(id).update_position(|position| position.0[1] += step),
            2 => *game.lookup_mut::<&mut Position>().get_mut(id).unwrap() = new,
            3 => _ = game.entity_mut(id).remove_position(),
            4 => _ = game.entity_mut(id).set_hidden(step < 0.0),
            5 => _ = game.entity_mut(id).replace_health(2),
            6 => _ = game.clone_entity(id),
            7 => _ = game.create_entity().add_position(new.0).add_health(3),
            8 => {
                // The new entity takes over the index of the old one.
                game.destroy(id);
                game.create_entity().add_position(new.0);
            }
            9 => {
                let other = game.create_entity().add_position(new.0).id();
                game.update_pair::<&mut Position>(id, other, |a, b| (*a, *b) = (*b, *a));
            }
            _ => {
                let mut commands = Commands::new();
                let created = commands.create();
                commands.add(created, new).replace(id, Position([step; 3]));
                game.apply(&mut commands);
            }
        }
    }

    fn write_in_a_loop(&mut self) {
        let (axis, step) = (self.rng.usize(..D), self.rng.choice([0.001, 1.0, -25.0]).unwrap());
        let shift = move |position: &mut Position| position.0[axis] += step;
        let shift_all = |positions: &mut [Position]| positions.iter_mut().for_each(shift);
        let is_chosen = |id: GameEntity| id.to_bits().is_multiple_of(11);
        let matchers = [GameMatcher::position(), GameMatcher::health(), GameMatcher::hidden()];
        let (matcher, game) = (self.rng.choice(matchers).unwrap(), &mut self.game);
        match self.rng.u32(..if cfg!(feature = "parallel") { 10 } else { 6 }) {
            0 => {
                for position in game.query_mut::<&mut Position>().matching(matcher) {
                    shift(position);
                }
            }
            1 => {
                let query = game.query_mut::<&mut Position>().matching(matcher);
                let kept = Vec::from_iter(query.iter().take(9));
                kept.into_iter().for_each(shift);
            }
            2 => game.query_mut::<&mut Position>().matching(matcher).for_each(shift),
            3 => game.query_mut::<&mut Position>().matching(matcher).for_each_chunk(shift_all),
            4 => {
                for (id, mut position) in game.query_mut::<(GameEntity, Mut<Position>)>() {
                    is_chosen(id).then(|| shift(&mut position));
                }
            }
            5 => game.query_mut::<(&mut Health, Option<&mut Position>)>().for_each(|(_, found)| {
                found.map(shift);
            }),
            #[cfg(feature = "parallel")]
            6 => game.query_mut::<&mut Position>().matching(matcher).par_for_each(shift),
            #[cfg(feature = "parallel")]
            7 => game.query_mut::<&mut Position>().matching(matcher).par_for_each_chunk(shift_all),
            #[cfg(feature = "parallel")]
            way => {
                let system = move |mut view: QueryView<Game, &mut Position>| {
                    let view = view.reborrow().matching(matcher.clone());
                    if way == 8 { view.for_each(shift) } else { view.into_iter().for_each(shift) }
                };
                Feature::new("shift").parallel().add(system).execute(game);
            }
            #[cfg(not(feature = "parallel"))]
            _ => unreachable!(),
        }
    }

    fn step(&mut self) {
        match self.rng.u32(..40) {
            0..20 => {
                let way = self.rng.u32(..11);
                self.some_entities().into_iter().for_each(|id| self.write_one(id, way));
            }
            20..28 => self.write_in_a_loop(),
            28 | 29 => self.create_batch(self.population / 12),
            30 | 31 => {
                let ids = self.some_entities();
                self.game.destroy_batch(ids);
            }
            32 => self.game.remove_from_all::<Hidden>(),
            33 => self.game.sort_by(|a: &Position, b| a.0[0].total_cmp(&b.0[0])),
            34 => self.game.shrink_to_fit(),
            35 => {
                drop(self.indices.remove(0));
                self.add_index();
            }
            // A collector changes the paths that writes take.
            36 => std::mem::forget(self.game.create_collector(GameMatcher::position().changed())),
            37 => {
                let now = self.game.snapshot().unwrap();
                self.game.restore(&std::mem::replace(&mut self.snapshot, now));
            }
            #[cfg(feature = "serde")]
            38 => {
                let now = self.game.save().to_postcard().unwrap();
                self.game.load(std::mem::replace(&mut self.save, now)).unwrap();
            }
            #[cfg(feature = "serde")]
            39 => {
                let (mut prefab, position) = (GameContext::new(), self.any_position());
                prefab.create_entity().add_position(position.0);
                let bytes = prefab.save().to_postcard().unwrap();
                ecs_core::LoadOptions::new().additive().load(&mut self.game, bytes).unwrap();
            }
            _ => {}
        }
    }

    fn check(&mut self, what: &str) {
        let (matcher, index) = self.indices[self.rng.usize(..self.indices.len())].clone();
        let expected = BruteForce::<D>::new(&self.game, matcher);
        let mut any_point = || match self.rng.choice(&expected.0) {
            Some(&(_, point)) if self.rng.bool() => point,
            _ => point_of(&self.any_position()),
        };
        let [centre, corner, other] = from_fn(|_| any_point());
        let (game, rng) = (&self.game, &mut self.rng);

        let nearest = expected.nearest(centre);
        let count = rng.choice([1, 2, 3, 12, 50, usize::MAX]).unwrap();
        let found = Vec::from_iter(index.nearest(game, centre).take(count));
        assert_eq!(found, nearest[..count.min(nearest.len())], "{what}: nearest {centre:?}");

        // Some entity lies exactly at this radius.
        let edge = nearest.get(rng.usize(..12)).map_or(1.0, |&(_, distance)| distance);
        let extreme = rng.choice(EXTREMES).unwrap();
        for radius in [edge, edge.next_down(), distance(centre, other), extreme] {
            let found = Vec::from_iter(index.within(game, centre, radius));
            assert_eq!(found, expected.within(centre, radius), "{what}: {centre:?} {radius}");
        }

        let min = from_fn(|axis| corner[axis].min(other[axis]));
        let max = from_fn(|axis| corner[axis].max(other[axis]));
        for (min, max) in [(min, max), (corner, other), ([f32::NEG_INFINITY; D], max)] {
            let found = Vec::from_iter(index.in_box(game, min, max));
            assert_eq!(found, expected.in_box(min, max), "{what}: in_box {min:?} {max:?}");
        }

        if rng.usize(..self.population.pow(2)) < 40_000 {
            let radius = rng.choice([edge, edge, edge, 0.0, extreme]).unwrap();
            let found = index.pairs(game, radius).take(30_000);
            assert!(found.eq(expected.pairs(radius).take(30_000)), "{what}: pairs {radius}");
        }
    }
}

fn run<const D: usize>() {
    let first = setting("ECS_SPATIAL_SEED", 0);
    for seed in first..first + setting("ECS_SPATIAL_EPISODES", 24) {
        let mut episode = Episode::<D>::new(seed);
        for step in 0..STEPS {
            episode.step();
            episode.check(&format!("ECS_SPATIAL_SEED={seed}, step {step}"));
        }
    }
}

#[test]
fn queries_in_two_dimensions_equal_brute_force() {
    run::<2>();
}

#[test]
fn queries_in_three_dimensions_equal_brute_force() {
    run::<3>();
}
