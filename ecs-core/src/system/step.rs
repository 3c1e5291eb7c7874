//! The clock of a fixed-step feature.

use std::time::Duration;

/// Turns the uneven times of frames into a whole number of equal steps, for
/// [`Feature::fixed_step`](crate::Feature::fixed_step).
///
/// It counts whole nanoseconds and reads no clock, so the same frame times give the same steps on
/// every platform. The default is 60 steps a second.
///
/// ```
/// use ecs_core::FixedStep;
/// use std::time::Duration;
///
/// let mut clock = FixedStep::per_second(100).max_steps(4);
/// assert_eq!(clock.advance(Duration::from_millis(25)), 2);
/// assert_eq!(clock.fraction(), 0.5);
/// assert_eq!(clock.advance(Duration::from_secs(60)), 4);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FixedStep {
    step: Duration,
    max_steps: u32,
    /// Less than `step`.
    leftover: Duration,
}

impl FixedStep {
    /// A clock with steps of this length, and at most 8 of them in a frame.
    ///
    /// # Panics
    /// If `step` is zero.
    #[must_use]
    #[track_caller]
    pub const fn new(step: Duration) -> Self {
        assert!(!step.is_zero(), "cannot make a fixed step of no length; pass at least 1 ns");
        Self { step, max_steps: 8, leftover: Duration::ZERO }
    }

    /// The same, with this many steps in a second.
    ///
    /// # Panics
    /// If `steps` is zero, or more than a billion.
    #[must_use]
    #[track_caller]
    pub const fn per_second(steps: u32) -> Self {
        assert!(steps > 0, "cannot make a fixed step that never comes; pass at least 1 a second");
        Self::new(Duration::from_nanos(1_000_000_000 / steps as u64))
    }

    /// Sets the most steps in one frame. Those beyond it are dropped, so after a stall the game
    /// falls behind the wall clock and does not stall again by catching up.
    ///
    /// # Panics
    /// If `steps` is zero.
    #[must_use]
    #[track_caller]
    pub const fn max_steps(mut self, steps: u32) -> Self {
        assert!(steps > 0, "cannot cap a fixed step at no steps a frame; pass at least 1");
        self.max_steps = steps;
        self
    }

    /// Adds a frame's time, and returns how many steps are due.
    #[must_use = "these steps are not counted again"]
    pub fn advance(&mut self, elapsed: Duration) -> u32 {
        const SECOND: u128 = 1_000_000_000;
        let (time, step) = (self.leftover.as_nanos() + elapsed.as_nanos(), self.step.as_nanos());
        let leftover = time % step;
        self.leftover = Duration::new((leftover / SECOND) as u64, (leftover % SECOND) as u32);
        (time / step).min(self.max_steps.into()) as u32
    }

    /// The length of a step.
    #[must_use]
    pub const fn step(&self) -> Duration {
        self.step
    }

    /// The time left over, as a part of a step from 0 to 1: how far to draw things between their
    /// last two states.
    #[must_use]
    pub fn fraction(&self) -> f32 {
        self.leftover.div_duration_f64(self.step) as f32
    }
}

impl Default for FixedStep {
    fn default() -> Self {
        Self::per_second(60)
    }
}
