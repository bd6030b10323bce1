from gazebook import chapters
from markdown_it import MarkdownIt
from nbformat.v4 import new_markdown_cell, new_notebook


def test_a_number_at_the_start_of_a_line_starts_no_list():
    page = new_notebook(cells=[new_markdown_cell("In region\n{eval}`k`. Or {eval}`k`.")])
    printed = [{"output_type": "stream", "name": "stdout", "text": "1\n"}]
    chapters.fill(page, [printed, printed])
    assert MarkdownIt().render(page.cells[0].source) == "<p>In region\n1. Or 1.</p>\n"
