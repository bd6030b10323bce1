"""The lecture's slides: one HTML file, with the chapters' figures and no need of a network."""

import tomllib
from pathlib import Path

from jinja2 import Template
from nbformat import NotebookNode
from sphinx.util import logging

from gazebook import chapters
from gazebook.contents import Contents
from gazechain.datasets import sources

OFFERED_ON = "book/reference/instructors"
OUTLINE = "book/reference/slides.toml"


def _figure(label: str, pages: dict[str, NotebookNode], contents: Contents) -> dict:
    """A figure's picture, alt text and origin. One that has gone is a warning."""
    place = contents.places.get(label)
    for cell in pages[place.page].cells if place else []:
        if chapters.figure_of(cell).get("name") != label:
            continue
        for output in cell.outputs:
            for kind, content in output.get("data", {}).items():
                if kind in ("image/png", "image/jpeg"):
                    return {
                        "picture": f"data:{kind};base64,{content}",
                        "alt": cell.metadata["mystnb"].get("image", {}).get("alt", ""),
                        "origin": f"{place.name}, from “{contents.titles[place.page]}”",
                    }
    logging.getLogger(__name__).warning(f"{OUTLINE} shows {label}, which is no figure of the book")
    return {}


def deck(outline: Path, pages: dict[str, NotebookNode], contents: Contents) -> str:
    """The page of slides for an outline."""
    slides = [
        slide | (_figure(slide["figure"], pages, contents) if "figure" in slide else {})
        for slide in tomllib.loads(outline.read_text("utf-8"))["slide"]
    ]
    template = Template(Path(__file__).with_suffix(".html").read_text("utf-8"), autoescape=True)
    return template.render(slides=slides, simulated=sources.is_simulated())
