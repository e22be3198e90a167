"""The manual's Python sessions give what they show."""
import doctest
import re

from conftest import ROOT


def test_the_guide(monkeypatch):
    monkeypatch.chdir(ROOT)
    sessions = "\n".join(re.findall(r"```pycon\n(.*?)```", (ROOT / "docs" / "guides" / "python-and-agents.md").read_text(), re.DOTALL))
    result = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(sessions, {}, "guide", None, 0))
    assert result.failed == 0 < result.attempted
