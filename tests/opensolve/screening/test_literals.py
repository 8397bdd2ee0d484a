from hypothesis import given
from hypothesis import strategies as st

from opensolve.text.screening.known import Literals
from tests.support.properties import seeded


@seeded
@given(st.sets(st.text("ab", min_size=1, max_size=4)), st.text("abc", max_size=12))
def test_the_search_agrees_with_trying_every_string_at_every_place(strings, text):
    literals, places = Literals(strings), range(len(text))
    assert sorted(literals.find(text)) == sorted((at, s) for at in places for s in strings if text.startswith(s, at))
    assert list(literals.unfinished(text)) == [at for at in places if any(s.startswith(text[at:]) for s in strings)]
