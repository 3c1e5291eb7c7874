//! Adding and removing the listeners of `#[component(event(..))]`.

use crate::base::id::RawId;
use crate::base::origin::Origin;
use crate::error::OrRaise;
use crate::storage::component::{EventKind, info_of};
use crate::storage::{Confined, Permit};
use crate::watch::Hear;
use crate::world::World;
use crate::{ClosureIn, Component, Context, EntityMut, EntityRef, Store};
use std::marker::PhantomData;

/// Names a listener, for [`Store::remove_listener`].
pub struct ListenerId<C> {
    serial: u64,
    origin: Origin,
    owner: Option<RawId>,
    context: PhantomData<fn() -> C>,
}

super::id_impls!(ListenerId);

impl<C> ListenerId<C> {
    #[track_caller]
    fn remove_from(self, world: &mut World) -> bool {
        self.origin.check(world.watch.token().origin, "listener");
        world.watch.remove_listener(self.serial, self.owner)
    }
}

impl<C: Context> Store<C> {
    /// Removes a listener of this context or of one of its entities. Returns false if it was gone
    /// already.
    ///
    /// # Panics
    /// If it is another context's.
    #[track_caller]
    pub fn remove_listener(&mut self, id: ListenerId<C>) -> bool {
        id.remove_from(self.world_mut())
    }
}

impl<C: Context> EntityMut<'_, C> {
    /// The same as [`Store::remove_listener`].
    #[track_caller]
    pub fn remove_listener(&mut self, id: ListenerId<C>) -> bool {
        id.remove_from(self.parts().0)
    }
}

/// The derive adapts the user's closure in `call`, so that only the closure itself, which is
/// `listener`, needs to fit the context's threading.
type Call<C, F> = fn(&mut F, <C as Context>::EntityRef<'_>);

fn listen<C: Context, T: Component<C>, F: ClosureIn<C::Threading>>(
    world: &mut World,
    owner: Option<RawId>,
    kind: EventKind,
    mut listener: F,
    call: Call<C, F>,
) -> ListenerId<C> {
    let slot = world.slot(info_of::<C, T>());
    let permit = Permit::for_closure::<C>(&listener);
    let hear: Hear = Confined::new(
        permit,
        Box::new(move |storage, id| call(&mut listener, EntityRef::new(storage, id).into())),
    );
    let (serial, origin) =
        (world.watch.listen(slot, kind, owner, hear), world.watch.token().origin);
    ListenerId { serial, origin, owner, context: PhantomData }
}

#[doc(hidden)]
#[track_caller]
pub fn listen_on_entity<C: Context, T: Component<C>, F: ClosureIn<C::Threading>>(
    entity: &mut EntityMut<'_, C>,
    kind: EventKind,
    listener: F,
    call: Call<C, F>,
) -> ListenerId<C> {
    let (world, id) = entity.parts();
    world.check_alive(id, "listen to", Some(info_of::<C, T>())).or_raise();
    listen::<C, T, F>(world, Some(id), kind, listener, call)
}

#[doc(hidden)]
pub fn listen_on_context<C: Context, T: Component<C>, F: ClosureIn<C::Threading>>(
    store: &mut Store<C>,
    kind: EventKind,
    listener: F,
    call: Call<C, F>,
) -> ListenerId<C> {
    listen::<C, T, F>(store.world_mut(), None, kind, listener, call)
}
