#[automatically_derived]
impl ::ecs_core::Has<GameContext> for Contexts {
    #[inline(always)]
    fn part(this: &Self) -> &GameContext {
        &this.game
    }
    #[inline(always)]
    fn part_mut(this: &mut Self) -> &mut GameContext {
        &mut this.game
    }
}
#[automatically_derived]
impl ::ecs_core::Has<Clock> for Contexts {
    #[inline(always)]
    fn part(this: &Self) -> &Clock {
        &this.clock
    }
    #[inline(always)]
    fn part_mut(this: &mut Self) -> &mut Clock {
        &mut this.clock
    }
}
#[automatically_derived]
impl ::ecs_core::ContextSet for Contexts {
    #[inline]
    fn for_each_context<'__a>(
        this: &'__a Self,
        visit: &mut dyn ::core::ops::FnMut(::ecs_core::AnyContext<'__a>),
    ) {
        <GameContext as ::ecs_core::ContextSet>::for_each_context(&this.game, visit);
    }
    #[inline]
    fn for_each_context_mut<'__a>(
        this: &'__a mut Self,
        visit: &mut dyn ::core::ops::FnMut(::ecs_core::AnyContextMut<'__a>),
    ) {
        <GameContext as ::ecs_core::ContextSet>::for_each_context_mut(
            &mut this.game,
            visit,
        );
    }
    #[inline]
    fn __for_each_part<'__a>(
        this: &'__a mut Self,
        visit: &mut dyn ::core::ops::FnMut(&'__a mut dyn ::core::any::Any),
    )
    where
        Self: 'static,
    {
        visit(&mut this.game);
        visit(&mut this.clock);
    }
}
#[automatically_derived]
impl ::ecs_core::ContextsApi for Contexts {}
