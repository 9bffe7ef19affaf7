import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nerlib.entities.numeric import find_numeric
from nerlib.schema import NUMERIC_TYPES
from nerlib.text.codepoints import Texts, decode, to_arrow
from nerlib.text.fold import build_fold, fold, fold_table

FOLD = fold_table(build_fold())

EXPRESSIONS = {
    "DATE": """2024年3月5日 二〇〇八年八月 3月 5日 2024-03-05 2024/3/5 上世纪80年代 21世纪 民國38年 公元前221年
        今天 去年 去年12月 今年上半年 第三季度
        周三 下周一 正月十五 3至5月 2024_年_3_月_5_日 康熙六十一年 建安五年春正月 甲午年
        九十年代初 1937-1945年 3月5日星期二 农历八月十五 上个月 年底 6月下旬 98年 2024.3.5 2023财年""",
    "TIME": "下午3点半 14:30 08:05:59 凌晨2时15分 晚上八点 上午 今晚 １４：３０ 十点一刻 晚8点 下午_3_点 9:30_PM 三更",
    "MONEY": """3.5亿元 ￥199 $1,200.50 20万美元 人民币500元 300多万元 五十块钱 新台幣三千萬元 壹万贰仟元整
        9.9元 100_美元 3至5万元 1亿2000万日元 数十亿欧元 US$5万 150元人民币 三块五毛 五十两银子
        15-30块 三五．○二元 貳佰參拾圓""",
    "PERCENT": "12.5% １２．５％ -3% 百分之三十点五 3个百分点 5‰ 千分之三 三成 10-15% 七八成 三．六％ 百分之百 20_%",
}
LOOK_ALIKES = """三年 5天 两个月 目前 最近 3号线 v2.3.1 3小时 有一点累 三点建议 以3:2获胜 以21:15获胜 十分重要
    一元二次方程 多元化 三分之一 一成不变 a%20b%20c 每周三次 目前年产 日本周边 两国元首 2000多人 5000年历史 跌57.27点
    中山路29号 30日内 三十来年 住了一晚 统一成 13月 25:61 192.168.1.1 ES2020 3.5亿 三块石头 三月天公司"""


def found(*batch):
    texts = decode(to_arrow(batch))
    spans = find_numeric(Texts(fold(texts.codes, FOLD), texts.bounds))
    return [("".join(batch)[start:end], NUMERIC_TYPES[kind]) for start, end, kind in zip(*spans, strict=True)]


@pytest.mark.parametrize("kind", NUMERIC_TYPES)
@pytest.mark.parametrize("frame", ["{}", "那是{}。", "😀 {} 𠮷"])
def test_finds_expressions_whole(kind, frame):
    expressions = [each.replace("_", " ") for each in EXPRESSIONS[kind].split()]
    assert found(*map(frame.format, expressions)) == [(each, kind) for each in expressions]


def test_passes_over_look_alikes():
    assert found(*LOOK_ALIKES.split()) == []


@pytest.mark.parametrize(
    "marked",
    [
        "约[300元]左右，超过[5%]以上",
        "[3月5日][下午3点]",
        "[2024-03-05] [14:30]",
        "[3月5日]至[4月1日]，[10%]-[15%]，[9:00]-[17:00]",
        "截至[今天]，超过[去年]",
        "[去年]初步完成，[2024年]春节",
        "[11月中]开盘，[7月8]开学，[7月]8家店，[7月]中国",
        "[2008年]夏季奥运会，[星期一至五]",
        "[5日][晚]，每[周三]",
        "我[18号]下的单，花了[80块]。",
        "鲁迅([1881]—[1936])",
        "10.[2023年]经济回升",
    ],
)
def test_edges(marked):
    assert [text for text, _ in found(re.sub(r"[][]", "", marked))] == re.findall(r"\[(.*?)]", marked)


@pytest.mark.parametrize("unit", ["1", "一", "1,", "1.", "万", "1至", "零", "拾"])
def test_long_repeats_hold_none(unit):
    assert found(unit * 500_000) == []


@given(st.lists(st.text("0125年月日点元%一十万今天 -.:", max_size=12)))
def test_a_batch_equals_its_texts_alone(batch):
    together = found(*batch)
    assert together == [each for text in batch for each in found(text)]
    assert all(text and text == text.strip() for text, _ in together)
