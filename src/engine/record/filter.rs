//! The seccomp filter. It lets pass the system calls that tell a job nothing about the world beyond the
//! files that it has opened. Every other call stops for the recorder.

use std::mem::offset_of;

use libc::*;
use preload::protocol::OWN_CALL;

/// `AUDIT_ARCH_X86_64`. A child may be a 32-bit program, whose calls have other numbers.
pub const ARCHITECTURE: u32 = 0xc000_003e;

#[rustfmt::skip]
const HARMLESS: &[c_long] = &[
    // Open descriptors. Opening a folder counts as listing it.
    SYS_read, SYS_write, SYS_pread64, SYS_pwrite64, SYS_readv, SYS_writev, SYS_lseek, SYS_close,
    SYS_fstat, SYS_fstatfs, SYS_getdents64, SYS_ftruncate, SYS_fallocate, SYS_fsync, SYS_fdatasync,
    SYS_fadvise64, SYS_copy_file_range, SYS_sendfile, SYS_splice, SYS_dup, SYS_dup2, SYS_dup3, SYS_pipe,
    SYS_pipe2, SYS_poll, SYS_ppoll,
    // Memory.
    SYS_brk, SYS_mmap, SYS_munmap, SYS_mremap, SYS_madvise, SYS_msync, SYS_mincore,
    // Threads and signals. A child that `clone3` or `vfork` makes is seen when it starts its program.
    SYS_futex, SYS_clone3, SYS_vfork, SYS_gettid, SYS_set_robust_list, SYS_set_tid_address, SYS_rseq,
    SYS_arch_prctl, SYS_prctl, SYS_membarrier, SYS_sched_yield, SYS_sched_getaffinity,
    SYS_sched_setscheduler, SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_sigaltstack,
    SYS_restart_syscall, SYS_wait4, SYS_waitid, SYS_exit, SYS_exit_group,
    // The user and the mask are in the cache's key. glibc's `qsort` asks for the size of memory.
    SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid, SYS_umask, SYS_prlimit64, SYS_sysinfo,
];

enum Condition {
    Is(usize, u32),
    Has(usize, c_int),
    Lacks(usize, c_int),
}

/// Calls that are harmless if their arguments, counted from zero, meet all the conditions.
const HARMLESS_IF: &[(c_long, &[Condition])] = {
    use Condition::{Has, Is, Lacks};
    &[
        // These are `fstat`.
        (SYS_newfstatat, &[Has(3, AT_EMPTY_PATH)]),
        (SYS_statx, &[Has(2, AT_EMPTY_PATH)]),
        (SYS_mprotect, &[Lacks(2, PROT_EXEC)]),
        (SYS_clone, &[Has(0, CLONE_VM)]),
        (SYS_ioctl, &[Is(1, TCGETS as u32)]),
        (SYS_fcntl, &[Is(1, F_GETFD as u32)]),
        (SYS_fcntl, &[Is(1, F_GETFL as u32)]),
        // GnuTLS tries whether the call exists, and `malloc` draws a key against double frees.
        (SYS_getrandom, &[Is(1, 1), Is(2, GRND_NONBLOCK)]),
        (SYS_getrandom, &[Is(1, 8), Is(2, GRND_NONBLOCK)]),
    ]
};

/// The filter's instructions, as the kernel reads them.
pub fn program() -> Vec<u8> {
    const EQUALS: u32 = BPF_JMP | BPF_JEQ | BPF_K;
    const HAS: u32 = BPF_JMP | BPF_JSET | BPF_K;
    let load = |offset: usize| instruction(BPF_LD | BPF_W | BPF_ABS, offset as u32, [0, 0]);
    let argument = |index: usize| offset_of!(seccomp_data, args) + index * size_of::<u64>();
    let number = load(offset_of!(seccomp_data, nr));
    let [pass, stop] = [SECCOMP_RET_ALLOW, SECCOMP_RET_USER_NOTIF]
        .map(|action| instruction(BPF_RET | BPF_K, action, [0, 0]));

    let mut program = vec![load(offset_of!(seccomp_data, arch))];
    program.extend([instruction(EQUALS, ARCHITECTURE, [1, 0]), stop, number]);
    // These come first: the kernel skips the filter for a call that passes whatever its arguments.
    for call in HARMLESS {
        program.extend([instruction(EQUALS, *call as u32, [0, 1]), pass]);
    }
    for (call, conditions) in HARMLESS_IF {
        let mut to_next_rule = 2 * conditions.len() as u8 + 1;
        program.extend([number, instruction(EQUALS, *call as u32, [0, to_next_rule])]);
        for condition in *conditions {
            to_next_rule -= 2;
            let (index, test) = match *condition {
                Condition::Is(index, value) => (index, (EQUALS, value, [0, to_next_rule])),
                Condition::Has(index, bit) => (index, (HAS, bit as u32, [0, to_next_rule])),
                Condition::Lacks(index, bit) => (index, (HAS, bit as u32, [to_next_rule, 0])),
            };
            program.extend([load(argument(index)), instruction(test.0, test.1, test.2)]);
        }
        program.push(pass);
    }
    program.extend([load(argument(5)), instruction(EQUALS, OWN_CALL as u32, [0, 3])]);
    program.extend([load(argument(5) + 4), instruction(EQUALS, (OWN_CALL >> 32) as u32, [0, 1])]);
    program.extend([pass, stop]);
    program.concat()
}

/// `skips` are how many instructions to skip if the test holds, and if it does not.
fn instruction(code: u32, operand: u32, skips: [u8; 2]) -> [u8; 8] {
    let ([a, b], [c, d, e, f]) = ((code as u16).to_ne_bytes(), operand.to_ne_bytes());
    [a, b, skips[0], skips[1], c, d, e, f]
}

#[test]
fn the_filter_fits_in_its_packet() {
    use preload::protocol::{FILTER_INSTRUCTIONS, INSTRUCTION_BYTES};
    assert!(program().len() <= FILTER_INSTRUCTIONS * INSTRUCTION_BYTES);
}
