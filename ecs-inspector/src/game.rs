//! The game's contexts and systems, with their types erased.

use std::ops::ControlFlow;

use ecs_core::by_name::{Editor, View};
use ecs_core::{
    AnyContextMut, AnySnapshot, ContextSet, Error, Feature, LocalFeature, SystemHandle, SystemInfo,
    SystemTurn,
};

use crate::request::Refusal;

/// The outermost feature of a game over `W`: a [`Feature`] or a [`LocalFeature`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a feature over `{W}`",
    note = "pass the contexts, and then the `Feature` or `LocalFeature` that runs over them"
)]
pub trait RootFeature<W>: Systems {}

type Observer = Box<dyn FnMut(&mut SystemTurn<'_>) -> ControlFlow<()> + Send>;

/// It cannot be named outside the crate, which seals [`RootFeature`].
pub trait Systems {
    fn tree(&self) -> &SystemInfo;
    fn keep_statistics(&mut self, on: bool);
    fn add_observer(&mut self, observer: Observer);
    fn switch(&mut self, system: SystemHandle, on: bool) -> Result<(), Error>;
}

macro_rules! root_features {
    ($($feature:ident),*) => {$(
        impl<W: ContextSet + 'static> RootFeature<W> for $feature<W> {}

        impl<W: ContextSet + 'static> Systems for $feature<W> {
            fn tree(&self) -> &SystemInfo {
                self.info()
            }

            fn keep_statistics(&mut self, on: bool) {
                self.set_statistics(on);
            }

            fn add_observer(&mut self, observer: Observer) {
                self.observe(observer);
            }

            fn switch(&mut self, system: SystemHandle, on: bool) -> Result<(), Error> {
                if on { self.try_enable(system) } else { self.try_disable(system) }
            }
        }
    )*};
}

root_features!(Feature, LocalFeature);

/// The page names a context by its place in these lists.
pub(crate) trait Contexts {
    fn views(&self) -> Vec<View<'_>>;
    fn editors(&mut self) -> Vec<Editor<'_>>;
    fn visit(&mut self, visit: &mut dyn FnMut(AnyContextMut<'_>));
    fn snapshot(&self) -> Result<AnySnapshot, Error>;
    fn restore(&mut self, snapshot: &AnySnapshot);
}

impl<W: ContextSet> Contexts for W {
    fn views(&self) -> Vec<View<'_>> {
        let mut views = Vec::new();
        W::for_each_context(self, &mut |context| views.push(context.into()));
        views
    }

    fn editors(&mut self) -> Vec<Editor<'_>> {
        let mut editors = Vec::new();
        W::for_each_context_mut(self, &mut |context| editors.push(context.into()));
        editors
    }

    fn visit(&mut self, visit: &mut dyn FnMut(AnyContextMut<'_>)) {
        W::for_each_context_mut(self, &mut |context| visit(context));
    }

    fn snapshot(&self) -> Result<AnySnapshot, Error> {
        AnySnapshot::new(self)
    }

    fn restore(&mut self, snapshot: &AnySnapshot) {
        snapshot.restore(self);
    }
}

pub(crate) struct Game<'a> {
    pub contexts: &'a mut dyn Contexts,
    pub systems: &'a mut dyn Systems,
}

impl Game<'_> {
    pub(crate) fn view(&self, context: usize) -> Result<View<'_>, Refusal> {
        pick(self.contexts.views(), context)
    }

    pub(crate) fn editor(&mut self, context: usize) -> Result<Editor<'_>, Refusal> {
        pick(self.contexts.editors(), context)
    }
}

/// The name of the program.
pub(crate) fn name() -> String {
    let executable = std::env::current_exe().unwrap_or_default();
    executable.file_stem().unwrap_or("game".as_ref()).to_string_lossy().into()
}

fn pick<T>(contexts: Vec<T>, place: usize) -> Result<T, Refusal> {
    contexts.into_iter().nth(place).ok_or_else(|| format!("there is no context {place}").into())
}
