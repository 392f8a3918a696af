"""What the places and colours of a PDF page's characters show, and LiteParse would lose. PDFium gives them."""

import ctypes
import itertools
import math
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

import pypdfium2 as pdfium

from wordkin.records.documents.passages import shifted

DIGITS, NOT_A_LETTER = re.compile(r"\d+"), re.compile(r"[\W_]+")

# PDFium marks a hyphen at the end of a line, and leaves out the line break.
_PIECE = re.compile(r"[^\s\ufffe](?:[^\r\n\ufffe]*[^\s\ufffe])?\ufffe?")
_SEAM = re.compile(r"\r(?<=(.{11}[^.:!?。])\r)\n([a-zß-ÿа-я\u3041-\u9fff].{11})")
_ARABIC_WORD = re.compile("[\u0621-\u065f\u066e-\u06d3]{2,}")
_FEWEST_REVERSED = 8
_LINE_END = re.compile(r"\S(?=\r|\Z)")
_ACCENTS = dict(
    zip("`´ˆ˜¯˘˙¨˚˝ˇ¸˛", "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328", strict=True)
)
_DOUBTFUL_WORD = re.compile(rf"(?<!\S)(?=\S\S)[^\s\d{''.join(_ACCENTS)}]*+[\d{''.join(_ACCENTS)}]\S*")
# LiteParse makes these plain.
_PLAIN = str.maketrans("–—−‘’“”„", '---\'\'"""')
_TYPESET_MARK, _PLAIN_MARK = re.compile("[–—−‘’“”„]"), re.compile("-(?!$)|['\"]")
_SPACE_IN_CHINESE = re.compile("(?<=[\u3001-\u30ff\u4e00-\u9fff\uff01-\uff60]) +(?=[\u3001-\u30ff\u4e00-\u9fff])")
_UNREADABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\xad\ud800-\uf8ff\ufffd-\uffff]")
# Fonts often name a glyph by its ligature, its Arabic letter form, or the radical that looks the same.
_GLYPH_FORMS = re.compile("[\u2f00-\u2fdf\ufb00-\ufdff\ufe70-\ufefc]+")


