"""The small project in the pictures, and the changes that its tasks make."""

BOOKS = '''"""The books on the shelf."""

import json
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Book:
    title: str
    author: str
    year: int


def load(path: Path) -> list[Book]:
    return [Book(**entry) for entry in json.loads(path.read_text())]


def search(books: list[Book], words: str) -> list[Book]:
    """The books whose title has these words."""
    return [book for book in books if words in book.title]
'''

TESTS = """import unittest

from shelf.books import Book, search

EMMA = Book("Emma", "Jane Austen", 1815)
NANA = Book("Nana", "Émile Zola", 1880)


class Search(unittest.TestCase):
    def test_title(self):
        self.assertEqual(search([EMMA, NANA], "Emma"), [EMMA])
"""

FILES = {
    "README.md": "# shelf\n\nKeeps a list of your books.\n",
    ".gitignore": "__pycache__/\n",
    "Makefile": "test:\n\tpython3 -m unittest -q\n",
    "shelf/__init__.py": "",
    "shelf/books.py": BOOKS,
    "test_books.py": TESTS,
}

# It names only the tests that fail, so that a send-back fits on the screen.
BRIEF_MAKEFILE = """test:
\t@out=$$(python3 -m unittest 2>&1) || { echo "$$out" | grep -E '^(FAIL|ERROR):'; exit 1; }
"""

SEARCH_DESCRIPTION = (
    'A search for "emile zola" finds nothing. Match the author too, whatever the case and accents.'
)

SEARCH = {
    "shelf/books.py": BOOKS.replace("import json\n", "import json\nimport unicodedata\n")
    .replace("whose title has", "whose title or author has")
    .replace(
        "    return [book for book in books if words in book.title]\n",
        """    wanted = _plain(words)
    return [book for book in books if wanted in _plain(f"{book.title} {book.author}")]


def _plain(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
""",
    ),
    "test_books.py": TESTS
    + """
    def test_author_without_accents(self):
        self.assertEqual(search([EMMA, NANA], "emile zola"), [NANA])
""",
}

SEARCH_BUT_FOR_ACCENTS = SEARCH | {
    "shelf/books.py": BOOKS.replace(
        "words in book.title", 'words.lower() in f"{book.title} {book.author}".lower()'
    )
}

EXPORT = {
    "shelf/export.py": """import csv
from dataclasses import astuple


def write_csv(books, file):
    csv.writer(file).writerows(map(astuple, books))
"""
}

INSTALLING = {"README.md": FILES["README.md"] + "\nInstall it with `pipx install .`\n"}

SORTING = {
    "shelf/books.py": BOOKS.replace(
        "    return [book for book in books if words in book.title]\n",
        "    found = [book for book in books if words in book.title]\n"
        "    return sorted(found, key=lambda book: book.year)\n",
    )
}

BROKEN = {"shelf/books.py": BOOKS.replace("    title: str\n", '    title: str = ""\n')}

CHANGELOG = {"CHANGELOG.md": "# Changes\n\n- The README says how to install it.\n"}

# A title, the files that its agent has written so far, and that agent.
UNDER_WAY = [
    (
        "Read ISBNs from a barcode",
        {"shelf/isbn.py": "def digits(code):\n    return code.replace('-', '')\n"},
        "Builder",
    ),
    (
        "Document the file format",
        {"FORMAT.md": "# The file\n\nA JSON array, one object for each book.\n"},
        "Writer",
    ),
]
