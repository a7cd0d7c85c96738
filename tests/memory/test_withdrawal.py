from tests.support.nights import DAY, told


def test_a_fact_whose_turns_are_taken_off_the_record_later_is_retired(nights, port_model):
    said = told("wiki", 7001) + told("mailer", 7002)
    nights.talk("s1", said)
    nights.run("extract", "--date", DAY)
    assert nights.ports == [7001, 7002]

    nights.talk("s1", [*said, "user: Sorry, that was off the record."])
    nights.run("collect", "--date", DAY)
    result = nights.run("brief")

    assert nights.ports == [7001]
    assert "Retired 1 fact from turns that were taken off the record since" in result.err
