"""Files of known answers: which ones a folder has, and what they say. The answers come from libraries."""

import hashlib
import json

import pytest
from Crypto.Cipher import AES

from dse.build.api_sizes import open_catalog
from dse.catalog.kat import parse_kat
from dse.catalog.known_answers import read_answers
from dse.errors import InputError
from dse.tools.runner import write_files
from tests.support import TOY_VECTORS
from tests.test_kernels import CATALOG

TOY_RSP = "[DECRYPT]\n\nCOUNT = 0\nKEY = 02000000\nCIPHERTEXT = 07000000\nPLAINTEXT = 05000000\n"
# Its digest is the message's length.
LENGTH_HASH = {
    "api.h": "#define CRYPTO_BYTES 1\n",
    "hash.c": "int crypto_hash(unsigned char *out, const unsigned char *in, unsigned long long n) "
    "{ *out = n; return 0; }\n",
}


def answers(tmp_path, algorithm, text):
    (tmp_path / "v.rsp").write_text(text)
    kernel = CATALOG.kernel(algorithm)
    return read_answers(tmp_path / "v.rsp", kernel.interface, kernel.constants)


def message_test(bits, message):
    return f"Len = {bits}\nMsg = {message.hex() or '00'}\nMD = {hashlib.sha256(message).hexdigest()}\n\n"


def test_a_length_of_0_is_the_empty_message_and_odd_bits_are_left_out(dse, tmp_path):
    tests = [message_test(0, b""), message_test(5, b"\xf8"), message_test(8, b"\0"), message_test(24, b"abc")]
    found = answers(tmp_path, "sha256", "[L = 32]\n\n" + "".join(tests))
    assert [vector.fields["input"] for vector in found.vectors] == [b"", b"\0", b"abc"]
    assert "3 of the 4 vectors" in dse("eval", "sha256", "--ops", "hash", "--vectors", "v.rsp").stderr


def test_gcm_has_its_tags_apart_forgeries_and_other_sizes(tmp_path):
    key, message = bytes(range(16)), b"a message"

    def seal(nonce):
        return b"".join(AES.new(key, AES.MODE_GCM, nonce=nonce).encrypt_and_digest(message))

    def gcm_test(nonce, tag_bytes, forged=False):
        verdict = "FAIL" if forged else f"PT = {message.hex()}"
        sealed = seal(nonce)
        text, tag = sealed[:-16].hex(), sealed[-16:][:tag_bytes].hex()
        return (
            f"Count = 0\nKey = {key.hex()}\nIV = {nonce.hex()}\nCT = {text}\nAAD = \nTag = {tag}\n{verdict}\n"
        )

    tests = [
        gcm_test(bytes(12), 16, forged=True),
        gcm_test(bytes(12), 16),
        gcm_test(bytes(12), 8),
        gcm_test(key, 16),
    ]
    forged, genuine = answers(tmp_path, "aes128-gcm", "[Keylen = 128]\n\n".join(["", *tests])).vectors
    assert (forged.rejected, genuine.rejected) == (True, False)
    assert genuine.fields["output"] == seal(bytes(12))


def test_a_section_of_ccm_gives_its_key_and_lengths_to_its_vectors():
    section = "[Alen = 0, Tlen = 1]\n\nKey = {}\n\nCount = 0\nNonce = 0a\nAdata = 00\nCT = 7f\nResult = {}\n"
    first, second = parse_kat(
        "Plen = 0\n" + section.format("01", "Pass\nPayload = 00") + section.format("02", "Fail"), ""
    )
    assert first.fields == {"key": b"\1", "nonce": b"\n", "ad": b"", "input": b"", "output": b"\x7f"}
    assert (second.fields["key"], second.rejected, second.tag_bytes) == (b"\2", True, 1)


def test_the_keys_of_tdea_are_joined():
    keys = ("KEYs = 01", "KEYs = 02", "KEY1 = 01\nKEY2 = 02\nKEY3 = 03")
    text = "".join(f"COUNT = 0\n{key}\nPT = 00\nCT = 00\n" for key in keys)
    assert [entry.fields["key"].hex() for entry in parse_kat(text, "")] == ["010101", "020202", "010203"]


