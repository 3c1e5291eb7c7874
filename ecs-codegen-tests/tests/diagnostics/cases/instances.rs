use ecs_core::prelude::*;

context!(Game);

#[derive(Component)]
#[context(Game)]
#[component(instances(Plain<u8> = "small"))]
struct Plain(u8);

#[derive(Component)]
#[context(Game)]
#[component(instances)]
struct Empty<T>(T);

#[derive(Component)]
#[context(Game)]
#[component(instances(
    Stat<u8> = "small_stat",
    Stat<u16>,
    Stat<u32> = wide_stat,
    Other<u8> = "other",
    Stat = "bare",
    Stat<_> = "inferred",
    Stat<u8, u8> = "two",
    Stat<'static> = "lifetime",
    Stat<u8> = "again",
    Stat<i8> = "small_stat",
    Stat<i16> = "two words",
    Stat<i32> = "destroy",
    Stat<i64> = ("long_stat", unique),
))]
struct Stat<T>(T);

#[derive(Component)]
#[context(Game)]
#[component(instances(Named<u8> = "named"), name = "all", former_name = "old", aliases(Left))]
struct Named<T>(T);

#[derive(Component)]
#[context(Game)]
#[component(instances(First<Vec<u8>> = "first", First<Vec<u16>> = "wide_first"))]
struct First<T: IntoIterator>(T::Item);

fn main() {}
