//! Runs a script against an input, one label's block at a time.

use std::ops::Range;

use crate::directive::Kind;
use crate::event::{Event, SearchResult, line_starts};
use crate::matcher::Matcher;
use crate::script::{Body, Check, Checklist, Definition};

/// A check failed. The events say which.
struct Failed;

/// A block in which a check failed. The checks after it were not tried.
pub struct FailedBlock<'a> {
    /// The label that opens the block, and where it matched.
    pub label: Option<(&'a Check<'a>, Range<usize>)>,
    /// The block's checks, with the label that closes it.
    pub checks: &'a [Check<'a>],
    /// How many of them passed. Floating ones pass along with the check that they wait for.
    pub passed: usize,
    /// From the end of the last match up to the closing label.
    pub rest: Range<usize>,
    /// The block's first event.
    pub first_event: usize,
}

pub struct Checker<'a> {
    pub matcher: Matcher<'a>,
    /// Every error, and whatever else `-v` and `-vv` ask for.
    pub events: Vec<Event<'a>>,
    script: &'a Checklist<'a>,
    /// The checks and the input that no block has covered yet.
    checks: &'a [Check<'a>],
    input: Range<usize>,
    label: Option<(&'a Check<'a>, Range<usize>)>,
    /// The `-NOT` checks that wait for the end of their range to be known.
    forbidden: Vec<&'a Check<'a>>,
}

impl<'a> Checker<'a> {
    pub fn new(script: &'a Checklist<'a>, input: &'a [u8]) -> Self {
        Self {
            matcher: Matcher::new(input, script.defined.clone(), script.options),
            events: Vec::new(),
            script,
            checks: &script.checks,
            input: 0..input.len(),
            label: None,
            forbidden: Vec::new(),
        }
    }

