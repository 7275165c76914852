"""Model-written uses of 花 whose senses are known, for the tests of counting."""

import openpyxl
from helpers import row

PHRASES = {
    "flower": "院子里的[花]开了",
    "spend": "他[花]了很多钱",
    "blurred": "他看得眼睛都[花]了",  # The model has no label of this sense.
    "-": "老[花]家搬走了",
}
INVENTORY = (
    "word,sense,gloss\n花,flower,<b>花朵</b>\n花,spend,用掉\n花,dappled,\n带,carry,\n带,lead,\n"
)


def use(sense, number):
    return row(f"第{number}天，{PHRASES[sense]}。", sense)


def uses(sense, count, first=100):
    return [use(sense, number) for number in range(first, first + count)]


def sense_in(text):
    return next(s for s, own in PHRASES.items() if own.replace("[花]", "花") in text)


def texts_of(rows):
    return [own["text"] for own in rows]


def column(counts, name, group="all"):
    return {r["sense"]: r[name] for r in counts if r["group"] == group and r["word"] == "花"}


TRAINING = [*uses("flower", 6, 0), *uses("spend", 5, 0), *uses("-", 4, 0)]
TRAINING += [row("他[带]了一本书。", "carry"), row("老师[带]我们参观。", "lead")]


def fill(sheet, but_last=0):
    book = openpyxl.load_workbook(sheet)
    lines = list(book["targets"].rows)
    for left, target, right, _, sense, *_ in lines[1 : len(lines) - but_last]:
        sense.value = sense_in(left.value + target.value + right.value)
    book.save(sheet)
