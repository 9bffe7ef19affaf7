import json

from click.testing import CliRunner

from pipeline.cli import main


def test_a_type_may_have_a_space_in_its_name(cli, tmp_path):
    (tmp_path / "names.tsv").write_text("阿莫西林\tDrug Name\n", encoding="utf-8")
    options = ["--gazetteer", tmp_path / "names.tsv", "--types", "Drug Name， LOC", "--json"]
    row = json.loads(cli("show", "李明在北京买了阿莫西林", *options).output)
    assert [entity["type"] for entity in row["entities"]] == ["LOC", "Drug Name"]


def test_a_mistyped_command_gets_a_suggestion(cli):
    assert "did you mean crf_learn?" in cli("crf-learn").output


def test_running_out_of_memory_is_one_line(cli, monkeypatch):
    monkeypatch.setattr("nerlib.tagger.load", lambda *arguments, **options: bytes(1 << 60))
    assert cli("show", "李明").output.startswith("Error: out of memory;")


def test_a_locale_that_lacks_a_character():
    def run(*arguments):
        return CliRunner(charset="gbk").invoke(main, arguments, catch_exceptions=False).stdout_bytes

    assert run("show", "😀李明在北京").decode("gbk") == "\\U0001f600[李明 PER]在[北京 LOC]\n"
    assert json.loads(run("inspect", "--json", "--text", "😀李明在北京").decode())["entities"][0]["text"] == "李明"
