import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opensolve.text.rendering.markdown import plain_text, render_markdown
from opensolve.text.untrusted import split_code
from tests.support.properties import mixtures, seeded


def seen(text):
    return html.unescape(re.sub("<[^>]+>", "", render_markdown(text)))


def blocks(text):
    found = re.findall("<pre[^>]*>(.*?)</pre>", render_markdown(text), re.DOTALL)
    return [html.unescape(re.sub("<[^>]+>", "", block)) for block in found]


def cells(text):
    rows = re.findall("<tr>(.*?)</tr>", render_markdown(text), re.DOTALL)
    return [[re.sub("<[^>]+>", "", cell) for cell in re.findall("<t[hd]>(.*?)</t[hd]>", row)] for row in rows]


@pytest.mark.parametrize(
    "text",
    [
        "It is 5*6*7, a*b + c*d, (a+b)*(c+d)*(e), 2**3 + 4**5, x**y**z, 2**3**4, (a)**2**b or 长*宽*高",
        "Call f(*args, **kwargs) or g(*a,**k) with char *p and int* q",
        "Match *.txt and *.md, src/**/*.js, '*' or '*', COUNT(*) or COUNT(*), .* or .*",
        "Edit __init__.py, __FILE__, self.__x and self.__y, _my_name and other_",
        "Card ****1234, a***@x and b***@y, f**k and s**t, ___ and ___",
        "Use ${SRC}/${DEST}, $(pwd)/$(date), $1/$@, $first$last and $a.$b",
        "Set $x=$_GET['a'], $this->a=$b; $('#a').val($('#b')), '$' or '$'",
        "Run echo $$ and kill $$, for $5 and 10$",
        r"Open C:\Users\_me\*.txt, \\server\share\$x or ..\_build",
        r'Try ^\d+\.\d+$, \(\d{3}\), ^\[.*\]$, \[a-z\]+, [\w\-\*], s/\(a\)/\1/ or "\\n"',
        "Write &lt; for <, &amp; for &, and &nbsp; or &#160; for a space",
        "Call handlers[0](event) or jobs[i](), and see [the guide](docs/guide.md) or ![it](a.png)",
        "Include <std::vector>, and use the <br> tag",
        '[1]: https://host.invalid "Its title"',
        ">= 5 passes",
        ">5 people",
        "* * * * * backup",
        "007. Bond",
    ],
)
def test_symbols_that_are_not_markup_are_shown_as_written(text):
    assert seen(text).strip() == plain_text(text) == text


@pytest.mark.parametrize(
    ("text", "page"),
    [
        ("*a* _b_ **c** __d e__", "<em>a</em> <em>b</em> <strong>c</strong> <strong>d e</strong>"),
        ('(*a*), "*b*", *c*/*d*', '(<em>a</em>), "<em>b</em>", <em>c</em>/<em>d</em>'),
        ("**a *b*** ***c** d*", "<strong>a <em>b</em></strong> <em><strong>c</strong> d</em>"),
        ("**N**orth, un**believ**able", "<strong>N</strong>orth, un<strong>believ</strong>able"),
        ("**555**0100", "<strong>555</strong>0100"),
        ("**Note:**Text", "<strong>Note:</strong>Text"),
        ("**2*3*4** and **a *pointer**", "<strong>2*3*4</strong> and <strong>a *pointer</strong>"),
        (r"\*a\* b\_c \$5 d\-e ada@host\.invalid caf&eacute;", "*a* b_c $5 d-e ada@host.invalid café"),
        (r"1\. No list", "1. No list"),
    ],
)
def test_markup_that_is_meant_still_works(text, page):
    assert render_markdown(text) == f"<p>{page}</p>\n"


def test_a_links_title_is_shown_and_screened():
    text = '[Home](https://host.invalid "Its title")'
    assert seen(text).strip() == plain_text(text) == "Home (Its title)"


def test_list_items_keep_their_numbers():
    assert re.findall("<li[^>]*>", render_markdown("1. a\n1. b\n7. c\n8. d")) == [
        "<li>",
        '<li value="1">',
        '<li value="7">',
        "<li>",
    ]