class Drawn:
    def __init__(self, page: Any) -> None:
        self._page = page
        self._characters = page.get_textpage()
        text = self._characters.get_text_range()
        count = self._characters.count_chars()
        if len(text) != count:
            codes = (pdfium.raw.FPDFText_GetUnicode(self._characters, at) for at in range(count))
            text = "".join(chr(min(code, 0xFFFF)) for code in codes)
        logical = _ARABIC_WORD.sub(self._in_logical_order, text)
        self.has_reversed_words = logical != text and sum(map(str.__ne__, logical, text)) >= _FEWEST_REVERSED
        self._text = f"\n{logical}\r"
        found = [(word, _respelt(word, self._characters.raw)) for word in _DOUBTFUL_WORD.finditer(text)]
        changed = {NOT_A_LETTER.sub("", word[0]) for word, right in found if right != word[0]}
        # A word of the same letters must not get another's spelling.
        alike = [(word, right) for word, right in found if changed and NOT_A_LETTER.sub("", word[0]) in changed]
        self._words = [(word[0], right, self._point(word.start())) for word, right in alike]
        self._marks = {_around(mark).translate(_PLAIN): mark[0] for mark in _TYPESET_MARK.finditer(text)}
        for mark in _PLAIN_MARK.finditer(text) if self._marks else ():
            self._marks.pop(_around(mark), None)
        self._white = [self._point(end.start()) for end in _LINE_END.finditer(text) if self._is_white(end.start())]

    def spelt(self, text: str, box: Any) -> str:
        """Give the words in a box their raised and lowered figures, the accents drawn apart, and their own dashes."""
        done = 0
        for plain, right, point in self._words if box else ():
            if not _holds(box, point):
                continue
            # At a change of type, LiteParse may part a word, and PDFium may part it from the mark that follows.
            letters = (re.escape(letter) if letter.isalnum() else r"\S" for letter in plain)
            if found := re.compile(rf"(?<!\S){' ?'.join(letters)}(?![^\w\s⁄]?\w)").search(text, done):
                text = text[: found.start()] + right + text[found.end() :]
                done = found.start() + len(right)
        if self._marks:
            text = _PLAIN_MARK.sub(lambda mark: self._marks.get(_around(mark), mark[0]), text)
        return readable(text)

    def follows_another(self, line: str) -> bool:
        """Whether a line was drawn straight after something to its left."""
        return f"\n{line}\r" not in self._text and f" {line}\r" in self._text

    def seams_broken_in(self, text: str) -> int:
        """How many of the places where a sentence runs on to the next line are pulled apart in another reading."""
        text = text.replace(" ", "")
        seams = [(end.replace(" ", ""), start.replace(" ", "")) for end, start in _SEAM.findall(self._text)]
        # In a table, few lines run on.
        if 4 * len(seams) < self._text.count("\n"):
            return 0
        return sum(end + start not in text and end in text and start in text for end, start in seams)

    def pieces(self) -> Iterator[tuple[str, float, float, float, float]]:
        """The text as it is drawn, about a line at a time, each with its left, top, width and height."""
        for piece in _PIECE.finditer(self._text):
            boxes = [self._characters.get_charbox(at - 1, loose=True) for at in (piece.start(), piece.end() - 1)]
            xs, ys = zip(*(self._on_screen(*corner) for box in boxes for corner in (box[:2], box[2:])), strict=True)
            yield piece[0].replace("\ufffe", "-"), min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)

    def place_of(self, left: float, top: float, height: float) -> int:
        """How many characters were drawn before a line, or less than 0 if that is not known."""
        x, y, frame = ctypes.c_double(), ctypes.c_double(), (0, 0, *map(round, self._page.get_size()), 0)
        pdfium.raw.FPDF_DeviceToPage(self._page, *frame, round(left + 2), round(top + height / 2), x, y)
        return int(pdfium.raw.FPDFText_GetCharIndexAtPos(self._characters, x, y, height, height))

    def shows(self, item: Any) -> bool:
        """Whether a piece of text can be seen. White text may lie on a dark ground, which only drawing it shows."""
        if not (self._white and any(_holds(item, point) for point in self._white)):
            return bool(item.height > 1.5 and item.text.strip())
        width, height = self._page.get_size()
        crop = [max(0, side) for side in (item.x, height - item.y - item.height, width - item.x - item.width, item.y)]
        fits = crop[0] + crop[2] + 3 < width and crop[1] + crop[3] + 3 < height
        return not fits or self._page.render(crop=crop, grayscale=True).to_numpy().min() < 250

    def _in_logical_order(self, word: re.Match[str]) -> str:
        """Reverse an Arabic word that PDFium gives from left to right, as it gives most in a browser's PDF."""
        return word[0][::-1] if self._point(word.start())[0] + 1 < self._point(word.end() - 1)[0] else word[0]

    def _is_white(self, at: int) -> bool:
        """Whether a character is white or transparent."""
        parts = [ctypes.c_uint() for _ in range(4)]
        pdfium.raw.FPDFText_GetFillColor(self._characters.raw, at, *parts)
        return all(part.value >= 250 for part in parts) or not parts[3].value

    def _point(self, at: int) -> tuple[float, float]:
        left, bottom, right, top = self._characters.get_charbox(at)
        return self._on_screen((left + right) / 2, (bottom + top) / 2)

    def _on_screen(self, *point: float) -> tuple[float, float]:
        """Measure a point from the top left of the page as it is shown, to a tenth of a point."""
        x, y, size = ctypes.c_int(), ctypes.c_int(), [round(10 * side) for side in self._page.get_size()]
        pdfium.raw.FPDF_PageToDevice(self._page, 0, 0, *size, 0, *point, x, y)
        return x.value / 10, y.value / 10


