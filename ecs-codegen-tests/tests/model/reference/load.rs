//! What a load does.

use super::{Collected, Model, Row};
use crate::components::{Sample, View};
use crate::logic::{Change, Condition};

impl Model {
    /// Replaces the rows, the dead among them too, since ids go on from those.
    pub fn load(&mut self, rows: &[Option<Row>], restart: bool) {
        self.as_one(|model| {
            for id in model.matching(&Condition::ANYTHING) {
                model.destroy(id).expect("it is alive");
            }
            model.queued.clear();
            model.collectors.values_mut().for_each(Collected::keep_the_mourned);
            if restart {
                model.drop_pending();
            }
            model.branch += 1;
            model.unclaimed.extend(0..model.groups.len());
            model.rows.clear();
            model.sorted.clear();
            rows.iter().flatten().for_each(|row| model.arrive(row.clone()));
        });
    }

    fn drop_pending(&mut self) {
        self.collectors.values_mut().for_each(Collected::clear);
        self.messages.clear();
        let saved = self.removed.iter_mut().filter(|&(&kind, _)| kind != View::KIND);
        saved.for_each(|(_, removed)| removed.values.clear());
    }

    /// Puts a row in place whole.
    pub fn arrive(&mut self, row: Row) {
        let Row { id, alive, has, .. } = row;
        self.place(Row { branch: self.branch, ..row });
        if alive {
            (self.len, self.used) = (self.len + 1, self.used | has);
            self.notify(id, Change { before: None, after: Some(has), written: 0 }, None);
        }
    }
}

impl Collected {
    /// Forgets what would not be delivered for a destroyed entity.
    fn keep_the_mourned(&mut self) {
        let lasting = self.clauses.iter().enumerate().filter(|(_, clause)| clause.delivers(None));
        let lasting = lasting.fold(0, |bits, (at, _)| bits | 1 << at);
        self.fired.values_mut().for_each(|fired| *fired &= lasting);
        self.order.retain(|id| self.fired[&id.to_bits()] != 0);
    }
}
