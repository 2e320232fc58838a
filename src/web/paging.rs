//! The links between a list's pages. A cursor leads only onward, so the address keeps those of the pages before.

/// This parameter holds the earlier pages' cursors, with commas between.
pub const TRAIL: &str = "earlier";
const CURSOR: &str = "cursor";
/// This keeps an address short. From the last page that it remembers, going back leads to the first.
const MOST_REMEMBERED: usize = 40;

/// Gives the address of the page that starts at `cursor`, which follows the page at `here`.
pub fn next(here: &str, cursor: &str) -> String {
    let mut place = Place::parse(here);
    place.cursors.push(cursor.to_owned());
    place.cursors.drain(..place.cursors.len().saturating_sub(MOST_REMEMBERED));
    place.address()
}

/// Gives nothing on the first page.
pub fn previous(here: &str) -> Option<String> {
    let mut place = Place::parse(here);
    place.cursors.pop()?;
    Some(place.address())
}

struct Place<'a> {
    path: &'a str,
    filters: Vec<(String, String)>,
    /// The last is this page's own.
    cursors: Vec<String>,
}

impl<'a> Place<'a> {
    fn parse(here: &'a str) -> Self {
        let (path, query) = here.split_once('?').unwrap_or((here, ""));
        let mut place = Self { path, filters: Vec::new(), cursors: Vec::new() };
        let mut own_cursor = None;
        for (name, value) in form_urlencoded::parse(query.as_bytes()).into_owned() {
            match name.as_str() {
                TRAIL => place.cursors.extend(value.split(',').map(str::to_owned)),
                CURSOR => own_cursor = Some(value),
                _ => place.filters.push((name, value)),
            }
        }
        place.cursors.extend(own_cursor);
        place
    }

    fn address(mut self) -> String {
        if let Some(own_cursor) = self.cursors.pop() {
            self.filters.push((CURSOR.to_owned(), own_cursor));
        }
        if !self.cursors.is_empty() {
            self.filters.push((TRAIL.to_owned(), self.cursors.join(",")));
        }
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(self.filters).finish();
        format!("{}?{query}", self.path)
    }
}

/// A page of a list has this many rows.
pub const ROWS: i64 = 50;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn going_back_visits_the_same_pages_and_ends_at_the_first() {
        let mut pages = vec!["/console/events?account_id=7".to_owned()];
        for number in 1..=MOST_REMEMBERED {
            pages.push(next(&pages[number - 1], &number.to_string()));
            assert_eq!(previous(&pages[number]).as_ref(), Some(&pages[number - 1]));
        }
        assert_eq!(previous(&pages[0]), None);

        let far = next(&pages[MOST_REMEMBERED], "far");
        let way_back: Vec<String> = std::iter::successors(previous(&far), |page| previous(page)).collect();
        assert_eq!((way_back.len(), way_back.last()), (MOST_REMEMBERED, Some(&pages[0])));
    }
}
