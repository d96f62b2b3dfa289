//! lit's test format and its shell: each script must get the stated verdict from us and from the real lit.

use std::collections::BTreeMap;

use crate::support::{Project, llvm_bin, repository, run};

#[rustfmt::skip]
const SCRIPTS: &[(&str, &str)] = &[
    // Directives
    ("PASS", "RUN: echo a \\\nRUN: b | FileCheck %s\nCHECK: {{^}}a b"),
    ("PASS", "RUN: true\nEND.\nRUN: false"),
    ("PASS", "RUN:\nRUN: %if gpu %{ false %}"),
    ("PASS", "RUN: %if !gpu && system-{{.*}} %{ true %} %else %{ false %}"),
    ("PASS", "DEFINE: %{a} = false\nDEFINE: %{b} = \\\nDEFINE: %{a}\nRUN: not %{b}\nREDEFINE: %{a} = true\nRUN: %{b}"),
    ("PASS", "RUN: echo %(line+1) 5%% %%s | FileCheck %s\nCHECK: {{^}}2 5% %s"),
    ("PASS", "RUN: test %S/%{s:basename} = %s -a %basename_t = %{t:stem} -a %p = %/S"),
    ("PASS", "RUN: echo -n abc > %t\nRUN: test %{readfile:%t} = abc"),
    ("PASS", "REQUIRES: amdgpu-registered-target, \\\nREQUIRES: default_triple\nRUN: true"),
    ("FLAKYPASS", "ALLOW_RETRIES: 1\nRUN: test -e %t || not touch %t"),
    ("UNSUPPORTED", "REQUIRES: gpu || tpu\nRUN: |"),
    ("UNSUPPORTED", "UNSUPPORTED: gpu, target={{.*}}\nRUN: false"),
    ("XFAIL", "XFAIL: *\nRUN: false"),
    ("XFAIL", "XFAIL: true\nRUN: no-such-program"),
    ("XPASS", "XFAIL: !gpu\nRUN: true"),
    ("UNRESOLVED", "nothing to run"),
    ("UNRESOLVED", "RUN: true \\"),
    ("UNRESOLVED", "RUN: false\nRUN: true |"),
    ("UNRESOLVED", "RUN: true ;"),
    ("UNRESOLVED", "REQUIRES: a b\nRUN: true"),
    ("UNRESOLVED", "REDEFINE: %{a} = 1\nRUN: true"),
    ("UNRESOLVED", "RUN: ls %T"),
    ("UNRESOLVED", "RUN: true < missing"),
    // Lists and pipelines
    ("FAIL", "RUN: false | true"),
    ("PASS", "RUN: false ; true"),
    ("PASS", "RUN: false && false || true"),
    ("FAIL", "RUN: true || true && false"),
    ("UNRESOLVED", "RUN: true & true"),
    ("FAIL", "RUN: no-such-program || true"),
    ("FAIL", "RUN: not no-such-program"),
    // Redirections
    ("PASS", "RUN: echo a > %t\nRUN: echo b >> %t\nRUN: count 2 < %t"),
    ("PASS", "RUN: sh -c 'echo out; echo err >&2' 2>&1 >/dev/null | FileCheck %s --implicit-check-not=out\nCHECK: err"),
    ("PASS", "RUN: sh -c 'echo out; echo err >&2' > %t 2>&1\nRUN: count 2 < %t"),
    ("PASS", "RUN: sh -c 'echo a; echo b >&2' &> %t\nRUN: sh -c 'echo c >&2' 2>> %t\nRUN: count 3 < %t"),
    ("PASS", "RUN: echo a > %t | count 0"),
    ("FAIL", "RUN: true 1>&2"),
    // not and env
    ("PASS", "RUN: not false\nRUN: not not true\nRUN: ! false"),
    ("FAIL", "RUN: not sh -c 'kill -ABRT $$'"),
    ("PASS", "RUN: not --crash sh -c 'kill -ABRT $$'"),
    ("FAIL", "RUN: not --crash false"),
    ("PASS", "RUN: not not --crash false"),
    ("PASS", "RUN: env A=1 not env -u A printenv A\nRUN: not printenv A"),
    ("PASS", "RUN: export A='x y'\nRUN: env B=2 sh -c 'test \"$A$B\" = \"x y2\"'"),
    ("FAIL", "RUN: env A=1 cd ."),
    // Builtins and globs
    ("PASS", "RUN: rm -rf %t && mkdir -p %t/a && cd %t\nRUN: touch a/1.x a/2.x a/.3.x\nRUN: ls a/*.x | count 2\nRUN: pushd a\nRUN: ls ?.x\nRUN: popd\nRUN: ls a"),
    ("PASS", "RUN: not rm %t\nRUN: mkdir %t %t\nRUN: not mkdir %t/a/b"),
    ("FAIL", "RUN: cd . | true"),
    ("FAIL", "RUN: not popd"),
    ("PASS", "RUN: echo -e 'a\\tb\\x41\\101\\1' > %t\nRUN: cat -v %t %t | FileCheck %s\nCHECK-COUNT-2: {{^}}a bAA^A"),
    ("PASS", "RUN: echo 'a  b' > %t.1\nRUN: echo ' a b' > %t.2\nRUN: not diff %t.1 %t.2\nRUN: diff -b %t.1 - < %t.2\nRUN: diff -I ' *a' %t.1 %t.2"),
    ("PASS", "RUN: mkdir -p %t/a %t/b\nRUN: diff -r %t/a %t/b\nRUN: touch %t/a/x\nRUN: not diff -r %t/a %t/b"),
    ("PASS", "RUN: echo a > %t.1\nRUN: echo b | not diff -u %t.1 - | FileCheck %s\nCHECK: {{^}}-a\nCHECK-NEXT: +b"),
    ("PASS", "RUN: umask 077\nRUN: ulimit -n 50\nRUN: sh -c 'umask; ulimit -n' | FileCheck %s\nCHECK: {{^}}0077\nCHECK-NEXT: 50"),
    ("FAIL", "RUN: echo a | count 2"),
    // FileCheck anywhere
    ("PASS", "RUN: echo a | not FileCheck %s 2>&1 | FileCheck %s --check-prefix=ERR\nCHECK: b\nERR: error: {{.*}} expected string not found"),
    ("PASS", "RUN: echo a > %t\nRUN: echo 'CHECK: a' | FileCheck - --input-file=%t"),
    ("PASS", "RUN: echo 'X: a' > %t\nRUN: echo a | env FILECHECK_OPTS=--check-prefix=X FileCheck %t"),
    ("FAIL", "RUN: echo a | FileCheck %t.missing"),
    ("FAIL", "RUN: true | FileCheck %s\nCHECK-NOT: a"),
];

