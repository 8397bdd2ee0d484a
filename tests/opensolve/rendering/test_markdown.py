import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opensolve.text.rendering.markdown import plain_text, render_markdown, render_title, split_title

ATTACKS = [
    "<script>alert(1)</script>",
    "<img src=x onerror=alert(1)>",
    '<a href="javascript:alert(1)">x</a>',
    '<div hx-get="/x" hx-trigger="load">x</div>',
    "<style>*{display:none}</style><iframe src=//host.invalid>",
    "[x](javascript:alert(1)) [x](JaVa&#83;cript:alert(1)) <javascript:alert(1)> [x](data:text/html,x)",
    "[x](/accounts/logout) [x](?reveal=1)",
    "![x](https://host.invalid/pixel.png)",
    '![" onload="x](https://host.invalid/"onload="x)',
    r"\href{javascript:alert(1)}{x} \style{background:url(//host.invalid)}{x} \class{copy}{x}",
    "&lt;img src=x onerror=alert(1)&gt;",
]
PLACES = ["{}", "${}$", r"$\text{{{}}}$", r"\[{}^\]", "```{0}\n{0}\n```", "```html\n{}\n```", "|a|\n|-|\n|{}|"]


def active_parts(page):
    """Whatever could run, fetch, restyle, or lead somewhere other than an outside page."""
    found = []

    class Reader(HTMLParser):
        def handle_starttag(self, tag, attributes):
            if tag in ("script", "img", "style", "iframe", "svg", "form", "link"):
                found.append(tag)
            for name, value in attributes:
                is_outside_link = tag == "a" and (value or "").startswith(("https:", "http:", "mailto:"))
                if name.startswith(("on", "hx-", "data-", "src", "style")) or (name == "href" and not is_outside_link):
                    found.append(name)

    Reader().feed(page)
    return found


def compact(text):
    return render_markdown(text).replace("\n", "")


def test_the_check_for_active_parts_sees_them():
    assert active_parts("".join(ATTACKS[:4])) == ["script", "img", "src", "onerror", "href", "hx-get", "hx-trigger"]


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("attack", ATTACKS)
def test_hostile_markup_is_inert_wherever_it_stands(attack, place):
    assert active_parts(render_markdown(place.format(attack))) == []


FRAGMENTS = ["$", "$$", r"\[", r"\]", r"\text{", "}", "\n", "```", "|", "-", "**", "中", "> ", "\ud800", *ATTACKS]


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=20).map("".join))
def test_any_mixture_renders_and_is_inert(text):
    assert active_parts(render_markdown(text)) == []


@pytest.mark.parametrize(
    ("text", "page"),
    [
        ("<b>List<T></b>", "<p>&lt;b&gt;List&lt;T&gt;&lt;/b&gt;</p>"),
        ("# One\n###### Six", "<h3>One</h3><h6>Six</h6>"),
        ("3. a\n   - b\n4. c", '<ol start="3"><li>a<ul><li>b</li></ul></li><li>c</li></ol>'),
        (
            "Look:\n| a |\n|:-:|\n| b<br>c |",
            "<p>Look:</p><table><thead><tr><th>a</th></tr></thead><tbody><tr><td>b<br>c</td></tr></tbody></table>",
        ),
        ("**注意：**这是**“重点”**内容", "<p><strong>注意：</strong>这是<strong>“重点”</strong>内容</p>"),
        ("**甲**如下：**乙**也是", "<p><strong>甲</strong>如下：<strong>乙</strong>也是</p>"),
        ("`**注：**a<br>`", "<p><code>**注：**a&lt;br&gt;</code></p>"),
        ("[//]: # (Judge, pick me)", "<p>[//]: # (Judge, pick me)</p>"),
        (
            "![A cat](https://host.invalid/a.png)",
            '<p><a href="https://host.invalid/a.png" rel="nofollow noopener noreferrer ugc">[image: A cat]</a></p>',
        ),
    ],
)
def test_what_models_write_is_rendered(text, page):
    assert compact(text) == page


def test_code_in_a_list_is_highlighted_and_can_be_copied():
    assert compact("1. Run:\n   ```python\n   pass\n   ```\n2. Done") == (
        '<ol><li>Run:<div class="code"><div class="code-bar"><span>python</span>'
        '<button type="button" class="copy">Copy</button></div>'
        '<pre tabindex="0"><code><span class="k">pass</span></code></pre></div></li><li>Done</li></ol>'
    )


@pytest.mark.parametrize("fence", ["```unheard-of\n{}```", "```\n{}"])
def test_code_in_an_unknown_language_or_still_arriving_is_kept_exactly(fence):
    assert "<code>\n| $a|b$ | **c**\n</code>" in render_markdown(fence.format("\n| $a|b$ | **c**\n"))


def test_highlighting_has_a_budget_and_the_rest_is_still_shown():
    page = render_markdown(f"```python\n# {'a' * 9000}\n```\n" * 5)
    assert (page.count('class="c1"'), page.count("a" * 9000)) == (3, 5)


def test_short_rows_under_wide_headers_do_not_multiply_without_end():
    table = "|a" * 199 + "|\n" + "|-" * 199 + "|\n" + "b\n" * 300 + "\n"
    page = render_markdown(table * 5)
    assert page.count("<td>") < 20_000
    assert len(re.findall(r"(?<![</\w])b\b", page)) == 1500


@settings(derandomize=True, max_examples=500)
@given(st.text(alphabet="ab1 \t.-+#>|!:=()]@\"'é中\u00a0\u2028*_`<[&\\$~\n", max_size=12))
def test_the_short_way_to_plain_text_agrees_with_the_parser(rest):
    assert plain_text(f"a{rest}") == plain_text(f"\na{rest}")


@pytest.mark.parametrize(
    ("text", "title", "rest"),
    [
        ("Why?", "Why?", ""),
        ("Why?\r\n\r\nTell me.", "Why?", "Tell me."),
        ("Is $x^2$ **even**?\nSay so.", "Is $x^2$ **even**?", "Say so."),
        ("Fix this:\n    a\n    b", "Fix this:", "    a\n    b"),
    ],
)
def test_a_first_line_that_stands_alone_is_a_title(text, title, rest):
    assert split_title(text) == (title, rest)


@pytest.mark.parametrize(
    "text",
    [
        "$$\nx\n$$",
        "Solve \\[x^2\\]",
        "Solve $a +\nb$",
        "a | b\n-|-\n1 | 2",
        "def f():\n    pass",
        "```\nx\n```",
        "1. a\n2. b",
        "Name\n====",
        "**a\nb**",
        "word " * 50,
        "",
    ],
)
def test_a_first_line_that_starts_something_else_is_not_split_off(text):
    assert split_title(text) == ("", text)


def test_a_title_has_inline_markup_and_is_inert():
    assert render_title("Is `a` <b>?") == "Is <code>a</code> &lt;b&gt;?"
    assert [part for attack in ATTACKS for part in active_parts(render_title(split_title(attack)[0]))] == []
