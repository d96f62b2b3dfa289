//! Reads the definitions of functions from clang's `-ast-dump=json`.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

const SPECIALIZATION: &str = "ClassTemplateSpecializationDecl";
/// LLVM's script looks for functions only in these, and so finds no function template or lambda.
const SCOPES: [&str; 5] =
    ["TranslationUnitDecl", "NamespaceDecl", "LinkageSpecDecl", "CXXRecordDecl", SPECIALIZATION];
const FUNCTIONS: [&str; 5] = [
    "FunctionDecl",
    "CXXMethodDecl",
    "CXXConstructorDecl",
    "CXXDestructorDecl",
    "CXXConversionDecl",
];

/// A node's children stay text until they are needed, since most are the statements of a body.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Node<'j> {
    kind: &'j str,
    name: String,
    mangled_name: Option<String>,
    storage_class: &'j str,
    is_implicit: bool,
    loc: Location,
    #[serde(borrow)]
    inner: Vec<&'j RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Location {
    /// Left out if it is that of the location before, and for a name that a macro yields.
    line: Option<usize>,
    offset: Option<usize>,
    included_from: Option<IgnoredAny>,
    expansion_loc: Option<Box<Location>>,
}

pub(super) struct Definition {
    pub name: String,
    /// With the `_` that the object format may put in front.
    pub mangled_name: String,
    pub is_static: bool,
    /// Counted from 1, in whichever file. LLVM's script skips a function without one.
    pub line: Option<usize>,
    /// What that line has if it is the test's: the name, or that of a specialized class.
    pub word_on_line: String,
    /// Where in the test the name is, or the macro that yields it. `None` in a header.
    pub offset: Option<usize>,
}

/// Those of the first translation unit in `json`, in its order.
pub(super) fn definitions(json: &[u8]) -> serde_json::Result<Vec<Definition>> {
    let unit = Node::deserialize(&mut serde_json::Deserializer::from_slice(json))?;
    let mut found = Vec::new();
    collect(&unit, &mut found)?;
    Ok(found)
}

fn collect(scope: &Node, found: &mut Vec<Definition>) -> serde_json::Result<()> {
    for text in &scope.inner {
        let node: Node = serde_json::from_str(text.get())?;
        if SCOPES.contains(&node.kind) {
            collect(&node, found)?;
        } else if is_definition(&node) {
            // An instantiated member's own location is in the template.
            let anchor = if scope.kind == SPECIALIZATION { scope } else { &node };
            let written = anchor.loc.expansion_loc.as_deref().unwrap_or(&anchor.loc);
            found.push(Definition {
                mangled_name: node.mangled_name.clone().unwrap_or_else(|| node.name.clone()),
                is_static: node.storage_class == "static",
                line: anchor.loc.line,
                word_on_line: anchor.name.clone(),
                offset: written
                    .offset
                    .filter(|_| written.included_from.is_none() && !node.is_implicit),
                name: node.name,
            });
        }
    }
    Ok(())
}

/// As in LLVM's script, any child but a parameter passes for a body.
fn is_definition(node: &Node) -> bool {
    #[derive(Deserialize)]
    struct Child<'j> {
        kind: Option<&'j str>,
    }
    let is_body = |text: &&RawValue| {
        let child = serde_json::from_str::<Child>(text.get());
        child.is_ok_and(|it| it.kind.is_some_and(|kind| kind != "ParmVarDecl"))
    };
    FUNCTIONS.contains(&node.kind)
        && !(node.is_implicit && node.storage_class == "extern")
        && node.inner.iter().any(is_body)
}
