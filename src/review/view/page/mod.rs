//! The report as one self-contained page. The data goes in as JSON, and the scripts draw what is
//! looked at, so that a large suite opens as quickly as a small one.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::example::texts;
use super::outline::headline;
use super::{Options, new_runs};
use crate::review::change::Section;
use crate::review::compare::Filter;
use crate::review::matrix::Matrix;
use crate::review::report::{File, Group, Report, Row, Site};
use crate::style::printable;

#[derive(Serialize)]
struct Data<'r, M> {
    headline: String,
    /// What to call the two versions. `None` if they are two RUN lines.
    sides: &'r Option<[String; 2]>,
    /// Every distinct line. The first is the missing side of a row.
    lines: Vec<String>,
    files: Vec<FileData<'r>>,
    groups: Vec<GroupData<'r>>,
    matrix: M,
}

#[derive(Serialize)]
struct FileData<'r> {
    path: &'r str,
    prefixes: &'r [&'r str],
    /// The name of each function, the operations of its input, and whether that was edited.
    functions: Vec<(&'r str, Vec<String>, bool)>,
    /// Function, prefix, and the instructions before and after.
    sizes: Vec<(usize, &'r str, usize, usize)>,
    /// The names of the two RUN lines, and for each row the index of its old and its new line.
    diffs: Vec<([&'r str; 2], Vec<usize>)>,
}

#[derive(Serialize)]
struct GroupData<'r> {
    section: Section,
    heading: &'static str,
    verb: &'r str,
    subject: String,
    rare: bool,
    remarks: Vec<String>,
    /// File, function, prefix, diff, row and line.
    sites: Vec<(usize, usize, &'r str, usize, usize, usize)>,
}

#[derive(Default)]
struct Lines(FxHashMap<String, usize>);

pub fn html(report: &Report, options: &Options) -> serde_json::Result<String> {
    let mut lines = Lines::default();
    let files = report.files.iter().map(|file| file_data(file, &mut lines)).collect();
    let breaches = report.breaches.iter().map(|breaches| {
        let subject = breaches[0].violation.missing.replace('`', "");
        let sites = breaches.iter().map(|breach| &breach.site);
        GroupData::new(report, Section::Broken, "lacks", subject, sites)
    });
    let likenesses = new_runs::likenesses(report);
    let groups = report.groups.iter().map(|Group { change, sites, is_rare }| GroupData {
        rare: *is_rare,
        remarks: new_runs::remarks(&likenesses, change.verb, &change.subject),
        ..GroupData::new(
            report,
            change.section(),
            change.verb,
            change.subject.to_string(),
            sites.iter(),
        )
    });
    let groups = breaches.chain(groups).collect();
    let versions: Vec<_> = report.files.iter().filter_map(|file| file.version).collect();
    let matrix = Matrix::of(&versions, &Filter::default());
    let data = Data {
        headline: headline(report, options),
        sides: &options.sides,
        lines: lines.in_order(),
        files,
        groups,
        matrix: super::matrix::json(&matrix),
    };
    // With no `<` left in it, the data cannot end its element.
    let data = serde_json::to_string(&data)?.replace('<', "\\u003c");
    Ok(format!(
        include_str!("page.html"),
        style = include_str!("page.css"),
        data = data,
        script = concat!(
            include_str!("state.js"),
            include_str!("review.js"),
            include_str!("sheets.js"),
            include_str!("main.js")
        )
    ))
}

fn file_data<'r>(file: &'r File, lines: &mut Lines) -> FileData<'r> {
    let input = |lines: &[&[u8]]| lines.iter().take(4).map(printable).collect();
    FileData {
        path: file.path,
        prefixes: &file.prefixes,
        functions: file
            .functions
            .iter()
            .map(|function| {
                (function.name.as_str(), input(&function.synchronisation), function.edited)
            })
            .collect(),
        sizes: file.sizes.iter().map(|it| (it.function, it.prefix, it.before, it.after)).collect(),
        diffs: file
            .diffs
            .iter()
            .map(|diff| (diff.runs, diff.rows.iter().flat_map(|row| lines.indices(row)).collect()))
            .collect(),
    }
}

impl<'r> GroupData<'r> {
    fn new(
        report: &Report,
        section: Section,
        verb: &'r str,
        subject: String,
        sites: impl Iterator<Item = &'r Site<'r>>,
    ) -> Self {
        let sites = sites.map(|site| {
            (site.file, site.function, site.prefix, site.diff, site.row(), report.line(site))
        });
        Self {
            section,
            heading: section.title(),
            verb,
            subject,
            rare: false,
            remarks: Vec::new(),
            sites: sites.collect(),
        }
    }
}

impl Lines {
    fn indices(&mut self, row: &Row) -> [usize; 2] {
        texts(row).map(|text| {
            let unused = self.0.len() + 1;
            text.map_or(0, |text| *self.0.entry(text).or_insert(unused))
        })
    }

    fn in_order(self) -> Vec<String> {
        let mut lines = vec![String::new(); self.0.len() + 1];
        self.0.into_iter().for_each(|(text, index)| lines[index] = text);
        lines
    }
}
