//! Making, ending and checking spatial indices.

use super::watchers::surplus;
use crate::components::*;
use crate::episode::Episode;
use crate::logic::Condition;
use ecs_core::spatial::SpatialIndex;

pub struct Spatial {
    index: SpatialIndex<Game>,
    condition: Condition,
    /// The component that its points come from.
    kind: usize,
}

/// Whole numbers, whose squared distances are exact.
fn point(n: u32) -> [f32; 2] {
    [(n % 61) as f32, (n / 61 % 47) as f32]
}

fn create<T: Sample>(episode: &mut Episode) -> Spatial {
    let condition = episode.any_condition();
    episode.say(format_args!("spatial index of {} where {condition:?}", T::NAME));
    let locate = |value: &T| point(value.get());
    let index = episode.game.create_spatial_index(condition.matcher(), 4.0, locate);
    Spatial { index, condition, kind: T::KIND }
}

pub fn index(episode: &mut Episode) {
    if let Some(number) = surplus(&mut episode.rng, &episode.handles.spatial, 4) {
        episode.say(format_args!("drop spatial index {number}"));
        episode.handles.spatial.remove(&number);
        return;
    }
    let spatial = match episode.main_kind() {
        Body::KIND => create::<Body>(episode),
        Cargo::KIND => create::<Cargo>(episode),
        Hit::KIND => create::<Hit>(episode),
        King::KIND => create::<King>(episode),
        Label::KIND => create::<Label>(episode),
        Link::KIND => create::<Link>(episode),
        Team::KIND => create::<Team>(episode),
        View::KIND => create::<View>(episode),
        _ => create::<Age>(episode),
    };
    let number = episode.handles.next_number();
    episode.handles.spatial.insert(number, spatial);
}

impl Episode<'_> {
    pub fn check_spatial_indices(&self) {
        let centre = point(self.trace.len() as u32 * 97);
        for Spatial { index, condition, kind } in self.handles.spatial.values() {
            let rows = self.model.living().filter(|row| condition.holds(row.has));
            let mut expected = Vec::from_iter(rows.filter_map(|row| {
                let [x, y] = point(row.get(*kind)?);
                let (dx, dy) = (x - centre[0], y - centre[1]);
                Some((row.id, (dx * dx + dy * dy).sqrt()))
            }));
            let near = expected.iter().filter(|found| found.1 <= 20.0).map(|found| found.0);
            assert!(index.within(&self.game, centre, 20.0).eq(near), "within, of {index:?}");
            expected.sort_by(|a, b| a.1.total_cmp(&b.1));
            assert_eq!(Vec::from_iter(index.nearest(&self.game, centre)), expected, "{index:?}");
        }
    }
}
