//! Reading the command line.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

/// The value of `--option`.
///
/// # Errors
/// If it is missing, no whole number, or outside `range`.
pub fn number<N: FromStr + PartialOrd + Display>(
    parser: &mut lexopt::Parser,
    option: &str,
    range: RangeInclusive<N>,
) -> Result<N, lexopt::Error> {
    let text = parser.value()?;
    let number = text.to_str().and_then(|text| text.parse().ok());
    number.filter(|number| range.contains(number)).ok_or_else(|| {
        let (least, most) = (range.start(), range.end());
        format!("--{option} takes a whole number from {least} to {most}, not {text:?}").into()
    })
}
