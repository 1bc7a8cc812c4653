"""A forged message leaves no plaintext behind."""

import pytest

from dse.build.api_sizes import open_catalog

CATALOG = open_catalog()


def test_every_built_in_aead_promises_zeros_and_so_is_checked_for_them():
    ops = [op for name in CATALOG.algorithms for op in CATALOG.kernel(name).interface.ops.values()]
    promises = [op.zeroes_rejected for op in ops if op.rejects]
    assert len(promises) >= 13 and all(promises)


@pytest.mark.parametrize("zeroed", ["0", "length ? length - 1 : 0"])
def test_plaintext_that_is_left_after_a_bad_tag_makes_the_point_wrong(dse, tmp_path, zeroed):
    dse("new", "kernel", "seal", "--kind", "aead")
    source = tmp_path / "seal/seal.c"
    source.write_text(source.read_text().replace("memset(out, 0, length)", f"memset(out, 0, {zeroed})"))
    record = dse("eval", "./seal", "--ops", "decrypt", "--bytes", 8, status=1).json
    assert record["status"] == "wrong" and "output to zero" in record["reason"]


def test_a_kernel_that_makes_no_such_promise_is_not_held_to_it(dse, tmp_path):
    dse("new", "kernel", "seal", "--kind", "aead")
    for name, line in (("seal.c", "memset(out, 0, length)"), ("kernel.toml", "zeroes_rejected = true")):
        file = tmp_path / "seal" / name
        assert line in file.read_text()
        file.write_text(file.read_text().replace(line, ""))
    assert dse("eval", "./seal", "--ops", "decrypt", "--bytes", 8).json["status"] == "ok"
