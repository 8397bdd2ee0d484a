import html
import re

import pytest

from opensolve.rendering.markdown import render_markdown


def read(text):
    """The text that a reader sees, with each inline formula in ‹› and each display formula in «»."""
    page = re.sub(r'<math display="inline">(.*?)</math>', r"‹\1›", render_markdown(text))
    page = re.sub(r'<math display="block">(.*?)</math>', r" «\1» ", page)
    return " ".join(html.unescape(re.sub("<[^>]+>", "", page.replace("<p>", " "))).split())


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        (r"\[x^2\] and $a_i$ cost $5 or $10", "«x2» and ‹ai› cost $5 or $10"),
        (r"$5 or $10, if \(a_i * b_i\) is $2x$", "$5 or $10, if ‹ai*bi› is ‹2x›"),
        ("the $n$th, where $ x^2 = 4 $", "the ‹n›th, where ‹x2=4›"),
        ("价格是$5，变量$x$很小", "价格是$5，变量‹x›很小"),
        (r"$\text{cost: \$5 or 50\%}$", "‹cost: $5 or 50%›"),
        ("$$a$$ is it, and $$b$$.", "«a» is it, and «b» ."),
        ("So\n$$\na\n=\nb\n$$\nholds", "So «a=b» holds"),
        ("\\[ a\n= b\n- c \\]", "«a=b−c»"),
        ("- So\n  $$\n  x\n  - y\n  $$\n- Next", "So «x−y» Next"),
        ("> \\[\n> x\n> \\]", "«x»"),
        (r"\begin{equation}a=b\label{one}\end{equation}", "«a=b»"),
        ("| a | b |\n|-|-|\n| $P(A|B)$ | \\(|x|\\) |", "a b ‹P(A|B)› ‹|x|›"),
        ("|a|b|\n|-|-|\n|$5|$6|\n|$|$$|", "a b $5 $6 $ $$"),
        (r"See \[1\] and \[citation needed\].", "See [1] and [citation needed]."),
        ("It is $5 with `$x` set", "It is $5 with $x set"),
        ("$$ is cheap\n\n# Food\n\nand costs $$", "$$ is cheap Food and costs $$"),
    ],
)
def test_formulas_are_told_from_the_text_around_them(text, seen):
    assert read(text) == seen


@pytest.mark.parametrize(
    "text", ["$5-$10", "US$5 or US$ 6", "5$ or 6$", "$ 5 or $ 10", "$HOME/$USER and $PATH:$HOME", "Rated $$ or $$$"]
)
def test_prices_and_shell_variables_are_not_formulas(text):
    assert render_markdown(text) == f"<p>{text}</p>\n"


@pytest.mark.parametrize(
    ("around", "environment"),
    [("$$", "aligned"), ("$$", "pmatrix"), ("$$", "cases"), ("", "align"), ("", "align*"), ("", "gather")],
)
def test_an_environment_is_laid_out_in_rows(around, environment):
    page = render_markdown(f"{around}\n\\begin{{{environment}}}\na & b \\\\\nc & d\n\\end{{{environment}}}\n{around}")
    rows = [re.sub("<[^>]+>", "", row) for row in re.findall("<mtr>.*?</mtr>", page)]
    assert rows == ["ab", "cd"]


@pytest.mark.parametrize("latex", ["x^", r"\left( x", r"\newcommand{\a}{x}\a"])
def test_a_broken_formula_or_a_macro_is_shown_as_its_source(latex):
    assert render_markdown(f"${latex}$") == f"<p><code>{latex}</code></p>\n"


def test_a_formula_cannot_stretch_the_page():
    assert re.findall('width="(.*?)"', render_markdown(r"$a\hspace{9999em}b\hspace{2em}c$")) == ["2em"]
