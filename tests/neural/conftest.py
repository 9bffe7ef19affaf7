import json
import random

import pytest
import torch
import transformers

NAMES = {"PER": ["李明", "王芳", "张伟", "Tom"], "LOC": ["北京", "上海", "哈尔滨"], "ORG": ["远山科技", "星河大学"]}
FILLERS = ["今天", "我们看到", "去了", "和", "在", "访问", "的朋友", "，", " ", "😀", "𠮷", " ok "]
CHARACTERS = sorted(set("".join([*FILLERS, *(name for names in NAMES.values() for name in names), "。"]).lower()))


def make_document(generator, names):
    text, entities = "", []
    for _ in range(names):
        text += "".join(generator.choices(FILLERS, k=generator.randint(1, 3)))
        kind = generator.choice(list(NAMES))
        name = generator.choice(NAMES[kind])
        entities.append({"start": len(text), "end": len(text) + len(name), "type": kind})
        text += name
    return {"text": text + generator.choice(FILLERS[:5]) + "。", "entities": entities}


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    torch.set_num_threads(1)


@pytest.fixture(scope="session")
def documents():
    """Makes labelled sentences: `documents(count, seed, names=3)`."""

    def make(count, seed, names=3):
        generator = random.Random(seed)
        return [make_document(generator, names) for _ in range(count)]

    return make


@pytest.fixture(scope="session")
def write(tmp_path_factory):
    """Writes documents to a new JSON Lines file."""

    def write(records):
        path = tmp_path_factory.mktemp("data") / "data.jsonl"
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        return path

    return write


@pytest.fixture(scope="session")
def make_encoder(tmp_path_factory):
    """A folder with a tiny untrained encoder that reads 48 tokens at most and knows no emoji or capitals."""

    def make(architecture="bert"):
        folder = tmp_path_factory.mktemp(architecture)
        tokens = ["[PAD]", "[unused1]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
        tokens += [each for each in CHARACTERS if each not in " 😀𠮷"]
        (folder / "vocab.txt").write_text("\n".join(tokens), encoding="utf-8")
        transformers.BertTokenizer.from_pretrained(folder).save_pretrained(folder)
        config = transformers.AutoConfig.for_model(
            architecture,
            vocab_size=len(tokens),
            hidden_size=64,
            num_hidden_layers=1,
            num_attention_heads=2,
            intermediate_size=64,
            max_position_embeddings=48,
        )
        torch.manual_seed(0)
        transformers.AutoModel.from_config(config).save_pretrained(folder)
        return folder

    return make
