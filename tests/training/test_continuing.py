import numpy as np
import pytest

import nerlib
from nerlib.text.codepoints import decode_one


@pytest.fixture(scope="module")
def people(invent, tmp_path_factory):
    """A quantised model of PER alone, with label-pair features and a user dictionary."""
    folder = tmp_path_factory.mktemp("people")
    (folder / "t").write_text("U0:%x[0,char]\nU1:%x[-1,char]\nU2:%x[1,char]\nU3:%x[0,pos]\nB4:%x[0,class]\nB")
    (folder / "words").write_text("药店有 5 n\n", encoding="utf-8")
    nerlib.train(
        invent(150, 0, ["PER"]), folder / "m", template=folder / "t", user_dict=folder / "words", quantise=True
    )
    return folder / "m"


@pytest.mark.parametrize("algorithm", ["online", "lbfgs"])
@pytest.mark.parametrize("marked", [["DRUG"], ["DRUG", "PER"]])
def test_it_keeps_the_old_type_and_learns_the_new(invent, people, algorithm, marked):
    tagger = nerlib.train(invent(60, 1, marked), start_from=people, algorithm=algorithm)
    assert tagger.types == ("PER", "DRUG")
    assert tagger.model.user_words == (("药店有", 5, "n"),)
    scores = nerlib.evaluate(invent(60, 2, ["DRUG", "PER"]), tagger).types
    assert min(scores["PER"].f1, scores["DRUG"].f1) > 0.95


def test_old_weights_land_on_their_own_features_and_labels(people):
    new = [{"text": "新的字符X1", "entities": [{"start": 0, "end": 2, "type": "A"}]}]
    before, after = nerlib.load(people), nerlib.train(new, start_from=people, l2=1e9, min_count=1)
    text = decode_one("昨天王明去了北京A1。")
    old, continued = (each.recogniser.score(each.fold(text)).lattice for each in (before, after))
    assert len(after.model.network.index) > len(before.model.network.index)
    np.testing.assert_allclose(continued.emissions[:, :5], old.emissions[:, :5], atol=1e-4)
    np.testing.assert_allclose(continued.transitions[:, :5, :5], old.transitions[:, :5, :5], atol=1e-4)


def test_the_default_model_keeps_its_names_its_fold_and_its_numeric_types(invent):
    tagger = nerlib.train(invent(60, 1, ["DRUG"]), start_from="default")
    found = [(each.text, each.type) for each in tagger.tag("2024年5月，張偉在廣州服用了阿莫西林。他在联合国工作。")]
    assert found == [("2024年5月", "DATE"), ("張偉", "PER"), ("廣州", "LOC"), ("阿莫西林", "DRUG"), ("联合国", "ORG")]


def test_a_baseline_cannot_be_continued(invent, tmp_path):
    nerlib.train(invent(10), tmp_path / "m", family="hmm")
    with pytest.raises(nerlib.NerlibError, match="only a CRF"):
        nerlib.train(invent(10), start_from=tmp_path / "m")
