#!/usr/bin/env python3
"""Draws the console as a PNG, from the real program in a pseudo-terminal.

Needs pyte, Pillow and the font DejaVu Sans Mono. With no options it remakes assets/console.png.
"""

import argparse
import fcntl
import os
import pty
import select
import struct
import termios
import time
from pathlib import Path

import pyte
from PIL import Image, ImageColor, ImageDraw, ImageFont

ROOT = Path(__file__).resolve().parent.parent
NAMES = ["black", "red", "green", "brown", "blue", "magenta", "cyan", "white"]
# Background, text, and the eight colours.
PALETTES = {
    "dark": "#171a21 #d5dae3 #171a21 #f0717a #8ccf7e #e8c26e #6aa9f4 #c792ea #5cc5d8 #d5dae3",
    "light": "#ffffff #22262c #22262c #c62828 #237a33 #96690a #1a5fc4 #8a3fb8 #0d7785 #ffffff",
}
CELL_WIDTH, CELL_HEIGHT, MARGIN = 12, 26, 16
# Each arm of a box character, from the middle of its cell.
ARMS = {"─": "lr", "│": "ud", "┌": "rd", "┐": "ld", "└": "ru", "┘": "lu",
        "├": "udr", "┤": "udl", "┬": "lrd", "┴": "lru", "┼": "lrud",
        "╮": "ld", "╰": "ru", "╯": "lu"}
SHADES = {"▓": 0.75, "░": 0.35}
BARS = "▁▂▃▄▅▆▇█"


class Screen(pyte.Screen):
    """pyte knows no dim text, so italics, which the console never uses, stand for it."""

    def select_graphic_rendition(self, *codes, **options):
        codes = list(codes)
        mapped = []
        while codes:
            code = codes.pop(0)
            if code == 58:
                del codes[:2]
            elif code in (38, 48) and codes[:1] == [5] and codes[1] < 8:
                mapped.append(code - 8 + codes[1])
                del codes[:2]
            elif code in (38, 48):
                count = 2 if codes[:1] == [5] else 4
                mapped += [code, *codes[:count]]
                del codes[:count]
            else:
                mapped += {2: [3], 22: [22, 23]}.get(code, [code])
        super().select_graphic_rendition(*mapped, **options)


class Console:
    def __init__(self, command, columns, rows):
        self.screen = Screen(columns, rows)
        self.stream = pyte.ByteStream(self.screen)
        self.pid, self.terminal = pty.fork()
        if self.pid == 0:
            fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
            os.environ.pop("NO_COLOR", None)
            os.execvp(command[0], command)

    def watch(self, seconds):
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            if select.select([self.terminal], [], [], left)[0]:
                self.stream.feed(os.read(self.terminal, 65536))

    def press(self, keys, seconds=0.6):
        os.write(self.terminal, keys.encode())
        self.watch(seconds)

    def close(self):
        os.close(self.terminal)
        os.waitpid(self.pid, 0)


def blend(colour, background, share):
    return tuple(round(c * share + b * (1 - share)) for c, b in zip(colour, background))


def render(screen, palette):
    background, text, *colours = map(ImageColor.getrgb, PALETTES[palette].split())
    named = dict(zip(NAMES, colours))
    fonts = [ImageFont.truetype(f"DejaVuSansMono{style}.ttf", 20) for style in ("", "-Bold")]

    def colour(name, default):
        return default if name == "default" else named.get(name) or ImageColor.getrgb(f"#{name}")

    size = (screen.columns * CELL_WIDTH + 2 * MARGIN, screen.lines * CELL_HEIGHT + 2 * MARGIN)
    image = Image.new("RGB", size, background)
    draw = ImageDraw.Draw(image)
    for row in range(screen.lines):
        for column in range(screen.columns):
            cell = screen.buffer[row][column]
            ink, paper = colour(cell.fg, text), colour(cell.bg, background)
            if cell.italics:
                ink = blend(ink, paper, 0.6)
            if cell.reverse:
                ink, paper = paper, ink
            left, top = MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT
            right, bottom = left + CELL_WIDTH - 1, top + CELL_HEIGHT - 1
            x, y = left + CELL_WIDTH // 2, top + CELL_HEIGHT // 2
            draw.rectangle((left, top, right, bottom), paper)
            if cell.data in ARMS:
                ends = {"l": (left, y), "r": (right, y), "u": (x, top), "d": (x, bottom)}
                for arm in ARMS[cell.data]:
                    draw.line(((x, y), ends[arm]), ink)
            elif cell.data in SHADES:
                draw.rectangle((left, top, right, bottom), blend(ink, paper, SHADES[cell.data]))
            elif cell.data and cell.data in BARS:
                height = CELL_HEIGHT * (BARS.index(cell.data) + 1) // 8
                draw.rectangle((left, bottom + 1 - height, right, bottom), ink)
            else:
                draw.text((left, top + 1), cell.data, ink, fonts[cell.bold])
    return image


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default=ROOT / "target/release/waitdeck")
    parser.add_argument("--out", default=ROOT / "assets/console.png")
    parser.add_argument("--background", choices=PALETTES, default="dark")
    parser.add_argument("--size", default="120x26")
    parser.add_argument("--keys", default="5jjjjjj", help="pressed before the picture is taken")
    options = parser.parse_args()
    os.environ.update(TZ="Europe/Berlin", LC_ALL="en_GB.UTF-8")
    console = Console([str(options.binary), "demo"], *map(int, options.size.split("x")))
    console.watch(1.5)
    for key in options.keys:
        console.press(key, 0.15)
    console.watch(0.5)
    render(console.screen, options.background).save(options.out, optimize=True)
    console.close()


if __name__ == "__main__":
    main()