def flatten(page: Any, form: Any) -> None:
    """Make a form's answers part of their page. A tick is a drawing, so it is written as [x]."""
    raw, box = pdfium.raw, pdfium.raw.FS_RECTF()
    for at in range(raw.FPDFPage_GetAnnotCount(page)):
        field = raw.FPDFPage_GetAnnot(page, at)
        if raw.FPDFAnnot_GetFormFieldType(form, field) in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
            raw.FPDFAnnot_GetRect(field, box)
            mark = "[x]" if raw.FPDFAnnot_IsChecked(form, field) else "[_]"
            size = 0.7 * abs(box.top - box.bottom)
            drawing = f"BT /Helvetica {size:f} Tf {box.left:f} {box.bottom + size / 3:f} Td ({mark}) Tj ET\0"
            encoded = (ctypes.c_ushort * len(drawing))(*drawing.encode())
            raw.FPDFAnnot_SetAP(field, raw.FPDF_ANNOT_APPEARANCEMODE_NORMAL, encoded)
        raw.FPDFPage_CloseAnnot(field)
    raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY)


def _around(mark: re.Match[str]) -> str:
    """A mark between the nearest characters on its line."""
    before = mark.string[max(mark.start() - 2, 0) : mark.start()].rpartition("\n")[2].strip()[-1:]
    return before + mark[0] + mark.string[mark.end() : mark.end() + 2].partition("\r")[0].strip()[:1]


def _holds(box: Any, point: tuple[float, float]) -> bool:
    return bool(box.x - 2 <= point[0] <= box.x + box.width + 2 and box.y <= point[1] <= box.y + box.height + 1)


def _respelt(word: re.Match[str], characters: Any) -> str:
    start = word.start()
    letters = list(word[0])
    x, y, box = ctypes.c_double(), ctypes.c_double(), pdfium.raw.FS_RECTF()
    angle = pdfium.raw.FPDFText_GetCharAngle(characters, start)

    def baseline(at: int) -> float:
        pdfium.raw.FPDFText_GetCharOrigin(characters, start + at, x, y)
        return y.value * math.cos(angle) + x.value * math.sin(angle)

    def bounds(at: int) -> tuple[float, float, float]:
        pdfium.raw.FPDFText_GetLooseCharBox(characters, start + at, box)
        return box.left, box.right, box.top - box.bottom

    if not _ACCENTS.keys().isdisjoint(letters):
        for at, beside in itertools.product((at for at, one in enumerate(word[0]) if one in _ACCENTS), (-1, 1)):
            if letters[at] and letters[at + beside : at + beside + 1] and letters[at + beside].isalpha():
                left, right, _ = bounds(at + beside)
                if left < sum(bounds(at)[:2]) / 2 < right:
                    letters[at + beside] = letters[at + beside].replace("ı", "i") + _ACCENTS[letters[at]]
                    letters[at] = ""
        return unicodedata.normalize("NFC", "".join(letters))
    ends = {baseline(0), *(baseline(digits.end() - 1) for digits in DIGITS.finditer(word[0]))}
    if max(ends) - min(ends) < 0.5:
        return word[0]
    heights = [bounds(at)[2] for at in range(len(letters))]
    base = next(at for at, height in enumerate(heights) if height > 0.9 * max(heights) or not height)
    rises = [(baseline(at) - baseline(base)) / (heights[base] or 1) for at in range(len(letters))]
    shifts = [(0.08 < rise < 0.9) - (-0.9 < rise < -0.08) for rise in rises]
    runs = itertools.groupby(zip(shifts, letters, strict=True), key=lambda pair: pair[0])
    parts = ((shift, "".join(letter for _, letter in run)) for shift, run in runs)
    return "".join(shifted(text, up=shift > 0) if shift else text for shift, text in parts)


def readable(text: str) -> str:
    if not text.isascii():
        text = _SPACE_IN_CHINESE.sub("", re.sub("[‐\xad]$", "-", text))
        text = _GLYPH_FORMS.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]), text)
    return " ".join(_UNREADABLE.sub("", text).split())
