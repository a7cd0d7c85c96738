"""Near-valid input for fuzz tests."""

from hypothesis import strategies as st


def with_slips(text, slips):
    """A strategy for `text` with up to three short stretches replaced by some of `slips`."""

    def apply(edits):
        result = text
        for start, length, slip in edits:
            result = result[:start] + slip + result[start + length :]
        return result

    edit = st.tuples(st.sampled_from(range(len(text))), st.sampled_from((0, 0, 1, 2, 5, 11)), st.sampled_from(slips))
    return st.lists(edit, max_size=3).map(apply)
