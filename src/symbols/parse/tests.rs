use super::*;
use crate::symbols::language::LANGUAGES;

/// Compares `line-end_line kind parent.name` rows, with and without the language's outliner.
#[track_caller]
fn assert_symbols(path: &str, text: &str, expected: &[&str]) {
    let language = LanguageId::of_file(path, text).unwrap();
    let mut extractor = Extractor::default();
    assert_eq!(rows(extractor.symbols_as_written(language, text).unwrap()), expected, "as written");
    if let Some(outliner) = language.row().outliner {
        let outline = outliner(text).unwrap();
        assert_eq!(
            rows(extractor.symbols_as_written(language, &outline).unwrap()),
            expected,
            "{outline}"
        );
    }
}

fn indexed(path: &str, text: &str) -> Vec<String> {
    rows(Extractor::default().symbols(LanguageId::of_file(path, text).unwrap(), text).unwrap())
}

fn rows(symbols: Vec<Symbol>) -> Vec<String> {
    let row = |Symbol { name, kind, line, end_line, parent }| {
        let parent = parent.map(|parent| format!("{parent}.")).unwrap_or_default();
        format!("{line}-{end_line} {kind} {parent}{name}")
    };
    symbols.into_iter().map(row).collect()
}

const PYTHON: &str = r#"import os.path, sys as system
from . import (sibling,
    other)
LIMIT = {"a": [1, 2]}
lower = 1
@decorate(")")
class Store(Base):
    """def not_one(): pass"""
    async def load(self,
            key=")"):
        text = '''
def quoted(): pass
'''
# a comment at the margin
        def local(): pass
        return text + \
"x"

    class Inner: pass
if LIMIT:
    def café(): return 1
type Pair[T] = tuple[T, T]
"#;

#[test]
fn python() {
    let expected = [
        "1-1 import os.path",
        "1-1 import sys",
        "2-3 import .",
        "4-4 constant LIMIT",
        "7-19 class Store",
        "9-17 method Store.load",
        "19-19 class Store.Inner",
        "21-21 function café",
        "22-22 type Pair",
    ];
    assert_symbols("a.py", PYTHON, &expected);
    assert_symbols("a.py", &PYTHON.replace('\n', "\r\n"), &expected);
}

