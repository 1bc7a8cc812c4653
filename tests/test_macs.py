"""The MACs and the AEADs built on them, at the lengths and values that their known answers leave out."""

import hmac
import random

import pytest
from Crypto.Cipher import AES

from dse import paths
from dse.build.api_sizes import open_catalog
from dse.catalog.vectors import Vector
from dse.design import variants
from dse.design.job import JobChoice
from dse.measure import validity
from dse.measure.bench import Bench
from dse.measure.constant_time import follow_secrets
from dse.measure.request import Request

PRIME = 2**130 - 5
CLAMP = 0x0FFFFFFC0FFFFFFC0FFFFFFC0FFFFFFF


def check(name, vectors, ops=(), **knobs):
    catalog = open_catalog()
    kernel = catalog.kernel(name)
    settings = {knob.replace("core_", "core."): [value] for knob, value in knobs.items()}
    point = variants.one_point(kernel, catalog.platform, settings, JobChoice(ops).for_kernel(kernel))
    assert Bench(Request(point, kernel, catalog.platform)).check(vectors) == len(vectors)


def ccm_vector(ad_bytes, message_bytes, nonce_bytes=13, tag_bytes=8):
    rng = random.Random(f"{ad_bytes} {message_bytes}")
    key, nonce, ad, message = map(rng.randbytes, (16, nonce_bytes, ad_bytes, message_bytes))
    cipher = AES.new(key, AES.MODE_CCM, nonce=nonce, mac_len=tag_bytes).update(ad)
    output = b"".join(cipher.encrypt_and_digest(message))
    fields = {"key": key, "nonce": nonce, "ad": ad, "input": message, "output": output}
    return Vector("encrypt", fields, f"{ad_bytes} and {message_bytes} bytes")


def test_ccm_encodes_long_associated_data_and_counts_past_256_blocks():
    vectors = [ccm_vector(0xFEFF, 1), ccm_vector(0xFF00, 1), ccm_vector(0, 4200)]
    check("aes128-ccm", vectors, ise="zkn")


def test_ccm_refuses_a_job_in_which_its_counter_would_repeat(dse):
    assert "up to 65535 bytes" in dse("eval", "aes128-ccm", "--bytes", 65536, status=2).stderr


@pytest.mark.parametrize(("nonce_bytes", "tag_bytes"), [(13, 4), (7, 16)])
def test_a_copy_of_ccms_manifest_gives_other_sizes(tmp_path, nonce_bytes, tag_bytes):
    manifest = (paths.data_folder("kernels") / "aes128-ccm/kernel.toml").read_text()
    manifest = manifest.replace("nonce_bytes = 13", f"nonce_bytes = {nonce_bytes}")
    manifest = manifest.replace("tag_bytes = 8", f"tag_bytes = {tag_bytes}")
    (tmp_path / "link").mkdir()
    (tmp_path / "link/kernel.toml").write_text(manifest.replace('aliases = ["AES-CCM"]', ""))
    vectors = [ccm_vector(ad, length, nonce_bytes, tag_bytes) for ad, length in ((0, 0), (1, 27), (20, 300))]
    check(str(tmp_path / "link"), vectors, ops=["encrypt", "decrypt"], ise="zkn")


def test_hmac_pads_keys_and_messages_around_each_boundary():
    rng, vectors = random.Random(1), []
    for key_bytes, length in zip(
        (0, 1, 63, 64, 65, 119, 120, 128), (0, 55, 56, 63, 64, 119, 120, 129), strict=True
    ):
        key, message = rng.randbytes(key_bytes), rng.randbytes(length)
        fields = {"key": key, "input": message, "output": hmac.digest(key, message, "sha256")}
        vectors.append(Vector("mac", fields, f"{key_bytes} and {length} bytes"))
    check("hmac-sha256", vectors)


def poly1305_vector(key, message):
    r, s, total = int.from_bytes(key[:16], "little") & CLAMP, int.from_bytes(key[16:], "little"), 0
    for start in range(0, len(message), 16):
        total = (total + int.from_bytes(message[start : start + 16] + b"\1", "little")) * r % PRIME
    tag = ((total + s) % 2**128).to_bytes(16, "little")
    return Vector("mac", {"key": key, "input": message, "output": tag}, f"{key.hex()} on {message.hex()}")


def poly1305_extremes():
    """Words of zeros and ones make carries run far. With r = 1, sums of three blocks end around p."""
    rng = random.Random(2)
    words = [bytes(4), b"\xff" * 4, b"\xff" * 4, b"\xfb\xff\xff\xff", b"\1\0\0\0"]
    for length in range(130):
        key, message = (b"".join(rng.choices(words, k=count)) for count in (8, 33))
        yield poly1305_vector(key, message[:length])
    for distance in range(-6, 5):
        last = PRIME + distance - 3 * 2**128
        message = bytes(16) + (last // 2).to_bytes(16, "little") + (last - last // 2).to_bytes(16, "little")
        yield poly1305_vector(b"\1" + bytes(15) + b"\xff" * 16, message)


@pytest.mark.parametrize(
    "knobs",
    [
        {"lang": "asm"},
        {"lang": "c", "radix": 32},
        {"lang": "c", "radix": 26},
        {"lang": "c", "radix": 64, "core_xlen": 64},
    ],
    ids=str,
)
def test_poly1305_carries_and_reduces_as_pythons_integers_do(knobs):
    check("poly1305", list(poly1305_extremes()), **knobs)


@pytest.mark.parametrize(
    "arguments",
    [
        "aes128-ccm --ops encrypt,decrypt --set ise=zkn",
        "aes128-cmac --set ise=zkn",
        "hmac-sha256",
        "chacha20-poly1305 --ops encrypt,decrypt",
    ],
)
def test_the_mode_adds_no_leak_to_a_constant_time_primitive(dse, arguments):
    assert dse("eval", *arguments.split()).json["leaks"] == []


def test_look_ups_that_are_known_to_leak_are_not_put_to_the_prover(monkeypatch):
    """Behind carry-less products, refuting them would take more than a minute."""
    claims = []
    monkeypatch.setattr(
        validity,
        "unproved",
        lambda premises, _: claims.extend(c for p in premises for c in p.claims) or set(),
    )
    catalog = open_catalog()
    kernel = catalog.kernel("aes128-gcm")
    point = variants.one_point(kernel, catalog.platform, {}, JobChoice(["decrypt"]).for_kernel(kernel))
    _, verdict = follow_secrets(Bench(Request(point, kernel, catalog.platform)))
    assert verdict.leaks and claims == []