@pytest.mark.parametrize("marks", ["> " * 40, "- " * 40])
def test_text_that_is_nested_too_deep_is_still_shown(marks):
    assert "bottom" in seen(f"{marks}bottom")


def test_dashes_under_a_sentence_are_a_rule():
    assert render_markdown("Done.\n---\nName\n---") == "<p>Done.</p>\n<hr>\n<h4>Name</h4>"


@pytest.mark.parametrize(
    ("row", "shown"),
    [
        ("| $|x|$ | `abs(x)` |", ["|x|", "abs(x)"]),
        (r"| `a|b` | `c\|d` |", ["a|b", "c|d"]),
        (r"| $\|x\|$ | $P(A\|B)$ |", ["‖x‖", "P(A|B)"]),
        ("| |x| | a|b |", ["|x|", "a|b"]),
        ("| ` | ` |", ["`", "`"]),
        ("| 1 | 2 | 3 |", ["1", "2", "3"]),
        ("| 1 |", ["1", ""]),
    ],
)
def test_a_row_keeps_its_cells_and_their_bars(row, shown):
    header, body = cells(f"| a | b |\n|---|---|\n{row}")
    assert (body, len(header)) == (shown, len(shown))


def test_a_table_needs_no_exact_rule_and_ends_with_its_bars():
    assert cells("a | b | c\n-|-\n1 | 2 | 3\nThat is all.") == [["a", "b", "c"], ["1", "2", "3"]]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("```md\n# Use\n```sh\nls\n```\nDone.\n```\nAfter.", "# Use\n```sh\nls\n```\nDone.\n"),
        ("1. Run:\n   ```\nls\n  -l\n   ```\n2. After.", "ls\n  -l\n"),
        ("Run:\n     ```\n     ls\n     ```\nAfter.", "ls\n"),
        ("> ```\n> a\n>  b\n> ```\nAfter.", "a\n b\n"),
        ("```py\nf()```\nAfter.", "f()\n"),
        ("```python\n\ufeffx\n```\nAfter.", "\ufeffx\n"),
    ],
)
def test_a_fenced_block_ends_where_its_author_meant(text, code):
    assert blocks(text) == [code]
    assert "After." in seen(text)


PROGRAMS = [
    "def volume(a, b):\n    # cubic\n    return a*b*2\n\n# Check\nprint(volume(1, 2))",
    '# Load it\nimport os\n\nclass A:\n    """One.\n\nA line of the string that reads as a whole sentence.\n    """',
    "#include <stdio.h>\nint main() {\n/*\n * Start\n */\n*p = *q;\n}",
    "for (i = 0; i < n; i++)\n    s += a[i]*b[i];",
    "# set up\nx = 5\n# Double it\ny = x*2*1",
    "# Install\npip install thing\n# Run\npython app.py",
    'services:\n  web:\n    ports:\n      - "80:80"',
    '{\n  "a": [1, 2],\n  "b": "*c*"\n}',
    "SELECT *\nFROM t\nWHERE a*b > 1;",
    "<ul>\n  <li>One</li>\n</ul>",
    "body {\n  margin: 0;\n}\n* {\n  color: red;\n}",
    'if ready\n  puts "go"\nend',
    "(define (twice n)\n  (* 2 n))",
    "@@ -1,2 +1,2 @@\n- a\n+ b",
    ">>> 1 + 1\n2",
]


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize(
    "around", ["{}", "Try this:\n{}\nThat is all.", "## Code\n\n{}\n\n# Notes\n\n- One", "---\n{}\n---"]
)
def test_code_with_no_fence_is_kept_exactly(program, around):
    assert blocks(around.format(program)) == [f"{program}\n"]


def test_underscores_are_unescaped_only_in_code_whose_names_were_escaped():
    assert blocks("def my\\_sum(a):\n  pass") == ["def my_sum(a):\n  pass\n"]
    assert blocks("SELECT *\nWHERE a LIKE 'b\\_c';") == ["SELECT *\nWHERE a LIKE 'b\\_c';\n"]