const RUST: &str = r##"use std::{fmt, io};
use crate::store::Store;
pub(crate) const LIMIT: [u8; 2] = [1, 2];
/* outer /* fn nested() {} */ } */
#[derive(Debug)]
pub struct Pair<T>(T, T);
enum Side { Left }
type Id = u8;
trait Shape { fn area(&self) -> f32; }
impl<'a, T> fmt::Display for &'a Pair<T> {
    fn fmt(&self) -> impl Sized {
        fn local() {}
        ('}', '\'', 'é', "}\"", r#"}"}"#) // }
    }
}
mod inner { pub fn helper() {} }
macro_rules! twice { () => { fn generated() {} } }
"##;

#[test]
fn rust() {
    let expected = [
        "1-1 import std",
        "2-2 import crate::store::Store",
        "3-3 constant LIMIT",
        "6-6 struct Pair",
        "7-7 enum Side",
        "8-8 type Id",
        "9-9 trait Shape",
        "9-9 method Shape.area",
        "11-14 method Pair.fmt",
        "16-16 module inner",
        "16-16 function inner.helper",
        "17-17 macro twice",
    ];
    assert_symbols("a.rs", RUST, &expected);
}

#[test]
fn javascript() {
    let text = "import a from './a.js';
const fs = require('fs');
export const LIMIT = 3, twice = (n) => { function local() {} };
let counter = 0;
export default class Store {
  static async load() {}
  #save = () => {};
}
function* ids() {}
const api = { get() {}, put: () => {} };
Store.prototype.close = function () {};
describe('x', () => { const hidden = 1; });
";
    let expected = [
        "1-1 import ./a.js",
        "2-2 constant fs",
        "2-2 import fs",
        "3-3 constant LIMIT",
        "3-3 function twice",
        "5-8 class Store",
        "6-6 method Store.load",
        "7-7 method Store.#save",
        "9-9 function ids",
        "10-10 constant api",
        "10-10 method api.get",
        "10-10 method api.put",
        "11-11 method Store.close",
    ];
    assert_symbols("a.js", text, &expected);
}

#[test]
fn typescript_and_tsx() {
    let text = "import type { A } from 'a';
export interface Shape { area(): number; new (): Shape }
export type Id = string;
export const enum Side { Left }
export abstract class Base<T> {
  abstract run(): void;
  stop = (): void => {};
}
namespace Util { export function helper(): void {} }
declare function ambient(): void;
export const LIMIT: number = 3;
";
    let expected = [
        "1-1 import a",
        "2-2 interface Shape",
        "2-2 method Shape.area",
        "2-2 method Shape.new",
        "3-3 type Id",
        "4-4 enum Side",
        "5-8 class Base",
        "6-6 method Base.run",
        "7-7 method Base.stop",
        "9-9 module Util",
        "9-9 function Util.helper",
        "10-10 function ambient",
        "11-11 constant LIMIT",
    ];
    assert_symbols("a.ts", text, &expected);
    assert_symbols("a.tsx", text, &expected);
}

#[test]
fn jsx_text_is_not_read_as_code() {
    let text = "const App = () => { return <p>it's // {1}</p> };\nfunction after() {}";
    for path in ["a.tsx", "a.jsx"] {
        assert_eq!(indexed(path, text), ["1-1 function App", "2-2 function after"]);
    }
}

const TYPESCRIPT: &str = r#"function first(): { a: string } {
  return /["}]/.test(`${ { a: `}` }.a } {`) / 2 // '
}
declare function ambient(): void
export class Mixed extends mixin() {
  run(): Promise<void> { function local() {} }
}
if (ready()) { function guarded() {} }
"#;

#[test]
fn typescript_braces_that_are_no_function_body() {
    let expected = [
        "1-3 function first",
        "4-4 function ambient",
        "5-7 class Mixed",
        "6-6 method Mixed.run",
        "8-8 function guarded",
    ];
    assert_symbols("a.ts", TYPESCRIPT, &expected);
}

#[test]
fn go() {
    let text = "package p
import (f \"fmt\")
const A, B = 1, 2
type Stack[T any] struct{}
type Shape interface { Area() int }
type Id = int
func (s *Stack[T]) Push(v T) {
    type local int
}
func New() {}
";
    let expected = [
        "2-2 import fmt",
        "3-3 constant A",
        "3-3 constant B",
        "4-4 struct Stack",
        "5-5 interface Shape",
        "5-5 method Shape.Area",
        "6-6 type Id",
        "7-9 method Stack.Push",
        "10-10 function New",
    ];
    assert_symbols("a.go", text, &expected);
}

#[test]
fn java() {
    let text = "import java.util.List;
public class Store {
  public static final int LIMIT = 3;
  private int count;
  Store() {}
  @Override
  public void load() { class Local {} }
  enum Side { LEFT; void flip() {} }
}
interface Shape { int area(); }
record Point(int x) {}
";
    let expected = [
        "1-1 import java.util.List",
        "2-9 class Store",
        "3-3 constant Store.LIMIT",
        "5-5 method Store.Store",
        "7-7 method Store.load",
        "8-8 enum Store.Side",
        "8-8 method Side.flip",
        "10-10 interface Shape",
        "10-10 method Shape.area",
        "11-11 class Point",
    ];
    assert_symbols("A.java", text, &expected);
}

const C: &str = r#"#include <stdio.h>
#define LIMIT 3
#define OPEN(x) \
    do { x; } while (0)
typedef struct node { int value; } node_t;
typedef void (*callback)(int);
enum side { LEFT };
static const int SIZES[] = { 1, 2 };
int declared(void);
static char **
names(struct node *first) {
    puts("}"); /* } */
    return '}';
}
"#;

#[test]
fn c() {
    let expected = [
        "1-1 import stdio.h",
        "2-2 constant LIMIT",
        "3-4 macro OPEN",
        "5-5 struct node",
        "5-5 type node_t",
        "6-6 type callback",
        "7-7 enum side",
        "8-8 constant SIZES",
        "11-14 function names",
    ];
    assert_symbols("a.c", C, &expected);
}

#[test]
fn cpp_even_in_a_dot_h_file() {
    let text = r#"namespace geo {
template <class T> class Shape : public Base {
public:
  Shape() : size(1) {}
  const T &area() const;
  void (*callback)(int);
};
using Id = int;
int helper() { return R"x(}")x"[0]; }
}
template <class T> const T &geo::Shape<T>::area() const {}
Store::~Store() {}
"#;
    let expected = [
        "1-10 module geo",
        "2-7 class geo.Shape",
        "4-4 method Shape.Shape",
        "5-5 method Shape.area",
        "8-8 type geo.Id",
        "9-9 function geo.helper",
        "11-11 method Shape.area",
        "12-12 method Store.~Store",
    ];
    assert_symbols("a.cpp", text, &expected);
    assert_symbols("a.h", text, &expected);
}

#[test]
fn macros_that_annotate_hide_no_definition() {
    let text = "BEGIN_LIBRARY
namespace geo VISIBILITY(default) {
class GEO_API Shape : public Base {
  Q_OBJECT
public:
  DEPRECATED(\"old\") ALWAYS_INLINE static Shape *create() { return 0; }
  int area() const NOTHROW { return 1; }
};
struct POINT origin;
BOOL is_flat(HANDLE shape) { return 1; }
}
";
    let expected = [
        "2-11 module geo",
        "3-8 class geo.Shape",
        "6-6 method Shape.create",
        "7-7 method Shape.area",
        "10-10 function geo.is_flat",
    ];
    assert_eq!(indexed("a.h", text), expected);
}

#[test]
fn definitions_around_a_syntax_error_are_found() {
    for (path, text) in [
        ("a.py", "def before(): pass\n\ndef broken(:\n    pass\n\ndef after():\n    pass\n"),
        ("a.py", "def before(): pass\n\ndef broken():\n    x = f(1,\n\ndef after():\n    pass\n"),
        ("a.rs", "fn before() {}\nfn broken() { let = ; ) }\nfn after() {}\n"),
        ("a.rs", "fn before() {}\nfn broken( {\nfn after() {}\n"),
        ("a.ts", "function before() {}\nconst = = ;\nfunction after() {}\n"),
        ("a.ts", "function before() {}\nfunction broken() {\n  if (x) {\n}\nfunction after() {}\n"),
        (
            "a.c",
            "void before() {}\nvoid broken() {\n#if A\nif (a) {\n#else\nif (b) {\n#endif\n}}\nvoid after() {}\n",
        ),
    ] {
        let symbols = indexed(path, text);
        let has = |name| symbols.iter().any(|row| row.ends_with(name));
        assert!(has("before") && has("after"), "{text}: {symbols:?}");
    }
}

#[test]
fn an_outline_keeps_the_lines_of_text_cut_off_anywhere() {
    for outliner in LANGUAGES.iter().filter_map(|language| language.outliner) {
        for text in [PYTHON, RUST, C, TYPESCRIPT] {
            for (cut, _) in text.char_indices() {
                for part in [&text[..cut], &text[cut..]] {
                    let outline = outliner(part).unwrap_or_else(|| part.to_owned());
                    assert_eq!(outline.matches('\n').count(), part.matches('\n').count(), "{part}");
                }
            }
        }
    }
}

#[test]
fn unpacked_constants_are_listed() {
    assert_symbols(
        "a.py",
        "WIDTH, low, HEIGHT = 1, 2, 3\n",
        &["1-1 constant WIDTH", "1-1 constant HEIGHT"],
    );
    for path in ["a.js", "a.ts"] {
        let text = "export const { GET, POST } = handlers;\nexport function draw({ size }) {}\n";
        assert_symbols(path, text, &["1-1 constant GET", "1-1 constant POST", "2-2 function draw"]);
    }
}
