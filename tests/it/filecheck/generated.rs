//! Generated check files and inputs. The seed is fixed; `PROPTEST_CASES` and `PROPTEST_RNG_SEED` search further.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

use super::Case;

fn config() -> ProptestConfig {
    let mut config = ProptestConfig { failure_persistence: None, ..ProptestConfig::default() };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(22);
    }
    config
}

/// One of the space-separated `choices`. In them `␣` is a space and `∅` is nothing.
fn one_of(choices: &'static str) -> impl Strategy<Value = String> + Clone {
    select(Vec::from_iter(choices.split(' ')))
        .prop_map(|choice| choice.replace('␣', " ").replace('∅', ""))
}

fn joined(
    part: impl Strategy<Value = String>,
    count: std::ops::Range<usize>,
) -> impl Strategy<Value = String> {
    vec(part, count).prop_map(|parts| parts.concat())
}

fn regex() -> impl Strategy<Value = String> {
    let repeat = one_of("∅ ∅ ∅ * + ? {2} {0,2} {1,3} {2,}");
    let atom = (one_of(r"a a b c ␣ . [ab] [^a] [a-c] [[:space:]] \. B"), repeat.clone());
    let leaf = atom.prop_map(|(atom, repeat)| atom + &repeat);
    let piece = leaf.prop_recursive(2, 6, 2, move |piece| {
        let branch = joined(piece, 1..3).boxed();
        // Only the last alternative may be empty. Otherwise LLVM can miss the leftmost start.
        let earlier = (one_of("a b ."), proptest::option::of(branch.clone()));
        let earlier =
            earlier.prop_map(|(first, rest)| format!("{first}{}|", rest.unwrap_or_default()));
        (joined(earlier, 0..3), branch, repeat.clone())
            .prop_map(|(earlier, last, repeat)| format!("({earlier}{last}){repeat}"))
    });
    let piece = prop_oneof![8 => piece, 1 => one_of("^ $ (^|a) (b|$) (^a)* (a$)?")];
    // A closing brace would run into the `}}`.
    joined(piece, 1..3).prop_map(
        |regex| {
            if regex.ends_with('}') { format!("({regex})") } else { regex }
        },
    )
}

/// Regexes and captures, which compete for the same few letters.
fn regex_pattern() -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        one_of("a b ab c a␣b"),
        regex().prop_map(|regex| format!("{{{{{regex}}}}}")),
        (one_of("X Y Z"), regex()).prop_map(|(name, regex)| format!("[[{name}:{regex}]]")),
    ];
    joined(piece, 1..4)
}

fn backreference_pattern() -> impl Strategy<Value = String> {
    let gap = || one_of("∅ ∅ b ␣ {{.*}} {{a?}} {{b|c}}");
    let regex = one_of(".* .+ a* [ab]+ a|ab (a|b)+ (ab)* .? [^␣]{1,2}");
    (gap(), regex, gap(), gap())
        .prop_map(|(before, regex, gap, after)| format!("{before}[[X:{regex}]]{gap}[[X]]{after}"))
}

fn expression() -> impl Strategy<Value = String> {
    one_of("N N M $G @LINE 0 1 2 -3 0x1f 010 18446744073709551615").prop_recursive(
        2,
        5,
        2,
        |inner| {
            let form =
                one_of("A+B A␣-␣B (A+B) add(A,B) sub(A,␣B) mul(A,B) div(A,B) min(A,B) max(A,B)");
            (form, inner.clone(), inner)
                .prop_map(|(form, a, b)| form.replace('A', &a).replace('B', &b))
        },
    )
}

