//! Says in a few words how one line became another.

use crate::review::align::Alignment;

/// `drops offset:16`, `adds nuw` or `4 → 8`, for each stretch of words that differs.
pub fn describe(old: &[&str], new: &[&str]) -> Option<String> {
    let rows = Alignment::new(old, new).by(|&word| word).rows();
    let is_kept = |(old, new): &(Option<usize>, Option<usize>)| old.is_some() && new.is_some();
    let stretches = rows.split(is_kept).filter(|stretch| !stretch.is_empty());
    let edits = stretches.map(|stretch| {
        let dropped: Vec<&str> = stretch.iter().filter_map(|row| Some(old[row.0?])).collect();
        let added: Vec<&str> = stretch.iter().filter_map(|row| Some(new[row.1?])).collect();
        match (dropped.join(" "), added.join(" ")) {
            (dropped, added) if added.is_empty() => format!("drops {dropped}"),
            (dropped, added) if dropped.is_empty() => format!("adds {added}"),
            (dropped, added) => format!("{dropped} → {added}"),
        }
    });
    edits.reduce(|all, edit| format!("{all}, {edit}"))
}
