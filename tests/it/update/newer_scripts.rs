//! What LLVM 23's scripts do differently, and scripts that are newer still.

use similar_asserts::assert_eq;

use super::{FRESH, NEW, generated, left_alone, project_with, stale};
use crate::support::Project;

fn as_checkout(project: &Project, major: u32) {
    project.write("cmake/Modules/LLVMVersion.cmake", format!("set(LLVM_VERSION_MAJOR {major})\n"));
}

#[test]
fn the_checkout_decides_whether_mir_is_filtered() {
    let text = NEW.replace("< %s", "-stop-after=si-memory-legalizer < %s");
    for (major, is_filtered) in [(22, false), (23, true)] {
        let project = project_with("a.ll", &text);
        as_checkout(&project, major);
        project.atomcheck("update --filter BUFFER_INV a.ll").exits(0);
        let checks = project.read("a.ll");
        assert!(checks.contains("BUFFER_INV 16"), "{checks}");
        assert_eq!(checks.contains("S_ENDPGM"), !is_filtered, "{checks}");
    }
}

/// Only a build with assertions prints a VPlan.
#[test]
fn a_vplan_keeps_its_blanks_and_gets_variables() {
    let project = project_with(
        "a.ll",
        "; RUN: %S/opt -disable-output %s | FileCheck %s\ndefine void @f() {\n  ret void\n}\n",
    );
    project.script("opt", "printf \"VPlan for loop in 'f' after x\\nVPlan 'P' {\\nvp<%%1>  = VF\\n\\n  EMIT vp<%%1>, vp<%%i>\\n}\\n\"");
    project.atomcheck("update a.ll").exits(0);
    let checks = "; CHECK-LABEL: VPlan for loop in 'f'\n; CHECK:  VPlan 'P' {\n; CHECK-NEXT:  vp<[[VP1:%[0-9]+]]>  = VF\n\
                  ; CHECK-EMPTY:\n; CHECK-NEXT:    EMIT vp<[[VP1]]>, vp<%i>\n; CHECK-NEXT:  }\n;\n";
    assert!(project.read("a.ll").contains(checks), "{}", project.read("a.ll"));
}

#[test]
fn the_ir_may_go_through_sed() {
    let text = NEW.replace("RUN: llc", "RUN: sed s/agent/workgroup/ %s | llc").replace("< %s ", "");
    let checks = generated("a.ll", &text, "").read("a.ll");
    assert!(checks.contains("s_endpgm") && !checks.contains("buffer_inv sc1"), "{checks}");
}

fn with_script(name: &str, edit: &str) -> Project {
    let project = Project::new();
    let script = format!(
        "import sys\ntext = open(sys.argv[1]).read()\nopen(sys.argv[1], 'w').write({edit})\n"
    );
    project.write(format!("llvm/utils/{name}"), script);
    project
}

#[test]
fn the_checkouts_script_serves_a_header_that_we_do_not_know() {
    let headers =
        [("update_llc_", "update_new_", "update_new_"), ("version 6", "version 8", "update_llc_")];
    for (known, unknown, script) in headers {
        let script = format!("{script}test_checks.py");
        let project = with_script(&script, "text.replace('sc0', 'sc1')");
        project.write("a.ll", FRESH.replace(known, unknown).replace("sc1", "sc0"));
        project.atomcheck("update --check a.ll").exits(1).says("stale");
        project
            .atomcheck("update a.ll")
            .exits(0)
            .says(&format!("ran llvm/utils/{script} on a copy"));
        assert_eq!(project.read("a.ll"), FRESH.replace(known, unknown));
    }
}

#[test]
fn that_script_is_held_to_the_promises() {
    let cases = [
        (stale(), "text + '\\n'", "fails its RUN line"),
        (FRESH.to_owned() + "; Mine.\n", "text.replace('; Mine.', '')", "12: ; Mine."),
        (FRESH.to_owned() + "; CHECK: .mine\n", "text.replace('; CHECK: .mine', '')", ".mine"),
        (stale().replace("gfx942", "gfx942 -mattr=+bogus"), "text.replace('sc0', 'sc1')", "bogus"),
        (
            stale().replace("FileCheck %s", "FileCheck %s --implicit-check-not=sc1"),
            "text.replace('sc0', 'sc1')",
            "--implicit-check-not=sc1 forbids",
        ),
        (FRESH.to_owned(), "sys.exit('no such luck')", "no such luck"),
    ];
    for (text, edit, message) in cases {
        let project = with_script("update_new_test_checks.py", edit);
        left_alone(&project, "a.ll", &text.replace("update_llc_", "update_new_")).says(message);
    }
}