    /// Checks blocks until one fails, or none is left.
    pub fn next_failure(&mut self) -> Option<FailedBlock<'a>> {
        while !self.checks.is_empty() {
            if let Err(block) = self.next_block() {
                return Some(block);
            }
        }
        None
    }

    fn next_block(&mut self) -> Result<(), FailedBlock<'a>> {
        let mut block = FailedBlock {
            label: self.label.take(),
            checks: std::mem::take(&mut self.checks),
            passed: 0,
            rest: self.input.clone(),
            first_event: self.events.len(),
        };
        let mut end = self.input.end;
        if let Some(index) = block.checks.iter().position(|check| check.kind == Kind::Label) {
            let label = &block.checks[index];
            // Without the label no later block has a start, so checking ends here.
            let Ok(found) = self.expect(label, self.input.clone(), 1) else {
                let label = Some((label, self.input.start..self.input.start));
                return Err(FailedBlock { label, checks: &[], ..block });
            };
            (block.checks, self.checks) = block.checks.split_at(index + 1);
            (block.rest.end, end, self.input.start) = (found.start, found.end, found.end);
            self.label = Some((label, found));
        }
        if self.script.options.enable_var_scope && block.label.is_some() {
            self.matcher.values.clear_locals();
        }
        for group in block.checks.split_inclusive(|check| !check.is_floating()) {
            match self.check_group(group, block.rest.start..end) {
                Ok(matched_to) => block.rest.start = matched_to,
                Err(Failed) => return Err(block),
            }
            block.passed += group.len();
        }
        Ok(())
    }

    /// Checks any floating checks and the one that they wait for. Returns where that one's match ends.
    fn check_group(
        &mut self,
        group: &'a [Check<'a>],
        mut range: Range<usize>,
    ) -> Result<usize, Failed> {
        let (floating, check) = (&group[..group.len() - 1], &group[group.len() - 1]);
        self.forbidden.clear();
        self.forbidden.extend(&self.script.implicit);
        for run in floating.chunk_by(|one, other| one.kind == other.kind) {
            if run[0].kind == Kind::Not {
                self.forbidden.extend(run);
            } else {
                let covered = self.match_in_any_order(run, range.clone())?;
                self.check_forbidden(range.start..covered.start)?;
                range.start = covered.end;
            }
        }

        let mut found = self.expect(check, range.clone(), 1)?;
        for repetition in 2..=check.kind.count() {
            found.end = self.expect(check, found.end..range.end, repetition)?.end;
        }
        let skipped = range.start..found.start;
        let breaks = || line_starts(&self.matcher.input()[skipped.clone()]).take(2).count();
        let misplaced = match check.kind {
            Kind::Same => breaks() != 0,
            Kind::Next | Kind::Empty => breaks() != 1,
            _ => false,
        };
        if misplaced {
            self.record(check, SearchResult::WrongLine { previous_end: range.start }, found, 1);
            return Err(Failed);
        }
        self.check_forbidden(skipped)?;
        Ok(found.end)
    }

    /// Matches a run of `-DAG` checks, none on text that an earlier one took. Returns the range that they span.
    fn match_in_any_order(
        &mut self,
        checks: &'a [Check<'a>],
        range: Range<usize>,
    ) -> Result<Range<usize>, Failed> {
        let options = self.script.options;
        let mut span = range.end..range.start;
        // In input order.
        let mut taken: Vec<Range<usize>> = Vec::new();
        for check in checks {
            let (mut from, mut index) = (range.start, 0);
            let found = loop {
                let found = self.search(check, from..range.end, 1)?.ok_or(Failed)?;
                index += taken[index..].partition_point(|earlier| earlier.end <= found.start);
                let Some(earlier) = taken.get(index).filter(|earlier| earlier.start < found.end)
                else {
                    break found;
                };
                if options.reporting.shows_searches() {
                    self.record(check, SearchResult::Found, found.clone(), 1);
                    self.record(check, SearchResult::Overlaps(earlier.clone()), found, 1);
                }
                (from, index) = (earlier.end, index + 1);
            };
            span = span.start.min(found.start)..span.end.max(found.end);
            if options.reporting.shows_matches() {
                self.record(check, SearchResult::Found, found.clone(), 1);
            }
            if !options.allow_dag_overlap {
                taken.insert(index, found);
            }
        }
        Ok(span)
    }

    /// Reports every waiting `-NOT` check that matches in `range`.
    fn check_forbidden(&mut self, range: Range<usize>) -> Result<(), Failed> {
        let mut result = Ok(());
        for index in 0..self.forbidden.len() {
            let check = self.forbidden[index];
            match self.search(check, range.clone(), 1) {
                Ok(None) => continue,
                Ok(Some(found)) => self.record(check, SearchResult::Found, found, 1),
                Err(Failed) => {}
            }
            result = Err(Failed);
        }
        self.forbidden.clear();
        result
    }

    #[inline]
    fn expect(
        &mut self,
        check: &'a Check<'a>,
        range: Range<usize>,
        repetition: u32,
    ) -> Result<Range<usize>, Failed> {
        let found = self.search(check, range, repetition)?.ok_or(Failed)?;
        let reporting = &self.script.options.reporting;
        if reporting.shows_searches()
            || reporting.shows_matches() && !matches!(check.body, Body::End)
        {
            self.record(check, SearchResult::Found, found.clone(), repetition);
        }
        Ok(found)
    }

    /// Finds a check and sets its variables. A search that finds nothing is recorded here, a match by the caller.
    #[inline]
    fn search(
        &mut self,
        check: &'a Check<'a>,
        range: Range<usize>,
        repetition: u32,
    ) -> Result<Option<Range<usize>>, Failed> {
        match self.matcher.find(check, range.clone()) {
            Ok(Some(found)) => {
                self.matcher.bind(check);
                Ok(Some(found))
            }
            Ok(None) => {
                if check.kind != Kind::Not || self.script.options.reporting.shows_searches() {
                    self.record(check, SearchResult::NotFound, range, repetition);
                }
                Ok(None)
            }
            Err(errors) => {
                self.record(check, SearchResult::Invalid(errors), range, repetition);
                Err(Failed)
            }
        }
    }

    #[cold]
    fn record(
        &mut self,
        check: &'a Check<'a>,
        result: SearchResult<'a>,
        range: Range<usize>,
        repetition: u32,
    ) {
        let values = &self.matcher.values;
        let substituted = check
            .substitutions()
            .filter_map(|used| Some((used, used.value(values).ok()?)))
            .collect();
        let captured =
            if matches!(result, SearchResult::Found) { self.captures(check) } else { Vec::new() };
        self.events.push(Event { check, result, range, repetition, substituted, captured });
    }

    /// The last definition of each variable in the match just found.
    fn captures(&self, check: &Check<'a>) -> Vec<(&'a [u8], Range<usize>)> {
        let mut definitions: Vec<_> = check.definitions().rev().collect();
        definitions
            .sort_by_key(|definition| (definition.format.is_some(), definition.variable.name));
        definitions.dedup_by_key(|definition| definition.variable.id);
        let capture = |definition: &Definition<'a>| {
            (definition.variable.name, self.matcher.group(definition.group))
        };
        let mut captures: Vec<_> = definitions.into_iter().map(capture).collect();
        captures.sort_by_key(|(_, range)| range.start);
        captures
    }
}
