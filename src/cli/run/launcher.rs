//! Lets Python start the executable.
//!
//! LLVM's CMake runs `python3 ${LLVM_EXTERNAL_LIT}`. Python takes any file for a program if a zip
//! archive with a `__main__.py` ends within its last 64 KiB. This is such an archive. Writable data
//! is the last thing in an executable that has no symbol table, which is why `Cargo.toml` strips it.

use std::sync::Mutex;

const NAME: &[u8] = b"__main__.py";
const SCRIPT: &[u8] = b"import os, sys\nos.execv(sys.argv[0], sys.argv)\n";

const DIRECTORY: usize = 30 + NAME.len() + SCRIPT.len();
const END: usize = DIRECTORY + 46 + NAME.len();
const SIZE: usize = END + 22;

/// The mutex only makes it writable data.
#[used]
static ARCHIVE: Mutex<[u8; SIZE]> = Mutex::new(archive());

/// It has only the fields that Python reads. Those that are left at zero say "not compressed".
const fn archive() -> [u8; SIZE] {
    const fn number(value: usize) -> [u8; 2] {
        (value as u16).to_le_bytes()
    }
    let fields: [(usize, &[u8]); 12] = [
        (0, b"PK\x03\x04"),
        (26, &number(NAME.len())),
        (30, NAME),
        (30 + NAME.len(), SCRIPT),
        (DIRECTORY, b"PK\x01\x02"),
        (DIRECTORY + 20, &number(SCRIPT.len())),
        (DIRECTORY + 24, &number(SCRIPT.len())),
        (DIRECTORY + 28, &number(NAME.len())),
        (DIRECTORY + 46, NAME),
        // With the number of entries, twice.
        (END, b"PK\x05\x06\0\0\0\0\x01\0\x01\0"),
        (END + 12, &number(END - DIRECTORY)),
        (END + 16, &number(DIRECTORY)),
    ];
    let (mut archive, mut index) = ([0; SIZE], 0);
    while index < fields.len() {
        let (offset, bytes) = fields[index];
        archive.split_at_mut(offset).1.split_at_mut(bytes.len()).0.copy_from_slice(bytes);
        index += 1;
    }
    archive
}
