//! Random lists of systems give the same result however they are run.
//!
//! Each system exists twice: with parameters, and written out over the whole contexts.

use ecs_core::prelude::*;
use ecs_core::{Editable, Error};
use fastrand::Rng;
use std::sync::{Arc, Mutex};

context!(Sim);
context!(Aux);

#[derive(Contexts, Default)]
struct World {
    sim: SimContext,
    aux: AuxContext,
    #[contexts(data)]
    hash: u64,
    #[contexts(data)]
    salt: u32,
    #[contexts(skip)]
    batches: Vec<Vec<SimEntity>>,
}

trait Number: Component<Sim> + Editable + Send + Sync {
    fn new(value: u32) -> Self;
    fn get(&self) -> u32;
    /// Depends on the order of calls.
    fn mix(&mut self, value: u32) {
        *self = Self::new((self.get() * 7 + value % 1000 + 1) % 23);
    }
}

macro_rules! numbers {
    ($($(#[$option:meta])* $name:ident),+) => {$(
        #[derive(Component, Clone, Debug, PartialEq, Eq, Hash)]
        #[context(Sim, Aux)]
        $(#[$option])*
        struct $name(u32);

        impl Number for $name {
            fn new(value: u32) -> Self {
                Self(value)
            }

            fn get(&self) -> u32 {
                self.0
            }
        }
    )+};
}

numbers!(
    A,
    B,
    C,
    #[component(index)]
    Key,
    #[component(unique)]
    Total
);

#[derive(Clone)]
struct Ping(u32);

fn fold(hash: u64, value: impl Into<u64>) -> u64 {
    (hash ^ value.into()).wrapping_mul(0x100_0000_01b3).rotate_left(7)
}

fn digest(ids: &[SimEntity]) -> u32 {
    ids.iter().fold(0, |hash, id| fold(hash, id.to_bits())) as u32
}

struct Builder {
    feature: Feature<World>,
    written_out: bool,
    /// Makes each choice.
    random: Rng,
    by_sum: Index<Sim, u32>,
    pings: Vec<Reader<Sim, Ping>>,
}

/// Adds one of the two forms, at times with a condition, at times disabled.
macro_rules! either {
    ($builder:ident, $with_parameters:expr, $written_out:expr $(,)?) => {{
        let feature = std::mem::replace(&mut $builder.feature, Feature::new(""));
        let even = |world: &World| world.sim.total().0 % 2 == 0;
        $builder.feature = match ($builder.written_out, $builder.random.u8(..10)) {
            (false, 0) => feature.add_if(even, $with_parameters),
            (true, 0) => feature.add_if(even, $written_out),
            (false, _) => feature.add($with_parameters),
            (true, _) => feature.add($written_out),
        };
        if $builder.random.u8(..12) == 0 {
            let last = $builder.feature.info().children().last().unwrap().handle();
            $builder.feature.disable(last);
        }
    }};
}

fn spawn<T: Number, U: Number>(commands: &mut Commands<Sim>, id: SimEntity, value: u32) {
    match value % 8 {
        0 => _ = commands.destroy(id),
        1 => _ = commands.replace(id, U::new(value)),
        2 => {
            let new = commands.create();
            commands.add(new, T::new(3)).add(new, U::new(5));
        }
        _ => {}
    }
}

impl Builder {
    fn add_over<T: Number, U: Number>(&mut self) {
        fn copy<T: Number, U: Number>((to, from): (&mut T, &U)) {
            to.mix(from.get());
        }
        fn some<T: Number, U: Number>((mut to, from): (Mut<T>, &U)) {
            if from.get() % 3 == 0 {
                to.mix(from.get());
            }
        }
        let by_sum = [self.by_sum.clone(), self.by_sum.clone()];
        let [by_sum, by_sum_too] = by_sum;

        match self.random.u8(..15) {
            0 => either!(
                self,
                |view: QueryView<Sim, (&mut T, &U)>| view.into_iter().for_each(copy),
                |sim: &mut SimContext| sim.query_mut::<(&mut T, &U)>().for_each(copy),
            ),
            1 => either!(
                self,
                |view: QueryView<Sim, (Mut<T>, &U)>| view.for_each(some),
                |sim: &mut SimContext| sim.query_mut::<(Mut<T>, &U)>().for_each(some),
            ),
            2 => either!(
                self,
                |view: QueryView<Sim, (Mut<T>, &U)>| view.par_for_each(some),
                |sim: &mut SimContext| sim.query_mut::<(Mut<T>, &U)>().for_each(some),
            ),
            3 => either!(
                self,
                |view: QueryView<Sim, &mut T>, salt: DataRef<u32>| {
                    let mix = |values: &mut [T]| values.iter_mut().for_each(|it| it.mix(*salt));
                    match *salt % 2 {
                        0 => view.without::<U>().for_each_chunk(mix),
                        _ => view.without::<U>().par_for_each_chunk(mix),
                    }
                },
                |World { sim, salt, .. }: &mut World| {
                    sim.query_mut::<&mut T>().without::<U>().for_each(|it| it.mix(*salt));
                },
            ),
            4 => either!(
                self,
                |view: QueryView<Sim, (&T, &U)>, mut total: UniqueMut<Sim, Total>| {
                    total.mix(view.iter().fold(0, |hash, (it, _)| fold(hash, it.get())) as u32);
                },
                |sim: &mut SimContext| {
                    let query = sim.query::<(&T, &U)>();
                    let hash = query.iter().fold(0, |hash, (it, _)| fold(hash, it.get()));
                    sim.update_total(|total| total.mix(hash as u32));
                },
            ),
            5 | 6 => either!(
                self,
                |view: QueryView<Sim, (SimEntity, &T)>, commands: &mut Commands<Sim>| {
                    view.iter().for_each(|(id, it)| spawn::<T, U>(commands, id, it.get()));
                },
                |sim: &mut SimContext| {
                    let (mut commands, query) = (Commands::new(), sim.query::<(SimEntity, &T)>());
                    query.for_each(|(id, it)| spawn::<T, U>(&mut commands, id, it.get()));
                    sim.apply(&mut commands);
                },
            ),
            7 => either!(
                self,
                |commands: &mut Commands<Sim>| {
                    let new = commands.create();
                    commands.add(new, T::new(1)).add(new, U::new(2));
                },
                |sim: &mut SimContext| _ = sim.create_entity().add(T::new(1)).add(U::new(2)),
            ),
            8 => either!(
                self,
                |view: QueryView<Sim, &T>, mut pings: Outbox<Sim, Ping>| {
                    pings.send_batch(view.iter().take(3).map(|it| Ping(it.get())));
                },
                |sim: &mut SimContext| {
                    let query = sim.query::<&T>();
                    let pings = Vec::from_iter(query.iter().take(3).map(|it| Ping(it.get())));
                    sim.send_batch(pings);
                },
            ),
            9 => {
                let mut reader = self.pings.pop().unwrap();
                either!(
                    self,
                    |pings: Inbox<Sim, Ping>, mut hash: DataMut<u64>| {
                        *hash = pings.iter().fold(*hash, |hash, ping| fold(hash, ping.0));
                    },
                    move |World { sim, hash, .. }: &mut World| {
                        *hash = reader.read(sim).iter().fold(*hash, |hash, it| fold(hash, it.0));
                    },
                );
            }
            10 => either!(
                self,
                |keys: Indexed<Sim, Key>,
                 total: UniqueRef<Sim, Total>,
                 mut to: QueryView<Sim, &mut A>| {
                    for (place, &id) in (0..).zip(keys.get(&Key(total.0))) {
                        to.get_mut(id).into_iter().for_each(|it| it.mix(place));
                    }
                },
                |sim: &mut SimContext| {
                    for (place, id) in
                        (0..).zip(sim.entities_with_key(&Key(sim.total().0)).to_vec())
                    {
                        _ = sim.entity_mut(id).try_update::<A>(|it| it.mix(place));
                    }
                },
            ),
            11 => either!(
                self,
                move |view: QueryView<Sim, (&B, &C)>, mut salt: DataMut<u32>| {
                    *salt = digest(view.entities_with(&by_sum, &(*salt % 4)));
                },
                move |World { sim, salt, .. }: &mut World| {
                    *salt = digest(by_sum_too.get(sim, &(*salt % 4)));
                },
            ),
            12 => either!(
                self,
                |sim: &SimContext, view: QueryView<Aux, &mut A>| {
                    view.for_each(|it| it.mix(digest(sim.entities_with_key(&Key(it.0)))));
                },
                |World { sim, aux, .. }: &mut World| {
                    let query = aux.query_mut::<&mut A>();
                    query.for_each(|it| it.mix(digest(sim.entities_with_key(&Key(it.0)))));
                },
            ),
            13 => either!(
                self,
                |total: UniqueRef<Sim, Total>| if total.0 < 5 { Err("no") } else { Ok(()) },
                |sim: &mut SimContext| if sim.total().0 < 5 { Err("no") } else { Ok(()) },
            ),
            _ => {
                let whole = |sim: &mut SimContext| _ = sim.create_entity().add(T::new(4));
                either!(self, move |mut sim: DataMut<SimContext>| whole(&mut sim), whole);
            }
        }
    }
}

struct Record(Trigger<Sim>);

impl ReactiveSystem<World> for Record {
    type Context = Sim;

    fn trigger(&self) -> Trigger<Sim> {
        self.0.clone()
    }

    fn execute(&mut self, world: &mut World, entities: &[SimEntity]) {
        world.batches.push(entities.to_vec());
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Way {
    WrittenOut,
    InOrder,
    Parallel,
}

/// A game of no more entities has its pools sorted, so that no row is ever filed. Filing comes at
/// the end of a feature for a view and at once for `query_mut`, which gives other orders.
const FEW: usize = 16;

/// Plays one random game, and lists all that can be seen of it, and how many systems shared a stage.
fn play(seed: u64, entities: usize, deferring: bool, way: Way) -> (Vec<String>, usize) {
    let (mut random, mut world) = (Rng::with_seed(seed), World::default());
    let sim = &mut world.sim;
    sim.set_total(1);
    if entities <= FEW {
        sim.sort_by_key(|_: &A| 0);
        sim.sort_by_key(|_: &B| 0);
        sim.sort_by_key(|_: &C| 0);
        sim.sort_by_key(|_: &Key| 0);
    }
    world.aux.create_batch((0..5).map(|value| (A(value),)));
    for _ in 0..entities {
        let mut entity = sim.create_entity();
        let mut value = || (random.u8(..4) > 0).then(|| random.u32(..23));
        value().map(|value| entity.add_a(value));
        value().map(|value| entity.add_b(value));
        value().map(|value| entity.add_c(value));
        value().map(|value| entity.add_key(value));
    }
    let heard = Arc::new(Mutex::new(Vec::new()));
    if random.u8(..3) == 0 {
        let heard = Arc::clone(&heard);
        sim.get_group(SimMatcher::a()).subscribe(sim, move |event| {
            let (id, value) = (event.id(), event.new::<A>().map(|it| it.0));
            heard.lock().unwrap().push((id, value, event.entity().try_b().cloned()));
            if value == Some(7) && event.change() == GroupChange::Changed {
                event.commands.replace(id, C(1));
            }
        });
    }
    let by_sum = SimMatcher::b() & SimMatcher::c();
    let by_sum = sim.create_index(by_sum, |entity| (entity.b().0 + entity.c().0) % 4);
    let pings = (0..10).map(|_| sim.create_reader()).collect();

    let mut feature = Feature::new("systems");
    feature = if way == Way::Parallel { feature.parallel() } else { feature };
    feature = if deferring { feature.defer_commands() } else { feature };
    let written_out = way == Way::WrittenOut;
    let mut builder = Builder { feature, written_out, random, by_sum, pings };
    for _ in 0..builder.random.usize(2..10) {
        match builder.random.u8(..13) {
            0..=2 => builder.add_over::<A, B>(),
            3..=5 => builder.add_over::<B, Key>(),
            6..=8 => builder.add_over::<C, A>(),
            9..=11 => builder.add_over::<Key, C>(),
            _ => builder.feature = builder.feature.add(Record(SimMatcher::a().added())),
        }
    }
    let all = SimMatcher::any_of([SimMatcher::a(), SimMatcher::b(), SimMatcher::key()]);
    let mut systems =
        Feature::new("game").add(builder.feature).add(Record(all.added_or_removed())).add(Record(
            SimMatcher::total().changed() | SimMatcher::b().changed().with(SimMatcher::a()),
        ));
    let schedule = systems.schedule(&world).to_string();
    let names = schedule.lines().filter(|line| line.starts_with("    closure")).count();
    let shared = names.saturating_sub(schedule.matches("  stage ").count());

    let mut seen = Vec::new();
    for _ in 0..5 {
        let failed = systems.try_execute(&mut world).err().map(|error| match error {
            Error::SystemFailed { path, .. } => path,
            other => panic!("{other}"),
        });
        let World { sim, aux, hash, salt, batches } = &mut world;
        seen.push(format!("{failed:?} {hash} {salt} {:?}", sim.total()));
        seen.push(format!("batches {:?}", std::mem::take(batches)));
        seen.push(format!("callbacks {:?}", std::mem::take(&mut *heard.lock().unwrap())));
        seen.push(format!("{:?}", Vec::from_iter(aux.query::<&A>())));
        seen.push(format!("{:?}", Vec::from_iter(sim.query::<(SimEntity, &A, Option<&B>)>())));
        seen.push(format!("{:?}", Vec::from_iter(sim.query::<(SimEntity, &B)>())));
        seen.push(format!("{:?}", Vec::from_iter(sim.query::<(SimEntity, &C)>())));
        let keys = (0..23).map(|key| sim.entities_with_key(&Key(key)));
        let sums = (0..4).map(|sum| builder.by_sum.get(sim, &sum));
        seen.push(format!("indices {:?}", Vec::from_iter(keys.chain(sums))));
        seen.push(format!("next id {:?}", sim.create_entity().id()));
    }
    (seen, shared)
}

/// Checks runs on 1, 2 and 8 threads, and one in order, against what `way` gives.
fn compare(seeds: u64, entities: usize, deferring: bool, way: Way) {
    let pools = [1, 2, 8].map(crate::parallel::pool);
    let mut shared = 0;
    for seed in 0..seeds {
        let (expected, _) = play(seed, entities, deferring, way);
        let in_order = (way != Way::InOrder).then(|| play(seed, entities, deferring, Way::InOrder));
        let parallel = pools
            .iter()
            .map(|pool| pool.install(|| play(seed, entities, deferring, Way::Parallel)));
        for (run, (seen, together)) in parallel.chain(in_order).enumerate() {
            shared += together as u64;
            for (seen, expected) in seen.iter().zip(&expected) {
                assert_eq!(seen, expected, "seed {seed}, run {run}");
            }
        }
    }
    assert!(shared > 3 * seeds, "only {shared} systems shared a stage");
}

#[test]
fn parallel_systems_equal_the_same_systems_written_out_in_order() {
    compare(150, FEW, false, Way::WrittenOut);
}

#[test]
fn deferred_commands_give_the_same_ids_on_any_number_of_threads() {
    compare(50, 2 * FEW, true, Way::InOrder);
}

#[test]
fn pools_that_are_filed_end_in_the_same_order() {
    compare(12, 260, false, Way::InOrder);
}
