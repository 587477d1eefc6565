//! Names and numbers, however they are spelled.

use std::borrow::Cow;

use indexmap::IndexMap;
use unicode_normalization::UnicodeNormalization;

fn letters(name: &str) -> impl Iterator<Item = char> {
    name.nfkc().filter(|it| it.is_alphanumeric()).flat_map(char::to_lowercase)
}

/// Equal for two names that differ only in case and in what stands between their words.
pub fn key(name: &str) -> String {
    letters(name).collect()
}

pub fn same(one: &str, other: &str) -> bool {
    // Headers are compared for each of thousands of files, and normalising is slow.
    fn plain(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(u8::is_ascii_alphanumeric).map(|it| it.to_ascii_lowercase())
    }
    if one.is_ascii() && other.is_ascii() {
        plain(one).eq(plain(other))
    } else {
        letters(one).eq(letters(other))
    }
}

/// That of the very name, or else of one that is the [`same`].
pub fn position<T>(named: &IndexMap<String, T>, name: &str) -> Option<usize> {
    named.get_index_of(name).or_else(|| named.keys().position(|it| same(it, name)))
}

pub fn find<'a, T>(named: &'a IndexMap<String, T>, name: &str) -> Option<&'a T> {
    position(named, name).map(|at| &named[at])
}

/// No vital reaches the thousands in a form like 1,234, so a comma is a decimal one.
pub fn number(text: &str) -> Option<f64> {
    let respelled =
        || text.nfkc().collect::<String>().trim().replacen(',', ".", 1).replacen('−', "-", 1);
    text.parse().or_else(|_| respelled().parse::<f64>()).ok().filter(|number| number.is_finite())
}

/// Whether a cell says that there is no value.
pub fn is_missing(cell: &str) -> bool {
    matches!(&*key(cell), "" | "na" | "nan" | "null" | "none")
}

/// Keeps a spreadsheet from running a user's name as a formula.
pub fn as_text(text: &str) -> Cow<'_, str> {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        format!("'{text}").into()
    } else {
        text.into()
    }
}
