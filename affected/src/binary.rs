//! A linked ELF file: its sections, its symbols and what the loader writes into it.

use std::ops::Range;

use object::LittleEndian;
use object::elf::{self, FileHeader64, SectionHeader64, Sym64};
use object::read::elf::{Dyn, FileHeader, SectionHeader, SectionTable, Sym};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::Unsupported;
use crate::graph::Hash;

pub type Elf = FileHeader64<LittleEndian>;
pub const LE: LittleEndian = LittleEndian;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Code,
    Constants,
    Variables,
    /// The global offset table.
    Slots,
    /// The loader or the C library reads it for every process.
    StartUp,
    /// A program may walk through all of it, as between `__start_` and `__stop_` symbols.
    Other,
}

pub struct Section<'a> {
    pub name: &'a [u8],
    pub range: Range<u64>,
    pub role: Role,
    /// Empty if it starts as zeros.
    pub bytes: &'a [u8],
}

/// A function or a variable, with all its names.
pub struct Definition<'a> {
    pub range: Range<u64>,
    pub name: &'a [u8],
    /// Stands for the name, and differs from that of any other definition in the file.
    pub id: u64,
}

#[derive(Clone, Copy)]
pub struct Symbol<'a> {
    pub name: &'a [u8],
    pub address: u64,
    pub size: u64,
    pub kind: u8,
    /// For a local symbol, the source file that the symbol table last named.
    pub file: &'a [u8],
}

/// A place that the loader fills in.
pub struct Pointer<'a> {
    pub at: u64,
    pub value: PointerValue<'a>,
}

pub enum PointerValue<'a> {
    Address(u64),
    /// `detail` stands for the kind of relocation, its addend and the symbol's version.
    Symbol {
        name: &'a [u8],
        detail: u64,
        is_thread_local_pair: bool,
    },
}

pub struct Binary<'a> {
    /// In order of address, as are the other lists.
    pub sections: Vec<Section<'a>>,
    pub symbols: Vec<Symbol<'a>>,
    pub functions: Vec<Definition<'a>>,
    pub variables: Vec<Definition<'a>>,
    pub pointers: Vec<Pointer<'a>>,
    pub exports: Vec<Symbol<'a>>,
    /// The code that the kernel and the loader call.
    pub entries: Vec<u64>,
    /// The size and the symbols of thread-local storage.
    pub thread_local_layout: u64,
    /// Why it can only be compared as a whole.
    pub obstacle: Option<Unsupported>,
}

impl<'a> Binary<'a> {
    pub fn parse(data: &'a [u8]) -> Result<Self, Unsupported> {
        let header = Elf::parse(data).ok().filter(|it| it.is_little_endian());
        let header = header.filter(|it| it.e_machine(LE) == elf::EM_X86_64);
        let header = header.ok_or(Unsupported::Architecture)?;
        let table = header.sections(LE, data)?;
        let mut binary = Self {
            sections: Vec::new(),
            symbols: defined_symbols(&table, data, elf::SHT_SYMTAB)?,
            functions: Vec::new(),
            variables: Vec::new(),
            pointers: Vec::new(),
            exports: defined_symbols(&table, data, elf::SHT_DYNSYM)?,
            entries: vec![header.e_entry(LE)],
            thread_local_layout: 0,
            obstacle: None,
        };
        binary.read_sections(&table, data)?;
        binary.read_pointers(&table, data)?;
        let dynamic = table.dynamic(LE, data)?.ok_or(Unsupported::Stripped)?.0;
        let is_called = |tag| [elf::DT_INIT, elf::DT_FINI].map(u64::from).contains(&tag);
        let called = dynamic.iter().filter(|entry| is_called(entry.d_tag(LE)));
        binary.entries.extend(called.map(|entry| entry.d_val(LE)));
        binary.functions = binary.definitions(|role| role == Role::Code);
        binary.variables = binary.definitions(|it| matches!(it, Role::Constants | Role::Variables));
        if binary.sections.last().is_none_or(|last| last.range.end > i32::MAX as u64) {
            return Err(Unsupported::TooLarge);
        }
        if binary.functions.is_empty() {
            binary.obstacle = Some(Unsupported::Stripped);
        } else if header.e_type(LE) != elf::ET_DYN {
            binary.obstacle = Some(Unsupported::FixedAddress);
        } else if binary.symbols.iter().any(|symbol| symbol.kind == elf::STT_GNU_IFUNC) {
            binary.obstacle = Some(Unsupported::IndirectFunctions);
        }
        Ok(binary)
    }

