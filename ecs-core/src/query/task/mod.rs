//! A function together with the state of its parameters.
#![allow(missing_debug_implementations)]

mod alone;
#[cfg(feature = "parallel")]
mod stage;
#[cfg(feature = "parallel")]
mod waits;

pub(crate) use alone::{Call, Ending, run_alone};
#[cfg(feature = "parallel")]
pub(crate) use stage::run_together;

use crate::base::panics::Panics;
use crate::base::type_name::short_name;
use crate::error::Outcome;
use crate::query::param::claim::{Claim, Claims};
use crate::query::param::lend::{Lend, Loan, Step, Steps, SystemParam};
use crate::{Context, ContextSet, Entity, Error, Failure, Has};
use std::any::{Any, TypeId, type_name};
use std::sync::Arc;

/// A [`ContextSet`] of any type.
pub trait Parts {
    fn for_each<'a>(&'a mut self, visit: &mut dyn FnMut(&'a mut dyn Any));
}

impl<W: ContextSet + 'static> Parts for W {
    fn for_each<'a>(&'a mut self, visit: &mut dyn FnMut(&'a mut dyn Any)) {
        W::__for_each_part(self, visit);
    }
}

/// Where the parts are that some tasks have claimed, by type, each with whether it is a store.
#[derive(Default)]
pub struct Loans(Vec<(TypeId, *mut (), bool)>);

// SAFETY: a parameter's bounds say that what it does with its part may be done on any thread.
unsafe impl Send for Loans {}
// SAFETY: as above.
unsafe impl Sync for Loans {}

impl Loans {
    /// # Safety
    /// As for `Body::run`.
    #[inline]
    unsafe fn of<'a, T: Any>(&self) -> Loan<'a, T> {
        let loan = self.0.iter().find(|loan| loan.0 == TypeId::of::<T>());
        let &(_, part, is_store) = loan.unwrap_or_else(|| not_a_part(type_name::<T>()));
        // SAFETY: the part is a `T`, and the caller vouches for the rest.
        unsafe { Loan::new(part.cast(), is_store) }
    }
}

fn part_of<T: Any>(parts: &mut dyn Parts) -> &mut T {
    let mut found = None;
    parts.for_each(&mut |part| found = part.downcast_mut().or(found.take()));
    found.unwrap_or_else(|| not_a_part(type_name::<T>()))
}

#[cold]
fn not_a_part(name: &str) -> ! {
    panic!(
        "cannot lend `{0}` to a system's parameter: it is not a field under `#[derive(Contexts)]`; \
         make it one, or add the system to a feature over the struct or context that `{0}` is",
        short_name(name)
    )
}

pub trait Body: Send {
    /// # Safety
    /// The parts in `loans` must stay borrowed until this returns, and meanwhile be used only under
    /// claims that do not clash with the task's.
    unsafe fn run(&mut self, loans: &Loans) -> Result<(), Failure>;

    fn due(&self) -> Steps;

    /// The state of its first parameter.
    fn first_state(&mut self) -> &mut dyn Any;

    fn step(&mut self, step: Step, parts: &mut dyn Parts, panics: &mut Panics)
    -> Result<(), Error>;
}

pub struct Task {
    /// Those of `body`.
    claims: Arc<Claims>,
    body: Box<dyn Body>,
    /// Memory for when it runs alone.
    loans: Loans,
    /// Those of the stage that it last began.
    #[cfg(feature = "parallel")]
    waits: Option<Arc<waits::Waits>>,
}

impl Task {
    fn new(claims: Vec<Claim>, can_fail: bool, body: Box<dyn Body>) -> Result<Self, String> {
        Ok(Self {
            claims: Arc::new(Claims::new(claims, can_fail)?),
            body,
            loans: Loans::default(),
            #[cfg(feature = "parallel")]
            waits: None,
        })
    }

    /// The steps that its runs have left work for.
    #[inline]
    pub(crate) fn due(&self) -> Steps {
        self.body.due()
    }

    /// The batch that it is handed, if its first parameter is one.
    pub(crate) fn batch<C: Context>(&mut self) -> Option<&mut Vec<Entity<C>>> {
        self.body.first_state().downcast_mut()
    }

    pub(crate) fn claims(&self) -> Arc<Claims> {
        Arc::clone(&self.claims)
    }

    /// # Errors
    /// The first refused command.
    pub(crate) fn step(
        &mut self,
        step: Step,
        parts: &mut dyn Parts,
        panics: &mut Panics,
    ) -> Result<(), Error> {
        self.body.step(step, parts, panics)
    }
}

/// A function of parameters. `Form` is its signature.
#[diagnostic::on_unimplemented(
    message = "the arguments of this function are not all parameters of a system",
    note = "see `ecs_core::SystemParam`; a buffer is taken as `&mut Commands<Game>`"
)]
pub trait IntoTask<Form> {
    /// # Errors
    /// Why it is refused, in words.
    fn into_task(self) -> Result<Task, String>;
}

/// Such a function whose parameters are all found in `W`.
pub trait TaskFn<W, Form>: IntoTask<Form> {}

struct Bound<F, Form, States>(F, States, std::marker::PhantomData<Form>);

macro_rules! task_fn {
    ($($param:ident $at:tt),+) => {
        impl<W, F, R, $($param),+> TaskFn<W, fn($($param),+) -> R> for F
        where
            F: IntoTask<fn($($param),+) -> R> + FnMut($($param),+) -> R,
            $($param: SystemParam, W: Has<$param::Part>,)+
        {
        }

        impl<F, R, $($param),+> IntoTask<fn($($param),+) -> R> for F
        where
            // The first bound infers the parameters, and the second lets them borrow.
            F: FnMut($($param),+) -> R + for<'a> FnMut($($param::Item<'a>),+) -> R + Send + 'static,
            R: Outcome + 'static,
            $($param: SystemParam,)+
        {
            fn into_task(self) -> Result<Task, String> {
                let mut claims = Vec::<Claim>::new();
                let states = ($($param::declare(&mut claims)?,)+);
                let body = Bound::<F, fn($($param),+) -> R, _>(self, states, Default::default());
                Task::new(claims, R::CAN_FAIL, Box::new(body))
            }
        }

        impl<F, R: Outcome, $($param: Lend),+> Body for Bound<F, fn($($param),+) -> R, ($($param::State,)+)>
        where
            F: for<'a> FnMut($($param::Item<'a>),+) -> R + Send,
        {
            unsafe fn run(&mut self, loans: &Loans) -> Result<(), Failure> {
                let Self(function, states, _) = self;
                // SAFETY: the caller vouches for the loans, and no two of these claims clash. The
                // function takes any lifetime, so the items are gone when it returns.
                function($($param::lend(&mut states.$at, unsafe { loans.of() })),+).into_result()
            }

            fn due(&self) -> Steps {
                Steps::default()$(.union($param::due(&self.1.$at)))+
            }

            fn first_state(&mut self) -> &mut dyn Any {
                &mut self.1.0
            }

            fn step(&mut self, step: Step, parts: &mut dyn Parts, panics: &mut Panics) -> Result<(), Error> {
                let mut first = Ok(());
                $(
                    let mut inner = Panics::default();
                    let done = panics.run(|| $param::step(step, &mut self.1.$at, part_of(parts), &mut inner));
                    panics.run(|| inner.resume());
                    first = first.and(done.unwrap_or(Ok(())));
                )+
                first
            }
        }
    };
}

crate::base::for_each_tuple!(task_fn);
