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
    // Words
    ("UNRESOLVED", "RUN: true \"a | false"),
    ("UNRESOLVED", "RUN: true 'a"),
    ("UNRESOLVED", "XFAIL: *\nRUN: '' a"),
    ("UNRESOLVED", "RUN: true a*'*'"),
    ("UNRESOLVED", "RUN: echo a*"),
    ("UNRESOLVED", "RUN: env A=* true"),
    ("FAIL", "RUN: mkdir -p %t/a/b && touch %t/a/b/x\nRUN: ls %t/**/x"),
    ("PASS", "RUN: mkdir -p %t/a && touch %t/.h %t/a/x\nRUN: ls -d %t/.* | count 1\nRUN: ls -d %t/*/ %t/**/[x] | count 2"),
    ("FAIL", "RUN: mkdir %t && cd %t && touch a.x\nRUN: ls *.x|cat"),
    ("FAIL", "RUN: printf 'a\\r' > %t\nRUN: printf %%s %{readfile:%t} | cmp - %t"),
    // Definitions and conditions
    ("UNRESOLVED", "DEFINE: %{x} = a \\\nDEFINE:\nRUN: true"),
    ("UNRESOLVED", "REQUIRES: gpu\nDEFINE: x\nRUN: true"),
    ("UNRESOLVED", "DEFINE: %{pathsep} = a\nRUN: true"),
    ("PASS", "REDEFINE: %{pathsep} = a\nRUN: test %{pathsep} = a"),
    ("UNRESOLVED", "REQUIRES: true \\\nREQUIRES:\nRUN: true"),
    ("FAIL", "RUN: test -e %{s:regex_replacement}"),
    ("FAIL", "ALLOW_RETRIES: 1\nRUN: not ls %t 2>&1 | cat > %t.in || echo yes > %t.in\nRUN: FileCheck %s < %t.in\nRUN: touch %t\nCHECK: {{^}}yes"),
    // Streams by name
    ("PASS", "RUN: echo x > %t\nRUN: echo x | diff %t /dev/stdin\nRUN: echo x | cat /dev/fd/0 /dev/stdin | count 1"),
    ("FAIL", "RUN: echo a | FileCheck %s --input-file=/dev/stdin --allow-empty\nCHECK-NOT: a"),
    ("PASS", "RUN: echo a > %t\nRUN: echo 'CHECK: a' | FileCheck /dev/stdin --input-file=%t"),
    ("FAIL", "RUN: echo 'CHECK: CHECK' | FileCheck -"),
    ("PASS", "RUN: echo a > /dev/stdout | count 0"),
    ("PASS", "RUN: sh -c 'echo a >&2' 2> /dev/stdout | count 0"),
    ("PASS", "RUN: echo '@a = global i8 0' | opt -S /dev/stdin | grep @a\nRUN: echo '@b = global i8 0' | opt -S /dev/stdin | grep @b"),
    ("FAIL", "RUN: true > %t.1 > %t.2\nRUN: ls %t.1"),
    ("UNRESOLVED", "RUN: true < %S"),
    ("FAIL", "RUN: echo a > %t\nRUN: sh -c 'sleep 0.5; cat %t' | sort > %t\nRUN: count 1 < %t"),
    // The oddities of lit's builtins
    ("FAIL", "RUN: printf 'a\\r\\n' > %t\nRUN: cat %t | diff - %t"),
    ("FAIL", "RUN: echo x | cat - | count 1"),
    ("PASS", "RUN: printf '\\1' | cat -v | not grep A\nRUN: not cat %s %t 2>&1 | grep -F '[Errno 2] No such'"),
    ("PASS", "RUN: mkdir -p %t/a && cd %t/a && cd ..\nRUN: rm -rf %t/a\nRUN: true"),
    ("FAIL", "RUN: cd %t\nRUN: count 0"),
    ("FAIL", "RUN: diff -r %s %s"),
    ("FAIL", "RUN: printf 'a\\377\\n' > %t.1\nRUN: printf 'a\\n' > %t.2\nRUN: diff -I a %t.1 %t.2"),
    ("FAIL", "RUN: echo x 2>&1"),
    ("UNRESOLVED", "RUN: echo -e '\\xZ'"),
    ("PASS", "RUN: echo -e é > %t\nRUN: not grep é %t"),
    ("FAIL", "RUN: : > %t\nRUN: ls %t"),
    ("FAIL", "RUN: env > %t\nRUN: ls %t"),
    ("FAIL", "RUN: env mkdir %t"),
    ("FAIL", "RUN: not mkdir"),
    ("UNRESOLVED", "RUN: not mkdir -p %s/a"),
    ("FAIL", "RUN: not rm -v %t"),
    ("FAIL", "RUN: rm --recursive -f %t"),
    ("FAIL", "RUN: mkdir %t\nRUN: not rm %t\nRUN: test -d %t"),
    ("PASS", "RUN: ln -s missing %t\nRUN: rm -f %t\nRUN: test -L %t"),
    ("PASS", "RUN: count none\nRUN: not count 0x"),
    ("PASS", "RUN: ulimit -n 50\nRUN: sh -c 'ulimit -Hn' | grep -x 50\nRUN: env sh -c 'ulimit -n' | not grep -x 50"),
    ("PASS", "RUN: sort %s -o%t"),
    // Which program runs
    ("FAIL", "RUN: mkdir %t && cp /bin/false %t/count\nRUN: %t/count 0"),
    ("FAIL", "RUN: mkdir %t && cp /bin/false %t/not\nRUN: %t/not false"),
    ("FAIL", "RUN: mkdir %t && cp /bin/false %t/opt\nRUN: env PATH=%t opt --version"),
    ("FAIL", "RUN: mkdir %t && cp /bin/false %t/FileCheck\nRUN: echo a | env PATH=%t FileCheck %s\nCHECK: a"),
    ("FAIL", "RUN: export PATH=%t\nRUN: opt --version"),
    ("FAIL", "RUN: env PATH=%t count 0"),
    ("FAIL", "RUN: mkdir -p %t/a && cp /bin/true %t/a && cd %t\nRUN: a/true"),
    ("FAIL", "RUN: ! not --crash false"),
    ("PASS", "RUN: not --crash sh -c 'exit 127'"),
    ("PASS", "RUN: not --crash sh -c 'kill -ABRT $$' 2>&1 | grep 'error: Aborted'"),
    // A file that no word gives away still orders the lines.
    ("PASS", "RUN: echo a | sed -n 'w hidden'\nRUN: echo b | sed 'r hidden' | count 2\nRUN: echo a | sed -n 'w hidden'"),
];

#[test]
fn verdicts_equal_the_real_lits() {
    let project = Project::new();
    for (index, (_, script)) in SCRIPTS.iter().enumerate() {
        project.write(format!("t/{index}.test"), script);
    }
    run(real_lit(&project).args(["-o", "lit.json"])).exits(1);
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

/// Runs the project's folder `t`.
pub fn real_lit(project: &Project) -> std::process::Command {
    let mut lit = project.command(llvm_bin().join("lit"));
    lit.arg(repository("xtask/lit")).arg("-Dtests=t");
    lit.arg(format!("-Dllvm={}", llvm_bin().display()));
    lit
}

fn codes(report: &str) -> BTreeMap<String, String> {
    let report: serde_json::Value = serde_json::from_str(report).unwrap();
    let entry = |test: &serde_json::Value| {
        let (_, path) = test["name"].as_str().unwrap().split_once(" :: ").unwrap();
        (path.to_owned(), test["code"].as_str().unwrap().to_owned())
    };
    report["tests"].as_array().unwrap().iter().map(entry).collect()
}
