//! A cache of textures, sounds and the like. It stands beside the contexts and knows none of them.

use indexmap::IndexMap;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::ops::Index;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Tells a [`ResourceCache`] how to load one kind of resource.
pub trait ResourceLoader {
    /// What names a resource: `str`, `Path`, an enum.
    type Key: ?Sized + ToOwned<Owned: Hash + Eq> + Hash + Eq + fmt::Debug;
    /// What is loaded.
    type Resource;
    /// Why a load failed.
    type Error;

    /// Loads the resource of `key`.
    ///
    /// # Errors
    /// Any. The cache passes it on with the key, and stays as it was.
    fn load(&mut self, key: &Self::Key) -> Result<Self::Resource, Self::Error>;
}

/// Loads each resource once, and keeps it at least as long as a [`ResourceHandle`] to it exists.
///
/// ```
/// use ecs_core::{ResourceCache, ResourceLoader};
///
/// struct Files;
///
/// impl ResourceLoader for Files {
///     type Key = str;
///     type Resource = String;
///     type Error = std::io::Error;
///
///     fn load(&mut self, path: &str) -> std::io::Result<String> {
///         std::fs::read_to_string(path)
///     }
/// }
///
/// let mut texts = ResourceCache::new(Files);
/// let manifest = texts.load("Cargo.toml")?;
/// assert!(texts[&manifest].contains("[package]"));
/// assert!(texts.load("missing.txt").is_err());
///
/// drop(manifest);
/// assert_eq!(texts.evict_unused(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct ResourceCache<L: ResourceLoader> {
    /// In order of first loading, which is also the order of reloading and dropping.
    entries: IndexMap<OwnedKey<L>, Entry<L::Resource>, foldhash::fast::RandomState>,
    loader: L,
    /// How many entries there have ever been.
    serial: u64,
}

type OwnedKey<L> = <<L as ResourceLoader>::Key as ToOwned>::Owned;
type Loaded<L> = Result<ResourceHandle<<L as ResourceLoader>::Resource>, ResourceError<ErrorOf<L>>>;
type ErrorOf<L> = <L as ResourceLoader>::Error;

struct Entry<T> {
    resource: T,
    /// The one that all others are clones of.
    handle: ResourceHandle<T>,
}

impl<L: ResourceLoader> ResourceCache<L> {
    /// An empty cache.
    #[must_use]
    pub fn new(loader: L) -> Self {
        Self { entries: IndexMap::default(), loader, serial: 0 }
    }

    /// A handle to the resource of `key`, which is loaded unless the cache has it.
    ///
    /// # Errors
    /// The loader's. A failure is not remembered, so the next call tries again.
    pub fn load(&mut self, key: &L::Key) -> Loaded<L> {
        self.find(key).map_or_else(|| self.reload(key), Ok)
    }

    /// Like [`load`](Self::load), but asks the loader even if the cache has the resource. Every
    /// handle to it then leads to the new one.
    ///
    /// # Errors
    /// The loader's, and then the old resource stays.
    pub fn reload(&mut self, key: &L::Key) -> Loaded<L> {
        let resource = self.loader.load(key).map_err(|cause| ResourceError::new(key, cause))?;
        Ok(self.insert(key, resource))
    }

    /// [Reloads](Self::reload) every resource, and returns the failures.
    #[must_use = "some resources may have failed to load"]
    pub fn reload_all(&mut self) -> Vec<ResourceError<L::Error>> {
        let mut failures = Vec::new();
        for (key, entry) in &mut self.entries {
            let key = std::borrow::Borrow::borrow(key);
            match self.loader.load(key) {
                Ok(resource) => entry.resource = resource,
                Err(cause) => failures.push(ResourceError::new(key, cause)),
            }
        }
        failures
    }

    /// Stores a resource that was made without the loader, such as on another thread. One that
    /// has this key is replaced in place.
    pub fn insert(&mut self, key: &L::Key, resource: L::Resource) -> ResourceHandle<L::Resource> {
        if let Some(entry) = self.entries.get_mut(key) {
            entry.resource = resource;
            return entry.handle.clone();
        }
        self.serial += 1;
        let ticket = Ticket { serial: self.serial, position: self.entries.len().into() };
        let handle = ResourceHandle { ticket: Arc::new(ticket), resource: PhantomData };
        self.entries.insert(key.to_owned(), Entry { resource, handle: handle.clone() });
        handle
    }

    /// A handle to the resource of `key`, if the cache has it.
    #[must_use]
    pub fn find(&self, key: &L::Key) -> Option<ResourceHandle<L::Resource>> {
        self.entries.get(key).map(|entry| entry.handle.clone())
    }

    #[inline]
    fn entry(
        &self,
        handle: &ResourceHandle<L::Resource>,
    ) -> Option<(&OwnedKey<L>, &Entry<L::Resource>)> {
        self.entries.get_index(handle.position()).filter(|(_, entry)| entry.handle == *handle)
    }

    /// The resource; `None` only for a handle from another cache. `cache[&handle]` panics then.
    #[inline]
    #[must_use]
    pub fn get(&self, handle: &ResourceHandle<L::Resource>) -> Option<&L::Resource> {
        self.entry(handle).map(|(_, entry)| &entry.resource)
    }

