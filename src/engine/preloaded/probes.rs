//! Our end of the table in which the preloaded library marks the functions that a job calls.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::FileExt;

use affected::Build;
use preload::protocol::{self, Probe, ProbeHeader, ProbedFile};
use rustix::fs::MemfdFlags;

use crate::engine::record::Trace;

const _: () = assert!(affected::PROBE_BYTES == protocol::PROBE_BYTES);

/// For one process, or for all the jobs of one server.
pub struct ProbeTable {
    file: File,
    marks_at: usize,
    probes: usize,
}

impl ProbeTable {
    pub fn new(build: &Build) -> io::Result<Self> {
        let files = build.files.iter().enumerate().filter(|(_, file)| !file.probes.is_empty());
        let probes = || build.files.iter().flat_map(|file| &file.probes);
        let (count, mut first) = (probes().count(), 0);
        let mut table = 0_u64.to_ne_bytes().to_vec();
        table.extend([files.clone().count() as u32, count as u32].map(u32::to_ne_bytes).concat());
        for (index, file) in files.clone() {
            let name = if index == 0 { "" } else { &file.file_name };
            let end = first + file.probes.len() as u32;
            table.extend(protocol::file_name_hash(name.as_bytes()).to_ne_bytes());
            table.extend([first, end].map(u32::to_ne_bytes).concat());
            table.extend([0; 2 * size_of::<usize>()]);
            first = end;
        }
        for probe in probes() {
            table.extend(probe.address.to_ne_bytes());
            table.extend(probe.original);
        }
        let marks_at = size_of::<ProbeHeader>()
            + files.count() * size_of::<ProbedFile>()
            + count * size_of::<Probe>();
        debug_assert_eq!(table.len(), marks_at);
        table.resize(marks_at + count, 0);
        let mut file =
            File::from(rustix::fs::memfd_create("atomcheck-probes", MemfdFlags::CLOEXEC)?);
        file.write_all(&table)?;
        Ok(Self { file, marks_at, probes: count })
    }

    /// Notes what the job that has just ended has executed, if all the probes were in.
    pub fn read_into(&self, trace: &mut Trace<'_>) {
        let (mut is_installed, mut marks) = ([0; 8], vec![0; self.probes]);
        let is_complete = self.file.read_exact_at(&mut is_installed, 0).is_ok()
            && is_installed != [0; 8]
            && self.file.read_exact_at(&mut marks, self.marks_at as u64).is_ok();
        let build = trace.probed.filter(|_| is_complete);
        trace.executed = build.map(|build| build.executed(marks.iter().map(|mark| *mark != 0)));
    }
}

impl AsFd for ProbeTable {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.file.as_fd()
    }
}
