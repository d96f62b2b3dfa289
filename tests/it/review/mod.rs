//! `diff`, `matrix`, the page and the digests.

mod browser;
mod code;
mod diff;
mod golden;
mod matrix;
mod page;
mod revisions;
mod targets;
mod waits;

use crate::support::Project;

const LLC: &str = "llc -mtriple=amdgcn-amd-amdhsa";
const ACQUIRE: &str =
    "global_load_dword v0, v0, s[0:1] sc1; s_waitcnt vmcnt(0); buffer_inv sc1; s_endpgm";

/// A repository with `files` committed.
fn committed(files: &[(&str, &str)]) -> Project {
    let project = Project::new();
    for (name, text) in files {
        project.write(name, text);
    }
    project.commit();
    project
}

fn run_line(cpu: &str, prefixes: &str) -> String {
    format!("; RUN: {LLC} -mcpu={cpu} < %s | FileCheck --check-prefixes={prefixes} %s\n")
}

/// A function with a block for each prefix. `; ` separates the lines of a block.
fn function(name: &str, blocks: &[(&str, &str)]) -> String {
    let mut text = format!("define void @{name}() {{\n");
    for (prefix, lines) in blocks {
        text += &format!("; {prefix}-LABEL: {name}:\n");
        text.extend(lines.split("; ").map(|line| format!("; {prefix}-NEXT:    {line}\n")));
    }
    text + "  fence acquire\n  ret void\n}\n"
}

/// `section: change @ function/prefix ...` for each group.
fn groups(project: &Project, args: &str) -> Vec<String> {
    let report = project.atomcheck(&format!("diff --format json {args}")).exits(0).json();
    let word = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    let describe = |group: &serde_json::Value| {
        let is_ordering =
            ["weaker", "altered", "stronger"].contains(&group["section"].as_str().unwrap());
        assert_eq!(group["ordering"], is_ordering);
        let sites = group["sites"].as_array().unwrap().iter();
        let sites: String = sites
            .map(|site| format!(" {}/{}", word(&site["function"]), word(&site["prefix"])))
            .collect();
        format!("{}: {} @{sites}", word(&group["section"]), word(&group["change"]))
    };
    report["groups"].as_array().unwrap().iter().map(describe).collect()
}

#[track_caller]
fn check_files(old: &str, new: &str, expected: &[&str]) {
    let project = committed(&[("t.ll", old)]);
    project.write("t.ll", new);
    assert_eq!(groups(&project, "t.ll"), expected);
}

/// Changes one block, and expects these changes in it.
#[track_caller]
fn check_block(old: &str, new: &str, expected: &[&str]) {
    let [old, new] =
        [old, new].map(|block| run_line("gfx942", "A") + &function("f", &[("A", block)]));
    let expected: Vec<String> = expected.iter().map(|change| format!("{change} @ f/A")).collect();
    check_files(&old, &new, &expected.iter().map(String::as_str).collect::<Vec<_>>());
}

/// A test of one function for `command`, with these lines as its checks.
fn test_for(command: &str, input: &str, lines: &str) -> String {
    let label = if command.starts_with("opt") { "@f(" } else { "f:" };
    let checks: String =
        lines.split("; ").map(|line| format!("; CHECK-NEXT:    {line}\n")).collect();
    format!(
        "; RUN: {command} < %s | FileCheck %s\ndefine amdgpu_kernel void @f() {{\n\
         ; CHECK-LABEL: {label}\n{checks}  {input}\n  %x = add i32 1, 2\n  ret void\n}}\n"
    )
}

/// The changes from the first to the second block of each pair, in one run of `diff`.
fn changes_in(command: &str, input: &str, pairs: &[(String, String)]) -> Vec<Vec<String>> {
    let project = Project::new();
    for (index, (old, _)) in pairs.iter().enumerate() {
        project.write(format!("{index}.ll"), test_for(command, input, old));
    }
    project.commit();
    for (index, (_, new)) in pairs.iter().enumerate() {
        project.write(format!("{index}.ll"), test_for(command, input, new));
    }
    let report = project.atomcheck("diff --format json").exits(0).json();
    let mut changes = vec![Vec::new(); pairs.len()];
    for group in report["groups"].as_array().unwrap() {
        for site in group["sites"].as_array().unwrap() {
            let index: usize =
                site["file"].as_str().unwrap().trim_end_matches(".ll").parse().unwrap();
            let [section, change] =
                ["section", "change"].map(|field| group[field].as_str().unwrap());
            changes[index].push(format!("{section}: {change}"));
        }
    }
    changes
}

/// Makes each edit to `block`, and expects just these changes, which ` | ` separates.
#[track_caller]
fn check_edits(command: &str, input: &str, block: &str, edits: &[(&str, &str, &str)]) {
    let pair = |&(from, to, _): &(&str, &str, _)| {
        assert!(block.contains(from), "no {from:?} in {block:?}");
        (block.to_owned(), block.replacen(from, to, 1))
    };
    let found = changes_in(command, input, &Vec::from_iter(edits.iter().map(pair)));
    let found: Vec<String> = found.iter().map(|changes| changes.join(" | ")).collect();
    similar_asserts::assert_eq!(found, Vec::from_iter(edits.iter().map(|edit| edit.2)));
}
