import pytest

from nerlib.errors import NerlibError
from nerlib.formats.user_dict import read_user_dict

CLEAN = "云计算 5 n\n创新办 3\n凯特琳 nz\n台中\n北京 0\n"
WORDS = [("云计算", 5, "n"), ("创新办", 3, None), ("凯特琳", None, "nz"), ("台中", None, None), ("北京", 0, None)]


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "words.txt").write_bytes(text.encode(encoding))
        return read_user_dict(tmp_path / "words.txt")

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", " \n\n"])
@pytest.mark.parametrize("gap", [" ", "\t", "  ", "\u3000"])
def test_files_as_people_save_them(read, encoding, line_end, gap):
    assert read(CLEAN.replace(" ", gap).replace("\n", line_end), encoding) == WORDS


def test_a_spreadsheet(read):
    assert read("云计算,5,n\n创新办,3,\n凯特琳,,nz\n台中,,\n北京,0,\n") == WORDS


def test_words_with_spaces_and_commas(read):
    assert read("Edu Trust认证 2000\niPhone 15 Pro\n1,000\n小米 14 Pro 3 nz\n") == [
        ("Edu Trust认证", 2000, None),
        ("iPhone 15 Pro", None, None),
        ("1,000", None, None),
        ("小米 14 Pro", 3, "nz"),
    ]


@pytest.mark.parametrize("line", ["词 -3 n", "词 2.5", "词 3 ORG", "词 " + "9" * 400, "词" * 256])
def test_a_bad_line_is_named(read, line):
    with pytest.raises(NerlibError, match=r"words\.txt, line 3: "):
        read(f"云计算\n\n{line}\n")
