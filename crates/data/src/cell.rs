//! What a cell's text means, in a table, a file of labels or a live stream.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// An `f64` holds every whole number below this exactly.
pub(crate) const EXACT_BELOW: f64 = (1u64 << 53) as f64;

/// What Excel shows where a formula fails, in its commonest languages, and LibreOffice's `Err:502`.
pub(crate) fn is_formula_error(cell: &str) -> bool {
    const BARE: [&str; 6] = ["N/A", "NV", "N/D", "N/B", "Н/Д", "GETTING_DATA"];
    let is_name = |name: &str| {
        let is_shouted = !name.contains(char::is_lowercase) && name.contains(char::is_alphabetic);
        is_shouted && (name.ends_with(['!', '?']) || BARE.contains(&name))
    };
    // A column that is too narrow shows only hashes.
    cell.strip_prefix('#').is_some_and(|name| is_name(name) || name.starts_with("###"))
        || cell.strip_prefix("Err:").is_some_and(|code| code.parse::<u16>().is_ok())
}

/// Whether a cell among words says that there is no value. `none`, `-` and `Na` are words.
pub(crate) fn names_nothing(cell: &str) -> bool {
    const MARKS: [&str; 12] =
        ["", "?", "NA", "N/A", "n/a", "NaN", "nan", "NAN", "NaT", "null", "NULL", "<NA>"];
    MARKS.contains(&cell) || is_formula_error(cell)
}

/// Whether a cell among numbers or dates says that there is no value.
pub(crate) fn is_missing(cell: &str) -> bool {
    const MARKS: [&str; 14] = [
        "na", "n/a", "n.a.", "nan", "-nan", "null", "none", "-", "--", "–", "—", ".", "#n/a", "\\N",
    ];
    names_nothing(cell) || MARKS.iter().any(|mark| cell.eq_ignore_ascii_case(mark))
}

/// A label or a category, trimmed, and in its plain form if it is a number: `7.0`, `+7` and `7e+00`
/// are `7`. No digit is ever rounded away, and codes such as `007`, `12E3` and `3.10` stay.
pub(crate) fn plain_spelling(text: &str) -> Cow<'_, str> {
    let text = text.trim();
    let Some(number) = text.parse::<f64>().ok().filter(|number| number.is_finite()) else {
        return text.into();
    };
    let unsigned = text.trim_start_matches(['+', '-']);
    if let Some((digits, exponent)) = unsigned.split_once(['e', 'E']) {
        let is_printed = digits.contains('.') || exponent.starts_with(['+', '-']);
        return if is_printed { (number + 0.0).to_string().into() } else { text.into() };
    }
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let sign = if number < 0.0 { "-" } else { "" };
    let whole = if whole.is_empty() { "0" } else { whole };
    match fraction.trim_end_matches('0') {
        "" => format!("{sign}{whole}").into(),
        _ => format!("{sign}{whole}.{fraction}").into(),
    }
}

/// What the spellings of one class or category share: `Red` is `red`, and `1.0` is `1`. Case tells
/// short codes apart, such as `AA` and `aa`.
pub(crate) fn word_key(word: &str) -> String {
    let word = plain_spelling(word);
    let is_word = word.chars().count() > 2 || word.eq_ignore_ascii_case("no");
    if is_word { folded(&word) } else { word.into_owned() }
}

/// The key of a fraction without the zeros at its end. `1.50` may stand for `1.5`, unless both occur.
pub(crate) fn without_last_zeros(key: &str) -> &str {
    let is_fraction = key.contains('.') && key.parse::<f64>().is_ok();
    if is_fraction { key.trim_end_matches('0') } else { key }
}

/// A heading or a word as it is compared: in one Unicode form and case, with plain single spaces,
/// and with no full stop at its end.
pub(crate) fn folded(text: &str) -> String {
    let text = text.nfkc().collect::<String>().to_lowercase();
    text.split_whitespace().collect::<Vec<_>>().join(" ").trim_end_matches('.').into()
}
