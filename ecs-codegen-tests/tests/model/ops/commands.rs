//! A command buffer, filled and applied.

use crate::components::*;
use crate::episode::Episode;
use crate::kinds::{MAIN, Refusal, Target, Write, kind};
use crate::ledger::{self, Site};
use ecs_core::prelude::*;

#[derive(Clone, Copy, Debug)]
enum Action {
    Create,
    Destroy,
    RemoveAgeIfPresent,
    Write(usize, Write),
    /// The same write, from a closure that ignores a refusal.
    Run(usize, Write),
}

pub fn apply(episode: &mut Episode) {
    let (mut script, mut created) = (Vec::new(), Vec::new());
    for _ in 0..episode.rng.usize(..9) {
        let (id, number) = (episode.any_entity(), episode.main_kind());
        let write = episode.any_write(number);
        let action = match episode.rng.u32(..10) {
            0..2 if !episode.is_crowded() => Action::Create,
            0..3 => Action::Destroy,
            3 => Action::Run(number, write),
            4 => Action::RemoveAgeIfPresent,
            _ => Action::Write(number, write),
        };
        let new = episode.rng.choice(&created).filter(|_| episode.rng.bool());
        let mut target = new.map_or(Target::Existing(id), |&new| Target::New(new));
        episode.say(format_args!("queue {action:?} on {target:?}"));
        let commands = &mut episode.handles.commands;
        let run = move |game: &mut GameContext, id| {
            let _ = (kind(number).write)(&mut game.entity_mut(id), write);
            ledger::trip(Site::Closure);
        };
        match (action, target) {
            (Action::Create, _) => {
                created.push(commands.create());
                target = Target::New(created[created.len() - 1]);
            }
            (Action::Destroy, Target::Existing(id)) => _ = commands.destroy(id),
            (Action::Destroy, Target::New(id)) => _ = commands.destroy(id),
            (Action::RemoveAgeIfPresent, Target::Existing(id)) => {
                _ = commands.remove_if_present::<Age>(id)
            }
            (Action::RemoveAgeIfPresent, Target::New(id)) => {
                _ = commands.remove_if_present::<Age>(id)
            }
            (Action::Run(..), Target::Existing(id)) => _ = commands.run_on(id, run),
            (Action::Run(..), Target::New(id)) => _ = commands.run_on(id, run),
            (Action::Write(..), _) => (MAIN[number].queue)(commands, target, write),
        }
        script.push((action, target));
    }

    episode.say(format_args!("apply"));
    let Episode { game, model, handles, .. } = episode;
    assert_eq!(handles.commands.len(), script.len());
    let mut refusals = Vec::new();
    let skipped = loop {
        match game.try_apply(&mut handles.commands) {
            Ok(skipped) => break skipped,
            Err(error) => refusals.push((Refusal::from(error), handles.commands.len())),
        }
    };

    let mut expected = (0, Vec::new());
    for (at, &(action, target)) in script.iter().enumerate() {
        let id = match target {
            Target::Existing(id) => id,
            Target::New(new) => handles.commands.created(new).expect("it has been created"),
        };
        let outcome = match action {
            Action::Create => {
                model.create(id);
                Ok(())
            }
            Action::Destroy => model.destroy(id),
            Action::RemoveAgeIfPresent => model.write(id, Age::KIND, Write::Remove),
            Action::Write(kind, write) | Action::Run(kind, write) => model.write(id, kind, write),
        };
        match (outcome, action) {
            // The entity or its new parent is dead.
            (Err(Refusal::Dead), Action::Write(..)) => expected.0 += 1,
            (Err(Refusal::Dead), _) if model.row(id).is_none() => expected.0 += 1,
            (Ok(()), _)
            | (_, Action::Run(..))
            | (Err(Refusal::Missing), Action::RemoveAgeIfPresent) => {}
            (Err(refusal), _) => expected.1.push((refusal, script.len() - at - 1)),
        }
    }
    episode.agree((skipped, refusals), expected);
}
