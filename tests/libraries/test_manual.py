import re

from libraries.alone import EXAMPLES
from test_docs import LIBRARIES, run_examples, text_of


def test_the_pages_examples_run(command, monkeypatch):
    run_examples(LIBRARIES, command, monkeypatch)


def test_it_lists_every_example_and_the_versions_that_are_tested():
    page, pins = text_of(LIBRARIES), text_of("constraints.txt").lower().replace("_", "-")
    listed = page + text_of("docs/agents.md")
    assert all(f"../examples/{path.name}" in listed for path in EXAMPLES.glob("*.py"))
    versions = re.findall(r"`([\w-]+)` (\d+\.[\d.]*\d)", page)
    assert len(versions) >= 10
    for name, version in versions:
        assert re.search(rf"\n{name}=={re.escape(version)}[;\n]", pins)
