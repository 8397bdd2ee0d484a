import html
import re

import pytest

from opensolve.text.rendering.markdown import render_markdown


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


def formula(latex):
    return html.unescape(render_markdown(f"${latex}$"))


@pytest.mark.parametrize(
    ("latex", "seen"),
    [
        (r"\mathbb{RZ1}", "ℝℤ𝟙"),
        (r"\mathbf{Av} + \boldsymbol{\theta}", "𝐀𝐯+𝜽"),
        (r"\mathcal{LO}\mathfrak{gH}", "ℒ𝒪𝔤ℌ"),
        (r"a \not= b", "a≠b"),
        ("x = 50% + y", "x=50%+y"),
        (r"\big\langle x \big\}", "⟨x}"),
        (r"\mathop{\mathrm{ess}} x", "essx"),
        (r"a \\[2pt] b", "ab"),
    ],
)
def test_what_the_converter_or_a_browser_would_drop_is_shown(latex, seen):
    assert read(f"${latex}$") == f"‹{seen}›"


@pytest.mark.parametrize(
    ("latex", "part"),
    [
        (r"\cancel{2}x", '<menclose notation="updiagonalstrike">'),
        (r"\overline{AB}", '<menclose notation="top">'),
        (r"\binom{n}{k}^2", "</mo></mrow><mn>2</mn></msup>"),
        (r"\begin{pmatrix}a\end{pmatrix}^T", "</mo></mrow><mi>T</mi></msup>"),
        (r"\begin{array}{c|c}a&b\end{array}", 'class="rule-right"'),
        (r"a=b \\ c=d", "</mtr><mtr>"),
        (r"\sin x", '<mi>sin</mi><mspace width="0.167em">'),
        (r"x\tag{1}", '<mspace width="2em"></mspace><mtext>(1)'),
        (r"\color{red}{x}", 'class="red"'),
    ],
)
def test_layout_that_carries_meaning_is_kept(latex, part):
    assert part in formula(latex)


@pytest.mark.parametrize(
    "latex",
    [
        r"\ce{H2O}",
        r"\cancelto{0}{x}",
        r"\frac{a}",
        r"a^{2",
        r"\begin{tikzcd}a & b\end{tikzcd}",
        r"\phantom{pick this one}x",
        r"\color{white}{x}",
        r"\rlap{a}b",
        r"\href{https://host.invalid}{x}",
        r"\mathchoice{a}{b}{c}{d}",
        r"\genfrac{(}{)}{0pt}{0}{a}{b} + c",
    ],
)
def test_a_formula_that_cannot_be_shown_right_is_shown_as_its_source(latex):
    assert formula(latex) == f"<p><code>{latex}</code></p>\n"


def test_a_long_inline_formula_can_break_after_its_outermost_operators():
    parts = formula(r"a_1 + b_2 = \frac{c + d}{2} - 1000").split('<mrow class="part">')[1:]
    assert [re.sub("<[^>]+>", "", part).strip() for part in parts] == ["a1+", "b2=", "c+d2−", "1000"]
