import html
import re

import pytest

from fairmark.pages.prose import markdown_to_html, sanitise, typed_comment


def render(text):
    return sanitise(markdown_to_html(text), lambda address: "data:,")


def words(fragment):
    return html.unescape(re.sub(r"<[^>]*>", "", fragment)).strip()


@pytest.mark.parametrize(
    ("text", "element"),
    [
        (r"$\frac{a}{b}$", "<mfrac>"),
        (r"$ a_1 * b_2 * c $", "<msub>"),
        ("so $$\n- x^2\n=\ny\n$$ holds", '<math display="block">'),
        (r"\begin{align}a &= b \\ &= c\end{align}", "<mtable"),
        (r"$$\begin{aligned}a &= b \\ &= c\end{aligned}$$", "<mtable"),
        (r"$$a = b \\ c = d$$", "<mtable"),
        ("| a |\n|---|\n| $|x|^2$ |", "<msup>"),
        (r"$\newcommand{\half}{\frac12} \half$", "<mfrac>"),
    ],
)
def test_maths_is_written_as_jupyter_reads_it(text, element):
    page = render(text)
    assert element in page
    assert not set("$&\\") & set(words(page))
    assert "<em>" not in page


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("`$a$` and `$b$`", "$a$ and $b$"),
        ("```\n$a$\n```", "$a$"),
        ("    x = '$a<b$'", "x = '$a<b$'"),
        (r"\$a and \$b", "$a and $b"),
        ("from $5 to $10", "from $5 to $10"),
        (r"$x^a^b$", "x^a^b"),
        ("\ue0007\ue001", "7\ue001"),
    ],
)
def test_code_prices_and_broken_tex_stay_as_typed(text, shown):
    assert "<math" not in render(text)
    assert words(render(text)) == shown


def test_letter_styles_survive():
    assert words(render(r"$\mathbb R \boldsymbol{x} \mathcal{L}$")) == "ℝ𝒙ℒ"


def test_text_inside_maths_is_not_markup():
    assert words(render(r"$\text{<b>x</b>}$")) == "<b>x</b>"


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "<p onclick='alert(1)'>x</p>",
        "[x](javascript:alert(1))",
        "<a href='data:text/html,alert(1)'>x</a>",
        r"$\href{javascript:alert(1)}{x}$",
        r"$\style{background:url(alert)}{x}$",
        "<math><mtext><table><mglyph><style><img src=x onerror=alert(1)>",
        "<div class='alert' id='alert' style='alert:1'>x</div>",
        "<meta http-equiv='refresh' content='0;alert'>",
    ],
)
def test_active_content_is_removed(text):
    tags = "".join(re.findall(r"<[^>]*>", render(text)))
    assert "alert" not in tags
    assert "script" not in tags


@pytest.mark.parametrize(
    "typed",
    [
        "Show p<y when z>0, then 2*p*q and z**2 + w**2",
        "(a+b)*(c+d)*e, f(*args, **kwargs) and a * b * c",
        "- 1 for __init__\n> 0 is needed\n# of steps: x[i](y) &lt; \\alpha",
        "<script>alert(1)</script> costs $5 and $6",
    ],
)
def test_a_comment_is_shown_as_typed(typed):
    assert typed_comment(typed) == f'<div class="prose typed">{html.escape(typed, quote=False)}</div>'


def test_a_comment_may_have_code_maths_emphasis_and_links():
    shown = typed_comment("**Good**, but `a<b` *and* $x_1$.\nSee https://example.org/?a=1&b=2.")
    for part in ("<strong>Good</strong>", "<code>a&lt;b</code>", "<em>and</em>", "<msub>", '?a=1&amp;b=2"'):
        assert part in shown