    pub fn section_at(&self, address: u64) -> Option<&Section<'a>> {
        containing(&self.sections, address, |it| &it.range).map(|index| &self.sections[index])
    }

    pub fn role_at(&self, address: u64) -> Option<Role> {
        self.section_at(address).map(|section| section.role)
    }

    /// From `address` to the end of its section.
    pub fn bytes_from(&self, address: u64) -> &'a [u8] {
        let rest = |it: &Section<'a>| it.bytes.get((address - it.range.start) as usize..);
        self.section_at(address).and_then(rest).unwrap_or_default()
    }

    /// Shorter than `range` where the file has no bytes for it.
    pub fn bytes(&self, range: &Range<u64>) -> &'a [u8] {
        let rest = self.bytes_from(range.start);
        &rest[..rest.len().min((range.end - range.start) as usize)]
    }

    pub fn function_at(&self, address: u64) -> Option<usize> {
        containing(&self.functions, address, |function| &function.range)
    }

    pub fn pointers_in(&self, range: &Range<u64>) -> &[Pointer<'a>] {
        starting_in(&self.pointers, range, |pointer| pointer.at)
    }

    /// Stands for all that is loaded.
    pub fn digest(&self) -> u64 {
        let each = |it: &Section<'_>| [it.range.start, it.range.end, xxh3_64(it.bytes)];
        Hash::of(self.sections.iter().flat_map(each).chain(self.entries.iter().copied()))
    }

    fn read_sections(
        &mut self,
        table: &SectionTable<'a, Elf>,
        data: &'a [u8],
    ) -> Result<(), Unsupported> {
        let mut thread_local = Hash::default();
        for header in table.iter().filter(|it| has_flag(it, elf::SHF_ALLOC) && it.sh_size(LE) > 0) {
            let (name, start) = (table.section_name(LE, header)?, header.sh_addr(LE));
            let (range, bytes) = (span(start, header.sh_size(LE)), header.data(LE, data)?);
            if has_flag(header, elf::SHF_TLS) {
                thread_local.word(header.sh_size(LE));
                // `.tbss` has the addresses of the sections after it.
                if bytes.is_empty() {
                    continue;
                }
            }
            self.sections.push(Section { name, range, role: role_of(name, header), bytes });
        }
        self.sections.sort_by_key(|section| section.range.start);
        for symbol in self.exports.iter().filter(|symbol| symbol.kind == elf::STT_TLS) {
            thread_local.words([xxh3_64(symbol.name), symbol.address]);
        }
        self.thread_local_layout = thread_local.finish();
        Ok(())
    }

    fn read_pointers(
        &mut self,
        table: &SectionTable<'a, Elf>,
        data: &'a [u8],
    ) -> Result<(), Unsupported> {
        let symbols = table.symbols(LE, data, elf::SHT_DYNSYM)?;
        let versions = table.versions(LE, data)?.unwrap_or_default();
        for header in table.iter().filter(|header| has_flag(header, elf::SHF_ALLOC)) {
            for at in header.relr(LE, data)?.into_iter().flatten() {
                let address = self.bytes_from(at).first_chunk().copied().unwrap_or_default();
                let value = PointerValue::Address(u64::from_le_bytes(address));
                self.pointers.push(Pointer { at, value });
            }
            for relocation in header.rela(LE, data)?.map_or(&[][..], |(all, _)| all) {
                let (kind, addend) = (relocation.r_type(LE, false), relocation.r_addend.get(LE));
                let at = relocation.r_offset.get(LE);
                let index = object::SymbolIndex(relocation.r_sym(LE, false) as usize);
                let value = match kind {
                    elf::R_X86_64_NONE => continue,
                    elf::R_X86_64_RELATIVE => PointerValue::Address(addend as u64),
                    _ => {
                        let name = symbols.symbol(index).and_then(|it| symbols.symbol_name(LE, it));
                        let version = versions.version(versions.version_index(LE, index))?;
                        let version = version.map_or(0, |version| xxh3_64(version.name()));
                        PointerValue::Symbol {
                            name: name.unwrap_or_default(),
                            detail: Hash::of([kind.into(), addend as u64, version]),
                            is_thread_local_pair: kind == elf::R_X86_64_DTPMOD64,
                        }
                    }
                };
                if kind == elf::R_X86_64_IRELATIVE {
                    self.obstacle = Some(Unsupported::IndirectFunctions);
                } else if self.role_at(at) == Some(Role::Code) {
                    self.obstacle = Some(Unsupported::Relocation(kind));
                }
                self.pointers.push(Pointer { at, value });
            }
        }
        self.pointers.sort_by_key(|pointer| pointer.at);
        Ok(())
    }

    /// Symbols that overlap become one definition.
    fn definitions(&self, is_wanted: impl Fn(Role) -> bool) -> Vec<Definition<'a>> {
        let mut found: Vec<(Definition<'a>, &[u8])> = Vec::new();
        for symbol in self.symbols.iter().filter(|it| it.size > 0 && it.kind != elf::STT_TLS) {
            let section = self.section_at(symbol.address).filter(|it| is_wanted(it.role));
            let Some(section) = section else { continue };
            let end = span(symbol.address, symbol.size).end.min(section.range.end);
            match found.last_mut().filter(|(last, _)| symbol.address < last.range.end) {
                Some((last, _)) => last.range.end = last.range.end.max(end),
                None => {
                    let (range, name) = (symbol.address..end, symbol.name);
                    found.push((Definition { range, name, id: xxh3_64(name) }, symbol.file));
                }
            }
        }
        // Any unique ids would be sound. These are also likely to be the same in the next build.
        let mut uses = FxHashMap::<u64, u64>::default();
        found.iter().for_each(|(definition, _)| *uses.entry(definition.id).or_default() += 1);
        for (definition, file) in &mut found {
            if uses[&definition.id] > 1 {
                let in_file = Hash::of([definition.id, xxh3_64(file)]);
                let earlier = uses.entry(in_file).or_default();
                definition.id = Hash::of([in_file, *earlier]);
                *earlier += 1;
            }
        }
        found.into_iter().map(|(definition, _)| definition).collect()
    }
}

