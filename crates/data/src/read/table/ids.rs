//! Finding the columns that name a table's rows.

use super::body::Body;
use super::dialect::Dialect;
use super::guess::Spread;
use crate::calendar::are_moments;
use crate::cell::folded;
use crate::counter::{counts_in_words, is_counter};
use crate::read::split::Split;

/// In fewer rows, words may differ by chance.
const FEWEST_ROWS: usize = 11;
pub(super) const NAMES_SPLITS: &str = "names the splits of the data";

/// Why the column is no feature, if it only tells the rows apart. Its cells decide: a heading never
/// drops a column of measurements, or of values that come again later.
///
/// Numbers in even steps, such as years or doses, are what `predicts_numbers` most often goes by, so
/// there a counter also needs the heading of one.
pub(super) fn reason(
    body: &Body,
    dialect: &Dialect,
    column: usize,
    predicts_numbers: bool,
) -> Option<&'static str> {
    let is_unique = || Spread::of(body, column).distinct == body.rows();
    let is_varied = || Spread::of(body, column).distinct * 10 > body.rows();
    let is_whole = || body.column(column).all(|cell| cell.fract() == 0.0);
    let heading = dialect.headings.get(column);
    let heads_counter = |it: &String| {
        is_unnamed(it) || says_id(it) || ["index", "row", "no", "#"].contains(&&*folded(it))
    };
    let may_count = !predicts_numbers || heading.is_some_and(heads_counter);
    match &body.words[column] {
        None if may_count && is_counter(body.column(column)) => Some("counts the rows"),
        Some(words) if are_splits(&words.list) => Some(NAMES_SPLITS),
        Some(words) if are_moments(&words.list) => None,
        Some(words) if counts_in_words(body.column(column), &words.list) => Some("counts the rows"),
        Some(words)
            if body.rows() >= FEWEST_ROWS
                && words.list.len() >= body.rows()
                && words.list.iter().filter(|it| dialect.notation.parse(it).is_some()).count()
                    * 2
                    < body.rows() =>
        {
            Some("names the rows")
        }
        // pandas and R write their row names under no heading. Joined frames repeat them.
        _ if column == 0
            && heading.is_some_and(|it| is_unnamed(it))
            && is_whole()
            && is_varied() =>
        {
            Some("names the rows")
        }
        _ if heading.is_some_and(|it| says_id(it)) && is_whole() && is_unique() => {
            Some("names the rows")
        }
        // Words are numbered as they first come, so this holds for ids of any spelling.
        _ if heading.is_some_and(|it| says_id(it))
            && is_whole()
            && is_varied()
            && rises_in_runs(body.column(column)) =>
        {
            Some("counts the rows")
        }
        _ => None,
    }
}

/// Whether `cells` come in runs, one for each of many values, in rising order.
fn rises_in_runs(cells: impl Iterator<Item = f64> + Clone) -> bool {
    let pairs = cells.clone().zip(cells.skip(1));
    pairs.clone().all(|(a, b)| a <= b) && pairs.filter(|(a, b)| a < b).count() >= FEWEST_ROWS
}

fn are_splits(words: &[String]) -> bool {
    let split = |word: &String| Split::with_rest(word).filter(|it| it.1.is_empty()).map(|it| it.0);
    let splits: Option<Vec<_>> = words.iter().map(split).collect();
    splits.is_some_and(|it| it.contains(&Split::Train) && it.iter().any(|&it| it != Split::Train))
}

fn is_unnamed(heading: &str) -> bool {
    heading.is_empty() || folded(heading) == "unnamed: 0"
}

/// Whether the heading's last word is `id`, as in `user_id` and `PassengerId` but not in `lipid`.
pub(crate) fn says_id(heading: &str) -> bool {
    let stem = heading.strip_suffix("Id").or_else(|| heading.strip_suffix("ID"));
    stem.is_some_and(|stem| stem.ends_with(char::is_lowercase))
        || folded(heading).rsplit(['_', ' ', '-', '.']).next() == Some("id")
}
