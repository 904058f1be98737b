import json

import pytest

from cenote_pipeline_tests.readers.named import error_code, read
from cenote_pipeline_tests.readers.office.files import lines


def notebook(*outputs):
    cells = [
        {"cell_type": "markdown", "source": ["# Tides\n", "```\nnever closed"]},
        {"cell_type": "code", "source": "mean(tides)", "outputs": outputs},
        {"cell_type": "markdown", "source": "## Result"},
    ]
    return json.dumps({"cells": cells, "metadata": {"language_info": {"name": "python"}}})


@pytest.mark.parametrize(
    ("output", "shown"),
    [
        ({"text": ["10%\r", "100%\n", "4.2\n"]}, ["```\n100%\n4.2\n```"]),
        ({"data": {"text/plain": "4.2", "application/json": float("nan")}}, ["```\n4.2\n```"]),
        ({"data": {"image/png": "iVBORw0KGgo", "text/plain": "<Figure size 640x480>"}}, []),
        ({"data": {"text/plain": "[<matplotlib.lines.Line2D at 0x7f00>]"}}, []),
        ({"data": {"text/plain": "[<Ship Tern>]"}}, ["```\n[<Ship Tern>]\n```"]),
        ({"data": {"text/plain": "<IPython.Math object>", "text/latex": "$x^2$"}}, ["$x^2$"]),
        (
            {
                "data": {
                    "text/plain": "x",
                    "text/html": "<table><tr><th>Quay<th>Tide<tr><td>North<td>4",
                }
            },
            ["Quay: North | Tide: 4"],
        ),
        ({"ename": "KeyError", "evalue": "3", "traceback": ["..."]}, ["```\nKeyError: 3\n```"]),
    ],
)
def test_text_code_and_results_come_in_order(output, shown):
    document = read("a.ipynb", notebook(output))
    assert lines(document)[2:] == ["```python\nmean(tides)\n```", *shown, "## Result"]


@pytest.mark.parametrize("text", [notebook()[:-9], '{"cells": [3]}'])
def test_a_broken_notebook_is_corrupt(text):
    assert error_code("a.ipynb", text) == "corrupt"
