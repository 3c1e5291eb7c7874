//! Limits how much of the game's time goes to answering, however much is asked.

use std::time::Duration;

/// Seconds of answering earned by each second of the game.
const SHARE: f64 = 0.015;
/// The most seconds that can be saved up, so that a click after a quiet spell is answered at once.
const SAVINGS: f64 = 0.025;
/// Savings are spent at this many seconds a frame, which is too little to drop one.
const SLICE: f64 = 0.001;

#[derive(Default)]
pub(crate) struct Budget {
    /// Seconds; negative after an answer that took longer than was left.
    credit: f64,
}

impl Budget {
    /// Credits a frame that took `frame`, and returns how long may be spent now.
    pub(crate) fn allowance(&mut self, frame: Duration) -> Duration {
        let earned = frame.as_secs_f64() * SHARE;
        self.credit = (self.credit + earned).min(SAVINGS);
        Duration::from_secs_f64(self.credit.clamp(0.0, earned.max(SLICE)))
    }

    /// The debt is bounded, so that one slow `Debug` does not silence the page for minutes.
    pub(crate) fn spend(&mut self, time: Duration) {
        self.credit = (self.credit - time.as_secs_f64()).max(-SAVINGS);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FRAME: Duration = Duration::from_millis(16);

    #[test]
    fn endless_demand_gets_only_the_share() {
        let mut budget = Budget::default();
        let mut spent = Duration::ZERO;
        for _ in 0..10_000 {
            if !budget.allowance(FRAME).is_zero() {
                let overrun = Duration::from_millis(3);
                budget.spend(overrun);
                spent += overrun;
            }
        }
        let share = spent.div_duration_f64(FRAME * 10_000);
        assert!((0.014..0.016).contains(&share), "{share}");
    }

    #[test]
    fn savings_are_not_spent_in_one_frame() {
        let mut budget = Budget::default();
        budget.allowance(Duration::from_secs(60));
        assert_eq!(budget.allowance(FRAME), Duration::from_millis(1));
    }
}
