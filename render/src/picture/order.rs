//! The order of names along an axis or in a legend. A wrong one draws a trend that is not there.

use std::cmp::Ordering;

use super::Variable;

#[derive(Clone, PartialEq)]
pub enum Order {
    Rows,
    Name,
    Ascending,
    Descending,
    /// These come first.
    Listed(Vec<String>),
}

impl Order {
    pub const NAMED: [(&str, Self); 4] = [
        ("rows", Self::Rows),
        ("name", Self::Name),
        ("ascending", Self::Ascending),
        ("descending", Self::Descending),
    ];
}

const MONTHS: &str =
    "january february march april may june july august september october november december";
const DAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";

/// The order in which so few names come may well mean something.
const FEW: usize = 12;

/// What decides an order where the names themselves do not.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Usual {
    /// A line is read as a sequence, so its names stay as they come.
    Rows,
    /// Many names that are scattered among the rows are easier to find when sorted.
    Tidy,
    Descending,
    /// A name gets the same colour in every picture.
    Name,
}

/// The levels of a variable in the order to draw them. `heights` has one for each, or none.
pub(super) fn arrange(
    variable: &Variable,
    given: Option<&Order>,
    usual: Usual,
    heights: &[f64],
) -> Vec<usize> {
    let (names, inherent) = (variable.names(), inherent(variable));
    let mut order = Vec::from_iter(0..names.len());
    let by_name =
        |order: &mut Vec<usize>| order.sort_by_cached_key(|&level| natural(&names[level]));
    let counts = variable.counts();
    let height = |level: usize| heights.get(level).copied().unwrap_or(counts[level] as f64);
    // Rows that were sorted by their heights, one for each name, were meant to be drawn so.
    let is_ranked = names.len() == variable.rows
        && heights.len() > 2
        && variable.level_values().is_none()
        && (heights.is_sorted() || heights.iter().rev().is_sorted());
    match (given, inherent, usual) {
        (Some(Order::Listed(listed)), ..) => {
            order = arrange(variable, None, usual, heights);
            order.sort_by_key(|&level| {
                listed.iter().position(|name| *name == names[level]).unwrap_or(usize::MAX)
            });
        }
        (Some(Order::Rows), ..) => {}
        (None, ..) if is_ranked && usual == Usual::Tidy => {}
        (None | Some(Order::Name), Some(inherent), _) => order = inherent,
        (Some(Order::Name), ..) | (None, _, Usual::Name) => by_name(&mut order),
        (Some(Order::Ascending), ..) => order.sort_by_cached_key(|&level| Rank(height(level))),
        (Some(Order::Descending), ..) | (None, _, Usual::Descending) => {
            order.sort_by_cached_key(|&level| Rank(-height(level)));
        }
        (None, _, Usual::Tidy) if names.len() > FEW && !variable.comes_in_runs() => {
            by_name(&mut order)
        }
        _ => {}
    }
    order
}

/// The order that the names have by themselves: as numbers, times, months, days of the week, hours,
/// or one text around different numbers.
pub(super) fn inherent(variable: &Variable) -> Option<Vec<usize>> {
    if let Some(order) = variable.by_value() {
        return Some(order);
    } else if variable.is_ambiguous {
        return Some((0..variable.level_count()?).collect());
    }
    let names = Vec::from_iter(variable.names().iter().map(|name| name.trim().to_lowercase()));
    type Reader = fn(&str) -> Option<Vec<f64>>;
    let readers: [Reader; 4] =
        [|name| in_calendar(name, MONTHS), |name| in_calendar(name, DAYS), clock, quarter];
    let read = |reader: Reader| names.iter().map(|name| reader(name)).collect();
    let keys: Vec<Vec<f64>> = readers.into_iter().find_map(read).or_else(|| numbered(&names))?;
    let mut order = Vec::from_iter(0..names.len());
    order.sort_by(|&a, &b| keys[a].partial_cmp(&keys[b]).unwrap_or(Ordering::Equal));
    // A year may start in April, and a night at ten.
    let is_turned = names.len() > 2
        && variable.comes_in_runs()
        && order.windows(2).all(|pair| pair[1] == (pair[0] + 1) % names.len());
    Some(if is_turned { (0..names.len()).collect() } else { order })
}

