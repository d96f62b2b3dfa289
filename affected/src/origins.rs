//! What object files know and the linked file does not: where unnamed data ends, and which datum an
//! address is meant for. A compiler may refer to `table - 8`, which lies in the table's neighbour.
//!
//! A section of an object counts only if the linked file has its bytes, and those of the local data that
//! it refers to. So a stale or unrelated library adds nothing.

use std::ops::Range;
use std::path::PathBuf;

use object::elf::{self, Rela64, SectionHeader64};
use object::read::elf::{FileHeader, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{LittleEndian, SectionIndex, SymbolIndex};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::binary::{Binary, Elf, LE, PointerValue, Role, Symbol, has_flag, span};
use crate::{Unsupported, objects};

/// A chain of local data that is longer than this counts as of unknown origin.
const DEEPEST: usize = 256;

/// A field of code or data that holds an address, or a distance to one.
#[derive(Clone, PartialEq, Eq)]
pub struct Anchor {
    pub field: u64,
    pub width: u8,
    /// The symbol's address plus the addend.
    pub target: u64,
    pub meant: Meant,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Meant {
    /// The datum or function that holds this address.
    Holder(u64),
    /// A string or a number that the linker may have merged with equal ones.
    Literal(Range<u64>),
    /// Some place in these functions, as in a jump table.
    Code(Range<u64>),
}

#[derive(Default)]
pub struct Origins {
    /// In order of their fields.
    pub anchors: Vec<Anchor>,
    /// The sections of objects that are in the linked file.
    pub placed: Vec<Range<u64>>,
    pub obstacle: Option<Unsupported>,
}

type SymbolsByName<'a> = FxHashMap<&'a [u8], Vec<&'a Symbol<'a>>>;

impl Origins {
    pub fn find(binary: &Binary<'_>, candidates: &[PathBuf]) -> Self {
        let mut linked = SymbolsByName::default();
        linked.reserve(binary.symbols.len());
        binary
            .symbols
            .iter()
            .for_each(|symbol| linked.entry(symbol.name).or_default().push(symbol));
        let in_file = |path: &PathBuf| {
            let mut found = Self::default();
            objects::for_each_in(path, |data| {
                if let Some(object) = Object::parse(data, binary, &linked, &mut found) {
                    object.place_all();
                }
            });
            found
        };
        let mut all = Self::default();
        for found in candidates.par_iter().map(in_file).collect::<Vec<_>>() {
            all.anchors.extend(found.anchors);
            all.placed.extend(found.placed);
            all.obstacle = all.obstacle.or(found.obstacle);
        }
        all.placed.sort_unstable_by_key(|range| (range.start, range.end));
        all.placed.dedup();
        all.sort_anchors();
        all
    }

    /// Each object that uses an inline function has a copy, and so gives the same anchors.
    pub fn sort_anchors(&mut self) {
        self.anchors.par_sort_by_key(|anchor| match &anchor.meant {
            Meant::Holder(address) => (anchor.field, *address, 0),
            Meant::Literal(range) | Meant::Code(range) => (anchor.field, range.start, range.end),
        });
        self.anchors.dedup();
    }
}

struct Object<'a, 'b> {
    data: &'a [u8],
    sections: SectionTable<'a, Elf>,
    symbols: SymbolTable<'a, Elf>,
    relocations: Vec<&'a [Rela64<LittleEndian>]>,
    binary: &'b Binary<'b>,
    linked: &'b SymbolsByName<'b>,
    found: &'b mut Origins,
    /// Whether a section is at an address.
    tried: FxHashMap<(usize, u64), bool>,
}

impl<'a, 'b> Object<'a, 'b> {
    fn parse(
        data: &'a [u8],
        binary: &'b Binary<'b>,
        linked: &'b SymbolsByName<'b>,
        found: &'b mut Origins,
    ) -> Option<Self> {
        let header = Elf::parse(data).ok().filter(|it| it.e_machine(LE) == elf::EM_X86_64)?;
        let sections = header.sections(LE, data).ok()?;
        let symbols = sections.symbols(LE, data, elf::SHT_SYMTAB).ok()?;
        let mut relocations = vec![&[][..]; sections.len()];
        for section in sections.iter() {
            if [elf::SHT_REL, elf::SHT_CREL].contains(&section.sh_type(LE)) {
                return None;
            } else if let Some((all, _)) = section.rela(LE, data).ok()? {
                *relocations.get_mut(section.sh_info(LE) as usize)? = all;
            }
        }
        let tried = FxHashMap::default();
        Some(Self { data, sections, symbols, relocations, binary, linked, found, tried })
    }

    /// Tries each section wherever the linked file has one of its functions or global variables.
    fn place_all(mut self) {
        let (symbols, linked, mut file) = (self.symbols, self.linked, None);
        for (index, symbol) in symbols.enumerate() {
            let name = || symbols.symbol_name(LE, symbol).ok();
            if symbol.st_type() == elf::STT_FILE {
                file = name();
            }
            let Some((section, header)) = self.section_of(index) else { continue };
            let is_code = has_flag(header, elf::SHF_EXECINSTR);
            if (symbol.is_local() && !is_code) || has_flag(header, elf::SHF_MERGE | elf::SHF_TLS) {
                continue;
            }
            for candidate in name().and_then(|name| linked.get(name)).into_iter().flatten() {
                let is_in_other_file = symbol.is_local()
                    && !candidate.file.is_empty()
                    && file.is_some_and(|file| file != candidate.file);
                if candidate.size == symbol.st_size(LE) && !is_in_other_file {
                    self.place(section, candidate.address.wrapping_sub(symbol.st_value(LE)), 0);
                }
            }
        }
    }

    fn section_of(
        &self,
        symbol: SymbolIndex,
    ) -> Option<(usize, &'a SectionHeader64<LittleEndian>)> {
        let index = self.symbols.symbol_section(LE, self.symbols.symbol(symbol).ok()?, symbol);
        let index = index.ok()??;
        Some((index.0, self.sections.section(index).ok()?))
    }

    fn place(&mut self, section: usize, at: u64, depth: usize) -> bool {
        if let Some(known) = self.tried.get(&(section, at)) {
            return *known;
        }
        // Data may refer to itself.
        self.tried.insert((section, at), true);
        let is_there = depth < DEEPEST && self.compare(section, at, depth).is_some();
        self.tried.insert((section, at), is_there);
        is_there
    }

    fn compare(&mut self, section: usize, at: u64, depth: usize) -> Option<()> {
        let header = self.sections.section(SectionIndex(section)).ok()?;
        let range = span(at, header.sh_size(LE));
        if range.is_empty() {
            return Some(());
        }
        self.binary.section_at(at).filter(|it| range.end <= it.range.end)?;
        let (ours, theirs) = (header.data(LE, self.data).ok()?, self.binary.bytes(&range));
        let relocations = self.relocations[section];
        is_same_but_for(relocations, ours, theirs).then_some(())?;
        let is_code = has_flag(header, elf::SHF_EXECINSTR);
        let mut anchors = Vec::new();
        for relocation in relocations {
            let field = at.wrapping_add(relocation.r_offset.get(LE));
            let from_field = |distance: i64| field.wrapping_add_signed(distance);
            let bytes = theirs.get(relocation.r_offset.get(LE) as usize..)?;
            let (width, target) = match relocation.r_type(LE, false) {
                elf::R_X86_64_PLT32 if is_code => continue,
                elf::R_X86_64_PC32 | elf::R_X86_64_PLT32 => {
                    (4, from_field(i32::from_le_bytes(*bytes.first_chunk()?).into()))
                }
                elf::R_X86_64_PC64 if !is_code => {
                    (8, from_field(i64::from_le_bytes(*bytes.first_chunk()?)))
                }
                elf::R_X86_64_64 => match self.binary.pointers_in(&span(field, 1)).first() {
                    Some(pointer) if let PointerValue::Address(to) = pointer.value => (8, to),
                    _ => continue,
                },
                kind if is_code && rewritten_around(kind).is_some() => continue,
                kind => {
                    self.found.obstacle = Some(Unsupported::Relocation(kind));
                    return None;
                }
            };
            let meant = self.meant(relocation, target, depth)?;
            // The disassembler and the loader's pointers give the exact place in code.
            let is_to_code = match &meant {
                Meant::Holder(address) => self.binary.role_at(*address) == Some(Role::Code),
                Meant::Code(_) => true,
                Meant::Literal(_) => false,
            };
            if !(is_to_code && (is_code || relocation.r_type(LE, false) == elf::R_X86_64_64)) {
                anchors.push(Anchor { field, width, target, meant });
            }
        }
        self.found.anchors.append(&mut anchors);
        self.found.placed.push(range);
        Some(())
    }

    /// `None` if the linked file has something else there.
    fn meant(&mut self, from: &Rela64<LittleEndian>, target: u64, depth: usize) -> Option<Meant> {
        let (index, addend) = (SymbolIndex(from.r_sym(LE, false) as usize), from.r_addend.get(LE));
        let (symbol, address) =
            (self.symbols.symbol(index).ok()?, target.wrapping_sub(addend as u64));
        if !symbol.is_local() {
            let is_there = |all: &Vec<&Symbol<'_>>| all.iter().any(|it| it.address == address);
            let is_linked = self.binary.role_at(address) == Some(Role::Code)
                || self.linked.get(self.symbols.symbol_name(LE, symbol).ok()?).is_none_or(is_there);
            return is_linked.then_some(Meant::Holder(address));
        }
        let (section, header) = self.section_of(index)?;
        let start = address.wrapping_sub(symbol.st_value(LE));
        if has_flag(header, elf::SHF_EXECINSTR) {
            Some(Meant::Code(span(start, header.sh_size(LE))))
        } else if !has_flag(header, elf::SHF_MERGE) {
            self.place(section, start, depth + 1).then_some(Meant::Holder(start))
        } else if symbol.st_type() == elf::STT_SECTION {
            self.literal(header, addend as usize, target)
        } else {
            self.literal(header, symbol.st_value(LE) as usize, address)
        }
    }

    /// The literal around `offset` in a section, which is at `address` in the linked file.
    fn literal(
        &self,
        header: &SectionHeader64<LittleEndian>,
        offset: usize,
        address: u64,
    ) -> Option<Meant> {
        let (bytes, unit) =
            (header.data(LE, self.data).ok()?, header.sh_entsize(LE).max(1) as usize);
        let mut place = offset - offset % unit..(offset - offset % unit).checked_add(unit)?;
        if has_flag(header, elf::SHF_STRINGS) {
            let is_text = |character: &&[u8]| character.iter().any(|byte| *byte != 0);
            let (before, rest) = bytes.split_at_checked(place.start)?;
            place.end += rest.chunks(unit).take_while(is_text).count() * unit;
            place.start -= before.rchunks(unit).take_while(is_text).count() * unit;
        }
        let range = span(address.wrapping_sub((offset - place.start) as u64), place.len() as u64);
        (self.binary.bytes(&range) == bytes.get(place)?).then_some(Meant::Literal(range))
    }
}

/// For a relocation that goes through the offset table or thread-local storage, how many bytes before
/// and from its field the linker may rewrite.
fn rewritten_around(kind: u32) -> Option<(usize, usize)> {
    match kind {
        elf::R_X86_64_NONE => Some((0, 0)),
        elf::R_X86_64_DTPOFF32 | elf::R_X86_64_TPOFF32 => Some((0, 4)),
        elf::R_X86_64_GOTPCREL
        | elf::R_X86_64_GOTPCRELX
        | elf::R_X86_64_REX_GOTPCRELX
        | elf::R_X86_64_GOTTPOFF
        | elf::R_X86_64_GOTPC32_TLSDESC => Some((3, 4)),
        elf::R_X86_64_TLSGD | elf::R_X86_64_TLSLD => Some((4, 12)),
        elf::R_X86_64_TLSDESC_CALL => Some((0, 2)),
        _ => None,
    }
}

/// Whether two sections differ only where the linker writes. One without bytes holds zeros.
fn is_same_but_for(relocations: &[Rela64<LittleEndian>], ours: &[u8], theirs: &[u8]) -> bool {
    if ours.len() != theirs.len() {
        return ours.iter().chain(theirs).all(|byte| *byte == 0);
    } else if relocations.is_empty() {
        return ours == theirs;
    }
    let mut relocated = ours.to_vec();
    for relocation in relocations {
        let (before, width) = match relocation.r_type(LE, false) {
            elf::R_X86_64_PC32 | elf::R_X86_64_PLT32 | elf::R_X86_64_GOTPC32 => (0, 4),
            kind => rewritten_around(kind).unwrap_or((0, 8)),
        };
        let field = (relocation.r_offset.get(LE) as usize).min(ours.len());
        let place = field.saturating_sub(before)..(field + width).min(ours.len());
        relocated[place.clone()].copy_from_slice(&theirs[place]);
    }
    relocated == theirs
}
