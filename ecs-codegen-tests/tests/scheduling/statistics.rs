//! What a feature records of its systems' runs.

use crate::*;
use ecs_core::AnyEntity;
use std::time::Duration;

#[test]
fn statistics_are_kept_only_while_switched_on() {
    let nap = Duration::from_millis(2);
    let mut naps = [nap, nap, Duration::ZERO].into_iter();
    let sleeper = move |_: &mut Contexts| std::thread::sleep(naps.next().unwrap());
    let (mut contexts, mut systems) = (Contexts::default(), Feature::new("g").add(sleeper));
    frame(&mut systems, &mut contexts);
    assert!(systems.system("closure").statistics().is_none());

    systems.set_statistics(true);
    frame(&mut systems, &mut contexts);
    frame(&mut systems, &mut contexts);
    let stats = systems.system("closure").statistics().unwrap();
    assert_eq!(stats.runs(), 2);
    assert!(stats.worst() >= nap && stats.mean() >= nap / 2 && stats.mean() <= stats.worst());
    assert!(systems.info().statistics().unwrap().worst() >= stats.worst());

    systems.disable("g");
    frame(&mut systems, &mut contexts);
    let stats = systems.system("closure").statistics().unwrap();
    assert_eq!((stats.runs(), stats.last()), (2, Duration::ZERO));
    systems.set_statistics(false);
    assert!(systems.system("closure").statistics().is_none());
}

#[test]
fn the_last_batch_outlasts_idle_frames() {
    let (mut contexts, mut systems) = (Contexts::default(), Feature::new("g"));
    systems.set_statistics(true);
    systems = systems.add(hurt);
    let ids = [1, 2].map(|health| contexts.game.create_entity().add_health(health).id());
    for size in [2, 0] {
        frame(&mut systems, &mut contexts);
        let stats = systems.system("hurt").statistics().unwrap();
        assert_eq!(stats.batch_size(), size);
        assert!(stats.last_batch().eq(ids.map(AnyEntity::from)));
    }
}

#[test]
fn a_batch_may_span_contexts() {
    struct Both;

    impl MultiReactiveSystem<Contexts> for Both {
        type Triggers = (Trigger<Game>, Trigger<Input>);

        fn triggers(&self) -> Self::Triggers {
            (GameMatcher::health().added(), InputMatcher::health().added())
        }

        fn execute(&mut self, _: &mut Contexts, _: (&[GameEntity], &[InputEntity])) {}
    }

    let (mut contexts, mut systems) = (Contexts::default(), Feature::new("g").add(Both));
    systems.set_statistics(true);
    let game = contexts.game.create_entity().add_health(1).id();
    let input = contexts.input.create_entity().add_health(1).id();
    frame(&mut systems, &mut contexts);
    let both = systems.system("Both");
    assert!(both.statistics().unwrap().last_batch().eq([game.into(), input.into()]));
    assert!(both.trigger().unwrap().contains("; Input: added("));
}

#[test]
fn a_one_frame_message_made_too_late_counts_as_lost() {
    #[derive(Component, Clone)]
    #[context(Input)]
    #[component(cleanup = destroy)]
    struct Click;

    #[reactive(added(Click))]
    fn on_click(_: &mut InputContext, _: &[InputEntity]) {
        panic!("no click lives to be delivered");
    }

    let mut systems = Feature::new("g")
        .add(on_click)
        .add(|input: &mut InputContext| _ = input.create_entity().add(Click))
        .add(InputContext::cleanup_systems());
    systems.set_statistics(true);
    let mut contexts = Contexts::default();
    for lost in 0..3 {
        frame(&mut systems, &mut contexts);
        assert_eq!(systems.system("on_click").statistics().unwrap().lost(), lost);
    }
}
