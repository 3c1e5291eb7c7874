//! Values that count their drops, and the fuse that makes user code panic.

use std::cell::{Cell, RefCell};
use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

/// The kinds of user code that can be made to panic.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Site {
    Drop,
    Clone,
    /// A key's `Hash`, `Clone` or `Drop`, or the closure that computes it.
    Key,
    Closure,
    Callback,
    Listener,
    /// A subscriber to messages.
    Subscriber,
}

/// The payload of a panic that the test asked for.
pub struct Injected;

#[derive(Default)]
struct Ledger {
    /// By serial number.
    alive: Vec<bool>,
    values: isize,
    dropped_twice: usize,
    /// Follows the order in which values were dropped.
    drops: u64,
}

thread_local! {
    static LEDGER: RefCell<Ledger> = RefCell::default();
    static FUSE: Cell<Option<(Site, u32)>> = const { Cell::new(None) };
}

pub fn reset() {
    LEDGER.take();
    FUSE.take();
}

/// Makes the code at `site` panic once, after it has run `calls` times.
pub fn arm(site: Site, calls: u32) {
    FUSE.set(Some((site, calls)));
}

/// Whether the fuse has blown since it was armed.
pub fn disarm() -> bool {
    FUSE.take().is_none()
}

pub fn trip(site: Site) {
    match FUSE.get() {
        Some((armed, 0)) if armed == site => {
            FUSE.take();
            std::panic::resume_unwind(Box::new(Injected));
        }
        Some((armed, calls)) if armed == site => FUSE.set(Some((site, calls - 1))),
        _ => {}
    }
}

/// How many counted components exist.
pub fn live_values() -> isize {
    LEDGER.with_borrow(|ledger| {
        assert_eq!(ledger.dropped_twice, 0, "values were dropped twice");
        ledger.values
    })
}

pub fn assert_all_dropped() {
    assert_eq!(live_values(), 0, "components have leaked");
    assert!(
        !LEDGER.with_borrow(|ledger| ledger.alive.contains(&true)),
        "keys or messages have leaked"
    );
}

/// A digest of the components dropped since the last call, in order.
pub fn take_drops() -> u64 {
    LEDGER.with_borrow_mut(|ledger| std::mem::take(&mut ledger.drops))
}

pub fn value_made() {
    LEDGER.with_borrow_mut(|ledger| ledger.values += 1);
}

pub fn value_dropped(n: u32) {
    LEDGER.with_borrow_mut(|ledger| {
        ledger.values -= 1;
        ledger.drops = ledger.drops.wrapping_mul(65_599).wrapping_add(u64::from(n) + 1);
    });
    trip(Site::Drop);
}

/// Is entered in the ledger while it exists. A clone has an entry of its own.
#[derive(Debug)]
pub struct Serial(usize);

impl Serial {
    pub fn new() -> Self {
        LEDGER.with_borrow_mut(|ledger| {
            ledger.alive.push(true);
            Self(ledger.alive.len() - 1)
        })
    }
}

impl Clone for Serial {
    fn clone(&self) -> Self {
        Self::new()
    }
}

impl Drop for Serial {
    fn drop(&mut self) {
        LEDGER.with_borrow_mut(|ledger| {
            let was_alive = ledger.alive.get_mut(self.0).is_some_and(std::mem::take);
            ledger.dropped_twice += usize::from(!was_alive);
        });
    }
}

/// The counted part of a component.
#[derive(Debug)]
pub struct Token {
    pub n: u32,
    _serial: Serial,
}

impl Token {
    pub fn new(n: u32) -> Self {
        value_made();
        Self { n, _serial: Serial::new() }
    }
}

impl Clone for Token {
    fn clone(&self) -> Self {
        trip(Site::Clone);
        Self::new(self.n)
    }
}

impl PartialEq for Token {
    fn eq(&self, other: &Self) -> bool {
        self.n == other.n
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        value_dropped(self.n);
    }
}

/// An index's key. How many copies an index keeps is its own affair, but none may leak.
#[derive(Debug)]
pub struct Key {
    pub n: u32,
    _serial: Serial,
}

impl Key {
    pub fn new(n: u32) -> Self {
        Self { n, _serial: Serial::new() }
    }
}

impl Clone for Key {
    fn clone(&self) -> Self {
        trip(Site::Key);
        Self::new(self.n)
    }
}

impl Hash for Key {
    /// Pairs of keys collide.
    fn hash<H: Hasher>(&self, state: &mut H) {
        trip(Site::Key);
        state.write_u32(self.n / 2);
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        self.n == other.n
    }
}

impl Eq for Key {}

impl PartialOrd for Key {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Key {
    fn cmp(&self, other: &Self) -> Ordering {
        self.n.cmp(&other.n)
    }
}

impl Drop for Key {
    fn drop(&mut self) {
        trip(Site::Key);
    }
}
