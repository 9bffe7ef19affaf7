import pytest

from nerlib.errors import NerlibError
from nerlib.formats.gazetteer_file import read_gazetteer

ROWS = [("国美电器", "ORG"), ("Red Hat中国", "ORG"), ("阿莫西林", "药品")]


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "names.csv").write_bytes(text.encode(encoding))
        return list(zip(*(column.to_pylist() for column in read_gazetteer(tmp_path / "names.csv")), strict=True))

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "{0}\t{1}\n"),
        ("", "{0},{1},,\r\n,,,\r\n"),
        ("", " {0} ， {1} \r"),
        ('"Name";"Type"\n', '"{0}";"{1}"\n'),
        ("药名\t实体类型\n", "{0}\t{1}\n"),
        ("sep=,\n名单,,\n# 导出,今天\n\n编号,类型,名称\n", "7,{1},{0}\n"),
    ],
)
def test_files_as_people_save_them(read, encoding, header, row):
    assert read(header + "".join(row.format(*each) for each in ROWS), encoding) == ROWS


def test_commas_and_quotes_in_names(read):
    assert read('"Smith, John",PER\n"""一带""倡议",X\n') == [("Smith, John", "PER"), ('"一带"倡议', "X")]
    assert read('Smith, John\tPER\n12"唱片\tX\n') == [("Smith, John", "PER"), ('12"唱片', "X")]


def test_a_late_row_is_no_header(read):
    assert read("国美,ORG\nname,type\n") == [("国美", "ORG"), ("name", "type")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("国美,ORG\n\n苏宁\n", "line 3: expected a name and a type"),
        ("国美,ORG\n,ORG\n", "line 2: expected a name and a type"),
        ("国美,ORG\nSmith, John,PER\n", "line 2: expected a name and a type"),
        ('国美,ORG\n"苏宁,ORG\n京东,ORG\n', "line 2: a quote is out of place"),
        ('"一带"倡议\tX\n', "line 1: a quote is out of place"),
        ('"苏\n宁",ORG\n', "line 1: a name must fit one line"),
        ("国" * 256 + ",ORG\n", "line 1: a name must fit one line and 255 characters"),
        pytest.param("国" * 200_000 + ",ORG\n", "line 1: a name must fit one line", id="endless"),
        ("国美,org\n华为,ＯＲＧ\n", "line 2: the type ＯＲＧ is spelt org above"),
        ("ORG,国美\n", "the types seem to come first"),
        ("name,type\n", "no names"),
        ("", "no names"),
    ],
)
def test_bad_files(read, text, message):
    with pytest.raises(NerlibError, match=rf"names\.csv\W+{message}"):
        read(text)
