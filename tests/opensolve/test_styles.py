import re
from collections import Counter
from pathlib import Path

from django.contrib.staticfiles import finders


def test_no_selector_is_given_two_rules():
    """All pages share one sheet, so a class name that is used again restyles another page."""
    sheet = Path(finders.find("opensolve/site.css")).read_text(encoding="utf-8")
    selectors = Counter(re.findall(r"^([^\s@/}][^{\n]*) \{", sheet, re.M))
    assert ".choices" in selectors
    assert [selector for selector, count in selectors.items() if count > 1] == []
