//! LLVM's FileCheck as a library.