def test_code_with_no_fence_stays_in_its_list_item():
    page = render_markdown("1. Run:\n   import os\n   print(os.name)\n2. Stop.")
    assert re.search(r"<li>Run:.*<code>import os\nprint\(os.name\)\n</code>.*</li>\s*<li>Stop", page)


@pytest.mark.parametrize(
    "text",
    [
        "# Solution\nx = 5\ny = sqrt(x) + 3",
        "Price = $7,000\nr = 0.06",
        "f(x) = 2x\ng(x) = f(x) + 1",
        "Let me go;\nlet us stay;\nmy heart is low;",
        "(a) the first (see below);\n(b) the second (if any);",
        "Name: Ada\nRole: Engineer",
        "for the love of it:\nimport duties are high",
        "- `a = f()`\n- b.c = g()",
        "$$\nab_cd = f(x)\nef_gh = g(x)\n$$",
        "    This paragraph is indented as in a book.",
    ],
)
def test_prose_and_algebra_are_not_taken_for_code(text):
    assert blocks(text) == []


MARKUP = [
    *("*", "**", "_", "__", "~~", "`", "$", "$$", "\\ ", r"\(", r"\)", r"\[", r"\]", "{", "}", "^", "%", "&", ";", "="),
    *(
        "[",
        "](",
        ")",
        "![",
        "]: ",
        '"',
        "<",
        ">",
        "|",
        " | ",
        "\n|-|-|\n",
        "\n",
        "\n\n",
        "\n# ",
        "\n> ",
        "\n- ",
        "\n1. ",
    ),
    *("\n    ", "\n```", "\n```\n", "\n---\n", " ", "\nf() {\n"),
]


@seeded
@given(st.lists(st.lists(st.sampled_from(MARKUP), max_size=3).map("".join), max_size=12))
def test_no_word_or_number_is_dropped_whatever_markup_surrounds_it(gaps):
    words = [f"w{letter}q" if number % 2 else str(9100 + number) for number, letter in enumerate("abcdefghijkl")]
    words = words[: len(gaps)]
    text = "".join(f"{gap}{word}" for gap, word in zip(gaps, words, strict=True))
    # A list's numbers are attributes, and a formula has an element for each letter.
    shown = re.sub(r'<[^>]*?(?:(?:start|value)="(\d+)"[^>]*)?>', r"\1", render_markdown(text))
    assert [word for word in words if word not in shown or (word.isalpha() and word not in plain_text(text))] == []


code_lines = st.lists(
    mixtures(
        *(mark for mark in MARKUP if "`" not in mark and "\n" not in mark), "\t", "\\", "&lt;", "# ", "x", most=6
    ).filter(lambda line: not re.search("[\0\r\n]|```|~~~", line)),
    min_size=1,
    max_size=5,
)


@seeded
@given(code_lines, st.sampled_from(["", "python", "html", "console"]), st.sampled_from(["", "> ", "   "]))
def test_no_character_of_fenced_code_is_dropped(lines, language, margin):
    fenced = "".join(f"{margin}{line}\n" for line in (f"```{language}", *lines, "```"))
    assert blocks(f"1. Run:\n{fenced}\nDone.") == ["".join(f"{line}\n" for line in lines)]


@seeded
@given(code_lines)
def test_no_character_of_a_body_with_no_fence_is_dropped(lines):
    program = "def f(a):\n" + "".join(f"    {line}\n" for line in lines) + "    return a\n"
    assert blocks(f"Run:\n\n{program}") == [program]


@seeded
@given(
    st.lists(st.sampled_from(["```", "```py", "````", "~~~", "> ```", "- ```", "  ```", "> W", "- W", "W", "W```", ""]))
)
def test_the_page_and_the_splitter_agree_on_what_is_fenced(lines):
    text = "\n".join(line.replace("W", f"Word{number}x") for number, line in enumerate(lines))
    split = "".join(piece for is_code, piece in split_code(text) if is_code)
    assert re.findall(r"Word\d+", "".join(blocks(text))) == re.findall(r"Word\d+", split)
