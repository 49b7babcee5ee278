"""Each line that ends in "use" must be named as an unseen caller, and no other."""

import pytest

from tests.review.test_changes import reviewed
from tests.support.servers import offer_server

pytestmark = pytest.mark.matrix

GO_LIBRARY = """\
package shop

type Store interface {
	Get(key string) int
}

type Cart struct{ Size int }

func Total(a int) int { return a }

func Price() int { return 5 }

func Moved() {}
"""
GO = {
    "go.mod": "module example.org/shop\n\ngo 1.22\n",
    "lib.go": GO_LIBRARY,
    "app/app.go": """\
package app

import "example.org/shop"

type Disk struct{}

func (Disk) Get(key string) int { return 1 } // use

func Run(cart shop.Cart, store shop.Store) int {
	shop.Moved()
	shop.Total(1) // use
	store.Get("a") // use
	due := shop.Price() + 1
	due += cart.Size // use
	return due
}
""",
}
GO_AFTER = {
    "lib.go": GO_LIBRARY.replace("(a int)", "(a, b int)")
    .replace("key string", "key string, n int")
    .replace("Size int", "Count int")
    .replace("5", "500")
    .replace("\nfunc Moved() {}\n", ""),
    "moved.go": "package shop\n\nfunc Moved() {}\n",
}
RUST_LIBRARY = """\
pub trait Store {
    fn get(&self) -> u8;
}
pub struct Cart { pub size: u8 }
pub fn total(a: u8) -> u8 { a }
pub fn price() -> u8 { 5 }
pub fn weigh(grams: u8) {}
"""
RUST = {
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": "pub mod app;\npub mod shop;\n",
    "src/shop.rs": RUST_LIBRARY,
    "src/app.rs": """\
use crate::shop::{self, Cart, Store};

pub struct Disk;
impl Store for Disk { // use
    fn get(&self) -> u8 { 1 }
}

pub fn run(cart: Cart) -> u8 {
    shop::total(1); // use
    let _sum: fn(u8) -> u8 = shop::total; // use
    shop::weigh(1); // use
    let due = shop::price() + 1;
    due + cart.size // use
}
""",
}
RUST_AFTER = {
    "src/shop.rs": RUST_LIBRARY.replace("a: u8", "a: u8, b: u8")
    .replace("-> u8;", "-> u8;\n    fn put(&self);")
    .replace("size", "count")
    .replace("grams: u8", "parts: &[u8]")
    .replace("5", "50")
}


@pytest.mark.parametrize(
    ("server", "before", "after", "user"),
    [("gopls", GO, GO_AFTER, "app/app.go"), ("rust-analyzer", RUST, RUST_AFTER, "src/app.rs")],
    ids=["go", "rust"],
)
def test_callers_implementations_and_behaviour(world, server, before, after, user):
    offer_server(world, server)
    review = reviewed(world, before, after)
    lines = list(enumerate(before[user].split("\n"), 1))

    def found(kind):
        return sorted(
            f["line"] for f in review["findings"] if (f["kind"], f["path"]) == (kind, user)
        )

    assert found("unseen-caller") == [number for number, line in lines if line.endswith(" use")]
    assert found("unseen-impact") == [number for number, line in lines if "rice()" in line]
    if server == "gopls":
        printed = world.project("other", init=False).run("gopls", "version").stdout
        assert review["searched"][0].split()[1].rstrip(":") in printed
    assert review["complete"] == (server == "gopls")
    assert server == "gopls" or "build scripts and macros are not run" in review["not_searched"][0]


def test_the_name_of_a_missing_go_module_is_no_error(world):
    offer_server(world, "gopls")
    before = {"go.mod": "module shop\n\ngo 1.21\n", "a.go": "package shop\n"}
    added = 'package shop\n\nimport "example.com/go-till/v5"\n\nvar _ = till.Open()\nvar _ = typo\n'
    review = reviewed(world, before, {"a.go": added})
    assert [f["line"] for f in review["findings"] if f["kind"] == "new-error"] == [6]
