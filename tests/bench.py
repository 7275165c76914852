"""A workbench on model-written texts, and a client that talks to it as the page does."""

import json
import time
from contextlib import contextmanager
from itertools import product
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import spacy_wsd

WHO = ["爷爷", "小王", "老师", "邻居", "姐姐", "经理", "司机", "同学", "客人", "奶奶"]
FLOWERS = [
    "院子里的花很香",
    "买了一束红色的花",
    "给阳台上的花浇水",
    "摘下树上的花",
    "种的花已经谢了",
    "闻了闻这些花",
]
SPENDING = [
    "花了很多钱",
    "花了三天时间",
    "舍不得花这笔钱",
    "花了两百块",
    "一共花了半年工资",
    "愿意花很多精力学习",
]
INVENTORY = "word,sense,gloss\n花,flower,\n花,spend,\n"


def write_books(folder):
    """Spring has 40 flowers and 20 spendings, and autumn the reverse."""
    flowers, spending = (
        [f"{who}{what}。" for what, who in product(own, WHO)] for own in (FLOWERS, SPENDING)
    )
    mixed = sorted(flowers[:40] + spending[:20], key=lambda line: WHO.index(line[:2]))
    (folder / "books").mkdir()
    (folder / "books" / "a-spring.txt").write_text("\n".join([*mixed, "棉花丰收了。"]), "utf-8")
    (folder / "books" / "b-autumn.txt").write_text("\n".join(flowers[40:] + spending[20:]), "utf-8")
    (folder / "senses.csv").write_text(INVENTORY, "utf-8")


def sense_of(text):
    return "flower" if any(own in text for own in FLOWERS) else "spend"


def text_of(line):
    return line["left"] + line["match"] + line["right"]


class Refused(Exception):
    pass


class Client:
    def __init__(self, workbench, word="花", waits=True):
        self.url, self.word, self.notes = workbench.url, word, workbench.notes
        self.revision = (self.settled() if waits else self.get("state"))["revision"]

    def send(self, route, body=None, **query):
        data = None if body is None else json.dumps(body).encode()
        url = f"{self.url}api/{route}?{urlencode({'word': self.word} | query)}"
        try:
            with urlopen(Request(url, data, {"Content-Type": "application/json"})) as response:
                return response.read()
        except HTTPError as error:
            raise Refused(f"{error.code} {json.load(error)['error']}") from None

    def get(self, route, **query):
        return json.loads(self.send(route, **query))

    def change(self, route, **body):
        result = json.loads(self.send(route, {"word": self.word, "revision": self.revision} | body))
        self.revision = result.get("revision", self.revision)
        return result

    def settled(self):
        for _ in range(3000):
            if (state := self.get("state"))["word"] and state["word"]["tallies"]:
                self.get("view")
            assert not state["fault"]
            if state["is_settled"]:
                return state
            time.sleep(0.02)
        raise TimeoutError

    def lines(self, **view):
        self.settled()
        ids = self.get("view", **view)["ids"]
        return self.get("lines", ids=",".join(map(str, ids)), **view)["lines"]

    def label(self, line, sense=None, how="chosen"):
        sense = sense or sense_of(text_of(line))
        return self.change("label", ids=[line["id"]], senses=[sense], how=how)

    def label_some(self, count=8):
        for _ in range(count):
            self.label(self.lines(sort="next")[0])

    def labels(self):
        return {text_of(own): own["sense"] for own in self.lines(show="labelled")}


@contextmanager
def opened(*arguments, word="花", **options):
    with spacy_wsd.label(*arguments, browser=False, wait=False, **options) as workbench:
        yield Client(workbench, word)
