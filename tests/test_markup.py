"""Text with markup is read as what it is, or refused. All sentences are model-written."""

import docx
import pytest
from files import put, texts
from helpers import SHARED

from spacy_wsd import WsdError
from spacy_wsd.formats.texts.markup import check_is_plain

TAGGED = [
    [("他", "r"), ("去", "v"), ("看", "v"), ("中医", "n"), ("。", "w")],
    [("门口", "s"), ("的", "ude1"), ("队伍", "n"), ("很", "d"), ("长", "a"), ("。", "w")],
    [("她", "r"), ("花", "v"), ("了", "ule"), ("不少", "m"), ("钱", "n"), ("。", "w")],
]
PLAIN = ["".join(word for word, _ in line) for line in TAGGED]


def laid_out(token, gap=" ", line="{}\n"):
    return "".join(line.format(gap.join(token.format(*pair) for pair in own)) for own in TAGGED)


def read(path, content=None, **options):
    return texts(path if content is None else put(path, content), **options)[0]


LAYOUTS = {
    "slash.txt": laid_out("{}/{}"),
    "underscore.txt": laid_out("{}_{}"),
    "hash.txt": laid_out("{}#{}", "\t"),
    "sinica.txt": laid_out("{}({})", "　"),
    "printed.txt": laid_out("{}/{}", ", ", "[{}]\n"),
    "phrases.txt": laid_out("{}/{}", " ", "[{}]/nt\n"),
    "vertical.vrt": laid_out("{0}\t{1}\t{0}", "\n", '<s id="1">\n{}\n</s>\n'),
    "words.txt": laid_out("{0}", "\n"),
    "columns.txt": laid_out("{} {}", "\n", "{}\n\n"),
    "page.html": "<html><head><meta name=k content=苹果><title>日记</title><style>p{}</style></head><body>"
    "<p>他去看<b>中</b>医。<img alt=队伍><!-- 本 --></p><script>花()</script>"
    "<div><ruby>门<rt>mén</rt></ruby>口的&#38431;伍很长。<br>她花了不少钱。</div>",
    "notes.md": "---\ntitle: 本\n---\n他去看**中医**。\n\n```\n花 = 1\n```\n- [门口](http://a.example/苹果)的队伍很长。\n\n> 她花了\n> 不少钱。\n",
    "page.wiki": "{{header|title=本}}\n他去看[[中医学|中医]]。<ref>一本作西医。</ref>\n门口的'''队伍'''很-{长}-。{{*|注}}\n她花了不少钱。\n[[Category:花]]\n",
    "film.srt": "".join(
        f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n<i>{own[:4]}\n{own[4:]}</i>\n\n"
        for n, own in enumerate(PLAIN, 1)
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize(
    "encoding, newline", [("utf-8", "\n"), ("utf-16", "\r\n"), ("gbk", "\r\n")]
)
def test_each_layout_gives_the_plain_text(tmp_path, name, encoding, newline):
    (tmp_path / name).write_text(LAYOUTS[name], encoding, newline=newline)
    assert [own["text"] for own in read(tmp_path / name)] == PLAIN


def test_headings_give_the_section(tmp_path):
    document = docx.Document()
    document.add_heading("春", 1)
    document.add_heading("看病", 2)
    document.add_paragraph("他去看").add_run("中医。")
    document.add_table(1, 1).cell(0, 0).text = "花开了。"
    document.save(tmp_path / "a.docx")
    for records in (
        read(tmp_path / "a.docx"),
        read(tmp_path / "a.md", "# 春\n## 看病\n他去看中医。\n\n花开了。\n"),
        read(tmp_path / "a.html", "<h1>春</h1><h2><i>看病</i></h2>他去看中医。<p>花开了。"),
        read(tmp_path / "a.wiki", "==春==\n===看病===\n他去看中医。\n花开了。\n"),
    ):
        cited = [(own["text"], own["section"]) for own in records[2:]]
        assert cited == [("他去看中医。", "春·看病"), ("花开了。", "春·看病")]
    with pytest.raises(WsdError, match="b.docx: cannot be read"):
        read(tmp_path / "b.docx", "他去看中医。")


@pytest.mark.parametrize(
    "content",
    [
        "<B>中医报</B>学中医的人去看<U>中医</U>。\n",
        "1:...学中医的人去看[中医]。...\t\t 【文件名:\\当代\\a.txt\t文章标题:中医报\t作者:】\n",
    ],
)
def test_a_hit_is_a_target_with_its_source(tmp_path, content):
    [record] = read(tmp_path / "hits.txt", content)
    assert (record["text"], record["work"]) == ("学中医的人去看中医。", "中医报")
    assert [(own["start"], own["end"]) for own in record["targets"]] == [(7, 9)]


@pytest.mark.parametrize(
    "content",
    [
        laid_out("{}<{}>", ""),
        laid_out("{}={}", ";"),
        laid_out("({1} {0})"),
        laid_out("{0}/7", " "),
        laid_out("('{}', '{}')", ", "),
        laid_out('<w pos="{1}">{0}</w>', "", "文：{}\n"),
        laid_out("{0}", "", "[00:12.30]{}\n"),
        laid_out("{0}", "", "人民日报\t1998\t{}\n"),
    ],
)
def test_a_layout_that_is_not_known_is_refused(tmp_path, content):
    with pytest.raises(WsdError, match="a.txt: is not plain text.*--format text"):
        read(tmp_path / "a.txt", content * 2)
    assert len(read(tmp_path / "a.txt", format="text", lines="keep")) == 6


def test_ordinary_text_is_left_alone(tmp_path):
    lines = [
        "新出的iPhone 15（128GB）卖5999元[1]。",
        "1. 先装Python，再装spaCy和它的模型。",
        "会议定在10:30，地点是B座。",
    ]
    assert [own["text"] for own in read(tmp_path / "a.txt", "\n".join(lines * 3))] == lines * 3


def test_real_text_is_never_refused(require):
    import lzma

    files = sorted(SHARED.with_name("text").glob("*.txt*"))
    require(files, "needs raw text in the folder `text`, beside the one that WSD_DATA names")
    for path in files:
        lines = lzma.decompress(path.read_bytes()).decode().split("\n")
        for at in range(0, len(lines), 200):
            assert check_is_plain(lines[at : at + 200], f"{path}, line {at}") is None


def test_headlines_stay_apart_and_double_spaced_text_is_joined(tmp_path):
    headlines = [
        "我们明天上午开个会",
        "议员已经回到了北京",
        "这个问题我们再想想",
        "法律规定得非常清楚",
        "他们都在学校里学习",
    ]
    assert [own["text"] for own in read(tmp_path / "a.txt", "\n".join(headlines))] == headlines
    text = "".join(PLAIN) * 5
    wrapped = "\n\n".join(text[at : at + 17] for at in range(0, len(text), 17))
    assert [own["text"] for own in read(tmp_path / "b.txt", wrapped)] == [text]


def test_json_with_another_key(tmp_path):
    [record] = read(
        tmp_path / "a.jsonl", '{"正文": "他去看[中医]。", "年": 1}\n', text_column="正文"
    )
    assert (record["text"], record["年"], record.targets) == ("他去看[中医]。", 1, [])


@pytest.mark.parametrize("ending", ["\r", "\r\n", "  \n"])
def test_documents_with_other_line_ends(tmp_path, ending):
    cue = "1\n00:00:01,000 --> 00:00:02,000\n他去看中\n医了\n"
    for name, text, expected in (
        ("a.srt", cue, ["他去看中医了"]),
        ("a.wiki", "==上==\n将行。\n", ["上", "将行。"]),
    ):
        assert [
            own["text"] for own in read(tmp_path / name, text.replace("\n", ending))
        ] == expected


def test_a_webanno_sentence_that_an_empty_line_cut_in_two_is_refused(tmp_path):
    text = "#FORMAT=WebAnno TSV 3.3\n#T_SP=x.Sense|value\n\n#Text=看花\n1-1\t0-1\t看\t_\n\n1-2\t1-2\t花\tflower\n"
    with pytest.raises(WsdError, match="line 7"):
        read(tmp_path / "a.tsv", text)