fn directive() -> impl Strategy<Value = String> {
    let number = (one_of("∅ ∅ %d, %x, %#.3X, %.2u,"), expression());
    let piece = prop_oneof![
        8 => one_of("a b c ␣ 1 A {{.*}} {{^}} {{$}} {{[0-9]+}}"),
        3 => one_of("[[X:[a-c]+]] [[X]] [[$Y:.]] [[$Y]] [[#N:]] [[#M:N+1]] [[#%x,$G:]] [[#]] [[@LINE-1]]"),
        1 => number.prop_map(|(format, expression)| format!("[[#{format}{expression}]]")),
    ];
    let kind = one_of("∅ ∅ ∅ -NEXT -SAME -NOT -DAG -DAG -DAG -COUNT-2 {LITERAL}");
    let line = (one_of("CHECK CHECK ;␣\tCHECK B COM:␣CHECK"), kind, joined(piece, 0..3));
    prop_oneof![
        8 => line.prop_map(|(prefix, kind, pattern)| format!("{prefix}{kind}: a{pattern}\n")),
        1 => one_of("CHECK-LABEL:␣c\n CHECK-LABEL:{{b+}}\r\n CHECK-EMPTY:\n not␣a␣CHECK\n"),
    ]
}

fn options() -> impl Strategy<Value = String> {
    let all = "-v -vv -color -strict-whitespace -match-full-lines -ignore-case -enable-var-scope \
        -allow-deprecated-dag-overlap -implicit-check-not=cc -implicit-check-not=[[X]]1 -check-prefixes=CHECK,B \
        -dump-input=always -dump-input=never -dump-input-context=1 -dump-input-filter=annotation \
        -dump-input-filter=annotation-full -DX=b -D#N=1 -D#%x,$G=10";
    subsequence(Vec::from_iter(all.split(' ')), 0..7).prop_map(|options| options.join(" "))
}

/// Tries each pattern on its own text, with every match and capture reported.
fn blocks_agree(blocks: &[(String, String)], options: &str) {
    let checks: String =
        blocks.iter().map(|(pattern, _)| format!("CHECK-LABEL: =\nCHECK: {pattern}\n")).collect();
    let input: String = blocks.iter().map(|(_, text)| format!("={text}")).collect();
    Case::new(&checks, input).agrees(&format!("checks -v -dump-input=never {options}"));
}

fn text() -> impl Strategy<Value = String> {
    joined(one_of("a a a b b c ab ␣ \n . A B"), 0..14)
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn regexes_match_and_capture_alike(
        blocks in vec((regex_pattern(), text()), 1..12),
        options in one_of("∅ ∅ -ignore-case -match-full-lines"),
    ) {
        blocks_agree(&blocks, &options);
    }

    #[test]
    fn backreferences_match_alike(
        blocks in vec((backreference_pattern(), text()), 1..12),
        options in one_of("∅ ∅ -ignore-case"),
    ) {
        blocks_agree(&blocks, &options);
    }

    #[test]
    fn scripts_run_alike(
        checks in joined(directive(), 1..7),
        input in joined(one_of("a a a aa ab ac b c A ␣ \t \n \n \n \r\n \r 1 2 a1 a2 0x01F -3 é"), 0..60),
        options in options(),
    ) {
        Case::new(format!("CHECK: a\n{checks}"), input).agrees(&format!("checks {options}"));
    }

    #[test]
    fn malformed_regexes_are_refused_alike(
        regex in joined(one_of(r"a b 1 ( ) | * + ? { } {1 , ^ $ [ ] - [^ [: :] [. .] [= =] alpha comma \ \1 256"), 1..7),
    ) {
        Case::new(format!("CHECK: {{{{{regex}}}}}\n"), "ab,1-{a]\n").agrees("checks -v -dump-input=never");
    }

    #[test]
    fn malformed_blocks_are_refused_alike(
        lead in one_of("∅ # # # @LINE"),
        body in joined(one_of("N X H $ @ @LINE : : , ␣ ( ) + - * == 1 0x 09 %x, %#d, %.2 % add( max(N,H) ] [ a"), 0..6),
    ) {
        Case::new(format!("CHECK: [[{lead}{body}]]\n"), "1 2 a\n").agrees("checks -D#N=1 -DX=a -D#%x,H=2 -v -dump-input=never");
    }

    #[test]
    fn directives_are_recognised_alike(
        checks in joined(one_of("A A AB A: COM -NEXT -NOT -DAG _SAME -EMPTY -COUNT- 2 - : : {LITERAL} { ␣ ␣ x \n \r"), 1..12),
    ) {
        Case::new(format!("A: x\n{checks}"), "x\nx x\n\n").agrees("checks -check-prefixes=A,AB,A-N -allow-unused-prefixes -vv -dump-input=always");
    }
}