#[test]
fn verdicts_equal_the_real_lits() {
    let project = Project::new();
    for (index, (_, script)) in SCRIPTS.iter().enumerate() {
        project.write(format!("t/{index}.test"), script);
    }
    let mut lit = project.command(llvm_bin().join("lit"));
    lit.arg(repository("xtask/lit")).args(["-Dtests=t", "-o", "lit.json"]);
    run(lit.arg(format!("-Dllvm={}", llvm_bin().display()))).exits(1);
    project.atomcheck("run t -o ours.json").exits(1);

    let mut wrong = Vec::new();
    for report in ["lit.json", "ours.json"] {
        let codes = codes(&project.read(report));
        for (index, (expected, script)) in SCRIPTS.iter().enumerate() {
            let code = &codes[&format!("{index}.test")];
            if code != expected {
                wrong.push(format!("{report} says {code}, not {expected}, for {script:?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert_eq!(project.temp_dir().read_dir().unwrap().count(), 0, "temporary files were left");
}

#[test]
fn the_real_lit_passes_our_suites() {
    let project = Project::new();
    let mut lit = project.command(llvm_bin().join("lit"));
    lit.current_dir(repository("")).args(["-sv", "xtask/lit", "-Dtests=suites"]);
    run(lit.arg(format!("-Dllvm={}", llvm_bin().display()))).exits(0).says("Passed");
}

fn codes(report: &str) -> BTreeMap<String, String> {
    let report: serde_json::Value = serde_json::from_str(report).unwrap();
    let entry = |test: &serde_json::Value| {
        let (_, path) = test["name"].as_str().unwrap().split_once(" :: ").unwrap();
        (path.to_owned(), test["code"].as_str().unwrap().to_owned())
    };
    report["tests"].as_array().unwrap().iter().map(entry).collect()
}
