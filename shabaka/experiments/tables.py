"""A table as plain text, Markdown, LaTeX or HTML, and results as data for JSON."""

from collections.abc import Container, Sequence
from typing import Any, NamedTuple

from shabaka.pictures import escape

# Markdown would read these as a column's end, emphasis, code, a link, HTML or a formula.
_MARKDOWN_ESCAPES = str.maketrans({character: "\\" + character for character in "\\|*_`[<&~$"})


class Table(NamedTuple):
    """The `text` columns may hold a user's words. The others hold figures, and None for none."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    text: Container[int] = (0,)

    def plain(self) -> str:
        return self._tabulated("simple")

    def markdown(self) -> str:
        if not self.rows:
            return f"{self.caption}: none"
        return f"{self.caption}:\n\n{self._tabulated('pipe', _MARKDOWN_ESCAPES)}"

    def latex(self) -> str:
        """For the booktabs package."""
        # A row that began with [ or * would be read as an option of the line break before it.
        body = self._tabulated("latex_booktabs").replace("\n [", "\n {[}").replace("\n *", "\n {*}")
        caption = "\\caption{" + self.caption.replace("%", r"\%") + ".}"
        return "\n".join([r"\begin{table*}", r"\centering\small", body, caption, r"\end{table*}"])

    def html(self) -> str:
        header = "".join(f"<th>{escape(cell)}</th>" for cell in self.header)
        rows = "\n".join(
            f"<tr><th>{escape(name)}</th>{''.join(f'<td>{escape(c)}</td>' for c in cells)}</tr>"
            for name, *cells in self._cells({})
        )
        return (
            f'<div class="wide"><table class="scores"><caption>{escape(self.caption)}</caption>\n'
            f"<thead><tr>{header}</tr></thead>\n<tbody>{rows}</tbody></table></div>\n"
        )

    def _cells(self, escapes: dict[int, str]) -> list[list[str]]:
        def shown(column: int, cell: object) -> str:
            if column in self.text:
                return str(cell).translate(escapes)
            return "" if cell is None else f"{cell:.2f}" if isinstance(cell, float) else str(cell)

        return [[shown(*pair) for pair in enumerate(row)] for row in self.rows]

    def _tabulated(self, style: str, escapes: dict[int, str] | None = None) -> str:
        from tabulate import tabulate  # Slow to import, and JSON goes without it.

        sides = ["left" if column in self.text else "right" for column in range(len(self.header))]
        cells = self._cells(escapes or {})
        return tabulate(cells, self.header, style, disable_numparse=True, colalign=sides)


def json_data(value: Any) -> Any:
    """With dictionaries in the place of named tuples, which `json` would write as lists."""
    value = value._asdict() if hasattr(value, "_asdict") else value
    if isinstance(value, dict):
        return {name: json_data(each) for name, each in value.items()}
    return list(map(json_data, value)) if isinstance(value, list | tuple) else value
