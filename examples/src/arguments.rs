//! Reading the command line.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

/// What `parse` makes of the command line. After an error, it prints that and `usage`, and ends the
/// program with status 2.
pub fn parse_or_exit<T>(
    usage: &str,
    parse: impl FnOnce(&mut lexopt::Parser) -> Result<T, lexopt::Error>,
) -> T {
    parse(&mut lexopt::Parser::from_env()).unwrap_or_else(|error| {
        eprintln!("error: {error}\n\n{usage}");
        std::process::exit(2)
    })
}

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
