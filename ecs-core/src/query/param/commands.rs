//! A command buffer as a parameter.

use super::claim::{Claim, Use};
use super::lend::{Lend, Loan, SharedContext, Step, Steps};
use crate::base::panics::Panics;
use crate::{Commands, Error};

impl<C: SharedContext> Lend for &'static mut Commands<C> {
    type Part = C::Owner;
    type State = Commands<C>;
    type Item<'a> = &'a mut Commands<C>;

    fn declare(claims: &mut Vec<Claim>) -> Result<Commands<C>, String> {
        claims.push(Claim::within::<C>(Use::Command));
        Ok(Commands::new())
    }

    fn lend<'a>(commands: &'a mut Commands<C>, _: Loan<'a, C::Owner>) -> Self::Item<'a> {
        commands
    }

    #[inline(always)]
    fn due(commands: &Commands<C>) -> Steps {
        Steps::default().with(Step::Apply, !commands.is_empty())
    }

    fn step(
        step: Step,
        commands: &mut Commands<C>,
        context: &mut C::Owner,
        panics: &mut Panics,
    ) -> Result<(), Error> {
        if step != Step::Apply || commands.is_empty() {
            return Ok(());
        }
        let applied = panics.run(|| context.try_apply(commands).map(drop));
        // Those behind a refused command must not turn up in the next frame.
        if !commands.is_empty() {
            panics.drop(std::mem::take(commands));
        }
        panics.run(|| context.world_mut().flush_backlog());
        applied.unwrap_or(Ok(()))
    }
}
