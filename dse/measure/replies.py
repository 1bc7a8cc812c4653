"""What the harness answers to a script. Each reply is a line of JSON, whose field `reply` names its type."""

from enum import Enum
from typing import Literal

import msgspec


class StopReason(Enum):
    """Why a run ended early. The comments say what the reply's `detail` holds."""

    CYCLE_LIMIT = "limit"  # the limit
    UNIT_NOT_READY = "unit-not-ready"  # the instruction's word, if the units were Verilated apart
    UNKNOWN_INSTRUCTION = "unknown-instruction"  # its word
    MISALIGNED_ACCESS = "misaligned-access"  # the address
    MISALIGNED_JUMP = "misaligned-jump"  # the target
    WILD_JUMP = "wild-jump"  # the target, outside the RAM
    WILD_ACCESS = "outside"  # the address, outside the RAM
    ENVIRONMENT_CALL = "environment-call"  # the return address
    CLOBBERED_REGISTER = "clobbered"  # the register's number
    WILD_STACK_POINTER = "stack"  # its value
    STORE_TO_A_CONSTANT = "constant"  # the address
    BUFFER_UNDERRUN = "underrun"  # the address
    SMALL_CONTEXT = "context"  # the bytes needed in its upper half, and those given in its lower
    OSCILLATION = "oscillation"
    PROGRAM_TOO_LARGE = "elf"
    UNDEFINED_SYMBOL = "undefined"


LeakKind = Literal["branch", "address", "latency"]


class SteeredSite(msgspec.Struct, frozen=True, array_like=True):
    """An instruction that secrets steer, on one path of calls."""

    kind: LeakKind
    address: int
    callers: tuple[int, ...]  # from the innermost call outwards: the function's start, and the call of it


class Steering(msgspec.Struct, frozen=True):
    """What a site did in one call."""

    site: SteeredSite
    # These come only from a call that checks a tag, and only if the site went the same way each time.
    outcome: int | None = None  # whether a branch's condition held, or the register that gave an address
    looks: tuple[int, ...] = ()  # the steps of the call's derivation that give the outcome


class StepInput(msgspec.Struct, frozen=True, array_like=True):
    step: int  # 0 if no step computed it
    value: int
    secret: int  # the bits that are secret
    lane: int  # for a load: which byte of that step's value it reads


class Step(msgspec.Struct, frozen=True, array_like=True):
    """One instruction that computed a secret value."""

    number: int
    what: str  # a mnemonic, `difference` (of two registers), `equal`, `load[-unsigned]`, `unit` or `unknown`
    word: int  # of a unit's instruction
    inputs: tuple[StepInput, ...]


class _Tagged(msgspec.Struct, frozen=True, tag_field="reply"):
    pass


class CallReply(_Tagged, frozen=True, tag="call"):
    """A function has returned. The host gives the result alone."""

    result: int
    cycles: int = 0
    instructions: int = 0
    start: int = 0  # the call's first cycle, counted from power-on
    trace: int = 0  # a hash of its stalls, and of its instruction and data addresses
    stack: int = 0  # bytes used, as are the next two
    context: int = 0
    heap: int = 0
    changed: tuple[int, ...] = ()  # for each argument, how far from its start the call has changed memory

    # For a whole program, `cycles` and `instructions` are those of the calls of its timed functions.
    untimed_cycles: int = 0
    windows: tuple[tuple[int, int], ...] = ()  # each such call's start and cycles, if the pins are recorded
    never_called: tuple[str, ...] = ()
    unread_secrets: tuple[str, ...] = ()  # the variables from which the run loaded nothing
    printed_at_start_up: str = ""  # by its constructors, in hexadecimal

    # The rest comes only from a script that marks secrets.
    steered: tuple[Steering, ...] = ()
    derivation: tuple[Step, ...] = ()  # how the sites' outcomes and the result were computed, in order
    result_step: int = 0  # 0 if the result is public
    keeps_state: bool = False  # some call so far has overwritten memory that it had read


class ReadReply(_Tagged, frozen=True, tag="read"):
    hexadecimal: str = msgspec.field(name="data")

    @property
    def data(self) -> bytes:
        return bytes.fromhex(self.hexadecimal)


class ProgramReply(_Tagged, frozen=True, tag="program"):
    """A whole program has stored to `tohost`."""

    tohost: int
    cycles: int
    instructions: int


class ProfileReply(_Tagged, frozen=True, tag="profile"):
    """How often the instruction at one address retired in the timed calls, and its stalls by cause."""

    address: int
    count: int
    first: int  # the cycle in which it first retired, counted from power-on
    stalls: tuple[int, ...]


class FetchReply(_Tagged, frozen=True, tag="fetch"):
    """The code memory has given a word. This and the next two come only in a log."""

    address: int


class TransferReply(_Tagged, frozen=True, tag="transfer"):
    """The data memory has given or taken a word."""

    address: int
    lanes: int  # those written
    data: int


class RetiredReply(_Tagged, frozen=True, tag="retired"):
    pc: int
    rd: int
    value: int
    cycle: int


class StopReply(_Tagged, frozen=True, tag="stop"):
    reason: StopReason = msgspec.field(name="error")
    pc: int
    detail: int


Reply = (
    CallReply
    | ReadReply
    | ProgramReply
    | ProfileReply
    | FetchReply
    | TransferReply
    | RetiredReply
    | StopReply
)

_DECODER = msgspec.json.Decoder(Reply)


def parse_replies(output: str) -> list[Reply]:
    """Leaves out the lines that a unit's Verilog has printed."""
    lines = output.splitlines()
    return [_DECODER.decode(line) for line in lines if line.startswith('{"') and '"reply": ' in line]
