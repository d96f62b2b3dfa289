//! Says in a few words how one line became another.

use crate::review::align::Alignment;

/// The words that went and those that came, for each stretch in which two lines differ.
pub struct Edit<'w>(pub Vec<(Vec<&'w str>, Vec<&'w str>)>);

impl<'w> Edit<'w> {
    /// `None` if the words are the same.
    pub fn between(old: &[&'w str], new: &[&'w str]) -> Option<Self> {
        let rows = Alignment::from_ends(old, new, |&word| word).by(|&word| word).rows();
        let is_kept = |(old, new): &(Option<usize>, Option<usize>)| old.is_some() && new.is_some();
        let stretches = rows.split(is_kept).filter(|stretch| !stretch.is_empty()).map(|stretch| {
            let dropped = stretch.iter().filter_map(|row| Some(old[row.0?])).collect();
            (dropped, stretch.iter().filter_map(|row| Some(new[row.1?])).collect())
        });
        Some(Self(stretches.collect())).filter(|edit| !edit.0.is_empty())
    }

    /// `drops offset:16`, `adds nuw` or `4 → 8`, for each stretch.
    pub fn describe(&self) -> String {
        self.describe_as(|word, _| word.to_owned())
    }

    /// The same, with each word as `spell` gives it. It also gets the other side of the stretch.
    pub fn describe_as(&self, spell: impl Fn(&str, &[&str]) -> String) -> String {
        let join = |words: &[&str], others| {
            Vec::from_iter(words.iter().map(|it| spell(it, others))).join(" ")
        };
        let mut edits: Vec<String> = Vec::new();
        for (dropped, added) in &self.0 {
            let edit = match (join(dropped, added), join(added, dropped)) {
                (dropped, added) if added.is_empty() => format!("drops {dropped}"),
                (dropped, added) if dropped.is_empty() => format!("adds {added}"),
                (dropped, added) => format!("{dropped} → {added}"),
            };
            if !edits.iter().rev().take(8).any(|known| *known == edit) {
                edits.push(edit);
            }
        }
        edits.join(", ")
    }

    pub fn words(&self) -> impl Iterator<Item = &'w str> {
        self.0.iter().flat_map(|(dropped, added)| dropped.iter().chain(added)).copied()
    }
}