/// A word of a list or its start, with any year.
fn in_calendar(name: &str, words: &str) -> Option<Vec<f64>> {
    let (text, numbers) = parts(name);
    let word = text.trim_matches(|c: char| !c.is_alphabetic());
    let place = words.split(' ').position(|whole| word.len() >= 3 && whole.starts_with(word))?;
    // Beside a month, a number is a day or a year.
    let (days, years): (Vec<f64>, Vec<f64>) =
        numbers.iter().map(|n| n.abs()).partition(|&n| n <= 31.0 && !name.contains(['-', '\'']));
    Some([years, vec![place as f64], days].concat())
}

fn clock(name: &str) -> Option<Vec<f64>> {
    let (text, mut numbers) = parts(name);
    let half =
        ["am", "pm"].iter().position(|half| text.trim_start_matches(['#', ':', ' ']) == *half)?;
    let hour = numbers.first_mut()?;
    *hour = *hour % 12.0 + 12.0 * half as f64;
    Some(numbers)
}

fn quarter(name: &str) -> Option<Vec<f64>> {
    let (text, numbers) = parts(name);
    let is_first = ["q#", "h#"].iter().any(|start| text.starts_with(start));
    Some(numbers.iter().rev().map(|n| n.abs()).collect()).filter(|_| is_first && text.len() <= 5)
}

/// Such as "Week 3" and "5:00", or ranges such as "<10", "10-19" and "20+".
fn numbered(names: &[String]) -> Option<Vec<Vec<f64>>> {
    let words = |text: &str| String::from_iter(text.chars().filter(|c| c.is_alphabetic()));
    let first = words(names.first()?);
    let key = |name: &String| {
        let mut numbers =
            Some(parts(name).1).filter(|numbers| !numbers.is_empty() && words(name) == first)?;
        numbers.insert(1, if name.starts_with(['<', '≤']) { -1.0 } else { 0.0 });
        Some(numbers)
    };
    let mut keys: Vec<Vec<f64>> = names.iter().map(key).collect::<Option<_>>()?;
    // In "Week 5 2024", the year counts for most.
    let ends_with_year = |key: &Vec<f64>| matches!(key[..], [..=53.0, .., 1900.0..2200.0]);
    if keys.iter().all(ends_with_year) {
        keys.iter_mut().for_each(|key| key.rotate_right(1));
    }
    Some(keys)
}

/// A name with `#` for each of its numbers, and those.
fn parts(name: &str) -> (String, Vec<f64>) {
    let (mut text, mut numbers, mut rest) = (String::new(), Vec::new(), name);
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let length = rest[start..].find(|c: char| !c.is_ascii_digit() && !".,".contains(c));
        let (digits, after) = rest[start..].split_at(length.unwrap_or(rest.len() - start));
        text += &rest[..start];
        let is_negative = text
            .strip_suffix('-')
            .is_some_and(|before| !before.ends_with(|c: char| c == '#' || c.is_alphanumeric()));
        let sign = if is_negative { -1.0 } else { 1.0 };
        match digits.replace(',', "").parse::<f64>() {
            Ok(number) if !text.ends_with('v') => numbers.push(sign * number),
            // A version has several points.
            _ => {
                numbers.extend(digits.split(['.', ',']).filter_map(|part| part.parse::<f64>().ok()))
            }
        }
        text.push('#');
        rest = after;
    }
    (text + rest, numbers)
}

/// As the alphabet has it, in either case, with numbers by their values.
fn natural(name: &str) -> (String, Vec<Rank>, &str) {
    let (text, numbers) = parts(&name.to_lowercase());
    (text, numbers.into_iter().map(Rank).collect(), name)
}

#[derive(PartialEq)]
struct Rank(f64);

impl Eq for Rank {}

impl Ord for Rank {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0)
    }
}

impl PartialOrd for Rank {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
