//! JUnit XML, with the suite and class names that lit gives.

use std::collections::BTreeMap;

use quick_junit::{NonSuccessKind, Report, SerializeError, TestCase, TestCaseStatus, TestSuite};

use super::results::{Results, TestResult};
use crate::runner::Code;

/// The suite in which what could not run at all is reported.
const LEFT_OUT: &str = "left-out";

pub fn report(results: &Results) -> Result<String, SerializeError> {
    let mut suites = BTreeMap::new();
    for result in results.tests() {
        let name = result.test.suite.name.replace('.', "-");
        let case = case(result, &name);
        suites.entry(name.clone()).or_insert_with(|| TestSuite::new(name)).add_test_case(case);
    }
    // A reader of this file alone must not take the run for a success.
    for (item, reason) in results.skipped.failures() {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_message(reason);
        let suite = suites.entry(LEFT_OUT.into()).or_insert_with(|| TestSuite::new(LEFT_OUT));
        suite.add_test_case(TestCase::new(item.to_string(), status));
    }
    let mut report = Report::new("atomcheck");
    report.set_time(results.elapsed).add_test_suites(suites.into_values());
    // XML cannot hold these two, even as references. quick-junit removes the control characters.
    Ok(report.to_string()?.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}"))
}

fn case(result: &TestResult, suite: &str) -> TestCase {
    let TestResult { test, code, findings, .. } = result;
    let mut status = match code {
        Code::Unsupported | Code::Skipped => TestCaseStatus::skipped(),
        _ if code.is_failure() => TestCaseStatus::non_success(NonSuccessKind::Failure),
        _ => TestCaseStatus::success(),
    };
    if let Some(first) = findings.first() {
        status
            .set_type(code.to_string())
            .set_message(&first.message)
            .set_description(result.whole_output());
    }
    let name = test.name_in_suite();
    let path = std::path::Path::new(&*name);
    let folder = path
        .parent()
        .map(|folder| folder.to_string_lossy().replace('.', "_"))
        .filter(|folder| !folder.is_empty());
    let mut case =
        TestCase::new(path.file_name().unwrap_or_default().to_string_lossy().into_owned(), status);
    case.set_classname(format!("{suite}.{}", folder.as_deref().unwrap_or(suite)))
        .set_time(result.elapsed);
    case
}
