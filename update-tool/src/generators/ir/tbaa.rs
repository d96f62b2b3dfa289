//! Names TBAA tags after the type that they access (`INT_TBAA3`), as version 6 does.

use bstr::ByteSlice;
use memchr::memmem;
use rustc_hash::FxHashMap;

use testfile::scan;

/// For each tag that a module uses, such as `!3`, what to put before its variable's name.
#[derive(Default)]
pub struct AccessTypes<'a>(FxHashMap<&'a [u8], Vec<u8>>);

impl<'a> AccessTypes<'a> {
    /// Empty if any tag is of the newer format, whose types do not begin with their name.
    pub fn of(module: &'a [u8]) -> Self {
        let tuples: FxHashMap<&[u8], &[u8]> = (scan::lines(module)
            .filter(|line| line.starts_with(b"!")))
        .filter_map(|line| line.strip_suffix(b"}")?.split_once_str(" = !{"))
        .collect();
        let type_name = |tag| {
            let access_type = tuples.get(tag)?.split_str(",").nth(1)?.trim_ascii();
            let first_operand = tuples.get(access_type)?.split_str(",").next()?;
            first_operand.strip_prefix(b"!\"")?.strip_suffix(b"\"")
        };

        let mut types = FxHashMap::default();
        for at in memmem::find_iter(module, "!tbaa !") {
            let tag = &module[at + "!tbaa ".len()..];
            let tag = &tag[..1 + scan::split_digits(&tag[1..]).0.len()];
            if tag.len() > 1 && !types.contains_key(tag) {
                let Some(name) = type_name(tag) else {
                    return Self::default();
                };
                types.insert(tag, qualifier(name));
            }
        }
        Self(types)
    }

    pub fn qualifier(&self, tag: &[u8]) -> &[u8] {
        self.0.get(tag).map_or(&[], Vec::as_slice)
    }
}

/// Shortens Clang's name of a type, and makes it fit to begin a variable's name.
fn qualifier(type_name: &[u8]) -> Vec<u8> {
    fn short(name: &[u8]) -> &[u8] {
        if name.starts_with(b"omnipotent") { b"char" } else { name }
    }
    let (name, ending) = match type_name.split_once_str(" ") {
        Some((depth, pointee)) if depth.starts_with(b"p") => {
            (short(pointee.trim_ascii_start()), "PTR_")
        }
        _ if type_name.starts_with(b"any") => (&b"any"[..], "PTR_"),
        _ => (short(type_name), "_"),
    };
    let lead = name.first().is_some_and(u8::is_ascii_digit).then_some(b'_');
    let letters = name
        .iter()
        .map(|byte| if byte.is_ascii_alphanumeric() { byte.to_ascii_uppercase() } else { b'_' });
    lead.into_iter().chain(letters).chain(ending.bytes()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(type_operands: &str, expected: &str) {
        let module = format!(
            "  load i8, ptr %p, !tbaa !0\n!0 = !{{!1, !1, i64 0}}\n!1 = !{{{type_operands}}}\n"
        );
        assert_eq!(AccessTypes::of(module.as_bytes()).qualifier(b"!0").as_bstr(), expected);
    }

    #[test]
    fn clang_type_names_are_shortened() {
        check(r#"!"long long", !2"#, "LONG_LONG_");
        check(r#"!"omnipotent char", !2"#, "CHAR_");
        check(r#"!"p2 omnipotent char", !2"#, "CHARPTR_");
        check(r#"!"any pointer", !2"#, "ANYPTR_");
    }

    #[test]
    fn any_type_name_makes_a_valid_variable() {
        check(r#"!"pair", !2"#, "PAIR_");
        check(r#"!"3d::vec<int>", !2"#, "_3D__VEC_INT__");
    }

    #[test]
    fn the_newer_format_has_no_qualifier() {
        check(r#"!2, i64 4, !"int""#, "");
    }
}
