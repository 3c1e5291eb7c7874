//! Random values of nested serde shapes. `ECS_SAVE_SHAPES` says how many, and `ECS_SAVE_SEED` which.

use crate::values::*;
use crate::world::{ROUTES, setting};

fn seeds() -> std::ops::Range<u64> {
    let first = setting("ECS_SAVE_SEED", 1) << 32;
    first..first + setting("ECS_SAVE_SHAPES", 300)
}

#[test]
fn a_save_loads_with_equal_values_or_is_refused() {
    let mut accepted = [0; ROUTES.len()];
    for seed in seeds() {
        let saved = zoo(seed);
        let values = held(&saved);
        for (route, accepted) in ROUTES.into_iter().zip(&mut accepted) {
            match route.write(saved.save()) {
                Ok(bytes) => {
                    let loaded = route.read(&bytes);
                    assert_eq!(held(&loaded), values, "{route:?}, seed {seed}");
                    assert_eq!(loaded.checksum(), saved.checksum(), "{route:?}: {values:?}");
                    *accepted += 1;
                }
                // serde's own buffer, behind tags and `flatten`, has no 128-bit integers.
                Err(error) => {
                    let is_named = error.contains("entity `") && error.contains("component `held`");
                    let is_hopeless = (error.contains("u128") || error.contains("no format could"))
                        && format!("{values:?}").contains("Huge");
                    let has_advice = !route.is_binary() && error.contains("postcard");
                    assert!(
                        is_named && (is_hopeless || has_advice),
                        "{route:?}: {error}: {values:?}"
                    );
                }
            }
        }
    }
    println!("{ROUTES:?} accepted {accepted:?} of {}", seeds().count());
    assert!(accepted.iter().all(|&count| count > seeds().count() / 2));
}

#[test]
fn equal_states_have_equal_checksums_and_bytes() {
    for seed in seeds() {
        let [a, b] = [zoo(seed), zoo(seed)];
        let values = held(&a);
        // What no format can load cannot be copied to tell a hidden set from a list.
        if a.save().to_postcard().is_err() {
            continue;
        }
        assert_eq!(a.checksum(), b.checksum(), "{values:?}");
        assert_eq!(a.snapshot().unwrap().diff(&b.snapshot().unwrap()), Ok(None));
        for route in &ROUTES[..3] {
            let [a, b] = [&a, &b].map(|zoo| route.write(zoo.save()).ok());
            assert!(a == b, "{route:?}: {values:?}");
        }
    }
}
