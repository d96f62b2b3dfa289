//! lit's JSON report, with a few more fields.

use serde_json::{Value, json};

use super::finding::Finding;
use super::results::{Results, TestResult};

pub fn report(results: &Results) -> Value {
    json!({
        "__version__": [22, 0, 0],
        "elapsed": results.elapsed.as_secs_f64(),
        "compiler": results.compiler,
        "commands": { "started": results.jobs.started, "warm": results.jobs.warm, "cached": results.jobs.cached, "unaffected": results.jobs.unaffected, "wrongly_reusable": results.jobs.wrongly_reusable },
        "left_out": results.skipped,
        "tests": results.tests().map(test).collect::<Value>(),
    })
}

fn test(result: &TestResult) -> Value {
    let finding =
        |Finding { kind, triage, line, function, prefixes, message, command, .. }: &Finding| {
            json!({
                "kind": kind,
                "triage": triage,
                "line": line,
                "function": function,
                "prefixes": prefixes,
                "message": message,
                "command": command,
            })
        };
    json!({
        "name": result.test.name(),
        "code": result.code,
        "elapsed": result.elapsed.as_secs_f64(),
        "output": result.whole_output(),
        "file": result.test.display_path().to_string_lossy(),
        "failing_prefixes": result.failing_prefixes,
        "findings": result.findings.iter().map(finding).collect::<Value>(),
    })
}
