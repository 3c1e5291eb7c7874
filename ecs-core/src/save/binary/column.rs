//! The values of one column, in either encoding: plain postcard, or values that describe themselves.

use crate::save::canonical::{Rules, Target};
use crate::save::codec::{Batch, encoder, put};
use crate::save::draft::Source;
use crate::save::shape::Shape;
use crate::save::stack::with_large_stack;
use crate::save::state::{Holders, State};
use crate::save::value::{Data, HiddenItems, Node};
use crate::save::wire::Wire;
use crate::save::{SaveError, SaveErrorKind};
use crate::storage::Column;
use serde::{Deserialize, Serialize};

/// How many values are read back at a time, so that they stay in the cache.
const BATCH: usize = 256;

/// Its postcard is part of the save format.
#[derive(Serialize, Deserialize)]
pub(super) enum Encoding<'a> {
    Postcard(#[serde(borrow)] Shape<'a>),
    /// Each value is a [`Data`], captured as for a readable format.
    Described,
}

pub(in crate::save) struct Encoded {
    pub(super) encoding: Encoding<'static>,
    pub(super) bytes: Vec<u8>,
}

/// Uses plain postcard if that holds the values. With `is_checked`, reading them back decides.
pub(in crate::save) fn write(
    state: &State<'_>,
    column: &Holders<'_>,
    is_checked: bool,
) -> Result<Encoded, SaveError> {
    let before = HiddenItems::count();
    let plain = write_postcard(column);
    // Only a tree of the value can sort the hash maps whose type is hidden.
    let may_vary = before.has_risen();
    let plain = match plain {
        // A `Deserialize` may ask for other types than its `Serialize` gave, with the same bytes.
        Some((shape, bytes)) if is_checked => [shape, Shape::default()]
            .into_iter()
            .find(|shape| reads_back(column, shape, &bytes))
            .map(|shape| (shape, bytes)),
        unchecked => unchecked,
    };
    let plain = plain.map(|(shape, bytes)| Encoded { encoding: Encoding::Postcard(shape), bytes });
    match plain {
        Some(plain) if !may_vary => Ok(plain),
        _ => with_large_stack(|| write_described(state, column, is_checked))
            .or_else(|error| plain.ok_or(error)),
    }
}

fn write_postcard(column: &Holders<'_>) -> Option<(Shape<'static>, Vec<u8>)> {
    let writers = column.info().saver().expect("the state has been checked").writers;
    let mut to = encoder(0);
    let all = Batch::Stored(column.values, &column.places);
    (writers.column)(all, Rules::new(Target::Postcard), &mut to).ok()?;
    Some(((writers.shape)(all), to.output.0))
}

/// Whether the values that are read from `bytes` would be written as the same bytes.
fn reads_back(column: &Holders<'_>, shape: &Shape<'_>, bytes: &[u8]) -> bool {
    let (info, count) = (column.info(), column.indices.len());
    let write = info.saver().expect("the state has been checked").writers.column;
    let (mut wire, mut values, mut again) = (Wire::new(bytes), Column::new(info), encoder(0));
    let all_match = (0..count).step_by(BATCH).all(|first| {
        let (before, len) = (wire.rest(), BATCH.min(count - first));
        values.clear();
        again.output.0.clear();
        shape.read(Source::unconverted(info), &mut wire, first..first + len, &mut values).is_ok()
            && {
                write(Batch::Loaded(&values), Rules::new(Target::Postcard), &mut again).is_ok()
                    && again.output.0 == before[..before.len() - wire.rest().len()]
            }
    });
    all_match && wire.rest().is_empty()
}

/// This encoding loses nothing. A value that loads as another was changed by its own type.
fn write_described(
    state: &State<'_>,
    column: &Holders<'_>,
    is_checked: bool,
) -> Result<Encoded, SaveError> {
    let (mut to, mut values) = (encoder(0), Column::new(column.info()));
    for position in 0..column.indices.len() {
        let refuse = |cause: &str| state.refuse(column, Some(position), cause);
        let node = Node::of(column.value(position), Rules::new(Target::Described), true);
        let start = to.output.0.len();
        put(&mut to, Data::from(&node.map_err(|error| refuse(&error.to_string()))?));
        if is_checked {
            let from = &mut Wire::described(&to.output.0[start..]);
            read_described(Source::unconverted(column.info()), from, &mut values).map_err(
                |error| {
                    refuse(&format!(
                        "no format could load it, since its `Deserialize` refuses what its \
                     `Serialize` writes: {}",
                        error.cause()
                    ))
                },
            )?;
            values.clear();
        }
    }
    Ok(Encoded { encoding: Encoding::Described, bytes: to.output.0 })
}

fn read_described(
    source: Source<'_>,
    from: &mut Wire<'_>,
    to: &mut Column,
) -> Result<(), SaveError> {
    source.read_value(Data::deserialize(from)?.reader(true), to).map_err(SaveError::invalid)
}

impl Encoded {
    /// All the values, as a load would have them.
    pub fn read(&self, column: &Holders<'_>) -> Result<Column, SaveError> {
        let (source, mut values) = (Source::unconverted(column.info()), Column::new(column.info()));
        self.encoding.read(source, &self.bytes, column.indices.len(), &mut values)?;
        Ok(values)
    }
}

impl Encoding<'_> {
    /// Appends `count` values. After an error, the length of `to` tells which failed, if any did.
    pub(super) fn read(
        &self,
        source: Source<'_>,
        bytes: &[u8],
        count: usize,
        to: &mut Column,
    ) -> Result<(), SaveError> {
        let mut wire = Wire::new(bytes);
        match self {
            Self::Postcard(shape) => shape.read(source, &mut wire, 0..count, to),
            Self::Described => with_large_stack(|| {
                wire = Wire::described(bytes);
                (0..count).try_for_each(|_| read_described(source, &mut wire, to))
            }),
        }
        .map_err(advise)?;
        match wire.rest().len() {
            0 => Ok(()),
            left => {
                Err(advise(SaveError::invalid(format!("{left} bytes are left after its values"))))
            }
        }
    }
}

/// Values that do not fit their type are far more often from an older game than damaged.
fn advise(error: SaveError) -> SaveError {
    let kind = match error.kind() {
        SaveErrorKind::CutOff | SaveErrorKind::Invalid => SaveErrorKind::Invalid,
        SaveErrorKind::Unsupported => SaveErrorKind::Unsupported,
        _ => return error,
    };
    let advice = "if its type has changed, give the save a version and `convert` it";
    SaveError::new(kind, format_args!("{}; {advice}", error.cause()))
}
