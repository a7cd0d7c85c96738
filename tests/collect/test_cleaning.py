import pytest

from extractor.collect.cleaning import shorten


def test_a_log_keeps_its_ends_its_error_and_the_prose_around_it():
    log = [f"2026-04-14 09:00:{n:02} INFO step {n}" for n in range(50)]
    log[30] = "2026-04-14 09:00:30 ERROR disk full"
    assert shorten("\n".join(["Look at this:", *log, "So we move to the big disk."])).split("\n") == [
        "Look at this:",
        *log[:6],
        "[… 24 lines omitted …]",
        log[30],
        "[… 15 lines omitted …]",
        *log[46:],
        "So we move to the big disk.",
    ]


def test_fenced_code_keeps_its_fences():
    code = [f"step {n}" for n in range(100)]
    expected = ["Here:", "```sh", *code[:6], "[… 90 lines omitted …]", *code[96:], "```", "Done."]
    assert shorten("\n".join(["Here:", "```sh", *code, "```", "Done."])).split("\n") == expected


@pytest.mark.parametrize(
    "line",
    [
        "deploy step {} finished ok on staging",
        "    at handler (/srv/app.js:{}:3)",
        "src/app.py:{}: error: this name is never used",
        "total_{} = load(1);",
        '  "k{}": 1,',
    ],
)
def test_unfenced_output_is_shortened(line):
    assert shorten("\n".join(line.format(n) for n in range(200))).count("\n") <= 12


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(f"Point {n} is that the billing service keeps its own database." for n in range(200)),
        "\n".join(f"- item {n}" for n in range(200)),
        "\n".join(f"第{n}点是计费服务保留自己的数据库。" for n in range(200)),
        "```\n" + "\n".join(f"We agreed on rule {n} after a long talk." for n in range(50)) + "\n```",
        "We talked it over and agreed on the plan. " * 2000,
        "计费服务保留自己的数据库。" * 2000,
    ],
    ids=range(6),
)
def test_prose_is_never_cut(text):
    assert shorten(text) == text


def test_a_blob_in_a_sentence_is_cut_and_the_sentence_is_not():
    assert shorten(f"Decode {'QUJD' * 1000} for me.") == f"Decode {'QUJD' * 50} [… 3,800 characters omitted …] for me."
