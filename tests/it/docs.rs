//! Runs the commands that the README and `docs/` show.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::support::{ATOMCHECK, Project, Ran, WRITE_BACK_BUG, llvm_bin, repository, run};

/// These build or install the project, which is how CI came to run this test.
const BUILD_COMMANDS: [&str; 2] = ["cargo ", "make "];

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    let read = |path: PathBuf| (path.clone(), fs::read_to_string(path).unwrap());
    paths.chain([repository("README.md")]).map(read).collect()
}

fn blocks(page: &str, language: &str) -> Vec<String> {
    let fence = Regex::new(&format!("(?s)```{language}\n(.*?)```")).unwrap();
    fence.captures_iter(page).map(|block| block[1].to_owned()).collect()
}

/// A repository with a small version of every file that the pages name.
fn readers_tree() -> Project {
    let project = Project::new();
    let test = fs::read(repository("suites/memory-legalizer/local-nontemporal.ll")).unwrap();
    project
        .write("suites/memory-legalizer/a.ll", &test)
        .write("llvm/test/CodeGen/AMDGPU/memory-legalizer-a.ll", &test)
        .write("llvm/test/CodeGen/AMDGPU/fence.ll", &test)
        .write("codegen/a.ll", &test)
        .write("publish.ll", WRITE_BACK_BUG)
        .write("bin/.keep", "")
        .write("build/bin/.keep", "");
    for name in ["first-failure-only.ll", "stale-prefix.ll"] {
        let path = format!("tests/pitfalls/{name}");
        project.write(&path, fs::read(repository(&path)).unwrap());
    }
    symlink(llvm_bin().join("llc"), project.path("build/bin/llc")).unwrap();
    project.atomcheck("update publish.ll").exits(0);
    project.commit();
    project
}

fn shell(project: &Project, script: &str) -> Ran {
    let ours = Path::new(ATOMCHECK).parent().unwrap().display();
    let search_path =
        format!("{}:{ours}:{}", project.path("bin").display(), std::env::var("PATH").unwrap());
    run(project
        .command("sh")
        .env("HOME", project.path(""))
        .env("PATH", search_path)
        .args(["-exc", script]))
}

#[test]
fn every_shell_block_succeeds() {
    let mut count = 0;
    for (_, page) in pages() {
        for block in blocks(&page, "sh") {
            let is_ours =
                |line: &&str| !BUILD_COMMANDS.iter().any(|command| line.starts_with(command));
            let script: Vec<&str> = block.lines().filter(is_ours).collect();
            count += script.len();
            shell(&readers_tree(), &script.join("\n")).exits(0);
        }
    }
    assert!(count > 10, "only {count} commands were found");
}

#[test]
fn every_transcript_is_real_output() {
    let varying = Regex::new(r"LLVM 22\.\S+ \(.*\)|[\d.]+ s\b").unwrap();
    let transcripts: Vec<String> =
        pages().iter().flat_map(|(_, page)| blocks(page, "console")).collect();
    assert!(!transcripts.is_empty());
    for transcript in transcripts {
        let (command, shown) = transcript.strip_prefix("$ ").unwrap().split_once('\n').unwrap();
        let printed = shell(&readers_tree(), command).stdout;
        similar_asserts::assert_eq!(
            varying.replace_all(shown, ""),
            varying.replace_all(&printed, "")
        );
    }
}

#[test]
fn every_link_between_pages_leads_somewhere() {
    let link = Regex::new(r"\]\(([\w./-]*)(?:#([\w-]+))?\)").unwrap();
    for (path, page) in pages() {
        for found in link.captures_iter(&page) {
            let target =
                if found[1].is_empty() { path.clone() } else { path.with_file_name(&found[1]) };
            assert!(target.exists(), "{}: {}", path.display(), &found[0]);
            let Some(anchor) = found.get(2) else { continue };
            let slug = |line: &str| {
                line.trim_start_matches(['#', ' '])
                    .to_lowercase()
                    .replace(' ', "-")
                    .replace(['\'', '`', '.', ','], "")
            };
            let text = fs::read_to_string(target).unwrap();
            let mut headings = text.lines().filter(|line| line.starts_with('#'));
            assert!(
                headings.any(|line| slug(line) == anchor.as_str()),
                "{}: {}",
                path.display(),
                &found[0]
            );
        }
    }
}

#[test]
fn completions_and_man_pages_cover_the_commands() {
    let project = Project::new();
    project.atomcheck("completions bash").exits(0).says("--llvm-bin");
    project.atomcheck("man").exits(0).says(".TH atomcheck 1");
    project.atomcheck("man run").exits(0).says(r"\-\-shard");
    for command in ["", "run", "update", "diff", "audit", "lint", "init"] {
        project.atomcheck(&format!("{command} --help")).exits(0).says("Examples:");
    }
}
