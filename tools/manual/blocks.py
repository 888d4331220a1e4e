"""Generated blocks of Markdown, which lie between `BEGIN_GENERATED name` and `END_GENERATED`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(<!-- BEGIN_GENERATED (\S+) -->\n)(.*?)(<!-- END_GENERATED -->)", re.DOTALL)


def table(header: Sequence[str], rows: Iterable[Sequence[str]], figures: bool = False) -> str:
    """With `figures`, the columns after the first are right-aligned."""
    rule = "|---|" + ("--:|" if figures else "---|") * (len(header) - 1)
    head, *body = (
        "| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |"
        for row in [header, *rows]
    )
    return "\n".join([head, rule, *body])


def refreshed(blocks: Mapping[str, str]) -> dict[Path, str]:
    """The new text of each page in which one of these blocks is stale."""
    pages = {page: page.read_text("utf-8") for page in PAGES}
    placed = {found[2] for text in pages.values() for found in BLOCK.finditer(text)}
    if missing := sorted(set(blocks) - placed):
        raise SystemExit(f"No page has a block for: {', '.join(missing)}")

    def filled(found: re.Match[str]) -> str:
        return f"{found[1]}{blocks[found[2]]}\n{found[4]}" if found[2] in blocks else found[0]

    new = {page: BLOCK.sub(filled, text) for page, text in pages.items()}
    return {page: text for page, text in new.items() if text != pages[page]}


def rewrite(blocks: Mapping[str, str]) -> None:
    for page, text in refreshed(blocks).items():
        page.write_text(text, "utf-8")
        print(f"refreshed {page.relative_to(ROOT)}")
