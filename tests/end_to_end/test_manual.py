"""The manual lists the whole public surface, and its links lead somewhere."""

import re

import fairmark
from fairmark.cli.main import main
from fairmark.course.settings import Fairmark
from tests.classroom import REPOSITORY


def test_every_setting_flag_and_name_is_listed():
    page = (REPOSITORY / "docs" / "settings.md").read_text()
    assert [
        name
        for name in (*Fairmark.class_trait_names(config=True), *fairmark.__all__)
        if f"`{name}`" not in page
    ] == []
    for name, command in main.commands.items():
        usage = re.search(rf"^fairmark {name} .*", page, re.MULTILINE)[0]
        flags = {
            flag
            for option in command.params
            for flag in option.opts + option.secondary_opts
            if flag.startswith("--")
        }
        assert set(re.findall(r"--[\w-]+", usage)) == flags - {"--course"}


def test_links():
    for page in (REPOSITORY / "README.md", *(REPOSITORY / "docs").glob("*.md")):
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / (file or page.name)
            assert target.exists(), (page.name, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                assert anchor in [heading.replace(" ", "-") for heading in headings], (page.name, anchor)
