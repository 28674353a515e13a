"""The small parsers, and what a test's author may see of a candidate."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paircoder_rtl.domains import Candidate
from paircoder_rtl.domains.registry import load_domain
from paircoder_rtl.domains.runners.svg_tree import bad_path_command
from paircoder_rtl.domains.software import cpp_source
from paircoder_rtl.domains.software.source_map import SourceMap

quick = settings(derandomize=True, max_examples=60, deadline=None, database=None)


@pytest.mark.parametrize(
    ("domain", "text", "shown"),
    [
        (
            "python",
            'KEY = "secret"\nclass A:\n    size: int = secret\n    def get(self, n=1):\n        "secret"\n'
            "def _secret(): pass\n",
            ["class A:", "size: int", "def get(self, n=1):"],
        ),
        (
            "cpp",
            "// secret\nnamespace n {\nstruct A {\n  A(int v) : x{v}, y(secret) { secret('}'); }\n"
            "  template <class T> T get() const { if (x) { return secret; } }\n};\n}\n",
            ["namespace n {", "struct A {", "A(int v);", "T get() const;", "};"],
        ),
        (
            "web",
            '<p id="sum">{secret}</p><button onClick={() => { secret > 1 }} type="submit">Add</button>',
            ['<p id="sum">', '<button type="submit">Add'],
        ),
    ],
)
def test_an_interface_has_names_and_no_body(domain, text, shown):
    interface = load_domain(domain).interface(Candidate(files={"solution": text}))
    assert "secret" not in interface
    assert [part for part in shown if part not in interface] == []


@quick
@given(st.text("{};()\"'/*\\ \nab"))
def test_any_cpp_text_has_declarations_no_longer_than_twice_itself(text):
    assert len(cpp_source.declarations(text)) <= 2 * len(text)


@pytest.mark.parametrize("data", ["", "M0,0 1e2-.5.5 3z", "m1 1a5 5 0 014 4Z M 2 2 H3V4", "M0 0Q1 1 2 2T3 3"])
def test_compact_path_data_is_accepted(data):
    assert bad_path_command(data) is None


@quick
@given(st.lists(st.floats(-1e30, 1e30), min_size=1, max_size=14))
def test_a_curve_needs_its_numbers_in_sixes(numbers):
    data = "M0 0C" + " ".join(map(repr, numbers))
    assert (bad_path_command(data) is None) == (len(numbers) % 6 == 0)


def test_a_source_map_is_followed_forward_and_back():
    source_map = SourceMap(json.dumps({"sources": ["a.js", "b.js"], "mappings": "AAgBA,ICDA;;ADfA"}))
    places = [(1, 1), (1, 5), (2, 1), (3, 1), (4, 1)]
    assert [source_map.origin(*at) for at in places] == [("a.js", 17), ("b.js", 16), None, ("a.js", 1), None]
