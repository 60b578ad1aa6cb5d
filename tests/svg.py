"""Reads a saved plot as a person would: each mark's value comes from the ticks of the axes."""

from xml.etree import ElementTree

import numpy as np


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
        return [text.text for text in found]

    def fills(self, group, tag):
        return [mark.get("fill") for mark in self.all(group, tag)]

    def values(self, axis, pixels, transform=float):
        (places,) = self.numbers(axis, "text", axis)
        ticks = [
            transform(float(text.replace(",", "").replace("M", "e6"))) for text in self.texts(axis)
        ]
        return np.polyval(np.polyfit(places, ticks, 1), pixels)

    def names(self, axis, pixels):
        (places,) = self.numbers(axis, "text", axis)
        return [self.texts(axis)[np.abs(places - pixel).argmin()] for pixel in pixels]

    @property
    def legend(self):
        """From each colour to its name."""
        return dict(zip(self.fills("legend", "rect"), self.texts("legend")[1:], strict=True))