fn role_of(name: &[u8], header: &SectionHeader64<LittleEndian>) -> Role {
    match name {
        _ if has_flag(header, elf::SHF_EXECINSTR) => Role::Code,
        b".rodata" | b".data.rel.ro" | b".data.rel.ro.local" | b".bss.rel.ro" => Role::Constants,
        b".data" | b".bss" => Role::Variables,
        b".got" | b".got.plt" => Role::Slots,
        b".preinit_array" | b".init_array" | b".fini_array" | b".ctors" | b".dtors" => {
            Role::StartUp
        }
        _ if has_flag(header, elf::SHF_TLS) => Role::StartUp,
        _ => Role::Other,
    }
}

fn defined_symbols<'a>(
    table: &SectionTable<'a, Elf>,
    data: &'a [u8],
    kind: u32,
) -> Result<Vec<Symbol<'a>>, Unsupported> {
    let symbols = table.symbols(LE, data, kind)?;
    let (mut found, mut file) = (Vec::with_capacity(symbols.len()), &b""[..]);
    let is_defined = |it: &&Sym64<_>| !it.is_undefined(LE) && it.st_type() != elf::STT_SECTION;
    for symbol in symbols.iter().filter(is_defined) {
        let (name, kind) = (symbols.symbol_name(LE, symbol)?, symbol.st_type());
        if kind == elf::STT_FILE {
            file = name;
        } else if !symbol.is_absolute(LE) {
            let (address, size) = (symbol.st_value(LE), symbol.st_size(LE));
            let file = if symbol.is_local() { file } else { b"" };
            found.push(Symbol { name, address, size, kind, file });
        }
    }
    found.sort_unstable_by_key(|symbol| (symbol.address, symbol.name));
    Ok(found)
}

pub fn has_flag(header: &SectionHeader64<LittleEndian>, flag: u32) -> bool {
    header.sh_flags(LE) & u64::from(flag) != 0
}

pub fn span(start: u64, size: u64) -> Range<u64> {
    start..start.saturating_add(size)
}

/// The index of the item whose range holds `address`. The ranges are in order, and apart.
pub fn containing<T>(
    items: &[T],
    address: u64,
    range: impl Fn(&T) -> &Range<u64>,
) -> Option<usize> {
    let index = items.partition_point(|item| range(item).start <= address).checked_sub(1)?;
    range(&items[index]).contains(&address).then_some(index)
}

/// `items` are in order of `start`.
pub fn starting_in<'a, T>(
    items: &'a [T],
    range: &Range<u64>,
    start: impl Fn(&T) -> u64,
) -> &'a [T] {
    let rest = &items[items.partition_point(|item| start(item) < range.start)..];
    &rest[..rest.iter().take_while(|item| start(item) < range.end).count()]
}