    /// Like [`get`](Self::get), to change the resource for all who hold it.
    #[inline]
    pub fn get_mut(&mut self, handle: &ResourceHandle<L::Resource>) -> Option<&mut L::Resource> {
        let (_, entry) = self.entries.get_index_mut(handle.position())?;
        (entry.handle == *handle).then_some(&mut entry.resource)
    }

    /// The key of a resource; `None` only for a handle from another cache.
    #[must_use]
    pub fn key(&self, handle: &ResourceHandle<L::Resource>) -> Option<&L::Key> {
        self.entry(handle).map(|(key, _)| std::borrow::Borrow::borrow(key))
    }

    /// Drops the resources that have no handle, and returns how many that was. Nothing else ever
    /// removes one, so call it when convenient, such as once a new level has taken its handles.
    pub fn evict_unused(&mut self) -> usize {
        let unused = |_: &_, entry: &mut Entry<_>| Arc::strong_count(&entry.handle.ticket) == 1;
        // They are dropped last, so that the cache is whole if a `Drop` panics.
        let evicted: Vec<_> = self.entries.extract_if(.., unused).collect();
        for (position, entry) in self.entries.values().enumerate() {
            entry.handle.ticket.position.store(position, Relaxed);
        }
        evicted.len()
    }

    /// The keys and their resources, in the order of their first loading.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&L::Key, &L::Resource)> {
        self.entries.iter().map(|(key, entry)| (std::borrow::Borrow::borrow(key), &entry.resource))
    }

    /// How many resources it has.
    #[must_use]
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether it has no resource.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The loader.
    #[must_use]
    pub fn loader(&self) -> &L {
        &self.loader
    }

    /// The loader, to change.
    pub fn loader_mut(&mut self) -> &mut L {
        &mut self.loader
    }
}

impl<L: ResourceLoader> Index<&ResourceHandle<L::Resource>> for ResourceCache<L> {
    type Output = L::Resource;

    /// # Panics
    /// If the handle is from another cache; see [`get`](Self::get).
    #[inline]
    #[track_caller]
    fn index(&self, handle: &ResourceHandle<L::Resource>) -> &L::Resource {
        match self.get(handle) {
            Some(resource) => resource,
            None => panic!(
                "cannot read the `{}` of {handle:?}: that is from another cache; \
                 use the cache that gave it, or check with `get`",
                std::any::type_name::<L::Resource>()
            ),
        }
    }
}

impl<L: ResourceLoader + Default> Default for ResourceCache<L> {
    fn default() -> Self {
        Self::new(L::default())
    }
}

/// Lists the keys.
impl<L: ResourceLoader> fmt::Debug for ResourceCache<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("ResourceCache ")?;
        f.debug_set().entries(self.iter().map(|(key, _)| key)).finish()
    }
}

/// Names a resource in a [`ResourceCache`], and keeps it from being evicted.
///
/// It is one pointer, cloned by counting, and `Send + Sync` whatever `T` is, so any context can
/// hold it. Handles sort in the order in which their resources were first loaded.
pub struct ResourceHandle<T> {
    ticket: Arc<Ticket>,
    resource: PhantomData<fn() -> T>,
}

struct Ticket {
    serial: u64,
    /// Among the cache's entries. It changes only while the cache is borrowed mutably.
    position: AtomicUsize,
}

impl<T> ResourceHandle<T> {
    #[inline]
    fn position(&self) -> usize {
        self.ticket.position.load(Relaxed)
    }
}

impl<T> Clone for ResourceHandle<T> {
    #[inline]
    fn clone(&self) -> Self {
        Self { ticket: Arc::clone(&self.ticket), resource: PhantomData }
    }
}

impl<T> PartialEq for ResourceHandle<T> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.ticket, &other.ticket)
    }
}

impl<T> Eq for ResourceHandle<T> {}

impl<T> PartialOrd for ResourceHandle<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> Ord for ResourceHandle<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        // The address only parts handles of different caches.
        let key = |handle: &Self| (handle.ticket.serial, Arc::as_ptr(&handle.ticket));
        key(self).cmp(&key(other))
    }
}

impl<T> Hash for ResourceHandle<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.ticket.serial.hash(state);
    }
}

impl<T> fmt::Debug for ResourceHandle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ResourceHandle({})", self.ticket.serial)
    }
}

/// A [`ResourceLoader`] failed. It prints as `cannot load "orc.png": ` and then the cause.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ResourceError<E> {
    /// The key, as `Debug` prints it.
    pub key: String,
    /// The loader's error.
    pub cause: E,
}

impl<E> ResourceError<E> {
    fn new<K: fmt::Debug + ?Sized>(key: &K, cause: E) -> Self {
        Self { key: format!("{key:?}"), cause }
    }
}

impl<E: fmt::Display> fmt::Display for ResourceError<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot load {}: {}", self.key, self.cause)
    }
}

impl<E: fmt::Display + fmt::Debug> std::error::Error for ResourceError<E> {}
