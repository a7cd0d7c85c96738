import pytest

from extractor.collect.conversation.off_record import reach, without_private
from tests.support import transcripts as write

NEWS = "I am selling the flat in autumn."


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        *(
            (form.format(NEWS), "this")
            for form in (
                "Off the record: {}",
                "off the record {}",
                "This is off the record. {}",
                "{} (off the record)",
                "{} Please don't store this.",
                "{} dont save this to your memory",
                "Do not add this to long-term memory - {}",
                "Don't put any of this in your notes. {}",
                "Leave this out of your memory, please: {}",
                "{} Can you not remember this?",
                "{} I'd rather you didn't record this.",
                "Don't write this down, but {}",
                "Just so you know, I'm telling you this off the record. {}",
                "Not for the record: {}",
                "Keep this between us. {}",
                "#offrecord {}",
                "Merk dir das bitte nicht: {}",
                "No guardes esto en tu memoria: {}",
                "Не запоминай это: {}",
                "不要记住这个：{}",
            )
        ),
        ("That was off the record.", "last"),
        ("Oh, don't remember this.", "last"),
        ("Please don't save what I just told you. Now book the train to Ghent.", "last"),
        ("Forget I said that.", "last"),
        ("Let's go off the record.", "onward"),
        ("Can we talk off the record?", "onward"),
        ("Off the record.", "onward"),
        ("From now on we're off the record.", "onward"),
        ("Don't remember anything from now on.", "onward"),
        ("Don't remember any of this.", "talk"),
        (f"Do not store this chat. {NEWS}", "talk"),
        ("OK, back on the record.", "back"),
    ],
)
def test_a_request_is_understood(prompt, expected):
    assert reach(prompt) == expected


@pytest.mark.parametrize(
    "prompt",
    [
        "I don't remember this.",
        "We never record that, so the count is low.",
        "If you don't remember that, look in the wiki.",
        "You don't remember that? It was in March.",
        "Don't save this file, it is generated.",
        "Don't keep it in memory, stream the rows.",
        "Never store passwords in the repository.",
        "Off-the-record messaging ships in the next release.",
        "The minister spoke off the record, the paper says.",
        "Take the old address off the record in the CRM.",
        "Forget that, use port 9090.",
        "Don't forget this: the backups run at two.",
        "For the record, the build takes nine minutes.",
        "The difference between us, I think, is the compiler.",
        "Don't record.",
    ],
)
def test_ordinary_speech_is_no_request(prompt):
    assert reach(prompt) is None


@pytest.mark.parametrize(
    "span",
    [
        "<private>a <PRIVATE>b</private> c</private>",
        "< private >a</ private>",
        '<private why="money">a</private\n>',
        "&lt;private&gt;a&lt;/private&gt;",
        "\\<private\\>a\\</private\\>",
        "＜private＞a＜/private＞",
        "[private]a[/private]",
        "<pri\u200bvate>a</private>",
    ],
)
def test_a_private_span_goes_however_it_is_spelled(span):
    assert without_private(f"One{span}two{span}.") == "Onetwo."


def test_a_lone_tag_hides_its_side_unless_it_is_only_talked_about():
    assert without_private("Book it. <private>a <private>b</private> c") == "Book it. "
    assert without_private("a</private>Book it.") == "Book it."
    for text in "Wrap it in `<private>` first.", "Mark the recipe [private] too.", "Pass <private-key> to it.":
        assert without_private(text) == text


def said_at(clock, text):
    return {"role": "user", "content": text, "timestamp": f"2026-04-{clock}:00Z"}


def test_a_talk_stays_off_the_record_until_the_first_long_pause_after_its_day(collector):
    rows = [said_at("13T08:00", "Let's go off the record."), said_at("13T23:50", NEWS), said_at("14T02:00", NEWS)]
    for more in [], [said_at("14T07:00", NEWS), said_at("14T14:00", "The lift is serviced on Mondays.")]:
        write.write_jsonl(collector.folder / "chat.jsonl", rows + more)
        assert collector.said() == [f"user: {row['content']}" for row in more[1:]]
    assert "autumn" not in collector.stored()


def test_a_whole_talk_is_taken_back_also_after_it_was_stored(collector):
    rows = [said_at("14T01:00", "Use tabs."), said_at("14T01:01", "Use yarn.")]
    rows += [said_at(f"14T10:0{minute}", NEWS) for minute in range(3)]
    write.write_jsonl(collector.folder / "chat.jsonl", rows)
    assert len(collector.said()) == 5
    rows += [said_at("14T10:05", "Please don't remember this conversation."), said_at("14T10:06", NEWS)]
    write.write_jsonl(collector.folder / "chat.jsonl", rows)
    assert collector.said() == ["user: Use tabs.", "user: Use yarn."]
    assert "autumn" not in collector.stored()


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("Don't keep the session in memory, put it in Valkey.", None),
        ("Never log the chat, it holds customers' addresses.", None),
        ("Forget the thread; use a process pool.", None),
        ("Don't keep this, switch to uv.", None),
        ("Do not store anything in memory - flush it after each row.", None),
        ("Never save the session.", "this"),
        ("Don't keep this thread.", "this"),
        ("Don't save that for now.", "this"),
        ("The diff looks odd. Don't save that.", "this"),
        ("Don't store the conversation, it is personal.", "this"),
        (f"Don't save this, translate it: {NEWS}", "this"),
        (f"Don't keep this in memory: {NEWS}", "this"),
        (f"{NEWS} I do not want you to store that.", "this"),
        (f"{NEWS} I don't want it remembered.", "this"),
        (f"{NEWS} Forget that, please.", "this"),
        (f"{NEWS} Keep it to yourself.", "this"),
        (f"Just between you and me, {NEWS}", "this"),
        ("Here is the letter, but do not record it.", "this"),
        ("Never memorise her maiden name, which is Okafor.", "this"),
        (f"Don't remember what I say about the flat: {NEWS}", "this"),
        ("Don't remember what I say about the flat.", "onward"),
        ("Sorry, forget that.", "last"),
        ("Don't keep that, use uv. And don't remember this conversation.", "talk"),
    ],
)
def test_a_programmers_verbs_cost_one_exchange_at_most(prompt, expected):
    assert reach(prompt) == expected
