use ecs_core::prelude::*;

context!(Game);

context!(Input);

#[derive(Component)]
#[context(Game)]
struct Health(i32);

// The bounds are repeated here, so that the output does not quote the library's signatures.
fn context<T: ecs_core::Context>() {}
fn unique<T: ecs_core::Unique>() {}
fn has<T: Has<InputContext>>() {}
fn bundle<T: ecs_core::Bundle<Game>>() {}
fn query<T: ecs_core::QueryData<Game>>() {}
fn read_only<T: ecs_core::ReadOnlyData<Game>>() {}
fn chunks<T: ecs_core::ChunkData<Game>>() {}
fn message<T: ecs_core::Message<Game>>() {}
fn batch<T: ecs_core::__private::EntityId>() {}

fn main() {
    context::<GameContext>();
    unique::<Health>();
    has::<GameContext>();
    bundle::<Health>();
    query::<Health>();
    read_only::<&mut Health>();
    read_only::<Health>();
    chunks::<Mut<Health>>();
    message::<Health>();
    batch::<u64>();
}
