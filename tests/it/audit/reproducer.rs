//! `--reproducer`, against the real llc and opt.

use crate::support::Project;

const MODULE: &str = r#"
target triple = "amdgcn-amd-amdhsa"
%pair = type { i32,
               i32 }
@flags = addrspace(1) global %pair zeroinitializer
@unrelated = addrspace(1) global i32 0

define void @sound() #1 {
  store i32 1, ptr addrspace(1) @unrelated
  ret void
}

define amdgpu_kernel void @wrong() #0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %v = atomicrmw volatile nand ptr addrspace(1) @flags, i32 %id syncscope("agent") release, !mmra !0
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
attributes #0 = { nounwind }
attributes #1 = { cold }
!0 = !{!1}
!1 = !{!"a", !"b"}
"#;

#[test]
fn a_reproducer_stands_alone_and_shows_the_same_violation() {
    for (command, rule) in [
        ("llc -mcpu=gfx942 %s -o -", "write-back-wait"),
        ("opt -S -mcpu=gfx942 -passes='function(atomic-expand)' < %s", "volatile-kept"),
    ] {
        let project = Project::new();
        let module = MODULE.replace("nand", if rule == "volatile-kept" { "nand" } else { "xchg" });
        project
            .write("t.ll", format!("; RUN: {command} | FileCheck --check-prefix=A %s\n{module}"));
        project.atomcheck("update t.ll").exits(0);
        for flags in ["", "--live"] {
            let test =
                project.atomcheck(&format!("audit --reproducer {flags} t.ll")).exits(1).stdout;
            assert!(
                test.contains(&format!("Rule {rule}")) && test.matches("RUN:").count() == 1,
                "{test}"
            );
            assert!(!test.contains("unrelated") && !test.contains("cold"), "{test}");
            project.write("bug.ll", test).atomcheck("run bug.ll").exits(0);
            project.atomcheck("audit --live bug.ll").exits(1).says(rule);
        }
        project.atomcheck("audit --reproducer=sound t.ll").exits(2).says("no such violation");
    }
}
