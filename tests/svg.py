"""Reads a saved plot as a person would: each mark's value comes from the ticks of the axes."""

from xml.etree import ElementTree

import numpy as np
from conftest import FLIGHTS, literal


class Svg:
    def __init__(self, path):
        self.root = ElementTree.parse(path).getroot()

    def all(self, group, tag):
        return self.root.findall(f".//*[@class='{group}']//{{*}}{tag}")

    def numbers(self, group, tag, *attributes):
        rows = [[float(mark.get(name)) for name in attributes] for mark in self.all(group, tag)]
        return np.array(rows).T

    def texts(self, group=None):
        found = self.all(group, "text") if group else self.root.findall(".//{*}text")
        return ["".join(text.itertext()) for text in found]

    def fills(self, group, tag):
        return [mark.get("fill") for mark in self.all(group, tag)]

    def points(self, group="marks", tag="polyline"):
        """The pixels of each line or area, across and down."""
        pairs = (mark.get("points").split() for mark in self.all(group, tag))
        return [np.array([pair.split(",") for pair in line], float).T for line in pairs]

    def values(self, axis, pixels, transform=float, along=None):
        (places,) = self.numbers(axis, "text", along or axis)
        ticks = [
            transform(float(text.replace(",", "").replace("M", "e6").rstrip("%")))
            for text in self.texts(axis)
        ]
        return np.polyval(np.polyfit(places, ticks, 1), pixels)

    def names(self, axis, pixels, along=None):
        (places,) = self.numbers(axis, "text", along or axis)
        return [self.texts(axis)[np.abs(places - pixel).argmin()] for pixel in pixels]

    @property
    def legend(self):
        """From each colour to its name."""
        return dict(zip(self.fills("legend", "rect"), self.texts("legend")[1:], strict=True))


def saved(rhaisin, picture):
    rhaisin.run(f'let flights = read_csv("{FLIGHTS}"); ({picture}).save("p.svg");')
    return Svg(rhaisin.folder / "p.svg")


def plot(rhaisin, data="flights", **options):
    data = data if isinstance(data, str) else literal(data)
    return saved(rhaisin, f"plot({data}, {literal(options)})")
