import io
import logging
import tracemalloc
import zipfile

import pytest

from wordkin.records.options import ReadingOptions
from wordkin.records.reader import opened, read_file, read_text
from wordkin.records.sources import find_sources
from wordkin.records.table import as_text


@pytest.fixture
def passages(tmp_path):
    """The passages of a file in tmp_path, written first if its content is given."""

    def passages(name, content=None, *text_column, **options):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        text = read_text(find_sources([tmp_path / name]), ReadingOptions(text_column=list(text_column), **options))
        return [" ".join(line.split()) for line in "".join(text).split("\n") if line.strip()]

    return passages


@pytest.fixture
def rows(tmp_path, caplog):
    """Every row of a file with this content, its cells joined by bars. What is said of it goes to caplog."""
    caplog.set_level(logging.INFO, "wordkin")

    def rows(content, name="a.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        tables = read_file(tmp_path / name, ReadingOptions(**options))
        return ["|".join(map(as_text, row)) for table in tables for row in table.rows]

    return rows


@pytest.fixture
def peak():
    """The most bytes that Python has held since the test began."""
    tracemalloc.start()
    yield lambda: tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()


OFFICE = "http://schemas.openxmlformats.org"
SPACES = f'xmlns="{OFFICE}/wordprocessingml/2006/main" xmlns:w="{OFFICE}/wordprocessingml/2006/main"'


@pytest.fixture
def read(tmp_path):
    """The passages of a file with this content. By lines, they are its blocks."""

    def read(name, content, split=None, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        with opened(find_sources([tmp_path / name])[0], ReadingOptions(**options)) as file:
            return list(file.passages(split))

    return read


@pytest.fixture
def docx():
    def docx(body, prolog="", **parts):
        kind = f"{OFFICE}/officeDocument/2006/relationships/officeDocument"
        with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("_rels/.rels", f'<all><Relationship Type="{kind}" Target="/word/document2.xml"/></all>')
            archive.writestr("word/document2.xml", f"{prolog}<document {SPACES}><body>{body}</body></document>")
            for name, content in parts.items():
                archive.writestr(f"word/{name}.xml", f"<{name} {SPACES}>{content}</{name}>")
        return file.getvalue()

    return docx


@pytest.fixture
def pdf():
    """A page is a list of (text, height), perhaps with a size and a left edge, or None for a scan.

    A bookmark is (title, page), and `form` is the answer in a field, or /Yes or /Off for a box.
    """

    def drawn(text, height, size=10, left=72):
        return f"q BT /F {size} Tf {left} {height} Td ({text}) Tj ET Q"

    def pdf(pages, bookmarks=(), trailer="", form=""):
        first, scan = 4 + 2 * len(pages), "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"
        kids = " ".join(f"{4 + 2 * at} 0 R" for at in range(len(pages)))
        font = "<< /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >> >> >>"
        objects = [
            "/Type /Catalog /Pages 2 0 R /Outlines 3 0 R"
            + bool(form) * f" /AcroForm << /Fields [99 0 R] /DR {font} >>",
            f"/Type /Pages /Kids [{kids}] /Count {len(pages)} /MediaBox [0 0 612 792] /Resources {font}",
            f"/First {first} 0 R" if bookmarks else "",
        ]
        objects = [f"<< {one} >>" for one in objects]
        for page in pages:
            content = scan if page is None else "\n".join(drawn(*line) for line in page)
            objects.append(f"<< /Type /Page /Parent 2 0 R /Contents {len(objects) + 2} 0 R /Annots [99 0 R] >>")
            objects.append(f"<< /Length {len(content)} >>\nstream\n{content}\nendstream")
        for at, (title, page) in enumerate(bookmarks, 1):
            following = f"/Next {first + at} 0 R" if at < len(bookmarks) else ""
            objects.append(f"<< /Title ({title}) /Dest [{2 + 2 * page} 0 R /Fit] {following} >>")
        body = "".join(f"{number} 0 obj\n{one}\nendobj\n" for number, one in enumerate(objects, 1))
        field = "/Subtype /Widget /FT /Tx /T (a) /F 4 /DA (/F 10 Tf) /Rect [150 695 400 712]"
        box = f"/Subtype /Widget /FT /Btn /T (a) /F 4 /Rect [150 697 164 711] /AS {form} /AP << /N << /Yes 5 0 R >> >>"
        body += bool(form) * f"99 0 obj\n<< {box if form.startswith('/') else f'{field} /V ({form})'} >>\nendobj\n"
        return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R {trailer} >>\n%%EOF".encode()

    return pdf
