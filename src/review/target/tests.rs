use proptest::sample::select;
use proptest::test_runner::{Config as ProptestConfig, RngSeed};

use super::Class::{self, *};
use super::Dialect::{self, *};
use crate::review::form::Forms;

const DIALECTS: [Dialect; 9] = [Aarch64, Amdgpu, Ptx, Riscv, X86, Dialect::Other, Unknown, Ir, Mir];

#[test]
fn each_line_has_its_class() {
    for (dialect, line, class, is_ordered) in [
        (Aarch64, "ldsetpal x0, x1, [x2]", Atomic, true),
        (Aarch64, "staddlh w0, [x1]", Atomic, true),
        (Aarch64, "ldapursw x0, [x1, #4]", Load, true),
        (Aarch64, "stlxp w8, x2, x3, [x0]", Store, true),
        (Aarch64, "ld1 { v0.4s }, [x0]", Load, false),
        (Aarch64, "str x30, [sp, #-16]! // 8-byte Spill", Private, false),
        (Aarch64, "// kill: def $w0 killed $w0", Comment, false),
        (Aarch64, "//MEMBARRIER", Barrier, true),
        (Aarch64, "bl __atomic_load", Atomic, true),
        (Amdgpu, "s_load_b32 s0, s[4:5], 0x0 nv", Private, false),
        (Amdgpu, "; NumVgprs: 24", Directive, false),
        (Amdgpu, "; %bb.0: ; %entry", Comment, false),
        (Riscv, "sc.w.rl a3, a2, (a0)", Store, true),
        (Riscv, "vle32.v v8, (a0), v0.t", Load, false),
        (Riscv, "addi a0, a0, %lo(x)", Class::Other, false),
        (Riscv, "sd ra, 8(sp)", Private, false),
        (X86, "xchgl %eax, counter", Atomic, true),
        (X86, "xchgl %eax, %ecx", Class::Other, false),
        (X86, "lock orl $0, -{{[0-9]+}}(%rsp)", Barrier, true),
        (X86, "movl %eax, (%rdi,%rsi,4)", Store, false),
        (X86, "mov eax, dword ptr [rdi]", Load, false),
        (X86, "pshufd {{.*#+}} xmm0 = xmm1[0,1,0,1]", Class::Other, false),
        (Ptx, "@%p1 bra $L__BB0_1;", Branch, false),
        (Ptx, "ld.param.b32 %r1, [f_param_0];", Private, false),
        (Ptx, "st.volatile.shared.b8 [%rd1], %rs2;", Store, true),
        (Ptx, ".reg .b32 %r<17>;", Comment, false),
        (Ir, "[[X:%.*]] = load i32, ptr %volatile, !nontemporal !0", Load, false),
        (Ir, "call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 8, i1 true)", Store, true),
        (Ir, "call void @llvm.amdgcn.sched.barrier(i32 0)", Class::Other, false),
        (Mir, "%1:_(s32) = G_ATOMICRMW_ADD %0, %2 :: (load store monotonic (s32))", Atomic, true),
        (Mir, "$x0 = LD $x2, 0 :: (load (s64) from %stack.0)", Private, false),
        (Dialect::Other, "lwsync", Barrier, true),
    ] {
        let form = Forms::default().of(line.as_bytes(), dialect);
        assert_eq!(
            (form.instruction.class, form.instruction.is_ordered()),
            (class, is_ordered),
            "{line}"
        );
    }
}

proptest::proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

    #[test]
    fn any_line_is_read(
        dialect in select(&DIALECTS[..]),
        line in r#"(ld|st|rcw|cas|dmb|fence|lock|v|s_wait|FENCE|DMB|G_FENCE|@llvm\.|__atomic_|call|i32|é|\[\[|\]\]|\{\{|\}\}| :: | = |[ ,.:;#%$@"(\[\])-]|[0-9]{1,12}){0,8}"#,
    ) {
        let form = Forms::default().of(line.as_bytes(), dialect);
        proptest::prop_assert!(form.shape.names.iter().all(|name| name.offset < form.shape.text.len()));
    }
}
