#[must_use]
fn death() -> ::ecs_core::ReactiveFn<
    GameContext,
    <GameEntity as ::ecs_core::__private::EntityId>::Context,
> {
    fn death(game: &mut GameContext, entities: &[GameEntity]) {
        game.destroy_batch(entities);
    }
    ::ecs_core::ReactiveFn::new(
        "death",
        ::ecs_core::Trigger::with(
            <::ecs_core::Matcher<
                <GameEntity as ::ecs_core::__private::EntityId>::Context,
            > as ::ecs_core::MatcherApi>::all_of([
                    <::ecs_core::Matcher<
                        <GameEntity as ::ecs_core::__private::EntityId>::Context,
                    > as ::ecs_core::MatcherApi>::of::<Health>(),
                ])
                .added(),
            <::ecs_core::Matcher<
                <GameEntity as ::ecs_core::__private::EntityId>::Context,
            > as ::ecs_core::MatcherApi>::all_of([])
                & <::ecs_core::Matcher<
                    <GameEntity as ::ecs_core::__private::EntityId>::Context,
                > as ::ecs_core::MatcherApi>::none_of([
                    <::ecs_core::Matcher<
                        <GameEntity as ::ecs_core::__private::EntityId>::Context,
                    > as ::ecs_core::MatcherApi>::of::<Immortal>(),
                ]),
        ),
        death,
    )
}
