"""Reads a page as a person would, without a browser."""

import html
import re


def text_of(path, id=None):
    """The words of a page, or of the element with this id."""
    page = path.read_text().partition("<body>")[2]
    if id:
        page = re.search(rf'<(\w+)[^<>]* id="{id}"[^<>]*>(.*?)</\1>', page, re.DOTALL)[2]
    page = re.sub(r"</?(?:span|code)[^<>]*>", "", re.sub(r'<span class="(pill|score|muted)', r" \g<0>", page))
    return " ".join(html.unescape(re.sub(r"<[^<>]*>", " ", page)).split())
