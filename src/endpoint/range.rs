//! The `Range` field (RFC 9110, 14).

use std::ops::Range;

#[derive(Debug, PartialEq, Eq)]
pub enum Portion {
    Whole,
    Part(Range<usize>),
    Unsatisfiable,
}

/// A server may ignore the field (14.2), and does so for several ranges, or a malformed one.
pub fn portion(field: &[u8], length: usize) -> Portion {
    let Some(bounds) = parse(field).filter(|_| length > 0) else { return Portion::Whole };
    let range = match bounds {
        (Some(first), Some(last)) if last < first => return Portion::Whole,
        (Some(first), last) => {
            first..last.map_or(length, |last| last.saturating_add(1).min(length))
        }
        (None, Some(suffix)) => length.saturating_sub(suffix)..length,
        (None, None) => return Portion::Whole,
    };
    if range.is_empty() { Portion::Unsatisfiable } else { Portion::Part(range) }
}

fn parse(field: &[u8]) -> Option<(Option<usize>, Option<usize>)> {
    let (unit, range) = str::from_utf8(field).ok()?.split_once('=')?;
    let (first, last) = range.trim_ascii().split_once('-')?;
    let is_valid = unit.eq_ignore_ascii_case("bytes")
        && first.bytes().chain(last.bytes()).all(|it| it.is_ascii_digit());
    // Only a number too large to hold can fail to parse by now.
    let bound = |digits: &str| (!digits.is_empty()).then(|| digits.parse().unwrap_or(usize::MAX));
    is_valid.then(|| (bound(first), bound(last)))
}

#[cfg(test)]
mod tests {
    use super::{Portion::*, *};

    #[test]
    fn reads_one_range() {
        for (field, expected) in [
            ("bytes=2-4", Part(2..5)),
            ("BYTES=2-", Part(2..10)),
            ("bytes=2-99999999999999999999999", Part(2..10)),
            ("bytes=-3", Part(7..10)),
            ("bytes=-99", Part(0..10)),
            ("bytes=10-", Unsatisfiable),
            ("bytes=-0", Unsatisfiable),
            ("bytes=4-2", Whole),
            ("bytes=0-1,3-4", Whole),
            ("bytes=+1-2", Whole),
            ("bytes=-", Whole),
            ("lines=1-2", Whole),
        ] {
            assert_eq!(portion(field.as_bytes(), 10), expected, "{field}");
        }
    }

    #[test]
    fn a_part_always_lies_within_the_body() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..20_000 {
            let tail = (0..rng.usize(..7)).map(|_| b"0129--, \xff"[rng.usize(..9)]);
            let field: Vec<_> = b"bytes=".iter().copied().chain(tail).collect();
            let length = rng.usize(..30);
            if let Part(range) = portion(&field, length) {
                assert!(range.start < range.end && range.end <= length, "{field:?}");
            }
        }
    }
}
