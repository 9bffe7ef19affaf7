import pyarrow as pa
import pytest

from nerlib.errors import NerlibError
from nerlib.formats.encoding import detect_encoding, read_text

SIMPLIFIED = "李明在北京大学读书，今天天气很好。\r\n" * 20
TRADITIONAL = "林志宏在臺灣大學發表演講，今天天氣很好。\n" * 20


@pytest.mark.parametrize("lead", ["", "an English heading\n" * 20_001], ids=["", "after-ascii"])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [(SIMPLIFIED, name) for name in ("utf-8", "utf-8-sig", "gbk", "utf-16", "utf-16-le", "utf-16-be")]
    + [(TRADITIONAL, "big5")],
    ids=lambda value: value if value.isascii() else "",
)
def test_every_encoding_gives_the_same_text(tmp_path, lead, text, encoding):
    (tmp_path / "a.txt").write_bytes((lead + text).encode(encoding))
    assert read_text(tmp_path / "a.txt") == lead + text


@pytest.mark.parametrize("extension", ["gz", "bz2", "zst"])
def test_compressed_files_are_read_whole_or_refused(tmp_path, extension):
    path = tmp_path / f"a.txt.{extension}"
    with pa.output_stream(path) as file:
        file.write(SIMPLIFIED.encode())
    assert read_text(path) == SIMPLIFIED
    path.write_bytes(path.read_bytes()[:-6])
    with pytest.raises(NerlibError, match="cut short"):
        read_text(path)


@pytest.mark.parametrize("stray", [b"\xff\xfe", b"\xfe\xff", b"\0", b"\xff"])
def test_stray_bytes_in_ascii_do_not_change_the_encoding(stray):
    assert detect_encoding(b"some text\n" * 100 + stray + b"\nmore text\n") == "utf-8"


def test_bad_input_is_named(tmp_path):
    path = tmp_path / "a.txt"
    with pytest.raises(NerlibError, match=r"a\.txt: No such file"):
        read_text(path)
    path.write_bytes(SIMPLIFIED.encode() + b"\xff\n")
    with pytest.raises(NerlibError, match=r"line 21: not valid utf-8.*gb18030"):
        read_text(path)
    with pytest.raises(NerlibError, match="unknown encoding 'zip'"):
        read_text(path, "zip")


@pytest.mark.parametrize(("start", "remedy"), [(b"PK\x03\x04", "Office file"), (b"nerlib model\0", "--model")])
def test_what_is_not_text_is_named(tmp_path, start, remedy):
    (tmp_path / "a").write_bytes(start + b"\xff" * 20)
    with pytest.raises(NerlibError, match=f"not text, but .*{remedy}"):
        read_text(tmp_path / "a")


@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz"])
def test_a_file_over_the_limit_is_refused(tmp_path, name):
    with pa.output_stream(tmp_path / name) as file:
        file.write(b"a" * (2 << 20))
    assert len(read_text(tmp_path / name, limit=2 << 20)) == 2 << 20
    with pytest.raises(NerlibError, match="over 1 MB"):
        read_text(tmp_path / name, limit=1 << 20)
