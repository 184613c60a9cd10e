//! Users' text: reading it from bytes, and showing it without letting it act.

use std::{borrow::Cow, sync::LazyLock};

use regex::{Captures, Regex};

/// Control characters and those that draw nothing. Of the variation selectors, the two that choose
/// between text and emoji are left out, since ordinary prose is full of them.
pub static UNSEEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"[\p{Cc}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}--[\u{FE0E}\u{FE0F}]]")
});

/// Compiles a regular expression that is part of the program.
pub fn pattern(source: &'static str) -> Regex {
    Regex::new(source).expect("built-in patterns are valid")
}

/// Decodes UTF-8, or whatever a byte-order mark names. Malformed bytes become U+FFFD.
pub fn decode(bytes: &[u8]) -> (Cow<'_, str>, Malformed) {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    (text, malformed)
}

pub type Malformed = bool;

/// Clients skip a UTF-8 byte-order mark, and read no other encoding.
pub fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

/// `text` on one line, with everything that could steer a terminal or hide from a reader escaped.
pub fn printable(text: &str) -> Cow<'_, str> {
    let escaped =
        UNSEEN.replace_all(text, |found: &Captures| found[0].escape_default().to_string());
    // GitHub's runner takes this for the start of a command, anywhere in a line of its log.
    if escaped.contains("##[") { escaped.replace("##[", r"##\[").into() } else { escaped }
}

/// As [`printable`], but with each run of white space as one space.
pub fn one_line(text: &str) -> String {
    printable(&text.split_whitespace().collect::<Vec<_>>().join(" ")).into_owned()
}

/// `1 skill`, `2 skills`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `text` cut at a word, with an ellipsis, so that it takes at most `limit` UTF-16 units.
pub fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit || text.encode_utf16().count() <= limit {
        return text.into();
    }
    let mut units = 0;
    let end = text.find(|c: char| {
        units += c.len_utf16();
        units >= limit
    });
    let head = &text[..end.unwrap_or(text.len())];
    // Chinese and Japanese have few spaces, so one far from the end is no word boundary.
    let space = head.rfind(char::is_whitespace).filter(|at| head.len() - at < 80);
    format!("{}…", head[..space.unwrap_or(head.len())].trim_end()).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_what_a_terminal_would_obey() {
        assert_eq!(printable("a\x1b[2J\n\u{202e}ż 部"), r"a\u{1b}[2J\n\u{202e}ż 部");
    }

    #[test]
    fn shortens_by_utf16_units() {
        assert_eq!(shorten("one two three", 13), "one two three");
        assert_eq!(shorten("one two three", 12), "one two…");
        assert_eq!(shorten("😀😀😀", 5), "😀😀…");
        assert_eq!(shorten("部署网站", 4), "部署网站");
    }
}
