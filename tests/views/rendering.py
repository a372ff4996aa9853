"""A view as one string, for tests to read."""

from hettui.views.formats.saving import text_pieces


def render(view, format):
    return "".join(text_pieces(view, format))
