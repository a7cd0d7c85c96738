"""Facts that have the words of their source and say the opposite, each beside the true fact that they resemble."""

import pytest

from tests.verify.test_verifier import check, gate


@pytest.mark.parametrize(
    ("said", "true", "reversed_", "reason"),
    [
        (
            "The crash wasn't the driver, it was the cable.",
            "crash | was caused by | the cable",
            "crash | was caused by | the driver",
            "the cited turns deny 'driver', or give it up",
        ),
        (
            "Backups are encrypted, the logs aren't.",
            "logs | are not | encrypted",
            "logs | are | encrypted",
            "the cited turns deny 'logs', or give it up",
        ),
        (
            "We deliver parcels on weekdays, but not to islands.",
            "firm | does not deliver parcels to | islands",
            "firm | delivers parcels to | islands",
            "the cited turns make an exception of 'islands'",
        ),
        (
            "The kiosk works with no login needed.",
            "kiosk | works without | a login",
            "kiosk | needs | a login",
            "the cited turns deny 'login', or give it up",
        ),
        (
            "The proxy calls the resolver.",
            "resolver | is called by | the proxy",
            "proxy | is called by | the resolver",
            "the cited turns have the two sides of 'called' the other way round",
        ),
        (
            "We merge hotfix into trunk.",
            "hotfix | is merged into | trunk",
            "trunk | is merged into | hotfix",
            "the cited turns have the two sides of 'into' the other way round",
        ),
        (
            "Brotli is slower than gzip.",
            "gzip | is faster than | Brotli",
            "Brotli | is faster than | gzip",
            "the cited turns say 'slower', not 'faster'",
        ),
        (
            "Packing happens before labelling.",
            "labelling | happens after | packing",
            "packing | happens after | labelling",
            "the cited turns say 'before', not 'after'",
        ),
        (
            "Nightly builds are unsigned on Windows.",
            "nightly builds | are not | signed on Windows",
            "nightly builds | are | signed on Windows",
            "the cited turns say 'unsigned', not 'signed'",
        ),
        (
            "Tracing stays off in production.",
            "tracing | is disabled in | production",
            "tracing | is enabled in | production",
            "the cited turns have it off",
        ),
        (
            "The quota went from 90 GB to 40 GB.",
            "quota | was cut to | 40 GB",
            "quota | was raised to | 40 GB",
            "in the cited turns it goes down to '40 GB'",
        ),
        (
            "We tried Nomad but ended up with Swarm.",
            "team | uses | Swarm",
            "team | uses | Nomad",
            "the cited turns go on to give up 'Nomad'",
        ),
        (
            "We had Splunk and cancelled it.",
            "team | cancelled | Splunk",
            "team | uses | Splunk",
            "the cited turns go on to give up 'Splunk'",
        ),
        (
            "We used to bill quarterly.",
            "firm | used to bill | quarterly",
            "firm | bills | quarterly",
            "the cited turns say this only of the past",
        ),
        (
            "Anouk writes the firmware, Piotr tests the boards.",
            "Piotr | tests | the boards",
            "Piotr | writes | the firmware",
            "the cited turns say this of 'Anouk', not of 'Piotr'",
        ),
    ],
)
def test_the_true_fact_passes_and_its_reversal_does_not(said, true, reversed_, reason):
    assert gate([f"user: {said}"], true) is None
    assert check([f"user: {said}"], reversed_).reason == reason


@pytest.mark.parametrize(
    ("said", "fact"),
    [
        ("Noor works with Felix.", "Felix | works with | Noor"),
        ("Hetzner runs the forum.", "forum | runs on | Hetzner"),
        ("I tried Zed and ended up keeping it.", "user | uses | Zed"),
        ("Severity went from 3 to 1.", "severity | was raised to | 1"),
        ("Printing was broken until I added the driver.", "printing | needs | the driver"),
        ("Pulumi replaced Terraform in the platform.", "platform | is built with | Pulumi"),
    ],
)
def test_what_only_looks_like_a_reversal_passes(said, fact):
    assert gate([f"user: {said}"], fact) is None