@pytest.mark.parametrize(
    ("algorithm", "text", "message"),
    [
        ("sha256", message_test(16, b"abc"), "v.rsp:1: Len says 16 bits, but the input has 3 bytes"),
        (
            "sha256",
            "# SHA-256 Monte\nSeed = 00\n\nCOUNT = 0\nMD = 00\n",
            "v.rsp:1: this is a Monte Carlo test",
        ),
        (
            "aes128",
            f"# CAVS\n# AESVS MCT test data for ECB\n{TOY_RSP}",
            "v.rsp:2: this is a Monte Carlo test",
        ),
        ("sha512", message_test(24, b"abc"), "no vector there fits .*digest_bytes = 64"),
        (
            "aes128",
            "".join(f"{name} = {'00' * 16}\n" for name in ("KEY", "IV", "PT", "CT")),
            "no vector there",
        ),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_with_the_cause(tmp_path, algorithm, text, message):
    with pytest.raises(InputError, match=message):
        answers(tmp_path, algorithm, text)


@pytest.mark.parametrize(
    "name", ["ECBVarKey.RSP", "notes.txt", "KAT/first.txt", "Test_Vectors.JSON", "more.json"]
)
def test_every_file_of_a_kernel_is_used(toy, name):
    row = {"op": "encrypt", "key": "02000000", "input": "05000000", "output": "07000000"}
    write_files(toy, {name: json.dumps({"vectors": [row]}) if "json" in name.lower() else TOY_RSP})
    write_files(toy, {"rounds.txt": "key = 10\n", "settings.json": '{"rounds": 10}', "genkat.c": ""})
    keys = [vector.fields["key"].hex() for vector in open_catalog().kernel(str(toy)).vectors]
    assert sorted(keys) == sorted([row["key"], *(vector["key"] for vector in TOY_VECTORS)])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("toy_kat.txt", "00 -> 01"),
        ("other.rsp", message_test(0, b"")),
        ("acvp.json", '{"testGroups": []}'),
        ("vectors.json", ""),
    ],
)
def test_a_file_of_a_kernel_that_cannot_be_used_is_refused_by_name(toy, name, text):
    write_files(toy, {name: text})
    with pytest.raises(InputError, match=name):
        assert open_catalog().kernel(str(toy)).vectors


@pytest.mark.parametrize("name", ["lwc_xof_kat_8.TXT", "../LWC_XOF_KAT_8.txt"])
def test_a_submission_that_contradicts_the_file_beside_it_is_wrong(dse, tmp_path, name):
    write_files(tmp_path / "length", {**LENGTH_HASH, name: "Count = 1\nMsg = 0000\nMD = 03\n"})
    assert "output from byte 0 is 02, not 03" in dse("eval", "length", status=1).json["reason"]


def test_tables_mark_a_point_without_an_independent_answer(dse, toy):
    mark, as_table = "no independent answer", ("--format", "table")
    assert mark not in dse("eval", toy, *as_table).stdout + dse("pareto", *as_table).stdout
    (toy / "vectors.json").unlink()
    point = dse("eval", toy).json["id"]
    for command in (["eval", toy], ["pareto"], ["compare", point]):
        assert mark in dse(*command, *as_table).stdout


def test_keys_that_are_no_fields_are_ignored(toy):
    extras = {"comment": "from the standard", "tcId": 10**30, "flags": ["edge"], "source": None}
    (toy / "vectors.json").write_text(json.dumps([TOY_VECTORS[0] | extras]))
    (vector,) = open_catalog().kernel(str(toy)).vectors
    assert set(vector.fields) == {"key", "input", "output"}
    (toy / "vectors.json").write_text(json.dumps([TOY_VECTORS[0] | {"key": "secret"}]))
    with pytest.raises(InputError, match="vector 0: key is 'secret'"):
        assert open_catalog().kernel(str(toy)).vectors
