import json


def test_a_type_may_have_a_space_in_its_name(cli, tmp_path):
    (tmp_path / "names.tsv").write_text("阿莫西林\tDrug Name\n", encoding="utf-8")
    options = ["--gazetteer", tmp_path / "names.tsv", "--types", "Drug Name， LOC", "--json"]
    row = json.loads(cli("show", "李明在北京买了阿莫西林", *options).output)
    assert [entity["type"] for entity in row["entities"]] == ["LOC", "Drug Name"]
