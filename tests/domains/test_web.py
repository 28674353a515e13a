import socket

import pytest

from tests.domains.support import SAMPLES, outcome, verify

SAMPLE = SAMPLES["web"]
COUNTER = """import { useState } from "react";

export default function App() {
  const [count, setCount] = useState(0);
  return <div>
    <button onClick={() => setCount(count + 1)}>Add</button>
    <output id="count">{count}</output>
  </div>;
}
"""
pytestmark = pytest.mark.slow


def test_a_react_component_is_mounted_and_tested(tmp_path):
    verdict = verify("web", tmp_path, COUNTER, SAMPLE.test, name="App.jsx")
    assert verdict.status == "pass", verdict.evidence
    assert {"index.html", "app.js", "render.png"} <= {item.path.name for item in verdict.attachments}


@pytest.mark.parametrize(
    ("old", "new", "rule", "line"),
    [("useState(0)", "useStat(0)", "page-error", 4), ("</div>", "</p>", "compile", 8)],
)
def test_a_react_error_has_the_line_of_the_source(old, new, rule, line, tmp_path):
    verdict = verify("web", tmp_path, COUNTER.replace(old, new), name="App.jsx")
    assert outcome(verdict) == ("fail", rule, "artifact", "App.jsx", line)


def test_a_wrong_result_fails_the_test(tmp_path):
    verdict = verify("web", tmp_path, SAMPLE.edited("+ 1", "+ 2"), SAMPLE.test)
    assert outcome(verdict) == ("fail", "test-failed", "artifact", "test_page.py", 5)


def test_an_error_during_a_passing_test_fails(tmp_path):
    verdict = verify("web", tmp_path, SAMPLE.edited("+ 1;", "+ 1; console.error('late');"), SAMPLE.test)
    assert outcome(verdict) == ("fail", "console-error", "artifact", "index.html", 5)


def test_a_syntax_error_has_its_line(tmp_path):
    verdict = verify("web", tmp_path, SAMPLE.edited("const count =", "const = "), name="my page.html")
    assert outcome(verdict) == ("fail", "page-error", "artifact", "my page.html", 4)


def test_an_empty_page_fails(tmp_path):
    assert outcome(verify("web", tmp_path, "<!doctype html><p></p>"))[:2] == ("fail", "blank-picture")


def test_the_page_has_no_network(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        page = f'<p>Hello</p>\n<img src="http://127.0.0.1:{server.getsockname()[1]}/a.png">'
        assert outcome(verify("web", tmp_path, page)) == ("fail", "network", "artifact", "index.html", 2)
        with pytest.raises(BlockingIOError):
            server.accept()
