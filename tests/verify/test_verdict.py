import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsheval.verify.findings import CHECKS, finding, merged, needless
from dsheval.verify.scenario import filled, fits
from dsheval.verify.verdict import layer_verdicts, not_proven, overall

FINDINGS = st.lists(
    st.builds(
        finding,
        st.sampled_from(list(CHECKS)),
        st.sampled_from(["PASS", "FAIL", "NOT_RUN", "INFRA_ERROR"]),
        st.just("why"),
        host=st.sampled_from([None, "old", "new"]),
    )
)


@pytest.mark.parametrize(
    ("statuses", "verdict"),
    [
        ({"manifest": "PASS", "lifecycle": "PASS"}, "PASS"),
        ({"manifest": "FAIL", "lifecycle": "PASS"}, "FAIL"),
        ({"manifest": "FAIL", "lifecycle": "INFRA_ERROR"}, "FAIL"),
        ({"manifest": "PASS", "trial": "PASS"}, "INCONCLUSIVE"),
        ({"lifecycle": "INFRA_ERROR", "control": "INFRA_ERROR"}, "INCONCLUSIVE"),
        ({"lifecycle": "PASS", "client": "NOT_RUN"}, "QUALIFIED_PARTIAL_PASS"),
        ({"lifecycle": "PASS", "trial": "PARTIAL_PASS"}, "QUALIFIED_PARTIAL_PASS"),
        ({"lifecycle": "PASS", "trial": "FAIL"}, "QUALIFIED_PARTIAL_PASS"),
    ],
)
def test_overall(statuses, verdict):
    findings = [finding(check, status, "why") for check, status in statuses.items()]
    assert overall([*findings, needless("calls", "no steps")]) == verdict


def test_a_fault_is_the_rigs_and_not_the_plugins():
    layers = layer_verdicts([finding(*each, "why") for each in (("lifecycle", "PASS"), ("client", "INFRA_ERROR"))])
    assert (layers["runtime"], layers["rig"], layers["build"]) == ("PARTIAL_PASS", "FAIL", "NOT_RUN")


@given(FINDINGS)
def test_merging_hides_no_failure_and_a_pass_has_no_gap(findings):
    kept = merged(findings)
    failed = [{(f.check, f.host) for f in each if f.status == "FAIL"} for each in (findings, kept)]
    assert failed[0] == failed[1]
    assert overall(kept) != "PASS" or not_proven(kept, ()) == not_proven([], ())
    assert not_proven(kept, ())


@pytest.mark.parametrize(
    ("found", "wanted", "fit"),
    [({"a": 1, "b": 2}, {"a": 1}, True), ({}, {"a": None}, False), (1, True, False), ([1, 2], [1], False)],
)
def test_fits(found, wanted, fit):
    assert fits(found, wanted) is fit


@given(st.text())
def test_a_kept_value_stays_a_value(text):
    assert filled({"a": ["${v}", "<${v}>"]}, {"v": text}) == {"a": [text, f"<{text}>"]}
