//! What a load does.

use super::{Collected, Model, Row};
use crate::logic::{Change, Condition};

impl Model {
    /// Replaces the rows, the dead among them too, since ids go on from those.
    pub fn load(&mut self, rows: &[Option<Row>]) {
        self.as_one(|model| {
            for id in model.matching(&Condition::ANYTHING) {
                model.destroy(id).expect("it is alive");
            }
            model.queued.clear();
            model.collectors.values_mut().for_each(Collected::keep_the_mourned);
            model.rows.clear();
            model.sorted.clear();
            rows.iter().flatten().for_each(|row| model.arrive(row.clone()));
        });
    }

    /// Puts a row in place whole.
    pub fn arrive(&mut self, row: Row) {
        let Row { id, alive, has, .. } = row;
        self.place(row);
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
