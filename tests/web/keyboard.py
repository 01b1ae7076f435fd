"""Using the marking pages in a real browser."""

import pytest
from playwright.sync_api import expect

expect.set_options(timeout=30_000)


@pytest.fixture
def visit(browser):
    pages, errors = [], []

    def visit(address, width=1366, height=700, **options):
        page = browser.new_page(viewport={"width": width, "height": height}, **options)
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(address)
        expect(page.locator("main[aria-busy=false]")).to_be_visible()
        pages.append(page)
        return page

    yield visit
    for page in pages:
        page.close()
    assert not errors


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def saved(page):
    expect(page.locator("#saving")).to_have_text("Saved")


def go_to_student(page, student):
    press(page, "/")
    page.get_by_label("Find a student").fill(student)
    press(page, "Enter")
    expect(page.get_by_role("heading", name="Marks")).to_be_visible()


def go_to_answer(page, student, title):
    go_to_student(page, student)
    page.get_by_role("link", name=title).click()
    expect(page.locator(".open-answer")).to_be_visible()
