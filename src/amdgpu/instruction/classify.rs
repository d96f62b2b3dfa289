//! The class of a mnemonic.

use bstr::ByteSlice;

use super::{Access, AccessKind, Class, Flow, Unit, Wait, starts_with_any};

pub(super) fn classify(mnemonic: &[u8], rest: &[u8]) -> Class {
    let Some((family, operation)) = mnemonic.split_once_str("_") else {
        return Class::Other;
    };
    let unit = match family {
        b"s" => return classify_scalar(operation, rest),
        b"ds" => return classify_lds(operation),
        b"global" | b"cluster" => Unit::Global,
        b"flat" => Unit::Flat,
        b"buffer" | b"tbuffer" => Unit::Buffer,
        b"scratch" => Unit::Scratch,
        b"image" => Unit::Image,
        _ => return Class::Other,
    };
    match access_kind(operation) {
        Some(kind) => Class::Access(Access { kind, unit }),
        None if unit == Unit::Image => Class::Access(Access { kind: AccessKind::Load, unit }),
        None => classify_cache_operation(operation),
    }
}

fn access_kind(operation: &[u8]) -> Option<AccessKind> {
    match operation {
        [b'l', b'o', b'a', b'd', ..] => Some(AccessKind::Load),
        [b's', b't', b'o', b'r', b'e', ..] => Some(AccessKind::Store),
        _ if operation.starts_with(b"atomic") => Some(AccessKind::Atomic),
        _ => None,
    }
}

fn classify_cache_operation(operation: &[u8]) -> Class {
    if starts_with_any(operation, &["inv", "wbinvl1", "gl0_inv", "gl1_inv"]) {
        Class::Invalidate
    } else if operation.starts_with(b"wb") {
        Class::WriteBack
    } else {
        Class::Other
    }
}

fn classify_lds(operation: &[u8]) -> Class {
    // These use the LDS hardware but touch no memory that a program can name.
    const NO_MEMORY: &[&str] =
        &["permute", "bpermute", "swizzle", "nop", "gws", "param", "direct", "bvh", "ordered"];
    let kind = if starts_with_any(operation, NO_MEMORY) {
        return Class::Other;
    } else if starts_with_any(operation, &["read", "load"]) {
        AccessKind::Load
    } else if starts_with_any(operation, &["write", "store"]) && !operation.contains_str("xchg") {
        AccessKind::Store
    } else {
        AccessKind::Atomic
    };
    Class::Access(Access { kind, unit: Unit::Lds })
}

fn classify_scalar(operation: &[u8], rest: &[u8]) -> Class {
    if let Some(suffix) = operation.strip_prefix(b"wait") {
        return Wait::parse(suffix, rest).map_or(Class::Other, Class::Wait);
    }
    if let Some(kind) = access_kind(operation.strip_prefix(b"buffer_").unwrap_or(operation)) {
        return Class::Access(Access { kind, unit: Unit::Scalar });
    }
    if let Some(operation) = operation.strip_prefix(b"dcache_") {
        return classify_cache_operation(operation);
    }
    match operation {
        b"branch" => Class::Flow(Flow::Jump),
        b"setpc_b64" | b"set_pc_i64" | b"add_pc_i64" => Class::Flow(Flow::Indirect),
        b"swappc_b64" | b"swap_pc_i64" | b"call_b64" | b"call_i64" => Class::Flow(Flow::Call),
        b"endpgm" => Class::Flow(Flow::End),
        _ if operation.starts_with(b"cbranch") => Class::Flow(Flow::Branch),
        _ if operation.starts_with(b"barrier") => Class::Barrier,
        _ => Class::Other,
    }
}
